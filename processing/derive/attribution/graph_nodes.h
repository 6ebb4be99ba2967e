/* graph_nodes.h - tells apart the identical fusions of a command buffer.
 *
 * XLA compiles one kernel for all identical fusions, and names the kernel after the first. In a command buffer that
 * name is all that a kernel says of its op. But XLA makes a graph's nodes in the order of the program's schedule, so
 * the n-th node that runs the kernel is the n-th of those fusions. A node is known by its id or, if the capture has
 * none, by its position in a launch of the graph. Nodes and fusions are paired only if there are equally many.
 * The other kernels get a site that stands for all of the fusions. */
#pragma once

#include "processing/derive/attribution/builder.h"

/* Sets `site_of` for the kernels that may run another fusion than the one they are named after. */
void attribute_graph_nodes(struct attribution_builder *builder);
