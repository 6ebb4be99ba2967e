#include "processing/read/graphviz/plain.h"

#include <math.h>
#include <stdlib.h>

#include "processing/base/text.h"

enum { LARGEST_NUMBER = 10000000 };

static double next_number(char **at)
{
    return fmin(fmax(strtod(*at, at), -LARGEST_NUMBER), LARGEST_NUMBER);
}

static struct graphviz_point next_point(char **at)
{
    double x = next_number(at);
    return (struct graphviz_point){x, next_number(at)};
}

static struct graphviz_edge read_edge(struct pool *pool, char *at)
{
    struct graphviz_edge edge = {.from = (int32_t)next_number(&at)};
    edge.to = (int32_t)next_number(&at);
    double stated_count = next_number(&at);
    size_t count = (size_t)fmax(fmin(stated_count, (double)strlen(at)), 0);
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(pool, edge.spline, next_point(&at));
    return edge;
}

bool graphviz_read_plain(struct pool *pool, char *text, struct graphviz_layout *layout)
{
    *layout = (struct graphviz_layout){0};
    char *rest;
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        char *at = line + strcspn(line, " ");
        if (text_starts(line, "graph ")) {
            next_number(&at); /* the scale, which is always 1 */
            layout->width = next_number(&at);
            layout->height = next_number(&at);
        } else if (text_starts(line, "node ")) {
            int32_t number = (int32_t)next_number(&at);
            VEC_PUSH(pool, layout->nodes, (struct graphviz_node){number, next_point(&at)});
        } else if (text_starts(line, "edge ")) {
            VEC_PUSH(pool, layout->edges, read_edge(pool, at));
        } else if (text_is(line, "stop")) {
            return true;
        }
    }
    return false;
}
