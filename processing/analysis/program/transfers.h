/* transfers.h - the collectives and copies of a compiled program, and the work that its schedule puts beside them. */
#pragma once

#include "processing/model/program.h"

/* ACTIVITY_COMMUNICATION for a collective, ACTIVITY_COPY for a copy or a change of layout that moves data by itself,
 * and otherwise ACTIVITY_OTHER. A transfer in several parts counts at its start. */
enum activity transfer_activity(const struct instruction *instruction);

/* The larger of a transfer's input and output. The output of a start is taken from its done, because the start's own
 * result holds both. */
int64_t transfer_bytes(const struct instruction *transfer);

bool transfer_is_start(const struct instruction *instruction);

/* The update or the done that follows a part of a transfer, or NULL. */
const struct instruction *transfer_next_part(const struct instruction *part);

/* The instructions that compute between a start and its done, in the order of the schedule. */
instruction_list transfer_meanwhile(struct pool *pool, const struct instruction *start);
