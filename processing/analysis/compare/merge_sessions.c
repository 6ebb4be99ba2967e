#include "processing/analysis/compare/merge_sessions.h"

#include "processing/analysis/compare/stalls.h"

static void add_steps(struct pool *pool, struct step_series *all, const struct step_series *one, uint32_t repeat)
{
    all->basis = all->basis ? all->basis : one->basis;
    VEC_EACH (step, one->steps) {
        VEC_PUSH(pool, all->steps, *step);
        VEC_LAST(all->steps).repeat = repeat;
    }
}

static void merge_figures(struct run_stats *merged, struct run_stats *const *repeats, size_t count)
{
    for (size_t figure = 0; figure < RUN_FIGURE_COUNT; figure++) {
        double sum = 0, known = 0, most = NAN;
        for (size_t i = 0; i < count; i++) {
            double value = repeats[i]->figures[figure];
            sum += isnan(value) ? 0 : value;
            known += !isnan(value);
            most = fmax(most, value);
        }
        merged->figures[figure] = figure >= RUN_PEAK_BYTES || known == 0 ? most : sum / known;
    }
}

/* An item that is missing from a repeat took no time in that repeat. */
static work_item_list merge_items(struct pool *pool, struct run_stats *const *repeats, size_t count,
                                  enum item_group group)
{
    struct pool *scratch = pool_new(pool);
    work_item_list items = {0};
    struct map numbers = {0};
    double *weights = NEW_ARRAY(scratch, double, count), weight = 0;
    for (size_t i = 0; i < count; i++) {
        weight += weights[i] = (double)repeats[i]->steps.counts[STEP_KEPT];
        VEC_EACH (item, repeats[i]->items[group])
            if (map_number(scratch, &numbers, item->key) == items.count) {
                VEC_PUSH(pool, items, *item);
                VEC_LAST(items).count = 0;
                VEC_LAST(items).op_id = i == 0 ? item->op_id : 0; /* Links lead to the first session. */
                VEC_LAST(items).time = (struct estimate){0};
            }
    }
    double *sums = pool_alloc(scratch, items.count, count * sizeof *sums);
    for (size_t i = 0; items.count && i < count; i++)
        VEC_EACH (item, repeats[i]->items[group]) {
            size_t number = map_number(scratch, &numbers, item->key);
            struct work_item *all = &items.items[number];
            double share = weights[i] / weight;
            sums[number * count + i] = item->time.mean * weights[i];
            all->count += share * item->count;
            all->time = estimate_add_share(all->time, item->time, share);
        }
    for (size_t i = 0; i < items.count; i++)
        items.items[i].time = estimate_wider(items.items[i].time, estimate_of_groups(sums + i * count, weights, count));
    pool_free(scratch);
    return items;
}

static host_pace_list merge_paces(struct pool *pool, struct run_stats *const *repeats, size_t count)
{
    host_pace_list *lists = NEW_ARRAY(pool, host_pace_list, count);
    double *weights = NEW_ARRAY(pool, double, count);
    for (size_t i = 0; i < count; i++) {
        lists[i] = repeats[i]->host_paces;
        weights[i] = (double)repeats[i]->steps.counts[STEP_KEPT];
    }
    return host_paces_merge(pool, lists, weights, count);
}

static struct framework_cost merge_framework_costs(struct pool *pool, struct run_stats *const *repeats, size_t count)
{
    struct framework_cost *costs = NEW_ARRAY(pool, struct framework_cost, count);
    double *weights = NEW_ARRAY(pool, double, count);
    for (size_t i = 0; i < count; i++) {
        costs[i] = repeats[i]->framework;
        weights[i] = (double)repeats[i]->steps.counts[STEP_KEPT];
    }
    return framework_cost_merge(pool, costs, weights, count);
}

/* Which steps are outliers is decided again for the pooled steps, so a repeat's own note on them is left out. */
static text_list notes_to_merge(const struct run_stats *repeat)
{
    text_list notes = repeat->notes;
    notes.count -= repeat->steps.counts[STEP_OUTLIER] > 0;
    return notes;
}

/* A note that every repeat has is given once. Any other note is prefixed with the name of its repeat. */
static void merge_notes(struct pool *pool, struct run_stats *merged, struct run_stats *const *repeats, size_t count)
{
    struct map note_counts = {0}, added = {0};
    bool is_mixed = false;
    for (size_t i = 0; i < count; i++) {
        is_mixed |=
            repeats[i]->device_count != merged->device_count || !text_is(repeats[i]->hardware, merged->hardware);
        text_list notes = notes_to_merge(repeats[i]);
        VEC_EACH (note, notes)
            map_claim(pool, &note_counts, hash_text(*note, 0))->value++;
    }
    if (is_mixed)
        VEC_PUSH(pool, merged->notes, "The repeats did not all run on the same kind and number of devices.");
    for (size_t i = 0; i < count; i++) {
        text_list notes = notes_to_merge(repeats[i]);
        VEC_EACH (note, notes) {
            uint64_t key = hash_text(*note, 0);
            if (map_get(&note_counts, key) < count)
                VEC_PUSH(pool, merged->notes, text_format(pool, "%s: %s", repeats[i]->repeats.items[0].name, *note));
            else if (!map_claim(pool, &added, key)->value++)
                VEC_PUSH(pool, merged->notes, *note);
        }
    }
    step_series_note_outliers(pool, &merged->steps, &merged->notes);
}

/* Measures each repeat again from the pooled steps, in which its outlier may be kept. */
static void recount_repeats(struct pool *pool, struct run_stats *merged, struct run_stats *const *repeats)
{
    struct timed_step *first = merged->steps.steps.items;
    for (size_t i = 0; i < merged->repeats.count; i++) {
        struct step_series own = {.steps = {.items = first, .count = repeats[i]->steps.steps.count}};
        first += own.steps.count;
        step_series_summarise(pool, &own, i + 1);
        struct run_session *repeat = &merged->repeats.items[i];
        repeat->count = (double)own.counts[STEP_KEPT];
        repeat->mean_ns = own.wall.estimate.mean;
        repeat->stddev_ns = own.wall.stddev;
    }
}

struct run_stats *run_stats_merge(struct pool *pool, struct run_stats *const *repeats, size_t count)
{
    if (count == 1)
        return repeats[0];
    struct run_stats *merged = NEW(pool, struct run_stats);
    *merged = *repeats[0];
    merged->steps = merged->prefill = merged->decode = (struct step_series){0};
    merged->notes = (text_list){0};
    memset(&merged->repeats, 0, sizeof merged->repeats);
    for (uint32_t i = 0; i < count; i++) {
        VEC_PUSH(pool, merged->repeats, repeats[i]->repeats.items[0]);
        merged->at_most |= repeats[i]->at_most;
        merged->at_least |= repeats[i]->at_least;
        merged->files_hash += i ? repeats[i]->files_hash : 0;
        add_steps(pool, &merged->steps, &repeats[i]->steps, i);
        add_steps(pool, &merged->prefill, &repeats[i]->prefill, i);
        add_steps(pool, &merged->decode, &repeats[i]->decode, i);
    }
    if (stalls_keep_recurring(&merged->steps))
        recount_repeats(pool, merged, repeats);
    step_series_summarise(pool, &merged->steps, count);
    step_series_summarise(pool, &merged->prefill, count);
    step_series_summarise(pool, &merged->decode, count);
    merged->host_paces = merge_paces(pool, repeats, count);
    merged->framework = merge_framework_costs(pool, repeats, count);
    merge_figures(merged, repeats, count);
    for (enum item_group group = 0; group < ITEM_GROUP_COUNT; group++)
        merged->items[group] = merge_items(pool, repeats, count, group);
    merge_notes(pool, merged, repeats, count);
    return merged;
}
