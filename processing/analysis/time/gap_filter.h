/* gap_filter.h - narrows a table of gaps. */
#pragma once

#include "processing/analysis/time/gaps.h"

/* Keeps only the rows with this cause. The causes and the total still cover all gaps. */
void gaps_keep_cause(struct gap_table *table, const char *cause);
