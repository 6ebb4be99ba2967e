/* serving_reply.h - what the views of serving both write. */
#pragma once

#include "handlers/reply_fields.h"
#include "processing/analysis/serving/iteration_rows.h"

/* Writes the basis, the phases that the hosts have, the window and, if no iteration is selected, why. */
void write_iteration_scope(struct buffer *out, const struct selection *selection, const struct iteration_table *table,
                           bool is_empty);
