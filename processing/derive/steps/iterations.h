/* iterations.h - the iterations of an LLM server, and their phases.
 *
 * An iteration is one turn of the engine's loop: one forward pass over one batch, with the preparing of its inputs and
 * the sampling of its tokens. Iterations are timed as steps are (../steps.h), so each window ends where the next
 * begins, on the devices. Where an engine is recognised, they are the host's steps.
 *
 * A file may hold several loops: one for each process that annotates iterations, or else for each device that runs
 * them. Whether two loops run the same batches is decided when hosts are merged.
 *
 * The loops are found on first use, belong to the host and never change. A host without a sign of serving
 * (SERVING_BIT, PAGED_ATTENTION_BIT) costs one look at each track. */
#pragma once

#include "processing/derive/steps/iteration_sources.h"

struct serving_loop {
    struct step_marks marks;      /* never empty */
    struct iteration *iterations; /* for each of the marks */
    const char *engine;           /* NULL if no engine is recognised */
    const struct process *process;
    const bool *has_device; /* by device number */
    bool is_timed;          /* if not, the windows are the host's, and nothing tells which work is whose */
    /* By phase, the union of the windows, and that of the host's turns. Both are empty unless the loop is timed, and
     * the turns also if the loop is a device's. */
    interval_list running[SERVING_PHASE_COUNT], turns[SERVING_PHASE_COUNT];
};

typedef VEC(struct serving_loop) serving_loops;

const serving_loops *host_serving_loops(const struct host *host);

/* Returns the loop that drives the device or, if `device` is NULL, that the process runs. Failing that it returns the
 * first loop, or NULL if the host has none. */
const struct serving_loop *host_serving_loop_of(const struct host *host, const struct device *device,
                                                const struct process *process);

/* The times at which a device, or the host if that is NULL, runs the iterations of a phase. */
interval_list host_phase_windows(const struct host *host, const struct device *device, enum serving_phase phase);

/* Fills `marks` with the iterations of the first loop. Returns false and leaves `marks` alone if no engine is
 * recognised, or if the user marks a longer loop around the iterations, as a trainer that samples from its model does.
 */
bool steps_from_iterations(const struct step_finder *finder, struct step_marks *marks);
