/* graph_layout.h - positions the nodes and edges of a graph, by running Graphviz. */
#pragma once

#include "processing/analysis/program/graph.h"
#include "processing/base/subprocess.h"

/* Sets the positions and sizes in `graph`. Graphviz is given only numbers, and never any text from the program. */
enum child_result graph_lay_out(struct pool *pool, struct graph *graph);
