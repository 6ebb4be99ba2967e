#include "processing/analysis/compare/run_rows.h"
#include "processing/analysis/compare/gate.h"

static const char **names_of_figures(struct pool *pool, uint32_t bits)
{
    const char **names = (const char **)pool_small(pool, (RUN_FIGURE_COUNT + 1) * sizeof *names), **next = names;
    for (size_t figure = 0; figure < RUN_FIGURE_COUNT; figure++)
        if (bits & FIGURE_BIT(figure))
            *next++ = run_figure_names[figure];
    return names;
}

struct run_row run_row_of(struct pool *pool, const struct run_stats *record, const struct run_difference *difference,
                          double limit)
{
    struct buffer sessions = {.pool = pool}, notes = {.pool = pool};
    VEC_EACH (repeat, record->repeats)
        buffer_add_format(&sessions, "%s%s", sessions.size ? ";" : "", repeat->id);
    buffer_add_text(&notes, record->steps.verdict);
    VEC_EACH (note, record->notes)
        buffer_add_format(&notes, " %s", *note);
    return (struct run_row){
        .record = *record,
        .yield = run_efficiency_of(record),
        .change = difference ? difference->wall : change_between(ESTIMATE_UNKNOWN, ESTIMATE_UNKNOWN),
        .sessions = buffer_text(&sessions),
        .baseline = difference ? difference->baseline->name : NULL,
        .gate = difference && !isnan(limit) ? gate_name(gate_of(difference, limit)) : NULL,
        .gate_text = difference && !isnan(limit) ? gate_sentence(pool, difference, limit) : NULL,
        .quotable = record->steps.is_quotable ? "yes" : "no",
        .notes = buffer_text(&notes),
        .at_most = names_of_figures(pool, record->at_most),
        .at_least = names_of_figures(pool, record->at_least),
        .repeat_count = (int64_t)record->repeats.count,
        .recorded_s = record->recorded_s ? (double)record->recorded_s : NAN,
    };
}

const char *step_status_name(enum step_status status)
{
    static const char *const names[STEP_STATUS_COUNT] = {"kept", "warmup", "outlier", "cut"};
    return names[status];
}

run_step_rows run_step_rows_build(struct pool *pool, const struct step_series *series, bool only_outliers, size_t limit)
{
    run_step_rows rows = {0};
    VEC_EACH (step, series->steps)
        if (rows.count < limit && (!only_outliers || step->status == STEP_OUTLIER))
            VEC_PUSH(pool, rows, (struct run_step_row){*step, step_status_name(step->status)});
    return rows;
}

item_changes compare_item_group(struct pool *pool, const struct run_difference *difference, enum item_group group)
{
    const work_item_list *before = difference->baseline->items, *after = difference->run->items;
    item_changes changes = compare_items(pool, before[group], after[group]);
    if (group != ITEMS_KERNEL)
        item_changes_allow_for_early_work(changes, work_items_early_ns(before[ITEMS_CATEGORY]),
                                          work_items_early_ns(after[ITEMS_CATEGORY]));
    return changes;
}

struct change_account change_account_of(const struct run_difference *difference, item_changes changes)
{
    double rows_ns = 0, device_ns = difference->device.difference;
    VEC_EACH (row, changes)
        rows_ns += row->change.difference;
    /* Each step's parts are rounded to picoseconds, which is no overlap. */
    double overlap_ns = fabs(device_ns - rows_ns) < 0.01 ? 0 : device_ns - rows_ns;
    return (struct change_account){rows_ns, overlap_ns, difference->wall.difference - device_ns};
}

struct item_comparison_task {
    struct pool *pool;
    const struct run_difference *difference;
    struct item_changes_by_group changes;
};

static void compare_group(void *context, size_t group, unsigned worker)
{
    (void)worker;
    struct item_comparison_task *task = context;
    const struct run_difference *difference = task->difference;
    task->changes.groups[group] = compare_item_group(task->pool, difference, (enum item_group)group);
}

struct item_changes_by_group compare_all_items(struct pool *pool, const struct run_difference *difference)
{
    struct item_comparison_task task = {.pool = pool, .difference = difference};
    parallel_for(ITEM_GROUP_COUNT, compare_group, &task);
    return task.changes;
}
