/* counter_totals.h - the counters of a capture, hardware counters above all, summed up whole or by kernel. */
#pragma once

#include "processing/analysis/timeline/search.h"

enum counter_group { BY_COUNTER, BY_KERNEL, BY_SAMPLE };

struct counter_row {
    const char *name;         /* of the counter, or of the kernel */
    const char *counter, *id; /* the counter's name, and its track's id */
    const char *host, *process, *description, *op, *program_id;
    int64_t count;
    double total, share; /* NaN unless the counter's samples add up */
    double mean, least, greatest, last;
    wide_t first_ps, last_ps;   /* in the session's time */
    struct session_event event; /* of the greatest sample */
};

struct counter_table {
    VEC(struct counter_row) rows;
    bool has_even_ranges; /* some samples are in the right order, but the collector made up their times */
};

/* Lists the selection's counter tracks, other than those of allocators. */
track_list counters_in_selection(struct pool *pool, const struct selection *selection);

struct counter_table total_counters(struct pool *pool, const struct selection *selection, track_list counters,
                                    enum counter_group group);

#define NO_COUNTERS                                                                                                    \
    "The capture holds no counters. In PyTorch, name CUPTI metrics in the profiler_metrics of its "                    \
    "experimental_config. "                                                                                            \
    "In JAX, set gpu_pm_sample_counters or tpu_perf_counters in the advanced_configuration of ProfileOptions."
