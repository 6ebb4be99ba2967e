/* streams.h - the pass that groups the kernels and copies of a stream into runs of ops. */
#pragma once

#include "processing/derive/attribution/builder.h"

void attribute_stream(struct attribution_builder *builder, const struct track *track);
