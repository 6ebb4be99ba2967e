/* iteration_sources.h - the events that stand for a server's iterations, before they are timed. */
#pragma once

#include "processing/derive/steps/marks.h"

struct iteration {
    struct serving_batch batch;
    struct interval span;   /* of its annotations, or of its run of a program */
    uint64_t key;           /* equal on the ranks that run one batch together */
    bool holds_preparation; /* the turn begins with the span */
};

/* The iterations that one process annotated, or that one device ran. */
struct iteration_source {
    const struct track *track;   /* the thread of the first annotation, or the device's runs of programs */
    const struct device *device; /* NULL for annotations */
    const char *engine;          /* NULL if no engine is recognised */
    VEC(struct iteration) all;   /* in order of start; never empty */
};

typedef VEC(struct iteration_source) iteration_sources;

/* Tries the engines' annotations, then the programs, then the user's annotations. The iterations live in the finder's
 * `pool`. */
iteration_sources iteration_sources_find(const struct step_finder *finder);

/* Returns the phase that the first attention kernels to start in `window` were built for. */
enum serving_phase device_attention_phase(const struct device *device, struct interval window);

/* Gives the iterations of unknown phase the counts of the side files that describe their batches. */
void iterations_apply_logged_batches(const struct host *host, struct iteration *iterations, size_t count);
