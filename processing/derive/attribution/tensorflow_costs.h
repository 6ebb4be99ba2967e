/* tensorflow_costs.h - gives a cost to each site of a TensorFlow op whose input shapes were recorded. */
#pragma once

#include "processing/derive/attribution/builder.h"

/* The sites of operators and of labels must all have been made. */
void cost_tensorflow_ops(struct attribution_builder *builder);
