#include "processing/read/chrome_json/pairs.h"

#include "processing/base/sort.h"
#include "processing/model/track_builder.h"

enum { MAX_NAME_SEARCH = 256 };

struct edge_matcher {
    struct trace_assembly *assembly;
    VEC(const struct span_edge *) open; /* the unpaired begins of one id, innermost last */
};

static bool edge_precedes(const void *context, uint32_t a, uint32_t b)
{
    const struct span_edge *edges = context;
    return edges[a].id != edges[b].id ? edges[a].id < edges[b].id : edges[a].time_ps < edges[b].time_ps;
}

static void set_end(struct trace_assembly *assembly, const struct span_edge *begin, const struct label *label,
                    int64_t end_ps)
{
    struct track *track = begin->track;
    track_set_span(track, begin->row, label->id, begin->time_ps, end_ps - begin->time_ps);
    if (end_ps - begin->time_ps >= TIME_LIMIT_PS) {
        track_discard_row(track, begin->row);
        VEC_PUSH(assembly->scratch, assembly->far,
                 (struct far_event){begin->offset, label->id, TIME_LIMIT_PS, NULL, track->process});
    }
}

/* Async spans of one id may cross, so an end first looks for a begin of its own name, and otherwise takes the
 * innermost. */
static const struct span_edge *take_begin(struct edge_matcher *matcher, const struct span_edge *end)
{
    const struct span_edge **open = matcher->open.items;
    size_t count = matcher->open.count, found = count - 1;
    for (size_t i = count; end->pairs_by_name && i-- > 0 && count - i <= MAX_NAME_SEARCH;)
        if (open[i]->label->name == end->label->name || text_is(open[i]->label->name, end->label->name)) {
            found = i;
            break;
        }
    const struct span_edge *begin = open[found];
    memmove(open + found, open + found + 1, (--matcher->open.count - found) * sizeof(const struct span_edge *));
    return begin;
}

static void close_span(struct edge_matcher *matcher, const struct span_edge *end)
{
    struct trace_assembly *assembly = matcher->assembly;
    if (!end->track || !matcher->open.count) {
        diagnose(&assembly->host->diagnostics, DIAG_UNMATCHED_ENDS, 1, end->offset);
        return;
    }
    const struct span_edge *begin = take_begin(matcher, end);
    set_end(assembly, begin, begin->label, end->time_ps);
    if (end->has_args)
        map_claim(assembly->host->pool, &assembly->data->ends_by_begin, begin->offset)->value = end->offset + 1;
}

static void leave_unfinished(struct edge_matcher *matcher)
{
    struct host *host = matcher->assembly->host;
    VEC_EACH (begin, matcher->open) {
        struct label_draft draft = label_to_draft((*begin)->label);
        draft.flags |= LABEL_UNFINISHED;
        set_end(matcher->assembly, *begin, label_intern(host->labels, &draft), matcher->assembly->last_ps);
        diagnose(&host->diagnostics, DIAG_UNFINISHED_SPANS, 1, (*begin)->offset);
    }
    matcher->open.count = 0;
}

void pair_edges(struct trace_assembly *assembly)
{
    struct edge_matcher matcher = {.assembly = assembly};
    const struct span_edge *edges = assembly->edges;
    size_t count = assembly->edge_count;
    if (count > MAX_TRACK_EVENTS)
        fail(ERR_LIMIT, "it has %zu begin and end events; the limit is %zu", count, MAX_TRACK_EVENTS);
    for (size_t i = 0; i < count; i++)
        if (edges[i].track)
            assembly->last_ps = MAX(assembly->last_ps, edges[i].time_ps);
    uint32_t *order = sorted_order(assembly->scratch, count, edge_precedes, edges);
    for (size_t i = 0; i < count; i++) {
        const struct span_edge *edge = &edges[order[i]];
        if (!edge->is_begin)
            close_span(&matcher, edge);
        else if (edge->track)
            VEC_PUSH(assembly->scratch, matcher.open, edge);
        if (i + 1 == count || edges[order[i + 1]].id != edge->id)
            leave_unfinished(&matcher);
    }
    pool_release(assembly->scratch, order);
    pool_release(assembly->scratch, assembly->edges);
}
