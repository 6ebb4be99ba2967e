#include "processing/analysis/program/graph_layout.h"

#include <math.h>

#include "processing/read/graphviz/plain.h"

/* These sizes are in pixels, which Graphviz calls points. A node is high enough for three lines of text. */
enum { INCH = 72, CHARACTER = 7, NODE_PADDING = 20, NODE_HEIGHT = 52, FRAME_MARGIN = 8, FRAME_TITLE = 22 };
enum { LIMIT_MS = 15000 };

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

static struct str write_dot(struct pool *pool, struct graph *graph)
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

static double pixel_x(struct graphviz_point point)
{
    return round(point.x * INCH);
}

static double pixel_y(const struct graph *graph, struct graphviz_point point)
{
    return round(graph->height - point.y * INCH);
}

static void apply_spline(struct pool *pool, struct graph *graph, const struct graphviz_edge *placed)
{
    VEC_EACH (edge, graph->edges) {
        if (edge->from != placed->from || edge->to != placed->to)
            continue;
        VEC_EACH (point, placed->spline) {
            VEC_PUSH(pool, edge->path, pixel_x(*point));
            VEC_PUSH(pool, edge->path, pixel_y(graph, *point));
        }
    }
}

/* Returns false if the layout names a node that the graph does not have. */
static bool apply_layout(struct pool *pool, struct graph *graph, const struct graphviz_layout *layout)
{
    graph->width = round(layout->width * INCH);
    graph->height = round(layout->height * INCH);
    VEC_EACH (placed, layout->nodes) {
        if (placed->number < 0 || (size_t)placed->number >= graph->nodes.count)
            return false;
        graph->nodes.items[placed->number].x = pixel_x(placed->centre);
        graph->nodes.items[placed->number].y = pixel_y(graph, placed->centre);
    }
    VEC_EACH (placed, layout->edges)
        apply_spline(pool, graph, placed);
    return true;
}

/* Graphviz's plain output leaves out clusters, so each frame is fitted around its nodes here. Going backwards reaches
 * inner frames before the frames that contain them. */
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
        child_filter((const char *const[]){"dot", "-Tplain", NULL}, write_dot(pool, graph), &plain, LIMIT_MS);
    if (result != CHILD_DONE)
        return result;
    struct graphviz_layout layout;
    if (!graphviz_read_plain(pool, buffer_text(&plain), &layout) || !apply_layout(pool, graph, &layout))
        return CHILD_FAILED;
    place_frames(graph);
    return CHILD_DONE;
}
