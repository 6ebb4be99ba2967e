/* graph.h - the instructions around one instruction, and where to draw them. */
#pragma once

#include "processing/base/subprocess.h"
#include "processing/model/program.h"

enum { NO_NODE = -1, GRAPH_LABEL_LENGTH = 36 };

struct graph_node {
    const struct instruction *instruction;
    int32_t inside; /* the open node that holds it, which comes before it; or NO_NODE */
    bool is_open;   /* then it is a frame around its computation, and no edge ends at it */
    uint32_t hidden_operands, hidden_users;
    double x, y, width, height; /* of its centre, in pixels, with y downwards */
};

struct graph_edge {
    int32_t from, to;
    VEC(double) path; /* x and y of a start and then of three points for each cubic curve */
};

struct graph {
    VEC(struct graph_node) nodes;
    VEC(struct graph_edge) edges;
    double width, height;
    bool is_cut; /* more lies within the distance, or in what should be open, than can be drawn */
};

/* A fusion, a call or an asynchronous op. */
bool graph_can_open(const struct instruction *instruction);

/* What lies within `distance` edges of `centre` in its computation. `open` has instructions by address. */
struct graph graph_around(struct pool *pool, const struct program *program, const struct instruction *centre,
                          unsigned distance, const struct map *open);

/* graph_layout.c: sets the places with Graphviz. It is given numbers alone, and no text from the program. */
enum child_result graph_lay_out(struct pool *pool, struct graph *graph);
