/* graph.h - selects the part of a program to draw: the instructions around one instruction, and their edges. */
#pragma once

#include "processing/model/program.h"

enum { NO_NODE = -1, GRAPH_LABEL_LENGTH = 36 };

struct graph_node {
    const struct instruction *instruction;
    int32_t inside; /* the open node that contains this one, always an earlier node; or NO_NODE */
    bool is_open;   /* drawn as a frame around its computation; no edge ends at a frame */
    uint32_t hidden_operands, hidden_users; /* neighbours that are not in the graph */
    double x, y, width, height;             /* in pixels; x and y are the centre, and y grows downwards */
};

struct graph_edge {
    int32_t from, to;
    VEC(double) path; /* x, y pairs: a start, then three points for each cubic curve */
};

struct graph {
    VEC(struct graph_node) nodes;
    VEC(struct graph_edge) edges;
    double width, height;
    bool is_cut; /* some nodes or edges were left out because the graph reached its size limit */
};

/* Whether the instruction is a fusion, a call or an asynchronous op, whose computation can be drawn inside it. */
bool graph_can_open(const struct instruction *instruction);

/* The instructions within `distance` edges of `centre`, without positions. The keys of `open` are the addresses of the
 * instructions to draw opened. */
struct graph graph_around(struct pool *pool, const struct program *program, const struct instruction *centre,
                          unsigned distance, const struct map *open);
