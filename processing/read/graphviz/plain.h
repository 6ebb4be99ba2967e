/* plain.h - reads a layout in Graphviz's "plain" output format, for a graph whose nodes are named by numbers.
 *
 * Lengths are in inches, and y grows upwards. Every number is clamped to a range that fits an int32_t. */
#pragma once

#include "processing/base/pool.h"

struct graphviz_point {
    double x, y;
};

struct graphviz_node {
    int32_t number;
    struct graphviz_point centre;
};

struct graphviz_edge {
    int32_t from, to;
    VEC(struct graphviz_point) spline; /* a start, then three points for each cubic curve */
};

struct graphviz_layout {
    double width, height;
    VEC(struct graphviz_node) nodes;
    VEC(struct graphviz_edge) edges;
};

/* Overwrites `text`. Returns false if the output is cut short. */
bool graphviz_read_plain(struct pool *pool, char *text, struct graphviz_layout *layout);
