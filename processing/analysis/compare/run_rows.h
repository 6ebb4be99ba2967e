/* run_rows.h - the rows of the tables `runs`, `run` and `compare`. */
#pragma once

#include "processing/analysis/compare/difference.h"
#include "processing/analysis/compare/efficiency.h"
#include "processing/analysis/compare/items/item_changes.h"

struct run_row {
    struct run_stats record;
    struct run_efficiency yield;
    struct change change;
    const char *sessions, *baseline, *gate, *gate_text, *quotable, *notes;
    const char **at_most, **at_least; /* the names of the columns that are only bounds; NULL ends a list */
    int64_t repeat_count;
    double recorded_s;
};

/* `difference` is from the run's baseline, or NULL. `limit` is the gate's limit as a share, or NaN for no gate. */
struct run_row run_row_of(struct pool *pool, const struct run_stats *record, const struct run_difference *difference,
                          double limit);

struct run_step_row {
    struct timed_step step;
    const char *status;
};

typedef VEC(struct run_step_row) run_step_rows;

/* "kept", "warmup", "outlier" or "cut". */
const char *step_status_name(enum step_status status);

/* The first `limit` steps, or the first `limit` outliers. */
run_step_rows run_step_rows_build(struct pool *pool, const struct step_series *series, bool only_outliers,
                                  size_t limit);

item_changes compare_item_group(struct pool *pool, const struct run_difference *difference, enum item_group group);

/* How the change of a group's rows relates to that of the step. The three parts add up to the step's change. */
struct change_account {
    double rows_ns;    /* the sum of the rows' changes */
    double overlap_ns; /* the change in device time, less `rows_ns`: rows may run at once, and some work has no row */
    double idle_ns;    /* the change in the time in which the device did not work */
};

struct change_account change_account_of(const struct run_difference *difference, item_changes changes);

struct item_changes_by_group {
    item_changes groups[ITEM_GROUP_COUNT];
};

/* Runs compare_item_group() for every group, on all cores. */
struct item_changes_by_group compare_all_items(struct pool *pool, const struct run_difference *difference);
