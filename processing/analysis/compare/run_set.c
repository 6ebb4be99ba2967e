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

static bool are_repeats(const struct run_stats *a, const struct run_stats *b, enum pooling pooling)
{
    return (pooling == POOL_ALIKE || (pooling == POOL_LABELLED && *workload_of(a))) &&
           text_is(workload_of(a), workload_of(b)) && text_is(a->hardware, b->hardware) &&
           a->device_count == b->device_count && text_is(a->settings.texts[RUN_LABEL], b->settings.texts[RUN_LABEL]);
}

void run_set_add(struct pool *pool, struct run_set *set, struct run_stats *const *records, size_t count, size_t group,
                 enum pooling pooling)
{
    bool *is_taken = NEW_ARRAY(pool, bool, count);
    VEC(struct run_stats *) repeats = {0};
    for (size_t first = 0; first < count; first++) {
        repeats.count = 0;
        for (size_t i = first; !is_taken[first] && i < count; i++)
            if (i == first || (!is_taken[i] && are_repeats(records[first], records[i], pooling))) {
                VEC_PUSH(pool, repeats, records[i]);
                is_taken[i] = i != first;
            }
        if (repeats.count == 0)
            continue;
        struct run_stats *record = run_stats_merge(pool, repeats.items, repeats.count);
        if (repeats.count > 1)
            record->name = text_format(pool, "%s and %zu more", record->name, repeats.count - 1);
        run_name_by_label(record);
        VEC_PUSH(pool, set->runs, (struct compared_run){record, group, NULL});
    }
}

static const struct run_stats *baseline_of(const struct run_set *set, const struct compared_run *run)
{
    const struct compared_run *runs = set->runs.items;
    const struct run_stats *found = NULL, *record = run->record;
    if (run->group == 0 && (VEC_LAST(set->runs).group > 0 || !*workload_of(record)))
        return NULL;
    if (run->group > 0 && runs[1].group > 0)
        return runs[0].record;
    for (const struct compared_run *other = runs; other < run && other->group == 0; other++) {
        if (!text_is(workload_of(other->record), workload_of(record)))
            continue;
        if (run->group > 0 && text_is(other->record->hardware, record->hardware))
            return other->record;
        found = found ? found : other->record;
    }
    return found;
}

/* Checks the runs of the first group against those from `first` to `end`, which are one later group. */
static void check_unpaired_baselines(struct pool *pool, const struct run_set *set, struct compared_run *first,
                                     struct compared_run *end)
{
    text_list faults = {0};
    for (const struct compared_run *baseline = set->runs.items; baseline->group == 0; baseline++) {
        const struct run_stats *record = baseline->record;
        bool is_paired = false, has_workload = false;
        for (const struct compared_run *run = first; run < end; run++) {
            is_paired |= run->difference && run->difference->baseline == record;
            has_workload |= text_is(workload_of(run->record), workload_of(record));
        }
        if (is_paired)
            continue;
        const char *role = text_format(pool, "The baseline %s", record->name);
        faults_add_damage(pool, &faults, record, role);
        if (!has_workload)
            VEC_PUSH(pool, faults, text_format(pool, "%s: No run has its workload.", role));
    }
    for (struct compared_run *run = first; run < end; run++)
        for (size_t i = 0; run->difference && i < faults.count; i++)
            VEC_PUSH(pool, run->difference->faults, faults.items[i]);
}

void run_set_pair(struct pool *pool, struct run_set *set)
{
    VEC_EACH (run, set->runs) {
        const struct run_stats *baseline = baseline_of(set, run);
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
