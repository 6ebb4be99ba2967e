/* pipeline_layout.h - which pipeline each device belongs to, and which stage it runs.
 *
 * A worker is a device that sends to or receives from single peers outside an XLA program. Its place comes from the
 * first of these that the capture has:
 *   1. A process group that is described as a pipeline, in a call or in the trace's header. Its ranks are the stages.
 *   2. A smaller group than the job's, without a description, in which it sends and receives.
 *   3. The pairs of workers whose transfers end together. The pairs must link the workers into chains, whose stages
 *      are taken to be in the order of the ranks, as in Megatron, DeepSpeed and PyTorch's device meshes.
 * Ring attention sends and receives too. So without a description, some worker's transfers must be mostly exposed, and
 * the workers of a pipeline of three or more must not all make the same number of calls. */
#pragma once

#include "processing/analysis/fleet/collective_instances.h"

struct pipeline_place {
    const struct fleet_host *host;
    uint32_t device;
    size_t first_call, end_call; /* the rows of the host's calls that are the device's */
    uint32_t pipeline;           /* from 0, in the order of the workers */
    uint32_t stage, stage_count;
};

struct pipeline_layout {
    VEC(struct pipeline_place) workers;   /* by rank; empty if the capture shows no pipeline */
    uint32_t *worker_numbers;             /* by the fleet's device: 1 + a position in `workers`, or 0 */
    uint32_t pipeline_count, stage_count; /* the second is that of the longest pipeline */
    bool is_inferred;                     /* from the pairs of workers */
    bool has_transfers;                   /* some device sends or receives, whether or not it is a worker */
};

struct pipeline_layout pipeline_layout_find(struct pool *pool, const struct fleet *fleet);

/* Whether a collective may carry activations or gradients between stages. */
bool collective_may_link_stages(const struct collective *collective);

/* Returns the worker that made a call, or NULL. */
const struct pipeline_place *pipeline_worker_of(const struct pipeline_layout *layout, const struct fleet *fleet,
                                                struct collective_participant call);
