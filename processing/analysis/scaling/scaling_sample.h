/* scaling_sample.h - one session, reduced to what the analysis of scaling needs. It points into no session. */
#pragma once

#include "processing/analysis/compare/run_stats.h"
#include "processing/analysis/scaling/exposed_split.h"
#include "processing/analysis/scaling/job_identity.h"

/* What gives the whole job's number of devices. */
enum device_source { DEVICES_RECORDED, DEVICES_BY_RANKS, DEVICES_BY_GROUPS, DEVICES_STATED };

struct scaling_sample {
    struct run_stats *stats; /* only its steps, settings, hardware and number of recorded devices */
    int64_t device_count;    /* of the whole job, which the files may hold only a part of */
    enum device_source device_source;
    double device_flops; /* in a step, on one device; NaN if too little of the work has a known cost */
    bool shares_cores;   /* its devices are several CPU devices of XLA on one machine */
    bool has_steps;
    struct exposed_split exposed;
    struct job_identity identity;
};

/* The selection must cover the whole session. The result lives in `pool`, and `scratch` may be freed afterwards. */
struct scaling_sample *scaling_sample_measure(struct pool *pool, struct pool *scratch,
                                              const struct run_stats_inputs *inputs);

/* Returns NULL if the sample can be a run in the analysis, and otherwise a sentence on what the sample lacks. */
const char *scaling_sample_flaw(const struct scaling_sample *sample);
