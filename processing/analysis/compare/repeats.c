/* repeats.c - pools the records of one run, and works out what a record yields. */
#include "processing/analysis/compare/record.h"

static void add_steps(struct pool *pool, struct series *all, const struct series *one, uint32_t repeat)
{
    all->basis = all->basis ? all->basis : one->basis;
    VEC_EACH (step, one->steps) {
        VEC_PUSH(pool, all->steps, *step);
        VEC_LAST(all->steps).repeat = repeat;
    }
}

static void pool_figures(struct run_record *pooled, struct run_record *const *records, size_t count)
{
    for (size_t figure = 0; figure < RUN_FIGURE_COUNT; figure++) {
        double sum = 0, known = 0, most = NAN;
        for (size_t i = 0; i < count; i++) {
            double value = records[i]->figures[figure];
            sum += isnan(value) ? 0 : value;
            known += !isnan(value);
            most = fmax(most, value);
        }
        pooled->figures[figure] = figure >= RUN_PEAK_BYTES || known == 0 ? most : sum / known;
    }
}

/* An item that a repeat lacks took no time there. */
static item_list pool_items(struct pool *pool, struct run_record *const *records, size_t count, enum item_group group)
{
    struct pool *scratch = pool_new(pool);
    item_list items = {0};
    struct map numbers = {0};
    double *weights = NEW_ARRAY(scratch, double, count), weight = 0;
    for (size_t i = 0; i < count; i++) {
        weight += weights[i] = (double)records[i]->steps.counts[FATE_KEPT];
        VEC_EACH (item, records[i]->items[group])
            if (map_number(scratch, &numbers, item->key) == items.count) {
                VEC_PUSH(pool, items, *item);
                VEC_LAST(items).count = 0;
                VEC_LAST(items).time = (struct estimate){0};
            }
    }
    double *sums = pool_alloc(scratch, items.count, count * sizeof *sums);
    for (size_t i = 0; items.count && i < count; i++)
        VEC_EACH (item, records[i]->items[group]) {
            size_t number = map_number(scratch, &numbers, item->key);
            struct item *all = &items.items[number];
            double share = weights[i] / weight;
            sums[number * count + i] = item->time.mean * weights[i];
            all->count += share * item->count;
            double error = share * item->time.error; /* added without hypot(), which would ask for glibc 2.35 */
            all->time = (struct estimate){all->time.mean + share * item->time.mean,
                                          sqrt(all->time.error * all->time.error + error * error),
                                          all->time.freedom + item->time.freedom};
        }
    for (size_t i = 0; i < items.count; i++)
        items.items[i].time = estimate_wider(items.items[i].time, estimate_of_groups(sums + i * count, weights, count));
    pool_free(scratch);
    return items;
}

static void pool_notes(struct pool *pool, struct run_record *pooled, struct run_record *const *records, size_t count)
{
    struct map users = {0}, said = {0};
    bool is_mixed = false;
    for (size_t i = 0; i < count; i++) {
        is_mixed |=
            records[i]->device_count != pooled->device_count || !text_is(records[i]->hardware, pooled->hardware);
        VEC_EACH (note, records[i]->notes)
            map_claim(pool, &users, hash_text(*note, 0))->value++;
    }
    if (is_mixed)
        VEC_PUSH(pool, pooled->notes, "The repeats did not all run on the same kind and number of devices.");
    for (size_t i = 0; i < count; i++)
        VEC_EACH (note, records[i]->notes) {
            uint64_t key = hash_text(*note, 0);
            if (map_get(&users, key) < count)
                VEC_PUSH(pool, pooled->notes, text_format(pool, "%s: %s", records[i]->repeats.items[0].name, *note));
            else if (!map_claim(pool, &said, key)->value++)
                VEC_PUSH(pool, pooled->notes, *note);
        }
}

struct run_record *records_pool(struct pool *pool, struct run_record *const *records, size_t count)
{
    if (count == 1)
        return records[0];
    struct run_record *pooled = NEW(pool, struct run_record);
    *pooled = *records[0];
    pooled->steps = pooled->prefill = pooled->decode = (struct series){0};
    pooled->notes = (text_list){0};
    memset(&pooled->repeats, 0, sizeof pooled->repeats);
    for (uint32_t i = 0; i < count; i++) {
        VEC_PUSH(pool, pooled->repeats, records[i]->repeats.items[0]);
        add_steps(pool, &pooled->steps, &records[i]->steps, i);
        add_steps(pool, &pooled->prefill, &records[i]->prefill, i);
        add_steps(pool, &pooled->decode, &records[i]->decode, i);
    }
    series_summarise(pool, &pooled->steps, count);
    series_summarise(pool, &pooled->prefill, count);
    series_summarise(pool, &pooled->decode, count);
    pool_figures(pooled, records, count);
    for (enum item_group group = 0; group < ITEM_GROUP_COUNT; group++)
        pooled->items[group] = pool_items(pool, records, count, group);
    pool_notes(pool, pooled, records, count);
    return pooled;
}

/* Devices that mostly wait are bound by what they wait for, whatever bounds their ops. */
static const char *bound_of(const struct run_record *record)
{
    const struct series *steps = &record->steps;
    double idle_ns = steps->split[SPLIT_IDLE].mean;
    if (idle_ns > steps->device.estimate.mean)
        return steps->split[SPLIT_INPUT].mean > idle_ns / 2 ? "input" : "idle";
    return record->op_bound;
}

struct run_yield record_yield(const struct run_record *record)
{
    const double *given = record->settings.numbers, measured_watts = record->figures[RUN_MEASURED_WATTS];
    double step_ns = record->steps.wall.estimate.mean, step_s = step_ns / 1e9;
    double decode_s = record->decode.wall.estimate.mean / 1e9, dollars_per_s = given[RUN_PRICE_PER_HOUR] / 3600;
    struct run_yield yield = {
        .busy_share = record->steps.device.estimate.mean / (step_ns - record->steps.split[SPLIT_UNRECORDED].mean),
        .watts = isnan(given[RUN_WATTS]) ? measured_watts : given[RUN_WATTS],
        .dollars_per_step = dollars_per_s * step_s,
        .tokens_per_s = given[RUN_TOKENS_PER_STEP] / step_s,
        .samples_per_s = given[RUN_SAMPLES_PER_STEP] / step_s,
        .target_ns = given[RUN_TARGET_STEPS] * step_ns,
        .target_dollars = given[RUN_TARGET_STEPS] * step_s * dollars_per_s,
        .prefill_tokens_per_s = given[RUN_PREFILL_TOKENS] / record->prefill.wall.estimate.mean * 1e9,
        .decode_tokens_per_s = given[RUN_DECODE_TOKENS] / decode_s,
        .sequence_tokens_per_s = 1 / decode_s,
        .bound = bound_of(record),
    };
    if (isnan(given[RUN_TOKENS_PER_STEP]))
        yield.tokens_per_s = yield.decode_tokens_per_s;
    yield.joules_per_step = yield.watts * step_s;
    yield.tokens_per_joule = yield.tokens_per_s / yield.watts;
    yield.tokens_per_dollar = yield.tokens_per_s / dollars_per_s;
    yield.samples_per_joule = yield.samples_per_s / yield.watts;
    yield.samples_per_dollar = yield.samples_per_s / dollars_per_s;
    return yield;
}
