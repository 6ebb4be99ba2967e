#include "processing/analysis/compare/difference.h"

#include "processing/base/sort.h"

/* Items */

struct match {
    struct item sides[2]; /* the baseline's and the run's */
    size_t counts[2];     /* the items that were summed into each */
    double costliest_ns[2];
};

static void add_to_side(struct match *match, size_t side, const struct item *item)
{
    struct item *sum = &match->sides[side], before = *sum;
    if (match->counts[side]++ == 0 || item->time.mean > match->costliest_ns[side]) {
        *sum = *item;
        match->costliest_ns[side] = item->time.mean;
    }
    if (match->counts[side] == 1)
        return;
    /* Their times may well rise and fall together, so their errors add up. */
    sum->time = (struct estimate){before.time.mean + item->time.mean, before.time.error + item->time.error,
                                  fmin(before.time.freedom, item->time.freedom)};
    sum->count = before.count + item->count;
}

static const char *shape_of(struct pool *pool, const struct match *match, size_t side)
{
    size_t count = match->counts[side];
    const char *shape = count ? match->sides[side].shape : "";
    return count > 1 ? text_format(pool, "%s and %zu more", shape, count - 1) : shape;
}

static struct item_change describe_match(struct pool *pool, const struct match *match, uint32_t order)
{
    static const struct item absent = {.name = "", .program_id = "", .time = {0, 0, 1}};
    const struct item *before = match->counts[0] ? &match->sides[0] : &absent;
    const struct item *after = match->counts[1] ? &match->sides[1] : &absent,
                      *either = match->counts[1] ? after : before;
    struct change change = change_between(before->time, after->time);
    bool is_same = (change.low <= 0 && change.high >= 0) || fabs(change.share) < 1e-9;
    return (struct item_change){.status = !match->counts[0]       ? "came"
                                          : !match->counts[1]     ? "went"
                                          : is_same               ? "same"
                                          : change.difference > 0 ? "rose"
                                                                  : "fell",
                                .name = either->name,
                                .program_id = either->program_id,
                                .baseline_name = before->name,
                                .baseline_program_id = before->program_id,
                                .scope = either->scope,
                                .kind = either->kind,
                                .shape = shape_of(pool, match, 1),
                                .baseline_shape = shape_of(pool, match, 0),
                                .activity = either->activity,
                                .time_ns = after->time.mean,
                                .baseline_ns = before->time.mean,
                                .count = after->count,
                                .baseline_count = before->count,
                                .change = change,
                                .order = order};
}

static int compare_changes(const void *a, const void *b)
{
    const struct item_change *x = a, *y = b;
    double first = fabs(x->change.difference), second = fabs(y->change.difference);
    return first != second ? COMPARE(second, first) : COMPARE(x->order, y->order);
}

/* Items pair up by scope, kind and shape. Of those left over, all of one scope and kind make one row if both runs have
 * some: that is the same op with other shapes. */
item_changes compare_items(struct pool *pool, item_list baseline, item_list items)
{
    enum { BOTH = 3 };
    struct pool *scratch = pool_new(pool);
    const item_list sides[] = {baseline, items};
    struct map by_key = {0}, by_family = {0}, numbers = {0};
    VEC(struct match) matches = {0};
    map_reserve(scratch, &by_key, items.count);
    map_reserve(scratch, &numbers, items.count);
    VEC_RESERVE(scratch, matches, items.count);
    for (size_t side = 0; side < 2; side++)
        VEC_EACH (item, sides[side])
            map_claim(scratch, &by_key, item->key)->value |= 1U << side;
    for (size_t side = 0; side < 2; side++)
        VEC_EACH (item, sides[side])
            if (map_get(&by_key, item->key) != BOTH)
                map_claim(scratch, &by_family, item->family)->value |= 1U << side;
    for (size_t side = 0; side < 2; side++)
        VEC_EACH (item, sides[side]) {
            bool is_reshaped = map_get(&by_key, item->key) != BOTH && map_get(&by_family, item->family) == BOTH;
            size_t number = map_number(scratch, &numbers, is_reshaped ? item->family : item->key);
            if (number >= matches.count)
                VEC_PUSH(scratch, matches, (struct match){0});
            add_to_side(&matches.items[number], side, item);
        }
    item_changes changes = {0};
    VEC_RESERVE(pool, changes, matches.count);
    for (uint32_t i = 0; i < matches.count; i++)
        VEC_PUSH(pool, changes, describe_match(pool, &matches.items[i], i));
    VEC_SORT(changes, compare_changes);
    pool_free(scratch);
    return changes;
}

/* Runs */

const char *share_text(struct pool *pool, double share)
{
    if (!isfinite(share))
        return isnan(share) ? "-" : "any rise";
    return share == 0 ? "0%"
                      : text_format(pool, "%+.*f%%", fabs(share) < 0.00995 ? 2 : fabs(share) < 0.9995, 100 * share);
}

const char *share_interval_text(struct pool *pool, struct change change)
{
    if (isnan(change.share_low))
        return "";
    return text_format(pool, "%s to %s", share_text(pool, change.share_low), share_text(pool, change.share_high));
}

static const char *summarise(struct pool *pool, const struct difference *difference)
{
    struct change wall = difference->wall;
    if (isnan(wall.share))
        return "Step times cannot be compared: a run has neither steps nor work on a device.";
    const char *times = text_format(pool, "A step takes %s against the baseline's %s: %s",
                                    text_duration(pool, 1000 * difference->run->steps.wall.estimate.mean),
                                    text_duration(pool, 1000 * difference->baseline->steps.wall.estimate.mean),
                                    share_text(pool, wall.share));
    if (isnan(wall.share_low))
        return text_format(pool, "%s. One step gives no interval, so this may be noise.", times);
    struct change device = difference->device;
    const char *outcome = wall.low > 0    ? "It is slower."
                          : wall.high < 0 ? "It is faster."
                                          : "That is within the noise.";
    if (wall.low <= 0 && wall.high >= 0 && (device.share_low > 0 || device.share_high < 0))
        outcome = text_format(pool, "That is within the noise, but the device's time in a step did change: %s (%s).",
                              share_text(pool, device.share), share_interval_text(pool, device));
    return text_format(pool, "%s (95%% interval %s). %s", times, share_interval_text(pool, wall), outcome);
}

static void compare_environments(struct pool *pool, struct difference *difference)
{
    const property_list *before = &difference->baseline->environment, *after = &difference->run->environment;
    VEC_EACH (fact, *before) {
        const char *value = property_get(after, fact->key);
        if (!text_is(value, fact->value))
            VEC_PUSH(pool, difference->environment, (struct fact_change){fact->key, fact->value, value});
    }
    VEC_EACH (fact, *after)
        if (!*property_get(before, fact->key))
            VEC_PUSH(pool, difference->environment, (struct fact_change){fact->key, "", fact->value});
}

/* A measured peak is never held against a planned one. */
static void compare_memory(struct difference *difference)
{
    const double *before = difference->baseline->figures, *after = difference->run->figures;
    bool is_planned = isnan(before[RUN_PEAK_BYTES] + after[RUN_PEAK_BYTES]) &&
                      !isnan(before[RUN_PLANNED_BYTES] + after[RUN_PLANNED_BYTES]);
    difference->baseline_peak_bytes = before[is_planned ? RUN_PLANNED_BYTES : RUN_PEAK_BYTES];
    difference->peak_bytes = after[is_planned ? RUN_PLANNED_BYTES : RUN_PEAK_BYTES];
    bool is_known = !isnan(difference->baseline_peak_bytes) || !isnan(difference->peak_bytes);
    difference->memory_source = is_planned ? "planned" : is_known ? "measured" : NULL;
}

static void add_notes(struct pool *pool, struct difference *difference)
{
    const struct run_record *before = difference->baseline, *after = difference->run;
    double share = after->steps.mean_with_outliers_ns / before->steps.mean_with_outliers_ns - 1;
    if (fabs(share - difference->wall.share) > 0.01)
        VEC_PUSH(pool, difference->notes,
                 text_format(pool, "With the outliers of both runs, the change is %s.", share_text(pool, share)));
    if (!text_is(before->step_source, after->step_source))
        VEC_PUSH(pool, difference->notes,
                 text_format(pool,
                             "The runs' steps were found in different ways (%s and %s), so they may not hold "
                             "the same work.",
                             before->step_source, after->step_source));
    if (before->device_count != after->device_count)
        VEC_PUSH(pool, difference->notes,
                 "The runs differ in their number of devices. Op times are those of one device.");
}

struct difference *compare_runs(struct pool *pool, const struct run_record *baseline, const struct run_record *run)
{
    struct difference *difference = NEW(pool, struct difference);
    *difference = (struct difference){
        .baseline = baseline,
        .run = run,
        .wall = change_between(baseline->steps.wall.estimate, run->steps.wall.estimate),
        .device = change_between(baseline->steps.device.estimate, run->steps.device.estimate),
        .prefill = change_between(baseline->prefill.wall.estimate, run->prefill.wall.estimate),
        .decode = change_between(baseline->decode.wall.estimate, run->decode.wall.estimate),
    };
    for (size_t i = 0; i < SPLIT_COUNT; i++)
        difference->split[i] = change_between(baseline->steps.split[i], run->steps.split[i]);
    struct change wall = difference->wall;
    difference->verdict = isnan(wall.share_low) ? "unknown"
                          : wall.low > 0        ? "slower"
                          : wall.high < 0       ? "faster"
                                                : "same";
    difference->summary = summarise(pool, difference);
    compare_memory(difference);
    compare_environments(pool, difference);
    add_notes(pool, difference);
    return difference;
}

enum gate gate_of(const struct difference *difference, double limit)
{
    /* Steps that are all alike have no interval to absorb the rounding. */
    limit += 1e-12;
    return difference->wall.share_low > limit     ? GATE_FAILED
           : difference->wall.share_high <= limit ? GATE_PASSED
                                                  : GATE_UNDECIDED;
}

const char *gate_name(enum gate gate)
{
    return gate == GATE_FAILED ? "failed" : gate == GATE_PASSED ? "passed" : "undecided";
}

const char *gate_sentence(struct pool *pool, const struct difference *difference, double limit)
{
    enum gate gate = gate_of(difference, limit);
    if (gate == GATE_UNDECIDED && isnan(difference->wall.share_low))
        return text_format(pool, "The %g%% gate is undecided: it takes two or more steps in each run.", 100 * limit);
    return text_format(pool, "The %g%% gate %s: the change is %s.%s", 100 * limit,
                       gate == GATE_UNDECIDED ? "is undecided" : gate_name(gate),
                       share_interval_text(pool, difference->wall),
                       gate == GATE_UNDECIDED ? " More steps would narrow that." : "");
}
