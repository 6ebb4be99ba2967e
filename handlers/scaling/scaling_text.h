/* scaling_text.h - writes how a job scales as a report for people, in plain text or in Markdown. */
#pragma once

#include "handlers/request.h"
#include "processing/analysis/scaling/scaling.h"

/* With `unavailable`, the report says only that, and what was left out. */
void write_scaling_text(struct request *request, const struct scaling *scaling, const char *unavailable,
                        text_list notes, property_list left_out);
