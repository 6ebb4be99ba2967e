#include "processing/analysis/fleet/host_rows.h"

#include <math.h>

/* Averages the host's devices, which begin at `*next` in the grid, and moves `*next` past them. */
static void average_devices(struct host_row *row, const struct step_matrix *grid, size_t *next,
                            const struct fleet_host *host, const ptrdiff_t *column_of)
{
    wide_t steps_ps = 0, steps = 0;
    for (; *next < grid->devices.count && grid->devices.items[*next].host == host; ++*next) {
        const struct step_matrix_row *device = &grid->devices.items[*next];
        if (!device->leads)
            continue;
        row->device_count++;
        for (int measure = 0; measure < MEASURE_COUNT; measure++)
            row->means_ps[measure] += device->whole.ps[measure];
        for (size_t i = 0; i < host->collectives->steps.count; i++) {
            int64_t length_ps = column_of[i] < 0 ? 0 : device->steps[i].ps[MEASURE_STEP];
            steps += length_ps > 0;
            steps_ps += length_ps;
        }
    }
    for (int measure = 0; measure < MEASURE_COUNT; measure++)
        row->means_ps[measure] = row->device_count ? row->means_ps[measure] / row->device_count : TIME_UNKNOWN;
    row->means_ps[MEASURE_STEP] = steps ? steps_ps / steps : TIME_UNKNOWN;
    if (!grid->knows_waits)
        row->means_ps[MEASURE_WAITING] = TIME_UNKNOWN;
}

static struct host_row row_of(const struct fleet *fleet, const struct straggler_report *found, size_t number)
{
    const struct fleet_host *host = &fleet->hosts.items[number];
    const struct host_lateness *lateness = &found->by_host[number];
    struct clock_estimate clock = host->member->clock;
    return (struct host_row){
        .name = host->member->name,
        .label = host->label,
        .standing = host == found->straggler ? "straggler"
                    : host == found->suspect ? "suspect"
                    : lateness->stands_out   ? "late"
                                             : NULL,
        .number = host->member->number,
        .clock_matches = clock.matches,
        .rank = host->collectives->rank < 0 ? NAN : (double)host->collectives->rank,
        .last_share = lateness->instance_count ? (double)lateness->last_count / (double)lateness->instance_count : NAN,
        .offset_ps = session_clock_offset_ps(fleet->selection->session, host->member),
        .estimate_ps = clock.matches ? clock.offset_ps : TIME_UNKNOWN,
        .uncertainty_ps = clock.matches ? clock.uncertainty_ps : TIME_UNKNOWN,
        .drift_ppm = clock.matches ? clock.drift * 1e6 : NAN,
        .late_ps = lateness->instance_count ? lateness->late_ps : TIME_UNKNOWN,
    };
}

host_rows host_rows_build(struct pool *pool, const struct fleet *fleet, const struct straggler_report *found)
{
    const struct step_matrix *grid = step_matrix_build(pool, fleet);
    host_rows rows = {0};
    size_t next_device = 0;
    for (size_t i = 0; i < fleet->hosts.count; i++) {
        if (!fleet->hosts.items[i].is_chosen)
            continue;
        struct host_row row = row_of(fleet, found, i);
        average_devices(&row, grid, &next_device, &fleet->hosts.items[i], grid->column_numbers[i]);
        VEC_PUSH(pool, rows, row);
    }
    return rows;
}

const char *hosts_verdict(struct pool *pool, const struct fleet *fleet, const struct straggler_report *found)
{
    bool any_met = false, any_late = false;
    size_t latest = 0;
    for (size_t i = 0; i < fleet->hosts.count; i++) {
        latest = found->by_host[i].late_ps > found->by_host[latest].late_ps ? i : latest;
        any_met |= found->by_host[i].instance_count > 0;
        any_late |= found->by_host[i].stands_out;
    }
    if (found->text)
        return found->text;
    if (fleet->selection->session->is_mixed)
        return "These files were not all recorded together, so their hosts are not compared. Open one capture.";
    if (fleet->hosts.count < 2)
        return "There is one host. Open the files of all hosts together to compare them.";
    if (!any_met)
        return "No collective was recorded on more than one host, so the files do not show who waits for whom.";
    if (found->lacks_quorum)
        return "Most members of the collectives are not in these files, so the one that the others wait for is "
               "unknown.";
    if (any_late)
        return "No host holds the others up regularly. Those marked late did so once or twice.";
    int64_t next_ps = 0, most_ps = found->by_host[latest].late_ps;
    for (size_t i = 0; i < fleet->hosts.count; i++)
        next_ps = i == latest ? next_ps : MAX(next_ps, found->by_host[i].late_ps);
    if (most_ps == 0)
        return "No host stands out: none comes late to the collectives.";
    return text_format(pool, "No host stands out. The latest is %s, by %s in all, against %s for the next.",
                       text_shorten(pool, fleet->hosts.items[latest].label, 70), text_duration(pool, (double)most_ps),
                       text_duration(pool, (double)next_ps));
}
