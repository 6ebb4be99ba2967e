/* item_changes.h - pairs the work items of a run with those of its baseline, and tells how each changed. */
#pragma once

#include "processing/analysis/compare/items/work_items.h"

struct item_change {
    uint64_t id;                    /* the key by which its items were paired */
    uint64_t op_id, baseline_op_id; /* 0 where there is none */
    const char *status;             /* rose, fell, came, went, same or unknown */
    const char *name, *program_id, *baseline_name, *baseline_program_id;
    const char *scope, *kind, *short_name, *shape, *baseline_shape;
    enum activity activity;
    double time_ns, baseline_ns, count, baseline_count; /* 0 where it did not run */
    double kernels_per_run, baseline_kernels_per_run;
    struct op_contents contents, baseline_contents; /* of each run's costliest op */
    struct change change;
    uint32_t order; /* breaks ties when sorting */
};

typedef VEC(struct item_change) item_changes;

/* Items are paired by scope, kind and shape. The unpaired items of one scope and kind make one row if both runs have
 * some, since that is the same op with other shapes. Operators that are still unpaired are then paired by kind and
 * shape, since torch.compile runs them outside their modules. The greatest change, in either direction, comes first. */
item_changes compare_items(struct pool *pool, work_item_list baseline, work_item_list items);

/* Work that was launched before recording began has no op, and may belong to any row. A row whose change that work
 * could explain gets the status "unknown". The times are those of such work in a step of each run. */
void item_changes_allow_for_early_work(item_changes changes, double baseline_early_ns, double early_ns);
