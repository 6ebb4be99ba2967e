/* attributes.h - writes what follows an instruction's operands in HLO text, in XLA's order. */
#pragma once

#include "processing/read/hlo/decoder.h"

/* Writes to `decoder->text`. The instruction must already have its shape, operands, callees and replica groups. */
void hlo_add_attributes(struct hlo_decoder *decoder, const Hlo__Instruction *from,
                        const struct instruction *instruction);

/* The name of a value of PrecisionConfig.Algorithm. */
const char *hlo_algorithm_name(int32_t algorithm);
