/* compiled.h - the pass over the ops of compiled programs whose site depends on the events around them. */
#pragma once

#include "processing/derive/attribution/builder.h"

void attribute_compiled_ops(struct attribution_builder *builder);
