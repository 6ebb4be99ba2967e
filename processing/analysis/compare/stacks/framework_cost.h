/* framework_cost.h - what the framework itself costs in a step: the host's time in Python, in dispatching ops and in
 * launching work, and the time for which the devices are idle meanwhile.
 *
 * Each instant of the main thread belongs to its innermost event (semantics/stacks/framework_calls.h). Other threads
 * that launch work, such as autograd's, add their dispatching and launching, and an instant counts once.
 *
 * A host may run far ahead of its devices. Its time therefore counts in the turn of the loop that launched a step,
 * whereas idle time counts in the step itself. Only gaps that the host could have prevented count (time/gap_kind.h),
 * without the waits for input or for the compiler, so the idle times are a part of the step's other idle time.
 *
 * The cost is one pass over those threads, and a heap operation for each gap. */
#pragma once

#include "processing/analysis/compare/step_series.h"
#include "processing/model/selection.h"

enum framework_part {
    FRAMEWORK_PYTHON,
    FRAMEWORK_DISPATCH,
    FRAMEWORK_LAUNCH,
    FRAMEWORK_UNTRACED, /* no event covers the time, so it may be Python or waiting */
    /* Sums of the parts above. */
    FRAMEWORK_CALLS,  /* dispatching and launching */
    FRAMEWORK_TRACED, /* those two and Python */
    FRAMEWORK_PART_COUNT
};

/* In a kept step, as a mean over hosts. An estimate is unknown if the capture lacks the events that it needs. */
struct framework_cost {
    struct estimate host[FRAMEWORK_PART_COUNT], idle[FRAMEWORK_PART_COUNT];
};

/* Collects the cost on one host after another (aggregate/host_visit.h). */
struct framework_cost_builder;
struct host_framework_cost;

/* `series` must be summarised, and have a kept step. Without `has_steps`, its one step is the whole time at work. */
struct framework_cost_builder *framework_cost_begin(struct pool *scratch, const struct step_series *series,
                                                    bool has_steps);

/* Returns NULL if the selection's one host shows neither dispatching nor launching. Several threads may call this at
 * once. */
struct host_framework_cost *framework_cost_measure_host(const struct framework_cost_builder *builder,
                                                        struct pool *scratch, const struct selection *one);

void framework_cost_add_host(struct framework_cost_builder *builder, const struct host_framework_cost *host);

/* `builder` may be NULL, and every estimate is then unknown. */
struct framework_cost framework_cost_finish(const struct framework_cost_builder *builder);

/* Merges the repeats of a run, whose numbers of kept steps are `weights`. */
struct framework_cost framework_cost_merge(struct pool *pool, const struct framework_cost *repeats,
                                           const double *weights, size_t count);

/* One part of the cost in two runs. */
struct framework_change {
    const char *name, *title;
    struct estimate baseline_host, host, baseline_idle, idle;
    struct change host_change, idle_change;
};

typedef VEC(struct framework_change) framework_changes;

/* Returns the total and its parts, or nothing if neither run's cost is known. The total leaves Python out unless both
 * runs traced it. */
framework_changes framework_costs_compare(struct pool *pool, const struct framework_cost *baseline,
                                          const struct framework_cost *run);

/* Returns a sentence if only one of the runs traced Python, and otherwise NULL. */
const char *framework_costs_note(const struct framework_cost *baseline, const struct framework_cost *run);
