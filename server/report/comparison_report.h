/* comparison_report.h - the report of a comparison, as an HTML file. */
#pragma once

#include "processing/analysis/compare/run_set.h"

/* Returns the file. It has the page of two runs if the set is one run and its baseline, and otherwise the page of many
 * runs. */
struct str comparison_report_build(struct pool *pool, const struct run_set *set);
