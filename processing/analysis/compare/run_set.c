#include "processing/analysis/compare/run_set.h"

#include "processing/analysis/compare/faults.h"
#include "processing/analysis/compare/merge_sessions.h"

void run_name_by_label(struct run_stats *record)
{
    if (*record->settings.texts[RUN_LABEL])
        record->name = record->settings.texts[RUN_LABEL];
}

static const char *workload_of(const struct run_stats *record)
{
    return record->settings.texts[RUN_WORKLOAD];
}

static uint64_t workload_key(const struct run_stats *record)
{
    return hash_text(workload_of(record), 0);
}

static uint64_t hardware_key(const struct run_stats *record)
{
    return hash_text(record->hardware, workload_key(record));
}

/* Returns a key that is equal for the repeats of a run. `place` is the record's position among all. */
static uint64_t repeat_key(const struct run_stats *record, size_t place, enum pooling pooling)
{
    if (pooling == POOL_NONE || (pooling == POOL_LABELLED && !*workload_of(record)))
        return place;
    return hash_text(record->settings.texts[RUN_LABEL],
                     hash_pair(hardware_key(record), (uint64_t)record->device_count));
}

typedef VEC(struct run_stats *) repeat_list;

void run_set_add(struct pool *pool, struct run_set *set, struct run_stats *const *records, size_t count, size_t group,
                 enum pooling pooling)
{
    struct pool *scratch = pool_new(pool);
    struct map numbers = {0};
    VEC(repeat_list) runs = {0};
    for (size_t i = 0; i < count; i++) {
        size_t number = map_number(scratch, &numbers, repeat_key(records[i], i, pooling));
        if (number >= runs.count)
            VEC_PUSH(scratch, runs, (repeat_list){0});
        VEC_PUSH(scratch, runs.items[number], records[i]);
    }
    VEC_EACH (repeats, runs) {
        struct run_stats *record = run_stats_merge(pool, repeats->items, repeats->count);
        if (repeats->count > 1)
            record->name = text_format(pool, "%s and %zu more", record->name, repeats->count - 1);
        run_name_by_label(record);
        VEC_PUSH(pool, set->runs, (struct compared_run){record, group, NULL});
    }
    pool_free(scratch);
}

/* `firsts` holds the first run of the first group for each workload_key() and hardware_key(). */
static const struct run_stats *baseline_of(const struct run_set *set, const struct map *firsts,
                                           const struct compared_run *run)
{
    const struct compared_run *runs = set->runs.items;
    const struct run_stats *record = run->record;
    if (run->group == 0 && (VEC_LAST(set->runs).group > 0 || !*workload_of(record)))
        return NULL;
    if (run->group > 0 && runs[1].group > 0)
        return runs[0].record;
    const struct run_stats *found = run->group > 0 ? map_get_pointer(firsts, hardware_key(record)) : NULL;
    found = found ? found : map_get_pointer(firsts, workload_key(record));
    return found == record ? NULL : found;
}

/* Checks the runs of the first group against those from `first` to `end`, which are one later group. */
static void check_unpaired_baselines(struct pool *pool, const struct run_set *set, struct compared_run *first,
                                     struct compared_run *end)
{
    text_list faults = {0};
    struct map paired = {0}, workloads = {0};
    for (const struct compared_run *run = first; run < end; run++) {
        if (run->difference)
            map_claim(pool, &paired, (uintptr_t)run->difference->baseline)->value = 1;
        map_claim(pool, &workloads, workload_key(run->record))->value = 1;
    }
    for (const struct compared_run *baseline = set->runs.items; baseline->group == 0; baseline++) {
        const struct run_stats *record = baseline->record;
        if (map_get(&paired, (uintptr_t)record))
            continue;
        const char *role = text_format(pool, "The baseline %s", record->name);
        faults_add_damage(pool, &faults, record, role);
        if (!map_get(&workloads, workload_key(record)))
            VEC_PUSH(pool, faults, text_format(pool, "%s: No run has its workload.", role));
    }
    for (struct compared_run *run = first; run < end; run++)
        for (size_t i = 0; run->difference && i < faults.count; i++)
            VEC_PUSH(pool, run->difference->faults, faults.items[i]);
}

void run_set_pair(struct pool *pool, struct run_set *set)
{
    struct map firsts = {0};
    VEC_EACH (run, set->runs) {
        const uint64_t keys[] = {workload_key(run->record), hardware_key(run->record)};
        for (size_t i = 0; run->group == 0 && i < COUNT_OF(keys); i++)
            if (!map_get(&firsts, keys[i]))
                map_claim(pool, &firsts, keys[i])->pointer = run->record;
        const struct run_stats *baseline = baseline_of(set, &firsts, run);
        run->difference = baseline ? compare_runs(pool, baseline, run->record) : NULL;
    }
    for (size_t first = 0, end = 0; first < set->runs.count; first = end) {
        struct compared_run *runs = set->runs.items;
        while (end < set->runs.count && runs[end].group == runs[first].group)
            end++;
        if (runs[first].group > 0)
            check_unpaired_baselines(pool, set, runs + first, runs + end);
    }
}
