/* instruction_output.h - writes one instruction in full, for the views `hlo` and `graph`. */
#pragma once

#include "processing/analysis/program/modules.h"

/* Writes the member `instruction`. `times` is by instruction.index. */
void write_instruction(struct buffer *out, const struct program *program, const struct instruction *instruction,
                       const struct instruction_time *times);
