/* record.h - a run, reduced to what comparisons need. It points into no session, so sessions are loaded one at a time.
 * Times are nanoseconds, and NaN is unknown. */
#pragma once

#include "processing/analysis/ceilings/ceilings.h"
#include "processing/analysis/compare/statistics.h"
#include "processing/model/run_settings.h"

enum step_fate { FATE_KEPT, FATE_WARMUP, FATE_OUTLIER, FATE_CUT, FATE_COUNT };

/* They add up to the step. SPLIT_INPUT, after them, is a part of SPLIT_IDLE. */
enum split { SPLIT_COMPUTE, SPLIT_COMMUNICATION, SPLIT_COPY, SPLIT_IDLE, SPLIT_UNRECORDED, SPLIT_INPUT, SPLIT_COUNT };

struct timed_step {
    const char *name, *session;
    double start_ns, wall_ns, device_ns, split_ns[SPLIT_COUNT];
    enum step_fate fate;
    uint32_t repeat;
};

typedef VEC(struct timed_step) timed_steps;

/* The steps of a run, or its prefills or decodes. */
struct series {
    timed_steps steps;
    const char *basis; /* how they were found; NULL if there are none */

    /* Set by series_summarise(), from the steps that are kept. */
    int64_t counts[FATE_COUNT];
    struct sample wall, device;
    struct estimate split[SPLIT_COUNT];
    double mean_with_outliers_ns, variation, margin_share;
    double between_ns; /* the standard deviation of the repeats' means */
    bool is_quotable;
    double more_steps;   /* to be quotable; NaN if no number of steps would do */
    const char *verdict; /* a sentence on that */
};

enum item_group { ITEMS_OP, ITEMS_KERNEL, ITEMS_SCOPE, ITEMS_CATEGORY, ITEM_GROUP_COUNT };

/* Work that is the same in any run of the program, whatever the compiler numbers it. Texts are "" where unknown. */
struct item {
    const char *scope, *kind, *shape;
    const char *name, *program_id; /* of its costliest op */
    enum activity activity;
    uint64_t key, family; /* the second leaves out the shape */
    struct estimate time; /* self time in a step, on one device */
    double count;         /* runs in a step, on one device */
};

typedef VEC(struct item) item_list;

enum run_figure {
    /* The mean over repeats. Rates are of one device. */
    RUN_FLOPS_PER_S,
    RUN_FLOPS_SHARE,
    RUN_HBM_BYTES_PER_S,
    RUN_BANDWIDTH_SHARE,
    RUN_COST_COVERAGE,
    RUN_MATMUL_FLOPS_PER_S,
    RUN_SPARSECORE_SHARE,
    RUN_MEASURED_WATTS,
    /* The greatest over repeats. */
    RUN_PEAK_BYTES,
    RUN_PLANNED_BYTES,
    RUN_FIGURE_COUNT
};

struct matmul {
    const char *name, *scope, *shape;
    double share, flops_per_s; /* the share is of the time in matrix products */
};

/* One session of a run. */
struct repeat {
    const char *id, *name;
    double rated_start_ns, rated_end_ns; /* the range that the rates are of */
    double count, mean_ns, stddev_ns;    /* of its kept steps */
};

struct run_record {
    const char *name;
    VEC(struct repeat) repeats; /* never empty */
    struct run_settings settings;
    const char *hardware; /* as set, else as recognised, else "" */
    const char *step_source, *op_bound;
    int64_t host_count, device_count, recorded_s, modified_s; /* seconds since 1970; recorded_s is 0 if unknown */
    struct series steps, prefill, decode;
    double figures[RUN_FIGURE_COUNT];
    VEC(struct matmul) matmuls;
    item_list items[ITEM_GROUP_COUNT];
    property_list environment;
    text_list notes;
};

struct record_inputs {
    const struct selection *selection;
    const struct ceiling_inputs *ceilings;
    struct run_settings settings; /* its texts live as long as the record */
    bool with_items;
    double (*mean_watts)(const void *state, const struct selection *); /* of all devices together, or NaN */
    const void *state;
};

/* The record lives in `pool`. What is needed only meanwhile goes to `scratch`. */
struct run_record *record_run(struct pool *pool, struct pool *scratch, const struct record_inputs *inputs);

/* Repeats of one run as one. It takes the name and the settings of the first, and shares memory with all. */
struct run_record *records_pool(struct pool *pool, struct run_record *const *records, size_t count);

/* What follows from a record's steps, figures and settings. */
struct run_yield {
    double busy_share, watts, joules_per_step, dollars_per_step;
    double tokens_per_s, tokens_per_joule, tokens_per_dollar;
    double samples_per_s, samples_per_joule, samples_per_dollar;
    double target_ns, target_dollars;
    double prefill_tokens_per_s, decode_tokens_per_s, sequence_tokens_per_s;
    const char *bound; /* or NULL */
};

struct run_yield record_yield(const struct run_record *record);

/* series.c. Gives each step that is not cut its fate. `warmup` is NaN for the default. */
void series_sift(struct pool *pool, struct series *series, double warmup);
void series_summarise(struct pool *pool, struct series *series, size_t repeat_count);
/* What a reader of the figures should know of how the steps of one session were sifted. */
void series_add_notes(struct pool *pool, const struct series *series, double warmup, text_list *notes);

/* record_items.c. Needs the record's steps, sifted. */
void record_items(struct pool *pool, struct pool *scratch, const struct selection *selection,
                  struct run_record *record);

/* record_phases.c */
void record_phases(struct pool *pool, struct pool *scratch, const struct selection *selection,
                   struct run_record *record);

static inline const char *text_keep(struct pool *pool, const char *text)
{
    return text_copy(pool, str_of(text));
}
