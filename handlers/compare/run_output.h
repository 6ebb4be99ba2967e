/* run_output.h - writes runs and their differences, as JSON, CSV, text or Markdown according to `format`. */
#pragma once

#include "handlers/request.h"
#include "processing/analysis/compare/run_set.h"

void write_run_reply(struct request *request, const struct run_stats *record);
/* `limit` is the gate's limit as a share, or NaN for no gate. */
void write_difference_reply(struct request *request, const struct run_difference *difference, double limit);
void write_run_set_reply(struct request *request, const struct run_set *set);
