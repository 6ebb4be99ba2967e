/* operators.h - the pass that finds the forward op of each backward op, and then the site and the cost of every
 * operator. */
#pragma once

#include "processing/derive/attribution/builder.h"

/* Every thread must have been attributed, and no stream yet. */
void attribute_operators(struct attribution_builder *builder);
