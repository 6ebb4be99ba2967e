/* site_codec.h - writes an op site into an aggregate and reads it back. */
#pragma once

#include "processing/aggregate/reduce.h"
#include "processing/derive/attribution/attribution.h"

/* A site that was read has its texts, origin, activity, flags and cost. It lacks its call stack and its number, its
 * `part_of` only tells whether it is a part, and its label is NULL or holds only an operator's shapes and types. */
void code_op_site(struct codec *codec, struct op_site *site);

/* Returns, by site number, a hash of all that code_op_site() writes, so that hosts can tell which sites they share. The
 * array is built on first use, belongs to the host and never changes. */
const uint64_t *host_site_keys(const struct host *host);
