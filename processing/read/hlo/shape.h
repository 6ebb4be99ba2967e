/* shape.h - decodes a ShapeProto. Each distinct shape is decoded once. */
#pragma once

#include "processing/read/hlo/decoder.h"

/* Returns `unreadable_shape` for missing or damaged bytes. Leaves `decoder->text` as it was. */
const struct shape *hlo_read_shape(struct hlo_decoder *decoder, ProtobufCBinaryData bytes);

/* Writes a list of shapes to `decoder->text`. If `numbered`, every fifth has its index before it. */
void hlo_add_shapes(struct hlo_decoder *decoder, const ProtobufCBinaryData *shapes, size_t count, bool numbered);
