#include "processing/analysis/time/time_breakdown.h"

#include <math.h>

#include "processing/analysis/timeline/ids.h"
#include "processing/base/sort.h"
#include "processing/derive/steps/matcher.h"

/* Gives what rounding left over to the other idle time, so that the parts add up to the duration. */
static void balance_parts(wide_t *parts_ps, wide_t duration_ps)
{
    parts_ps[PART_OTHER_IDLE] = duration_ps;
    for (int part = 0; part < PART_COUNT; part++)
        parts_ps[PART_OTHER_IDLE] -= part == PART_OTHER_IDLE ? 0 : parts_ps[part];
}

static int compare_steps(const void *a, const void *b)
{
    const struct step_row *x = a, *y = b;
    if (x->start_ps != y->start_ps)
        return COMPARE(x->start_ps, y->start_ps);
    return x->host != y->host ? COMPARE(x->host, y->host) : COMPARE(x->mark, y->mark);
}

struct usage_merger {
    struct reduction *reduction;
    struct time_breakdown *breakdown;
    struct step_matcher matcher;
    struct map row_numbers; /* positions of the step rows, by the matcher's numbers */
};

/* Adds a host's steps to the sums of their rows. Returns whether the summary now points into the host's aggregate. */
static bool add_steps(struct usage_merger *merger, const struct host_time_breakdown *host)
{
    struct pool *pool = merger->reduction->pool;
    struct step_summary *steps = &merger->breakdown->steps;
    bool is_better = !steps->basis || host->marks->source > steps->source;
    if (is_better) {
        *steps = (struct step_summary){
            .source = host->marks->source, .basis = host->marks->basis, .are_iterations = host->marks->are_iterations};
        merger->matcher = (struct step_matcher){.pool = pool};
        merger->row_numbers = (struct map){0};
    }
    if (host->marks->source != steps->source)
        return false;
    size_t before = steps->rows.count;
    bool is_alone = merger->reduction->selection->hosts.count == 1;
    const struct step_marks *marks = host->marks;
    size_t *turns = is_alone ? NULL : NEW_ARRAY(pool, size_t, marks->all.count);
    if (turns)
        step_matcher_add(&merger->matcher, marks->all.items, marks->all.count, host->member->offset_ps,
                         marks->source == STEPS_MARKED, turns);
    VEC_RESERVE(pool, steps->rows, host->rows.count);
    VEC_EACH (own, host->rows) {
        struct step_row row = *own;
        row.host = host;
        row.host_count = 1;
        row.start_ps = member_session_ps(host->member, (int64_t)row.start_ps);
        size_t number = turns ? map_number(pool, &merger->row_numbers, turns[row.mark]) : steps->rows.count;
        if (number >= steps->rows.count) {
            VEC_PUSH(pool, steps->rows, row);
            continue;
        }
        struct step_row *sum = &steps->rows.items[number];
        sum->host_count++;
        sum->start_ps = MIN(sum->start_ps, row.start_ps);
        sum->duration_ps += row.duration_ps;
        for (int part = 0; part < PART_COUNT; part++)
            sum->parts_ps[part] += row.parts_ps[part];
    }
    pool_release(pool, turns);
    return is_better || steps->rows.count > before;
}

/* Returns whether the host's aggregate must be kept. */
static bool add_host(void *context, size_t place, const void *aggregate)
{
    struct usage_merger *merger = context;
    struct time_breakdown *breakdown = merger->breakdown;
    const struct host_time_breakdown *own = aggregate;
    if (own->lacks_device)
        return false;
    struct host_time_breakdown *host = &breakdown->hosts.items[breakdown->hosts.count++];
    *host = *own;
    host->member = reduction_member(merger->reduction, place);
    breakdown->device_count += host->device_count;
    for (size_t i = 0; i < MAX(own->device_count, 1); i++) {
        VEC_PUSH(merger->reduction->pool, breakdown->devices, own->devices[i]);
        VEC_LAST(breakdown->devices).host = host;
    }
    if (add_steps(merger, host) || host->member->host)
        return true;
    host->marks = NULL;
    memset(&host->rows, 0, sizeof host->rows);
    return false;
}

static void average_steps(struct time_breakdown *breakdown)
{
    struct step_summary *steps = &breakdown->steps;
    VEC_EACH (row, steps->rows) {
        for (int part = 0; row->host_count > 1 && part < PART_COUNT; part++)
            row->parts_ps[part] /= row->host_count;
        row->duration_ps /= row->host_count;
        balance_parts(row->parts_ps, row->duration_ps);
    }
    if (breakdown->hosts.count > 1)
        VEC_SORT(steps->rows, compare_steps);
}

/* A row's length is a mean over hosts, or comes from a device's own clock, so it need not reach the next row's start
 * exactly. Each row is therefore put at the end of the one before it, unless it begins a later loop. */
static void chain_steps(struct step_summary *steps)
{
    for (size_t i = 1; i < steps->rows.count; i++) {
        struct step_row *row = &steps->rows.items[i];
        wide_t end_ps = row[-1].start_ps + row[-1].duration_ps;
        row->start_ps = row->mark > 0 ? end_ps : MAX(row->start_ps, end_ps);
    }
}

static void summarise_steps(struct pool *pool, struct step_summary *steps)
{
    size_t count = steps->rows.count;
    if (count == 0) {
        steps->mean_ps = steps->min_ps = steps->p50_ps = steps->p99_ps = steps->max_ps = steps->stddev_ps =
            TIME_UNKNOWN;
        for (int part = 0; part < PART_COUNT; part++)
            steps->parts_ps[part] = TIME_UNKNOWN;
        return;
    }
    int64_t *durations = NEW_ARRAY(pool, int64_t, count);
    for (size_t i = 0; i < count; i++) {
        durations[i] = (int64_t)steps->rows.items[i].duration_ps;
        steps->mean_ps += durations[i];
        for (int part = 0; part < PART_COUNT; part++)
            steps->parts_ps[part] += steps->rows.items[i].parts_ps[part];
    }
    steps->mean_ps /= count;
    for (int part = 0; part < PART_COUNT; part++)
        steps->parts_ps[part] /= count;
    balance_parts(steps->parts_ps, steps->mean_ps);
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        double off_ps = (double)(durations[i] - (int64_t)steps->mean_ps);
        squares += off_ps * off_ps;
    }
    steps->stddev_ps = count > 1 ? (wide_t)sqrt(squares / (double)(count - 1)) : TIME_UNKNOWN;
    steps->min_ps = quantile(durations, count, 0);
    steps->p50_ps = quantile(durations, count, 0.5);
    steps->p99_ps = quantile(durations, count, 0.99);
    steps->max_ps = quantile(durations, count, 1);
}

struct time_breakdown *reduce_time_breakdown(struct reduction *reduction)
{
    struct time_breakdown *breakdown = NEW(reduction->pool, struct time_breakdown);
    VEC_RESERVE(reduction->pool, breakdown->hosts, reduction->selection->hosts.count);
    reduce_hosts(reduction, &time_breakdown_aggregate, add_host,
                 &(struct usage_merger){.reduction = reduction, .breakdown = breakdown});
    struct device_time_breakdown *next = breakdown->devices.items;
    VEC_EACH (host, breakdown->hosts) {
        host->devices = next;
        next += MAX(host->device_count, 1);
    }
    average_steps(breakdown);
    chain_steps(&breakdown->steps);
    summarise_steps(reduction->pool, &breakdown->steps);
    return breakdown;
}

struct time_breakdown *time_breakdown_measure(struct pool *pool, const struct selection *selection)
{
    return reduce_time_breakdown(reduction_new(pool, selection));
}

void steps_name(struct pool *pool, struct step_summary *steps, size_t count)
{
    for (size_t i = 0; i < MIN(count, steps->rows.count); i++) {
        struct step_row *row = &steps->rows.items[i];
        row->name = step_mark_name(pool, row->host->marks, row->mark);
        row->id = step_id(pool, row->host->member, row->mark);
    }
}
