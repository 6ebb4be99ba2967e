/* run_stats.h - a run, reduced to what a comparison needs.
 *
 * The result points into no session, so the sessions of a comparison are loaded one at a time. A run may consist of
 * several sessions, its repeats (see merge_sessions.h). Times are nanoseconds, and NaN means unknown. */
#pragma once

#include "processing/analysis/ceilings/ceilings.h"
#include "processing/analysis/compare/coverage.h"
#include "processing/analysis/compare/host_paces.h"
#include "processing/analysis/compare/items/work_items.h"
#include "processing/analysis/compare/selection_outline.h"
#include "processing/analysis/compare/stacks/framework_cost.h"
#include "processing/analysis/compare/step_series.h"
#include "processing/analysis/power/alignment.h"
#include "processing/model/run_settings.h"

enum run_figure {
    /* Repeats are merged by their mean. Rates are of one device. */
    RUN_FLOPS_PER_S,
    RUN_FLOPS_SHARE,
    RUN_HBM_BYTES_PER_S,
    RUN_BANDWIDTH_SHARE,
    RUN_COST_COVERAGE,
    RUN_MATMUL_FLOPS_PER_S,
    RUN_SPARSECORE_SHARE,
    RUN_MEASURED_WATTS,
    RUN_SERVED_TOKENS_PER_S, /* this and the next two are of all devices, and come from a server's iterations */
    RUN_TOKENS_IN_PREFILL,
    RUN_TOKENS_IN_DECODE,
    /* Repeats are merged by their maximum. */
    RUN_PEAK_BYTES,
    RUN_PEAK_IS_LOWER_BOUND, /* 1 or 0 */
    RUN_PLANNED_BYTES,
    RUN_FIGURE_COUNT
};

#define FIGURE_BIT(figure) (1U << (figure))

/* The names of the figures' columns, by enum run_figure. The name is NULL for a figure that is never a bound. */
extern const char *const run_figure_names[RUN_FIGURE_COUNT];

struct matmul {
    const char *name, *scope, *shape;
    double share, flops_per_s; /* the share is of the time in matrix products */
    const char *upper_bound;   /* "cost" if the rate is only an upper bound, or else NULL */
};

/* One session of a run. */
struct run_session {
    const char *id, *name;
    double rated_start_ns, rated_end_ns; /* the range over which the rates were measured */
    double count, mean_ns, stddev_ns;    /* of its kept steps */
    const char *step_source;
    const char *host_ids, *device, *step_id; /* its selection, as parameters; NULL for all */
    struct coverage coverage;
};

struct run_stats {
    const char *name;
    VEC(struct run_session) repeats; /* never empty */
    struct run_settings settings;
    const char *hardware;    /* as the user set it, or else as recognised, or else "" */
    const char *step_source; /* "marked", "inferred" or "none" */
    bool has_inferred_steps;
    const char *op_bound;                                     /* what limits the ops, as bound_name() gives it */
    int64_t host_count, device_count, recorded_s, modified_s; /* seconds since 1970; recorded_s is 0 if unknown */
    struct selection_outline outline;                         /* of the first session */
    uint64_t files_hash;                                      /* of the paths of its files; set by the caller */
    struct step_series steps, prefill, decode;
    host_pace_list host_paces;
    double figures[RUN_FIGURE_COUNT];
    uint32_t at_most, at_least; /* a FIGURE_BIT for each figure that is only a bound; it may be in both */
    VEC(struct matmul) matmuls;
    work_item_list items[ITEM_GROUP_COUNT];
    struct framework_cost framework; /* unknown unless the items are measured */
    property_list environment;
    text_list notes;         /* of a single session, the note on outliers is the last */
    text_list lost_captures; /* a sentence for each file of a repeat that left nothing to open */
};

struct run_stats_inputs {
    const struct selection *selection; /* without tracks */
    const struct ceiling_inputs *ceilings;
    struct run_settings settings; /* its texts must live as long as the result */
    bool with_items;              /* work items take a further pass over the events */
    const struct power_alignment *power;
    text_list lost_files; /* as coverage_measure() takes these two */
    bool has_all_hosts;
    enum serving_phase preferred_phase; /* see served_main_phase() */
};

/* Measures one session. The result lives in `pool`, and `scratch` may be freed afterwards. */
struct run_stats *run_stats_measure(struct pool *pool, struct pool *scratch, const struct run_stats_inputs *inputs);

/* Like run_stats_measure(), but only as far as the steps and the coverage, for which no host has to be loaded. Every
 * figure is unknown, the hardware is "", and the number of devices is 0. */
struct run_stats *run_stats_measure_steps(struct pool *pool, struct pool *scratch,
                                          const struct run_stats_inputs *inputs);
