#include "processing/analysis/memory/allocator_problems.h"

#include <math.h>

#include "processing/analysis/memory/growth.h"
#include "processing/analysis/memory/live_allocations.h"
#include "processing/model/cursor.h"

#define NEARLY_FULL_SHARE 0.9
#define LEAST_LEAK_BYTES 0x1p20
#define LEAST_FRAGMENTED_SHARE 0.1 /* of the capacity */

/* Returns the failures within the window, as positions in allocator_failures(). */
static struct sample_range failures_of(const struct allocator_use *use)
{
    const index_vec *failures = allocator_failures(use->allocator);
    struct sample_range range = {0};
    VEC_EACH (index, *failures) {
        int64_t time_ps = counter_point_at(use->allocator->track, *index).time_ps;
        range.from += time_ps < use->window.start_ps;
        range.to += time_ps < use->window.end_ps;
    }
    return range;
}

static double failure_severity(struct pool *pool, const struct allocator_use *use)
{
    (void)pool;
    struct sample_range range = failures_of(use);
    return (double)(range.to - range.from);
}

static void measure_failure(struct pool *pool, const struct allocator_use *use, struct allocator_problem *problem)
{
    const struct allocator *allocator = use->allocator;
    struct sample_range range = failures_of(use);
    size_t index = allocator_failures(allocator)->items[range.from];
    problem->count = (int64_t)(range.to - range.from);
    problem->bytes = allocator_event_bytes(allocator, index);
    problem->in_use_bytes = counter_point_at(allocator->track, index).value;
    problem->unused_bytes = allocator_value(allocator, SERIES_RESERVED, index) - problem->in_use_bytes;
    problem->op = allocation_origin(&(struct origin_finder){.pool = pool, .allocator = allocator}, index).name;
}

static double leak_severity(struct pool *pool, const struct allocator_use *use)
{
    if (!(growth_bytes(use) >= LEAST_LEAK_BYTES))
        return 0;
    struct memory_growth growth = memory_growth_measure(pool, use);
    pool_release(pool, growth.steps.items);
    return growth.trend == TREND_GROWING ? growth.bytes : 0;
}

/* Returns the op that allocated more than half of the bytes that the steps kept, or "". What the last step allocates
 * has had no time to be freed, and is left out. Looking up an op is costly, so the kept bytes are sampled at even
 * distances. */
static const char *find_leaking_op(struct pool *pool, const struct allocator *allocator,
                                   const struct memory_growth *growth)
{
    enum { LOOKUPS = 1000 };
    const uint32_t *partners = allocator_partners(allocator);
    struct sample_range last = VEC_LAST(growth->steps).samples;
    index_vec kept = {0};
    double total_bytes = 0, seen_bytes = 0;
    for (size_t i = growth->steps.items[0].samples.to; i <= last.from; i++)
        if (partners[i] >= last.to && track_memory_event(allocator->track, i)->action == MEMORY_ALLOCATE &&
            allocator_event_bytes(allocator, i) > 0) {
            VEC_PUSH(pool, kept, (uint32_t)i);
            total_bytes += allocator_event_bytes(allocator, i);
        }
    struct origin_finder finder = {.pool = pool, .allocator = allocator};
    struct map votes = {0};
    uint64_t taken = 0;
    VEC_EACH (index, kept) {
        seen_bytes += allocator_event_bytes(allocator, *index);
        uint64_t due = (uint64_t)(seen_bytes / total_bytes * LOOKUPS);
        if (due == taken)
            continue;
        const char *name = allocation_name_at(&finder, *index, last.to - 1);
        if ((map_claim(pool, &votes, hash_text(name, 0))->value += due - taken) > LOOKUPS / 2)
            return name;
        taken = due;
    }
    return "";
}

static void measure_leak(struct pool *pool, const struct allocator_use *use, struct allocator_problem *problem)
{
    struct memory_growth growth = memory_growth_measure(pool, use);
    problem->op = find_leaking_op(pool, use->allocator, &growth);
    problem->count = (int64_t)growth.steps.count - 1;
    problem->bytes = growth.bytes;
    problem->bytes_per_step = growth.bytes_per_step;
    problem->steps_left = growth.steps_left;
}

static double peak_share(const struct allocator_use *use)
{
    return counter_point_at(use->allocator->track, use->peak).value / allocator_capacity_bytes(use->allocator);
}

/* An allocator that failed is reported for that, and not also for being full. */
static double fullness_severity(struct pool *pool, const struct allocator_use *use)
{
    return peak_share(use) >= NEARLY_FULL_SHARE && failure_severity(pool, use) == 0 ? peak_share(use) : 0;
}

static void measure_fullness(struct pool *pool, const struct allocator_use *use, struct allocator_problem *problem)
{
    (void)pool;
    problem->bytes = counter_point_at(use->allocator->track, use->peak).value;
}

/* Returns the bytes that fragments make unusable at the peak: for XLA the free bytes outside the largest free block,
 * and for PyTorch what is reserved but not allocated. Fragments matter only if little other memory is left. XLA states
 * fragmentation as a share of the pool that it has taken so far. That gives bytes only if the pool has reached its
 * limit, which is all but certain once the allocator is half full. */
static double fragmentation_severity(struct pool *pool, const struct allocator_use *use)
{
    (void)pool;
    const struct allocator *allocator = use->allocator;
    double capacity_bytes = allocator_capacity_bytes(allocator),
           peak_bytes = counter_point_at(allocator->track, use->peak).value;
    double bytes = allocator->is_xla
                       ? (capacity_bytes - peak_bytes) * allocator_value(allocator, SERIES_FRAGMENTATION, use->peak)
                       : allocator_value(allocator, SERIES_RESERVED, use->peak) - peak_bytes;
    bool is_tight =
        peak_bytes + bytes >= NEARLY_FULL_SHARE * capacity_bytes && (!allocator->is_xla || peak_share(use) > 0.5);
    return is_tight && bytes >= LEAST_FRAGMENTED_SHARE * capacity_bytes ? bytes : 0;
}

static void measure_fragmentation(struct pool *pool, const struct allocator_use *use, struct allocator_problem *problem)
{
    problem->bytes = fragmentation_severity(pool, use);
}

/* `severity` is asked of every allocator. `measure` may cost more, and is called only for a host's worst one. */
static const struct {
    double (*severity)(struct pool *pool, const struct allocator_use *use);
    void (*measure)(struct pool *pool, const struct allocator_use *use, struct allocator_problem *problem);
} detectors[PROBLEM_COUNT] = {
    [PROBLEM_OUT_OF_MEMORY] = {failure_severity, measure_failure},
    [PROBLEM_LEAK] = {leak_severity, measure_leak},
    [PROBLEM_NEARLY_FULL] = {fullness_severity, measure_fullness},
    [PROBLEM_FRAGMENTED] = {fragmentation_severity, measure_fragmentation},
};

static void map_problems(struct aggregator *aggregator, void *aggregate)
{
    struct allocator_problems *problems = aggregate;
    allocator_uses uses = allocators_in_selection(aggregator->pool, &aggregator->selection);
    for (int kind = 0; kind < PROBLEM_COUNT; kind++) {
        const struct allocator_use *worst = NULL;
        double most = 0;
        VEC_EACH (use, uses) {
            double severity = detectors[kind].severity(aggregator->pool, use);
            worst = severity > most ? use : worst;
            most = MAX(most, severity);
        }
        if (!worst)
            continue;
        problems->by_kind[kind] =
            (struct allocator_problem){.severity = most,
                                       .allocator = worst->allocator->name,
                                       .track_number = worst->allocator->track->number,
                                       .is_xla = worst->allocator->is_xla,
                                       .omits_earlier = worst->allocator->omits_earlier,
                                       .capacity_bytes = allocator_capacity_bytes(worst->allocator),
                                       .op = ""};
        detectors[kind].measure(aggregator->pool, worst, &problems->by_kind[kind]);
    }
}

static void code_problems(struct codec *codec, const struct host_info *info, void *aggregate)
{
    (void)info;
    struct allocator_problems *problems = aggregate;
    for (int kind = 0; kind < PROBLEM_COUNT; kind++) {
        struct allocator_problem *problem = &problems->by_kind[kind];
        code_double(codec, &problem->severity);
        if (problem->severity == 0)
            continue;
        code_text(codec, &problem->allocator);
        code_text(codec, &problem->op);
        CODE_BELOW(codec, problem->track_number, UINT32_MAX);
        CODE_BOOL(codec, problem->is_xla);
        CODE_BOOL(codec, problem->omits_earlier);
        code_tally(codec, &problem->count);
        double *numbers[] = {&problem->bytes,        &problem->capacity_bytes, &problem->in_use_bytes,
                             &problem->unused_bytes, &problem->bytes_per_step, &problem->steps_left};
        for (size_t i = 0; i < COUNT_OF(numbers); i++)
            code_double(codec, numbers[i]);
    }
}

const struct host_aggregate_type allocator_problems_aggregate = {.name = "allocator problems",
                                                                 .size = sizeof(struct allocator_problems),
                                                                 .map = map_problems,
                                                                 .code = code_problems,
                                                                 .is_cached = true};

struct allocator_problems_merge {
    const struct reduction *reduction;
    struct allocator_problems worst;
};

static bool keep_worst(void *context, size_t place, const void *aggregate)
{
    struct allocator_problems_merge *merge = context;
    const struct allocator_problems *own = aggregate;
    bool is_kept = false;
    for (int kind = 0; kind < PROBLEM_COUNT; kind++)
        if (own->by_kind[kind].severity > merge->worst.by_kind[kind].severity) {
            merge->worst.by_kind[kind] = own->by_kind[kind];
            merge->worst.by_kind[kind].member = reduction_member(merge->reduction, place);
            is_kept = true;
        }
    return is_kept;
}

struct allocator_problems reduce_allocator_problems(struct reduction *reduction)
{
    struct allocator_problems_merge merge = {.reduction = reduction};
    reduce_hosts(reduction, &allocator_problems_aggregate, keep_worst, &merge);
    return merge.worst;
}
