/* threads.h - the passes over the host's threads, which find the operators and launches, each with the frames and
 * annotations around it. */
#pragma once

#include "processing/derive/attribution/builder.h"

/* Fills the runs of operators and the launches, and gives each operator the place at which it was called. */
void attribute_threads(struct attribution_builder *builder);
