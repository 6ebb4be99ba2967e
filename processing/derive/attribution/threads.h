/* threads.h - the pass over a host thread, which finds its operators and launches, each with the frames and
 * annotations around it. */
#pragma once

#include "processing/derive/attribution/builder.h"

void attribute_thread(struct attribution_builder *builder, const struct track *track);

static inline bool thread_is_attributed(const struct track *track)
{
    return track->role == ROLE_THREAD && track->stats.traits & (KIND_BIT(KIND_OPERATOR) | KIND_BIT(KIND_LAUNCH));
}

/* Makes room for what attribute_thread() adds for all threads. */
void reserve_for_threads(struct attribution_builder *builder);
