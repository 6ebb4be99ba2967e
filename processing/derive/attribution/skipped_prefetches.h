/* skipped_prefetches.h - finds the runs of a TPU's cross-program prefetch that moved nothing.
 *
 * The file states a prefetch's bytes for every run, although a run that finds the data in place skips the transfer.
 * Such a run is known by being over sooner than HBM could have given the bytes. */
#pragma once

#include "processing/derive/attribution/builder.h"

/* Gives the start and the done of each skipped run a site that moves nothing in any memory. Its `bytes` stay as the
 * file states them. No event is read unless the host has such a prefetch. */
void attribute_skipped_prefetches(struct attribution_builder *builder);
