/* op_reply.h - what the views `ops`, `op_profile` and `op` share. */
#pragma once

#include "handlers/parameters.h"
#include "processing/analysis/ops/op_totals.h"

/* Its choices are in the order of enum side. */
extern const struct parameter_spec side_parameter;

/* The views `kernels` and `roofline` take this too. */
extern const struct parameter_spec ops_within_parameter;

/* Writes `side`, `has_host_ops`, `notes`, `window` and perhaps `unavailable`, and closes the reply. */
void finish_op_reply(struct request *request, const struct selection *selection, enum side side,
                     struct merged_totals merged, text_list notes);
