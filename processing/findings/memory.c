#include "processing/findings/memory.h"

#include <math.h>

#include "processing/analysis/memory/growth.h"
#include "processing/analysis/memory/live_allocations.h"
#include "processing/model/cursor.h"

#define NEARLY_FULL 0.9
#define LEAST_LEAK_BYTES 0x1p20
#define STRANDED_SHARE 0.1 /* of the capacity */

enum { NAME_BYTES = 70 };

struct judging {
    struct pool *pool;
};

/* The worst case of one rule on one host. Its sentence is the opening, the allocator's name and the text. */
struct complaint {
    double weight; /* 0 for none, and then nothing else is set */
    const char *opening, *allocator, *text, *next_step;
    int64_t at_stake_bytes;
    uint32_t track;
};

/* A rule says how bad an allocator has it, with 0 for not at all. Only the worst one is put into words. */
struct rule {
    const char *code;
    double (*weigh)(const struct judging *, const struct allocator_use *);
    struct complaint (*describe)(const struct judging *, const struct allocator_use *);
};

static const char *size_text(const struct judging *judging, double bytes)
{
    return text_size(judging->pool, bytes);
}

static int64_t at_stake(double bytes)
{
    return bytes >= 1 ? (int64_t)MIN(bytes, 0x1p62) : 1;
}

/* The failures within the window, as positions in allocator_failures(). */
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

static double weigh_failures(const struct judging *judging, const struct allocator_use *use)
{
    (void)judging;
    struct sample_range range = failures_of(use);
    return (double)(range.to - range.from);
}

static struct complaint describe_failures(const struct judging *judging, const struct allocator_use *use)
{
    struct pool *pool = judging->pool;
    const struct allocator *allocator = use->allocator;
    struct sample_range range = failures_of(use);
    size_t index = allocator_failures(allocator)->items[range.from], count = range.to - range.from;
    double bytes = allocator_event_bytes(allocator, index),
           in_use_bytes = counter_point_at(allocator->track, index).value;
    double unused_bytes = allocator_value(allocator, SERIES_RESERVED, index) - in_use_bytes;
    const char *op = allocation_origin(&(struct origin_finder){.pool = pool, .allocator = allocator}, index).name;
    bool would_fit = unused_bytes >= bytes;
    const char *text = text_format(pool, " ran out of memory%s: %s asked for %s while %s was in use%s.",
                                   count > 1 ? text_format(pool, " %zu times. The first time", count) : "",
                                   *op ? text_shorten(pool, op, NAME_BYTES) : "the program",
                                   isnan(bytes) ? "more" : size_text(judging, bytes), size_text(judging, in_use_bytes),
                                   would_fit ? text_format(pool, " and another %s was reserved, but in smaller pieces",
                                                           size_text(judging, unused_bytes))
                                             : "");
    return (struct complaint){
        .text = text,
        .next_step = would_fit ? "Set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True, or keep tensor sizes fixed."
                               : "See what was alive then. Use a smaller batch, checkpoint activations, or shard more.",
        .at_stake_bytes = at_stake(bytes)};
}

static double weigh_leak(const struct judging *judging, const struct allocator_use *use)
{
    if (!(growth_bytes(use) >= LEAST_LEAK_BYTES))
        return 0;
    struct growth growth = measure_growth(judging->pool, use);
    pool_release(judging->pool, growth.steps.items);
    return growth.trend == TREND_GROWING ? growth.bytes : 0;
}

/* The op that made more than half of what the steps kept, or "". What the last step allocates has had no time to be
 * freed, and is left out. Only the blocks at even distances along the kept bytes are looked up. */
static const char *find_leaking_op(struct pool *pool, const struct allocator *allocator, const struct growth *growth)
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
        const char *name = allocation_origin(&finder, *index).name;
        if ((map_claim(pool, &votes, hash_text(name, 0))->value += due - taken) > LOOKUPS / 2)
            return name;
        taken = due;
    }
    return "";
}

static struct complaint describe_leak(const struct judging *judging, const struct allocator_use *use)
{
    struct pool *pool = judging->pool;
    struct growth growth = measure_growth(pool, use);
    const char *cause = find_leaking_op(pool, use->allocator, &growth);
    const char *text = text_format(
        pool, " holds %s more with each step, over %zu steps: a possible leak.%s%s",
        size_text(judging, growth.bytes_per_step), growth.steps.count - 1,
        *cause ? text_format(pool, " Most of it comes from %s.", text_shorten(pool, cause, NAME_BYTES)) : "",
        isnan(growth.steps_left) ? ""
                                 : text_format(pool, " At this rate it is full in %.0f step%s.", growth.steps_left,
                                               growth.steps_left == 1 ? "" : "s"));
    return (struct complaint){.text = text,
                              .next_step = "Look for arrays that outlive their step, such as losses kept in a list, "
                                           "unless a cache is meant to grow.",
                              .at_stake_bytes = at_stake(growth.bytes)};
}

static double peak_share(const struct allocator_use *use)
{
    return counter_point_at(use->allocator->track, use->peak).value / allocator_capacity_bytes(use->allocator);
}

static double weigh_fullness(const struct judging *judging, const struct allocator_use *use)
{
    return peak_share(use) >= NEARLY_FULL && weigh_failures(judging, use) == 0 ? peak_share(use) : 0;
}

static struct complaint describe_fullness(const struct judging *judging, const struct allocator_use *use)
{
    double peak_bytes = counter_point_at(use->allocator->track, use->peak).value;
    return (struct complaint){
        .text = text_format(judging->pool, " peaks at %s, which is %.0f%% of its %s.", size_text(judging, peak_bytes),
                            100 * peak_share(use), size_text(judging, allocator_capacity_bytes(use->allocator))),
        .next_step = "See what is alive at the peak before making the batch, the sequence or the model any larger.",
        .at_stake_bytes = at_stake(peak_bytes)};
}

/* At the peak: XLA's free bytes outside its largest free block, or what PyTorch has reserved and not allocated.
 * They count only if little else is left. XLA's share is of the pool that it has taken so far, so its bytes are known
 * only when that is all it may take, which is all but certain once it is half full. */
static double weigh_fragmentation(const struct judging *judging, const struct allocator_use *use)
{
    (void)judging;
    const struct allocator *allocator = use->allocator;
    double capacity_bytes = allocator_capacity_bytes(allocator),
           peak_bytes = counter_point_at(allocator->track, use->peak).value;
    double bytes = allocator->is_xla
                       ? (capacity_bytes - peak_bytes) * allocator_value(allocator, SERIES_FRAGMENTATION, use->peak)
                       : allocator_value(allocator, SERIES_RESERVED, use->peak) - peak_bytes;
    bool is_tight = peak_bytes + bytes >= NEARLY_FULL * capacity_bytes && (!allocator->is_xla || peak_share(use) > 0.5);
    return is_tight && bytes >= STRANDED_SHARE * capacity_bytes ? bytes : 0;
}

static struct complaint describe_fragmentation(const struct judging *judging, const struct allocator_use *use)
{
    double bytes = weigh_fragmentation(judging, use);
    bool is_xla = use->allocator->is_xla;
    return (struct complaint){
        .opening = "At the peak of ",
        .text = text_format(judging->pool, ", %s%s (%.0f%% of its capacity) is %s.", is_xla ? "about " : "",
                            size_text(judging, bytes), 100 * bytes / allocator_capacity_bytes(use->allocator),
                            is_xla ? "free but outside the largest free block, so a large array may not fit"
                                   : "reserved but not allocated, and little else is left"),
        .next_step = is_xla ? "Donate buffers, and allocate long-lived arrays before short-lived ones."
                            : "If it is split into small pieces, PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True "
                              "lets large tensors use it.",
        .at_stake_bytes = at_stake(bytes)};
}

static const struct rule rules[] = {{"out_of_memory", weigh_failures, describe_failures},
                                    {"memory_leak", weigh_leak, describe_leak},
                                    {"memory_nearly_full", weigh_fullness, describe_fullness},
                                    {"memory_fragmented", weigh_fragmentation, describe_fragmentation}};

static void map_complaints(struct aggregator *aggregator, void *aggregate)
{
    struct complaint *complaints = aggregate;
    struct judging judging = {aggregator->pool};
    allocator_uses uses = allocators_in_selection(aggregator->pool, &aggregator->selection);
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        const struct allocator_use *worst = NULL;
        double most = 0;
        VEC_EACH (use, uses) {
            double weight = rules[i].weigh(&judging, use);
            worst = weight > most ? use : worst;
            most = MAX(most, weight);
        }
        if (!worst)
            continue;
        complaints[i] = rules[i].describe(&judging, worst);
        complaints[i].weight = most;
        complaints[i].allocator = worst->allocator->name;
        complaints[i].track = worst->allocator->track->number;
    }
}

static void code_complaints(struct codec *codec, const struct host_info *info, void *aggregate)
{
    (void)info;
    struct complaint *complaints = aggregate;
    for (struct complaint *each = complaints; each < complaints + COUNT_OF(rules); each++) {
        code_double(codec, &each->weight);
        if (each->weight == 0)
            continue;
        code_text_or_null(codec, &each->opening);
        code_text(codec, &each->allocator);
        code_text(codec, &each->text);
        code_text(codec, &each->next_step);
        code_integer(codec, &each->at_stake_bytes, 1, INT64_MAX);
        CODE_BELOW(codec, each->track, UINT32_MAX);
    }
}

const struct host_aggregate_type memory_findings_aggregate = {.name = "memory findings",
                                                              .size = COUNT_OF(rules) * sizeof(struct complaint),
                                                              .map = map_complaints,
                                                              .code = code_complaints,
                                                              .is_cached = true};

struct worst {
    const struct complaint *complaint;
    size_t place;
};

static bool keep_worst(void *context, size_t place, const void *aggregate)
{
    struct worst *worst = context;
    const struct complaint *complaints = aggregate;
    bool is_kept = false;
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (complaints[i].weight > (worst[i].complaint ? worst[i].complaint->weight : 0)) {
            worst[i] = (struct worst){&complaints[i], place};
            is_kept = true;
        }
    return is_kept;
}

void overview_add_memory_findings(struct pool *pool, struct overview *overview)
{
    struct worst worst[COUNT_OF(rules)] = {0};
    reduce_hosts(overview->reduction, &memory_findings_aggregate, keep_worst, worst);
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        const struct complaint *complaint = worst[i].complaint;
        if (!complaint)
            continue;
        const struct session_host *member = reduction_member(overview->reduction, worst[i].place);
        const char *name = text_shorten(pool, complaint->allocator, NAME_BYTES);
        if (overview->selection->hosts.count > 1)
            name = text_format(pool, "%s on %s", name, text_shorten(pool, member->name, NAME_BYTES));
        const char *text =
            text_format(pool, "%s%s%s", complaint->opening ? complaint->opening : "", name, complaint->text);
        VEC_PUSH(pool, overview->findings,
                 (struct finding){rules[i].code, text, complaint->next_step,
                                  .link = {.view = "memory_profile",
                                           .allocator = text_format(pool, "%u-%u", member->number, complaint->track)},
                                  .at_stake_bytes = complaint->at_stake_bytes});
    }
}
