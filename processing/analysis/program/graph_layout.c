/* graph_layout.c - asks Graphviz where the nodes and edges go. */
#include <math.h>
#include <stdlib.h>

#include "processing/analysis/program/graph.h"

/* In pixels, which Graphviz calls points. A node has three lines of text. */
enum { INCH = 72, CHARACTER = 7, NODE_PADDING = 20, NODE_HEIGHT = 52, FRAME_MARGIN = 8, FRAME_TITLE = 22 };
enum { LIMIT_MS = 15000, LARGEST_PLACE = 10000000 };

static size_t label_length(const struct instruction *instruction)
{
    size_t time_length = strlen(" · 123.4 ms");
    size_t kind_length = strlen(instruction->opcode) + 1 + strlen(instruction->detail) + time_length;
    return MIN(MAX(kind_length, MAX(strlen(instruction->name), strlen(instruction->shape->bare_text))),
               GRAPH_LABEL_LENGTH);
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by the number of nodes
static void add_nodes(struct buffer *dot, struct graph *graph, int32_t inside)
{
    for (int32_t i = inside + 1; (size_t)i < graph->nodes.count; i++) {
        struct graph_node *node = &graph->nodes.items[i];
        if (node->inside != inside)
            continue;
        if (node->is_open) {
            buffer_add_format(dot, "subgraph cluster%d {label=\".\";margin=%d\n", i, FRAME_MARGIN + 4);
            add_nodes(dot, graph, i);
            buffer_add_text(dot, "}\n");
        } else {
            node->width = (double)label_length(node->instruction) * CHARACTER + NODE_PADDING;
            node->height = NODE_HEIGHT;
            buffer_add_format(dot, "%d [width=%.4f,height=%.4f]\n", i, node->width / INCH, node->height / INCH);
        }
    }
}

static struct str describe(struct pool *pool, struct graph *graph)
{
    struct buffer dot = {.pool = pool};
    buffer_add_text(&dot, "digraph {nodesep=0.2;ranksep=0.36;nslimit=5;mclimit=0.5\n"
                          "node [shape=box,fixedsize=true,label=\"\"]\nedge [dir=none]\n");
    add_nodes(&dot, graph, NO_NODE);
    VEC_EACH (edge, graph->edges)
        buffer_add_format(&dot, "%d -> %d\n", edge->from, edge->to);
    buffer_add_text(&dot, "}\n");
    return buffer_str(&dot);
}

static double next_number(char **at)
{
    return fmin(fmax(strtod(*at, at), -LARGEST_PLACE), LARGEST_PLACE);
}

static void read_edge(struct pool *pool, struct graph *graph, char *at)
{
    double from = next_number(&at), to = next_number(&at);
    size_t count = (size_t)fmax(fmin(next_number(&at), (double)strlen(at)), 0);
    VEC_EACH (edge, graph->edges)
        for (size_t i = 0; edge->from == from && edge->to == to && i < count; i++) {
            VEC_PUSH(pool, edge->path, round(next_number(&at) * INCH));
            VEC_PUSH(pool, edge->path, round(graph->height - next_number(&at) * INCH));
        }
}

/* The "plain" format: inches, with y upwards. Returns whether it was whole. */
static bool read_places(struct pool *pool, struct graph *graph, char *text)
{
    char *rest;
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        char *at = line + strcspn(line, " ");
        if (text_starts(line, "graph ")) {
            next_number(&at);
            graph->width = round(next_number(&at) * INCH);
            graph->height = round(next_number(&at) * INCH);
        } else if (text_starts(line, "node ")) {
            double number = next_number(&at);
            if (number < 0 || number >= (double)graph->nodes.count)
                return false;
            graph->nodes.items[(size_t)number].x = round(next_number(&at) * INCH);
            graph->nodes.items[(size_t)number].y = round(graph->height - next_number(&at) * INCH);
        } else if (text_starts(line, "edge ")) {
            read_edge(pool, graph, at);
        } else if (text_is(line, "stop")) {
            return true;
        }
    }
    return false;
}

/* That format leaves out clusters, so each frame is put around what it holds, the innermost first. */
static void place_frames(struct graph *graph)
{
    for (size_t i = graph->nodes.count; i-- > 0;) {
        struct graph_node *frame = &graph->nodes.items[i];
        double left = INFINITY, right = -INFINITY, top = INFINITY, bottom = -INFINITY;
        if (!frame->is_open)
            continue;
        VEC_EACH (node, graph->nodes)
            if (node->inside == (int32_t)i) {
                left = fmin(left, node->x - node->width / 2 - FRAME_MARGIN);
                right = fmax(right, node->x + node->width / 2 + FRAME_MARGIN);
                top = fmin(top, node->y - node->height / 2 - FRAME_MARGIN - FRAME_TITLE);
                bottom = fmax(bottom, node->y + node->height / 2 + FRAME_MARGIN);
            }
        frame->x = (left + right) / 2;
        frame->y = (top + bottom) / 2;
        frame->width = right - left;
        frame->height = bottom - top;
    }
}

enum child_result graph_lay_out(struct pool *pool, struct graph *graph)
{
    struct buffer plain = {.pool = pool};
    enum child_result result =
        child_filter((const char *const[]){"dot", "-Tplain", NULL}, describe(pool, graph), &plain, LIMIT_MS);
    if (result != CHILD_DONE)
        return result;
    if (!read_places(pool, graph, buffer_text(&plain)))
        return CHILD_FAILED;
    place_frames(graph);
    return CHILD_DONE;
}
