/* scaling_summary.h - the result of an analysis of scaling, in sentences. There must be at least two runs. */
#pragma once

#include "processing/analysis/scaling/scaling.h"

/* The efficiency of the largest run, and its main loss. */
const char *scaling_summary(struct pool *pool, const struct scaling *scaling);

/* Which kind of scaling this is, and what shows that. */
const char *scaling_basis(struct pool *pool, const struct scaling *scaling);

/* What limits the result. */
text_list scaling_notes(struct pool *pool, const struct scaling *scaling);
