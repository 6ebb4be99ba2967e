/* run_text.h - writes runs and their differences as a report for people, in plain text or Markdown according to
 * `format`. A value that is unknown is left blank. */
#pragma once

#include "handlers/request.h"
#include "processing/analysis/compare/run_set.h"

void write_run_text(struct request *request, const struct run_stats *record);
/* `limit` is the gate's limit as a share, or NaN for no gate. */
void write_difference_text(struct request *request, const struct run_difference *difference, double limit);
void write_run_set_text(struct request *request, const struct run_set *set);
