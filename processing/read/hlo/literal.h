/* literal.h - writes the value of a constant as HLO text. */
#pragma once

#include "processing/read/hlo/decoder.h"

/* Writes a serialized LiteralProto to `decoder->text`. Like XLA, it writes "{...}" for a large constant. */
void hlo_add_literal(struct hlo_decoder *decoder, const struct shape *shape, ProtobufCBinaryData bytes);
