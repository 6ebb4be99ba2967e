/* stack_text.h - the sections of a comparison's report on fusion and on the framework's own cost. */
#pragma once

#include "handlers/text_output.h"
#include "processing/analysis/compare/difference.h"

/* A section with nothing to show is left out, unless it is that on fusion and the hardware differs. */
void write_stack_text(struct text_writer *writer, const struct run_difference *difference);
