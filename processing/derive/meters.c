#include "processing/derive/meters.h"

#include <assert.h>
#include <math.h>

#include "processing/derive/meters/energy_counters.h"
#include "processing/model/cursor.h"
#include "processing/model/power/readings.h"
#include "processing/semantics/device/power_names.h"

enum { MOST_PARTS = 4 };

/* The counters of one device. A gauge may come in several parts: a TPU reports power and throttling for its cores and
 * for its HBM separately. */
struct meter_draft {
    struct process *process;
    int index, ranks[GAUGE_COUNT];
    struct readings parts[GAUGE_COUNT][MOST_PARTS];
    size_t part_counts[GAUGE_COUNT];
    const char *rails[MOST_PARTS]; /* the name of each part of the power, if counts of energy gave the parts */
};

struct meter_drafts {
    struct pool *scratch;
    VEC(struct meter_draft) all;
    struct map numbers;
};

static struct meter_draft *find_draft(struct meter_drafts *drafts, struct process *process, int index)
{
    size_t number = map_number(drafts->scratch, &drafts->numbers, hash_pair(process->number, (uint64_t)index));
    if (number == drafts->all.count)
        VEC_PUSH(drafts->scratch, drafts->all, (struct meter_draft){.process = process, .index = index});
    assert(drafts->all.items);
    return &drafts->all.items[number];
}

static struct readings readings_of(struct pool *pool, const struct host *host, const struct track *track)
{
    struct readings readings = {0};
    bool is_unscaled = true;
    for (size_t i = 0; i < track->count; i++) {
        struct counter_point point = counter_point_at(track, i);
        double value = point.value * track->gauge->times / track->gauge->over;
        if (track->gauge->gauge == GAUGE_THROTTLE)
            value = value > 0 ? THROTTLE_UNSTATED : 0;
        is_unscaled &= value == point.value;
        if (fabs(value) < 1e9)
            readings_add(pool, &readings, point.time_ps / 1000, value);
    }
    readings.source = is_unscaled ? track : NULL;
    readings_finish(pool, &readings, false);
    /* The last sample holds to the end, as on the timeline. */
    if (readings.count)
        readings.times_ns[readings.count - 1] = MAX(readings.times_ns[readings.count - 1], host->last_ps / 1000);
    return readings;
}

/* Of several counters for one gauge, the one with the lowest rank is kept. Those of rank -1 are parts, and all are
 * kept. */
static void add_part(struct pool *pool, const struct host *host, struct meter_draft *draft, const struct track *track)
{
    enum gauge gauge = track->gauge->gauge;
    int rank = track->gauge->rank;
    size_t *count = &draft->part_counts[gauge];
    if (*count && rank < draft->ranks[gauge])
        *count = 0;
    if (*count == MOST_PARTS || (*count && rank >= 0))
        return;
    draft->ranks[gauge] = rank;
    draft->parts[gauge][*count] = readings_of(pool, host, track);
    *count += draft->parts[gauge][*count].count > 0;
}

/* A device's own readings of power come before its counts of energy, and the first count of each rail is kept. */
static void add_rail(struct meter_drafts *drafts, struct process *process, const char *name, struct readings power)
{
    struct meter_draft *draft = find_draft(drafts, process, -1);
    size_t *count = &draft->part_counts[GAUGE_POWER];
    for (size_t i = 0; i < *count; i++)
        if (!draft->rails[i] || text_is(draft->rails[i], name))
            return;
    if (!power.count || *count == MOST_PARTS)
        return;
    draft->rails[*count] = name;
    draft->parts[GAUGE_POWER][(*count)++] = power;
}

/* From the first event of a process to its last. */
static struct interval process_extent(const struct host *host, const struct process *process)
{
    struct interval extent = {host->dense_last_ps, host->dense_first_ps};
    track_vec tracks = process_tracks(host, process);
    VEC_EACH (track, tracks)
        if ((*track)->count)
            extent = (struct interval){MIN(extent.start_ps, (*track)->stats.first_ps),
                                       MAX(extent.end_ps, (*track)->stats.last_ps)};
    return extent;
}

static void add_energy_counts(struct pool *pool, const struct host *host, struct meter_drafts *drafts)
{
    VEC_EACH (track, host->tracks)
        if ((*track)->role == ROLE_COUNTER && key_counts_energy(str_of((*track)->name)))
            add_rail(drafts, (*track)->process, (*track)->name, power_from_energy_counter(pool, *track));
    VEC_EACH (process, host->processes)
        VEC_EACH (property, (*process)->properties)
            if (key_counts_energy(str_of(property->key)))
                add_rail(drafts, *process, property->key,
                         power_from_energy_total(pool, fact_to_count(property->value), process_extent(host, *process)));
}

static void *find_meters(struct pool *pool, const void *argument)
{
    const struct host *host = argument;
    struct pool *scratch = pool_new(pool);
    struct meter_drafts drafts = {.scratch = scratch};
    VEC_EACH (track, host->tracks)
        if ((*track)->gauge)
            add_part(pool, host, find_draft(&drafts, (*track)->process, (*track)->gauge->index), *track);
    add_energy_counts(pool, host, &drafts);
    capture_meters *meters = NEW(pool, capture_meters);
    VEC_EACH (draft, drafts.all) {
        /* On a host process without power readings, a counter called "clock" or "temperature" could measure anything.
         */
        if (!draft->part_counts[GAUGE_POWER] && !draft->process->is_device)
            continue;
        struct meter meter = {.name =
                                  draft->index < 0 ? draft->process->name : text_format(pool, "GPU %d", draft->index),
                              .machine = "",
                              .model = draft->process->model,
                              .index = draft->index};
        bool has_any = false;
        for (int gauge = 0; gauge < GAUGE_COUNT; gauge++)
            if (draft->part_counts[gauge]) {
                meter.gauges[gauge] =
                    readings_combine(pool, draft->parts[gauge], draft->part_counts[gauge], gauge == GAUGE_THROTTLE);
                has_any |= gauge != GAUGE_BUSY;
            }
        struct buffer names = {.pool = pool};
        for (size_t i = 0; i < draft->part_counts[GAUGE_POWER]; i++) {
            const struct track *source = draft->parts[GAUGE_POWER][i].source;
            if (source || draft->rails[i])
                buffer_add_format(&names, "%s%s", names.size ? " + " : "", source ? source->name : draft->rails[i]);
        }
        meter.power_column = buffer_text(&names);
        if (has_any)
            VEC_PUSH(pool, *meters, (struct capture_meter){meter, draft->process});
    }
    pool_free(scratch);
    return meters;
}

const capture_meters *host_meters(const struct host *host)
{
    return host_memoize(host, find_meters);
}
