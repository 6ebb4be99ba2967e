/* work_items.h - the time of each op, kernel, scope and category in an average step, under names that survive a
 * recompilation.
 *
 * An item's mean needs an error, but keeping its time in every step would cost items times steps. So the kept steps are
 * cut into at most 32 batches of neighbours, and the error comes from the differences between the batches (the method
 * of batch means). */
#pragma once

#include "processing/analysis/compare/step_series.h"
#include "processing/model/selection.h"
#include "processing/semantics/stacks/operations.h"

enum item_group { ITEMS_OP, ITEMS_KERNEL, ITEMS_SCOPE, ITEMS_CATEGORY, ITEM_GROUP_COUNT };

/* Work that is the same in any run of the program, whatever the compiler numbers it. Texts are "" where unknown. */
struct work_item {
    const char *scope, *kind, *shape;
    const char *name, *program_id; /* of its costliest op */
    uint64_t op_id;                /* of that op, kernel or category in its own view; 0 for a scope */
    enum activity activity;
    bool is_operator;            /* a framework's operator, whose scope is lost if it is compiled */
    bool is_launched_early;      /* the category of the work that was launched before recording began */
    uint64_t key, family;        /* hashes of the scope and kind: `key` with the shape, `family` without */
    struct estimate time;        /* self time in a step, on one device */
    double count;                /* runs in a step, on one device */
    double kernels_per_run;      /* 0 for work that is no kernel */
    struct op_contents contents; /* of its costliest op */
};

typedef VEC(struct work_item) work_item_list;

/* The time in a step of the work that was launched before recording began, or 0 if that is negligible. */
double work_items_early_ns(work_item_list categories);

/* Collects the items of one host after another (aggregate/host_visit.h), and keeps nothing that points into a host. */
struct work_items_builder;
struct host_batch_totals;

/* `series` must be summarised, and have a kept step. Without `has_steps`, its one step stands for the whole selection.
 */
struct work_items_builder *work_items_begin(struct pool *pool, struct pool *scratch, const struct step_series *series,
                                            bool has_steps);

/* Takes a pass over the events of the selection's one host. Several threads may call this at once. */
struct host_batch_totals *work_items_measure_host(const struct work_items_builder *builder, struct pool *scratch,
                                                  const struct selection *one);

/* The host must still be loaded. */
void work_items_add_host(struct work_items_builder *builder, const struct host_batch_totals *host);

/* Fills `items`, which has ITEM_GROUP_COUNT lists, in the `pool` that the builder began with. */
void work_items_finish(const struct work_items_builder *builder, work_item_list *items, text_list *notes);
