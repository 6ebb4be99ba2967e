/* hosts.c - the `hosts` view. */
#include <inttypes.h>
#include <math.h>

#include "handlers/ceilings/ceiling_inputs.h"
#include "handlers/common.h"
#include "handlers/table.h"
#include "handlers/views.h"
#include "processing/analysis/fleet/communication.h"
#include "processing/analysis/fleet/straggler.h"

struct host_row {
    const char *name, *standing;
    int64_t number, device_count, clock_matches;
    double rank, last_share;
    wide_t offset_ps, estimate_ps, uncertainty_ps, late_ps;
    wide_t means_ps[MEASURE_COUNT]; /* of its devices; that of MEASURE_STEP is also of its steps */
};

static const struct column host_columns[] = {
    {"name", CELL_NAME, offsetof(struct host_row, name)},
    {"number", CELL_COUNT, offsetof(struct host_row, number)},
    {"rank", CELL_NUMBER, offsetof(struct host_row, rank)},
    {"device_count", CELL_COUNT, offsetof(struct host_row, device_count)},
    {"standing", CELL_SEARCHED, offsetof(struct host_row, standing)},
    {"late_ns", CELL_TIME, offsetof(struct host_row, late_ps)},
    {"last_share", CELL_NUMBER, offsetof(struct host_row, last_share)},
    {"waiting_ns", CELL_TIME, offsetof(struct host_row, means_ps[MEASURE_WAITING])},
    {"work_ns", CELL_TIME, offsetof(struct host_row, means_ps[MEASURE_WORK])},
    {"communication_ns", CELL_TIME, offsetof(struct host_row, means_ps[MEASURE_TOTAL])},
    {"exposed_ns", CELL_TIME, offsetof(struct host_row, means_ps[MEASURE_EXPOSED])},
    {"step_ns", CELL_TIME, offsetof(struct host_row, means_ps[MEASURE_STEP])},
    {"clock_offset_ns", CELL_TIME, offsetof(struct host_row, offset_ps)},
    {"clock_estimate_ns", CELL_TIME, offsetof(struct host_row, estimate_ps)},
    {"clock_uncertainty_ns", CELL_TIME, offsetof(struct host_row, uncertainty_ps)},
    {"clock_matches", CELL_COUNT, offsetof(struct host_row, clock_matches)},
};

static const struct column absence_columns[] = {
    {"name", CELL_NAME, offsetof(struct absence, name)},
    {"state", CELL_TEXT, offsetof(struct absence, state)},
    {"reason", CELL_TEXT, offsetof(struct absence, reason)},
};

/* Takes the host's devices from `*next` on. */
static void average_devices(struct host_row *row, const struct grid *grid, size_t *next, const struct fleet_host *host,
                            const ptrdiff_t *column_of)
{
    wide_t steps_ps = 0, steps = 0;
    for (; *next < grid->devices.count && grid->devices.items[*next].host == host; ++*next) {
        const struct grid_device *device = &grid->devices.items[*next];
        if (!device->leads)
            continue;
        row->device_count++;
        for (int measure = 0; measure < MEASURE_COUNT; measure++)
            row->means_ps[measure] += device->whole.ps[measure];
        for (size_t i = 0; i < host->part->steps.count; i++) {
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

static struct host_row row_of(const struct fleet *fleet, const struct straggling *found, size_t number)
{
    const struct fleet_host *host = &fleet->hosts.items[number];
    const struct lateness *lateness = &found->by_host[number];
    struct clock_estimate clock = host->member->clock;
    return (struct host_row){
        .name = host->member->name,
        .standing = host == found->straggler ? "straggler"
                    : lateness->stands_out   ? "late"
                                             : NULL,
        .number = host->member->number,
        .clock_matches = clock.matches,
        .rank = host->part->rank < 0 ? NAN : (double)host->part->rank,
        .last_share = lateness->meetings ? (double)lateness->last_count / (double)lateness->meetings : NAN,
        .offset_ps = session_clock_offset_ps(fleet->selection->session, host->member),
        .estimate_ps = clock.matches ? clock.offset_ps : TIME_UNKNOWN,
        .uncertainty_ps = clock.matches ? clock.uncertainty_ps : TIME_UNKNOWN,
        .late_ps = lateness->meetings ? lateness->late_ps : TIME_UNKNOWN,
    };
}

static void write_doing(struct buffer *out, const struct straggling *found)
{
    json_open(out, "doing", '[');
    VEC_EACH (surplus, found->doing) {
        json_open(out, NULL, '{');
        json_add_text(out, "name", surplus->name);
        json_add_text(out, "device", surplus->device);
        json_add_text(out, "activity", activity_name(surplus->activity));
        json_add_ns(out, "excess_ns", surplus->excess_ps);
        json_add_ns(out, "longest_start_ns", surplus->name ? surplus->longest.start_ps : TIME_UNKNOWN);
        json_add_ns(out, "longest_ns",
                    surplus->name ? surplus->longest.end_ps - surplus->longest.start_ps : TIME_UNKNOWN);
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void write_evidence(struct buffer *out, const struct fleet *fleet, const struct straggling *found)
{
    const struct fleet_host *host = found->straggler;
    const struct lateness *lateness = &found->by_host[host - fleet->hosts.items];
    const struct collective *collective = call_collective(host, lateness->worst.call);
    const struct collective_instance *instance = call_meeting(fleet, host, lateness->worst.call);
    json_open(out, "evidence", '{');
    json_add_ns(out, "excess_ns", found->excess_ps);
    json_add_number(out, "share", found->span_ps ? fmin((double)found->excess_ps / (double)found->span_ps, 1) : NAN);
    write_doing(out, found);
    json_open(out, "worst", '{');
    json_add_text(out, "id", text_format(out->pool, "%016" PRIx64, collective_row_key(collective)));
    json_add_text(out, "name", collective->name);
    json_add_ns(out, "late_ns", lateness->worst_ps);
    json_add_ns(out, "start_ns", instance->first_start_ps);
    json_add_ns(out, "duration_ns", instance->end_ps - instance->first_start_ps);
    json_close(out, '}');
    json_close(out, '}');
}

static const char *verdict_of(struct pool *pool, const struct fleet *fleet, const struct straggling *found)
{
    bool any_met = false, any_late = false;
    size_t latest = 0;
    for (size_t i = 0; i < fleet->hosts.count; i++) {
        latest = found->by_host[i].late_ps > found->by_host[latest].late_ps ? i : latest;
        any_met |= found->by_host[i].meetings > 0;
        any_late |= found->by_host[i].stands_out;
    }
    if (found->straggler)
        return found->text;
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
                       text_shorten(pool, fleet->hosts.items[latest].member->name, 70),
                       text_duration(pool, (double)most_ps), text_duration(pool, (double)next_ps));
}

void handle_hosts(struct request *request)
{
    struct pool *pool = request->pool;
    struct buffer *out = &request->body;
    struct selection selection = request_selection(request);
    const struct fleet *fleet = fleet_gather(pool, &selection);
    const struct grid *grid = grid_build(pool, fleet);
    const struct straggling *found = find_straggler(pool, fleet);
    VEC(struct host_row) rows = {0};
    size_t next_device = 0;
    for (size_t i = 0; i < fleet->hosts.count; i++) {
        if (!fleet->hosts.items[i].is_chosen)
            continue;
        struct host_row row = row_of(fleet, found, i);
        average_devices(&row, grid, &next_device, &fleet->hosts.items[i], grid->column_numbers[i]);
        VEC_PUSH(pool, rows, row);
    }
    if (!table_begin(request, "hosts", TABLE_OF(host_columns, rows, NULL)))
        return;
    json_add_text(out, "straggler", found->straggler ? found->straggler->member->name : NULL);
    if (found->straggler)
        write_evidence(out, fleet, found);
    else
        json_add_null(out, "evidence");
    json_add_text(out, "verdict", verdict_of(pool, fleet, found));
    json_add_text(out, "clocks", selection.session->keeps_file_clocks ? "file" : "aligned");
    absence_list absences = list_absences(pool, fleet);
    table_write_rows(out, "missing", TABLE_OF(absence_columns, absences, NULL), absences.count);
    write_window(out, &selection);
    json_close(out, '}');
}
