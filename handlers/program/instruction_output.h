/* instruction_output.h - writes one instruction in full, for the views `hlo` and `graph`. */
#pragma once

#include "handlers/program/module_choice.h"

/* Writes the member `instruction`. `times` is by instruction.index. */
void write_instruction(struct buffer *out, const struct module_choice *choice, const struct instruction *instruction,
                       const struct instruction_time *times);
