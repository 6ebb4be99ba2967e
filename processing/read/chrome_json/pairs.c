/* Pairs begins with ends. They may stand in any order in the file, so they are sorted by time first. */
#include "processing/base/sort.h"
#include "processing/read/chrome_json/assemble.h"

enum { MAX_NAME_SEARCH = 256 };

struct pairing {
    struct assembly *assembly;
    VEC(const struct mark *) open; /* of one id, innermost last */
};

static bool mark_precedes(const void *context, uint32_t a, uint32_t b)
{
    const struct mark *marks = context;
    return marks[a].id != marks[b].id ? marks[a].id < marks[b].id : marks[a].time_ps < marks[b].time_ps;
}

static void set_end(struct assembly *assembly, const struct mark *begin, const struct label *label, int64_t end_ps)
{
    struct track *track = begin->track;
    track_set_span(track, begin->row, label->id, begin->time_ps, end_ps - begin->time_ps);
    if (end_ps - begin->time_ps >= TIME_LIMIT_PS) {
        track_discard_row(track, begin->row);
        VEC_PUSH(assembly->scratch, assembly->far,
                 (struct far_event){begin->place, label->id, TIME_LIMIT_PS, NULL, track->process});
    }
}

/* Async spans of one id may cross, so an end looks for its own name first. */
static const struct mark *take_begin(struct pairing *pairing, const struct mark *end)
{
    const struct mark **open = pairing->open.items;
    size_t count = pairing->open.count, found = count - 1;
    for (size_t i = count; end->pairs_by_name && i-- > 0 && count - i <= MAX_NAME_SEARCH;)
        if (open[i]->label->name == end->label->name || text_is(open[i]->label->name, end->label->name)) {
            found = i;
            break;
        }
    const struct mark *begin = open[found];
    memmove(open + found, open + found + 1, (--pairing->open.count - found) * sizeof(const struct mark *));
    return begin;
}

static void close_span(struct pairing *pairing, const struct mark *end)
{
    struct assembly *assembly = pairing->assembly;
    if (!end->track || !pairing->open.count) {
        diagnose(&assembly->host->diagnostics, DIAG_UNMATCHED_ENDS, 1, end->place);
        return;
    }
    const struct mark *begin = take_begin(pairing, end);
    set_end(assembly, begin, begin->label, end->time_ps);
    if (end->has_args)
        map_claim(assembly->host->pool, &assembly->data->ends_by_begin, begin->place)->value = end->place + 1;
}

static void leave_unfinished(struct pairing *pairing)
{
    struct host *host = pairing->assembly->host;
    VEC_EACH (begin, pairing->open) {
        struct label_draft draft = label_to_draft((*begin)->label);
        draft.flags |= LABEL_UNFINISHED;
        set_end(pairing->assembly, *begin, label_intern(host->labels, &draft), pairing->assembly->last_ps);
        diagnose(&host->diagnostics, DIAG_UNFINISHED_SPANS, 1, (*begin)->place);
    }
    pairing->open.count = 0;
}

void pair_marks(struct assembly *assembly)
{
    struct pairing pairing = {.assembly = assembly};
    const struct mark *marks = assembly->marks;
    size_t count = assembly->mark_count;
    if (count > MAX_TRACK_EVENTS)
        fail(ERR_LIMIT, "it has %zu begin and end events; the limit is %zu", count, MAX_TRACK_EVENTS);
    for (size_t i = 0; i < count; i++)
        if (marks[i].track)
            assembly->last_ps = MAX(assembly->last_ps, marks[i].time_ps);
    uint32_t *order = sorted_order(assembly->scratch, count, mark_precedes, marks);
    for (size_t i = 0; i < count; i++) {
        const struct mark *mark = &marks[order[i]];
        if (!mark->is_begin)
            close_span(&pairing, mark);
        else if (mark->track)
            VEC_PUSH(assembly->scratch, pairing.open, mark);
        if (i + 1 == count || marks[order[i + 1]].id != mark->id)
            leave_unfinished(&pairing);
    }
    pool_release(assembly->scratch, order);
    pool_release(assembly->scratch, assembly->marks);
}
