/* riegeli.h - reads *.xplane.riegeli, which JAX's continuous profiling writes: a Riegeli file whose records are
 * XSpaces.
 *
 * chunks.c finds the records, and merge.c joins them into one XSpace in memory, which the XSpace reader then reads.
 * The host's index keeps that XSpace, as it does a compressed one. */
#pragma once

#include "processing/model/host.h"

/* These are the functions of the format: see formats.h. */
bool riegeli_is_surely(struct str head);
void riegeli_read(struct host *host, struct str file);
