/* sharding.h - writes, as HLO text, which devices hold the parts of a value and which take part in a collective. */
#pragma once

#include "processing/read/hlo/decoder.h"

/* Writes to `decoder->text`. */
void hlo_add_sharding(struct hlo_decoder *decoder, const Hlo__Sharding *sharding);

/* Also sets the geometry's `group_count` and `group_size`. */
void hlo_add_replica_groups(struct buffer *out, const Hlo__Instruction *from, struct op_geometry *geometry);
