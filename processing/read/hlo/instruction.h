/* instruction.h - decodes an HloInstructionProto. */
#pragma once

#include "processing/read/hlo/decoder.h"

/* Adds the instruction to the builder's current computation. */
void hlo_read_instruction(struct hlo_decoder *decoder, const Hlo__Instruction *from);
