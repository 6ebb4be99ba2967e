/* threads.h - the pass over a host thread, which finds its operators and launches, each with the frames and
 * annotations around it. */
#pragma once

#include "processing/derive/attribution/builder.h"

void attribute_thread(struct attribution_builder *builder, const struct track *track);
