/* clocks.c - aligns the clocks of all hosts. clock_fit.h explains how one is fitted to the others.
 *
 * Not every pair of hosts shares a group, so alignment spreads in rounds from a root host to the hosts that share a
 * collective with an aligned one. A host inherits the uncertainty of its references. Hosts that the root cannot reach
 * get a root of their own. At the end, offsets are measured from the median host, so that it is the odd clock that
 * moves.
 *
 * The result is deterministic. A round costs a binary search for each end, with hosts in parallel, and there are at
 * most MAX_ROUNDS rounds. */
#include "processing/analysis/fleet/clocks.h"

#include <math.h>

#include "processing/analysis/fleet/clock_fit.h"

enum { MAX_ROUNDS = 16 };

struct clock_aligner {
    struct pool *pool;
    struct host_clock *clocks;
    size_t count;
    struct map references; /* by key: the series of the first aligned host that has it, with that host's offset added */
    const struct host_clock *root;
};

static void collect_series(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const struct clock_aligner *aligner = context;
    struct host_clock *clock = &aligner->clocks[index];
    clock->collectives = member_collective_times(clock->member);
    if (!clock->collectives)
        return;
    const struct collective_calls *calls = &clock->collectives->calls;
    const struct host_extent *extent = &clock->member->extent;
    struct map numbers = {0};
    for (size_t i = 0; i < calls->count; i++) {
        const struct collective *collective = &calls->collectives.items[calls->collective_numbers[i]];
        bool is_split_or_local = collective->flags & (COLLECTIVE_SPLIT | COLLECTIVE_LOCAL);
        int64_t end_ps = calls->starts_ps[i] + calls->durations_ps[i];
        /* Without a group, a kernel that sends and receives may be any stage's transfer with its neighbour. */
        bool has_unknown_peers = collective->type == COLLECTIVE_SEND_RECV && collective->flags & COLLECTIVE_MAYBE_SPLIT;
        if (is_split_or_local || has_unknown_peers || !collective_ends_together(collective->type) ||
            calls->ends_late[i] || end_ps < extent->dense_first_ps || end_ps > extent->dense_last_ps)
            continue;
        size_t number = map_number(aligner->pool, &numbers, collective->key);
        if (number >= clock->series.count)
            VEC_PUSH(aligner->pool, clock->series,
                     (struct end_series){.key = collective->key,
                                         .device = calls->device_numbers[i],
                                         .names_group = !(collective->flags & COLLECTIVE_MAYBE_SPLIT),
                                         .clock = clock});
        struct end_series *series = &clock->series.items[number];
        if (series->device == calls->device_numbers[i])
            VEC_PUSH(aligner->pool, series->ends, end_ps + clock->member->offset_ps);
    }
    VEC_EACH (series, clock->series)
        VEC_SORT(series->ends, compare_end_times);
    pool_release(aligner->pool, numbers.slots);
}

static void estimate_clock(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const struct clock_aligner *aligner = context;
    struct host_clock *clock = &aligner->clocks[index];
    clock->is_estimated = false;
    if (clock->root || clock->series.count == 0)
        return;
    struct pool *pool = pool_new(aligner->pool);
    clock_fit(pool, clock, &aligner->references);
    clock->is_estimated = clock->estimate.matches > 0;
    pool_free(pool);
}

/* Marks the host as aligned, and makes references of its series that have none yet. Returns whether it added any. */
static bool add_references(struct clock_aligner *aligner, struct host_clock *clock)
{
    size_t known = aligner->references.count;
    clock->root = aligner->root;
    VEC_EACH (series, clock->series) {
        if (map_get(&aligner->references, series->key))
            continue;
        VEC_EACH (end, series->ends)
            *end = without_drift(clock, *end) + clock->estimate.offset_ps;
        map_claim(aligner->pool, &aligner->references, series->key)->pointer = series;
    }
    return aligner->references.count > known;
}

static int compare_offsets(const void *a, const void *b)
{
    const struct host_clock *x = *(struct host_clock *const *)a, *y = *(struct host_clock *const *)b;
    return x->estimate.offset_ps != y->estimate.offset_ps ? COMPARE(x->estimate.offset_ps, y->estimate.offset_ps)
                                                          : COMPARE(x, y);
}

static int compare_drifts(const void *a, const void *b)
{
    return COMPARE((*(struct host_clock *const *)a)->drift, (*(struct host_clock *const *)b)->drift);
}

/* Writes the estimates of one root's hosts to the session, measured from their median host instead of the root. */
static void publish_estimates(struct clock_aligner *aligner, struct host_clock *root)
{
    VEC(struct host_clock *) clocks = {0}, aligned = {0};
    VEC(int64_t) uncertainties = {0};
    for (struct host_clock *clock = aligner->clocks; clock < aligner->clocks + aligner->count; clock++) {
        if (clock->root != root)
            continue;
        VEC_PUSH(aligner->pool, clocks, clock);
        if (clock == root || !clock->member->unaligned)
            VEC_PUSH(aligner->pool, aligned, clock);
        if (clock != root)
            VEC_PUSH(aligner->pool, uncertainties, clock->estimate.uncertainty_ps);
        root->estimate.matches = MAX(root->estimate.matches, clock->estimate.matches);
    }
    if (uncertainties.count == 0 || aligned.count == 0)
        return;
    root->estimate.uncertainty_ps = quantile(uncertainties.items, uncertainties.count, 0.5);
    VEC_SORT(aligned, compare_offsets);
    struct clock_estimate lower = aligned.items[(aligned.count - 1) / 2]->estimate;
    struct clock_estimate upper = aligned.items[aligned.count / 2]->estimate;
    struct clock_estimate centre = magnitude(upper.offset_ps) < magnitude(lower.offset_ps) ? upper : lower;
    VEC_SORT(aligned, compare_drifts);
    double slower = aligned.items[(aligned.count - 1) / 2]->drift, faster = aligned.items[aligned.count / 2]->drift;
    double centre_drift = fabs(faster) < fabs(slower) ? faster : slower;
    VEC_EACH (each, clocks) {
        struct session_host *member = (*each)->member;
        struct clock_estimate own = (*each)->estimate;
        int64_t uncertainty_ps = MAX(own.uncertainty_ps, centre.uncertainty_ps);
        /* Hosts that agree with each other still differ by the noise of their fits to a root that drifts. */
        double drift = (*each)->drift - centre_drift;
        double change_ps = fabs(drift) * (double)(member->extent.dense_last_ps - member->extent.dense_first_ps);
        member->clock = (struct clock_estimate){.offset_ps = own.offset_ps - centre.offset_ps,
                                                .uncertainty_ps = uncertainty_ps,
                                                .matches = own.matches,
                                                .drift = change_ps > (double)uncertainty_ps ? drift : 0,
                                                .pivot_ps = (*each)->pivot_ps - member->offset_ps};
    }
}

void session_estimate_clocks(struct pool *scratch, struct session *session)
{
    if (session->host_count < 2)
        return;
    struct pool *pool = pool_new(scratch);
    struct clock_aligner aligner = {
        pool, NEW_ARRAY(pool, struct host_clock, session->host_count), session->host_count, {0}, NULL};
    struct host_clock *end = aligner.clocks + aligner.count;
    for (size_t i = 0; i < aligner.count; i++)
        aligner.clocks[i] = (struct host_clock){.member = &session->hosts[i],
                                                .pivot_ps = session->dense_start_ps +
                                                            (session->dense_end_ps - session->dense_start_ps) / 2};
    parallel_for(aligner.count, collect_series, &aligner);
    int rounds = 0;
    for (struct host_clock *root = aligner.clocks; root < end && rounds < MAX_ROUNDS; root++) {
        if (root->root || root->series.count == 0)
            continue;
        aligner.root = root;
        aligner.references = (struct map){0};
        for (bool grew = add_references(&aligner, root); grew && rounds < MAX_ROUNDS; rounds++) {
            parallel_for(aligner.count, estimate_clock, &aligner);
            grew = false;
            for (struct host_clock *clock = aligner.clocks; clock < end; clock++)
                grew |= clock->is_estimated && add_references(&aligner, clock);
        }
        publish_estimates(&aligner, root);
    }
    pool_free(pool);
}
