#include "processing/analysis/time/sweep.h"

#include "processing/base/sort.h"
#include "processing/derive/device_work.h"
#include "processing/derive/nesting.h"

/* Idle time belongs to the first of these reasons that holds. */
enum idle_reason { IDLE_UNRECORDED, IDLE_COMPILE, IDLE_INPUT, IDLE_COMMUNICATION, IDLE_REASON_COUNT };

static const enum time_part work_parts[WORK_KIND_COUNT] = {
    [WORK_COMPUTE] = PART_COMPUTE, [WORK_COPY_OP] = PART_COPY, [WORK_COMMUNICATION] = PART_COMMUNICATION,
    [WORK_MEMCPY] = PART_COPY,     [WORK_INFEED] = PART_INPUT, [WORK_CONTROL] = PART_COMPUTE};
static const enum time_part reason_parts[IDLE_REASON_COUNT] = {PART_UNRECORDED, PART_COMPILE, PART_INPUT,
                                                               PART_COMMUNICATION};

struct device_sweep {
    struct pool *pool;
    int64_t now_ps;                                                  /* all earlier time is accounted for */
    int64_t until_ps[WORK_KIND_COUNT];                               /* the latest end of the work that has begun */
    int64_t work_ps[WORK_KIND_COUNT], idle_ps[PART_COUNT], drift_ps; /* sums up to `now_ps` */

    interval_list reasons[IDLE_REASON_COUNT];
    size_t next_reason[IDLE_REASON_COUNT];
    enum time_part idle_part; /* the part that gets any idle time from now until `idle_until_ps` */
    int64_t idle_until_ps;

    /* A window's split is the sums at its end less the sums at its start. Window N has the edges 2N and 2N + 1. */
    const struct interval *windows;
    struct time_split *splits;
    const uint32_t *next_edge, *edges_end;
    int64_t edge_ps; /* the time of the next edge; INT64_MAX after the last */

    struct interval gap_window, open_gap;
    interval_list *gaps;
};

HOT_INLINE void close_gap(struct device_sweep *sweep)
{
    struct interval gap = {MAX(sweep->open_gap.start_ps, sweep->gap_window.start_ps),
                           MIN(sweep->open_gap.end_ps, sweep->gap_window.end_ps)};
    if (gap.end_ps - gap.start_ps >= SHORTEST_GAP_PS)
        VEC_PUSH(sweep->pool, *sweep->gaps, gap);
}

static void find_idle_reason(struct device_sweep *sweep)
{
    sweep->idle_part = PART_OTHER_IDLE;
    sweep->idle_until_ps = INT64_MAX;
    for (int reason = 0; reason < IDLE_REASON_COUNT && sweep->idle_part == PART_OTHER_IDLE; reason++) {
        const interval_list *list = &sweep->reasons[reason];
        size_t *next = &sweep->next_reason[reason];
        while (*next < list->count && list->items[*next].end_ps <= sweep->now_ps)
            ++*next;
        if (*next == list->count)
            continue;
        bool applies = list->items[*next].start_ps <= sweep->now_ps;
        sweep->idle_until_ps =
            MIN(sweep->idle_until_ps, applies ? list->items[*next].end_ps : list->items[*next].start_ps);
        sweep->idle_part = applies ? reason_parts[reason] : PART_OTHER_IDLE;
    }
}

/* Accounts for idle time from now on, up to `to_ps` or the next change of reason. Unrecorded time is no part of a
 * gap. */
HOT_INLINE void pass_idle(struct device_sweep *sweep, int64_t to_ps)
{
    if (UNLIKELY(sweep->now_ps >= sweep->idle_until_ps))
        find_idle_reason(sweep);
    to_ps = MIN(to_ps, sweep->idle_until_ps);
    sweep->idle_ps[sweep->idle_part] += to_ps - sweep->now_ps;
    if (sweep->idle_part != PART_UNRECORDED) {
        if (sweep->open_gap.end_ps != sweep->now_ps) {
            close_gap(sweep);
            sweep->open_gap.start_ps = sweep->now_ps;
        }
        sweep->open_gap.end_ps = to_ps;
    }
    sweep->now_ps = to_ps;
}

/* Accounts for the time up to `to_ps`. No work may begin before then. */
HOT_INLINE void pass_time(struct device_sweep *sweep, int64_t to_ps)
{
    int64_t now_ps = sweep->now_ps;
#pragma GCC unroll 8
    for (int kind = 0; kind < WORK_KIND_COUNT; kind++) {
        int64_t reach_ps = MIN(sweep->until_ps[kind], to_ps);
        if (reach_ps > now_ps) {
            sweep->work_ps[kind] += reach_ps - now_ps;
            now_ps = reach_ps;
        }
    }
    sweep->now_ps = now_ps;
    while (sweep->now_ps < to_ps)
        pass_idle(sweep, to_ps);
}

static int64_t edge_of(const struct interval *windows, uint32_t number)
{
    return number % 2 ? windows[number / 2].end_ps : windows[number / 2].start_ps;
}

static bool edge_precedes(const void *windows, uint32_t a, uint32_t b)
{
    return edge_of(windows, a) < edge_of(windows, b);
}

static void pass_edge(struct device_sweep *sweep)
{
    pass_time(sweep, sweep->edge_ps);
    struct time_split *split = &sweep->splits[*sweep->next_edge / 2];
    int64_t sign = *sweep->next_edge % 2 ? 1 : -1;
    split->drift_ps += sign * sweep->drift_ps;
    for (int part = 0; part < PART_COUNT; part++)
        split->parts_ps[part] += sign * sweep->idle_ps[part];
    for (int kind = 0; kind < WORK_KIND_COUNT; kind++) {
        split->parts_ps[work_parts[kind]] += sign * sweep->work_ps[kind];
        split->busy_ps += sign * sweep->work_ps[kind];
    }
    sweep->edge_ps = ++sweep->next_edge < sweep->edges_end ? edge_of(sweep->windows, *sweep->next_edge) : INT64_MAX;
}

static interval_list blind_windows(struct pool *pool, const struct host *host, const struct device *device)
{
    interval_list windows = {0};
    VEC_EACH (range, host->blind_ranges)
        if (!range->process || range->process == device->process)
            VEC_PUSH(pool, windows, (struct interval){range->start_ps, range->end_ps});
    intervals_merge(&windows);
    return windows;
}

/* Moves the time in which the TensorCore hides a SparseCore's collectives to compute, where the hidden collectives of
 * any other device are too. */
static void hide_behind_tensor_core(struct pool *pool, const struct host *host, const struct device *sparse_core,
                                    const struct interval *windows, size_t window_count, struct time_split *splits)
{
    struct work_intervals work = device_work_intervals(pool, sparse_core);
    struct interval_index exposed =
        interval_index_new(pool, device_exposed_intervals(pool, host, sparse_core, work.communication, work.hiding));
    for (size_t i = 0; i < window_count; i++) {
        int64_t *parts_ps = splits[i].parts_ps, exposed_ps = interval_index_length_within(&exposed, windows[i]);
        parts_ps[PART_COMPUTE] += parts_ps[PART_COMMUNICATION] - exposed_ps;
        parts_ps[PART_COMMUNICATION] = exposed_ps;
    }
}

struct time_split *sweep_device(struct pool *pool, const struct host *host, const struct device *device,
                                const struct interval *windows, size_t window_count, struct interval gap_window,
                                interval_list *gaps)
{
    struct pool *scratch = pool_new(pool);
    const uint32_t *order = sorted_order(scratch, 2 * window_count, edge_precedes, windows);
    int64_t first_ps = edge_of(windows, order[0]);
    struct device_sweep sweep = {
        .pool = pool,
        .now_ps = first_ps,
        .reasons = {blind_windows(scratch, host, device), host_waits(host)->compile, host_waits(host)->input,
                    host_waits(host)->communication},
        .idle_until_ps = first_ps,
        .windows = windows,
        .splits = NEW_ARRAY(pool, struct time_split, window_count),
        .next_edge = order + 1,
        .edges_end = order + 2 * window_count,
        .edge_ps = edge_of(windows, order[1]),
        .gap_window = gap_window,
        .open_gap = {first_ps, first_ps},
        .gaps = gaps,
    };
    for (int kind = 0; kind < WORK_KIND_COUNT; kind++)
        sweep.until_ps[kind] = first_ps;
    /* The splits are zero already, but reading a fresh page before writing it would cost a second page fault. */
    memset(sweep.splits, 0, window_count * sizeof *sweep.splits);

    EACH_DEVICE_WORK (event, scratch, device) {
        const struct label *label = event.label;

        int64_t start_ps = event.start_ps;
        while (UNLIKELY(sweep.edge_ps <= start_ps))
            pass_edge(&sweep);
        if (sweep.edge_ps == INT64_MAX)
            break;
        pass_time(&sweep, start_ps);
        enum work_kind kind = work_kind_of(label);
        if (kind != WORK_CONTROL && start_ps >= first_ps)
            sweep.drift_ps = drift_add(sweep.drift_ps, event_drift(event));
        int64_t *until_ps = &sweep.until_ps[kind];
        *until_ps = MAX(*until_ps, event.end_ps);
    }
    while (sweep.next_edge < sweep.edges_end)
        pass_edge(&sweep);
    close_gap(&sweep);
    if (sweep.work_ps[WORK_COMMUNICATION] && device_tensor_core(host, device))
        hide_behind_tensor_core(scratch, host, device, windows, window_count, sweep.splits);
    pool_free(scratch);
    return sweep.splits;
}
