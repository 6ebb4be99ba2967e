#include "processing/derive/cost/overhang.h"

#include "processing/base/sort.h"

#define END_PREFIX "end: "
/* A mark this soon after its op is only the runtime's bookkeeping. */
#define PROMPT_PS ((int64_t)5000000)

/* The start of an op, or a mark. */
struct edge {
    uint64_t name;
    int64_t time_ps;
    int64_t task_ps; /* of a mark: when the first op of the pool's task that wrote it began, or else its own time */
    struct event_ref event;
    bool is_mark;
};

typedef VEC(struct edge) edge_list;

static bool is_mark_of(const struct label *mark, const char *name)
{
    return text_starts(mark->name, END_PREFIX) && text_is(mark->name + strlen(END_PREFIX), name);
}

static void add_edges(struct pool *pool, const struct track *track, edge_list *edges)
{
    bool in_task = false;
    int64_t task_ps = INT64_MAX;
    struct event_cursor cursor = events_of(track, ANY_TRAITS);
    for (struct event event; event_cursor_next(&cursor, &event);) {
        const struct label *label = event.label;
        int64_t start_ps = event.start_ps;
        if (label->kind == KIND_SPAN && text_starts(label->name, END_PREFIX)) {
            uint64_t name = hash_text(label->name + strlen(END_PREFIX), 0);
            VEC_PUSH(pool, *edges, (struct edge){name, start_ps, MIN(task_ps, start_ps), event.ref, true});
        } else if (label->kind == KIND_SPAN && text_is(label->name, "ThreadpoolListener::StartRegion")) {
            in_task = true;
            task_ps = INT64_MAX;
        } else if (label->kind == KIND_OP && label->activity != ACTIVITY_CONTROL) {
            task_ps = in_task ? MIN(task_ps, start_ps) : task_ps;
            struct event_cursor ahead = cursor;
            struct event next;
            if (event_cursor_next(&ahead, &next) && next.start_ps <= event.end_ps + PROMPT_PS &&
                is_mark_of(next.label, label->name))
                cursor = ahead;
            else
                VEC_PUSH(pool, *edges, (struct edge){hash_text(label->name, 0), start_ps, start_ps, event.ref, false});
        }
    }
}

static int compare_edges(const void *a, const void *b)
{
    const struct edge *x = a, *y = b;
    if (x->name != y->name)
        return COMPARE(x->name, y->name);
    return x->time_ps != y->time_ps ? COMPARE(x->time_ps, y->time_ps)
                                    : COMPARE(overhang_key(x->event), overhang_key(y->event));
}

static bool has_marks(const struct host *host)
{
    VEC_EACH (label, host->labels->all)
        if ((*label)->kind == KIND_SPAN && text_starts((*label)->name, END_PREFIX))
            return true;
    return false;
}

/* A mark closes the latest open op of its name. Where devices run the same op at once that may be the wrong one, which
 * leaves the sum right. The task that finishes an op first runs the ops that waited for it, and only then writes the
 * mark. */
static void *find_overhangs(struct pool *pool, const void *context)
{
    const struct host *host = context;
    struct overhangs *overhangs = NEW(pool, struct overhangs);
    struct pool *scratch = pool_new(pool);
    edge_list edges = {0};
    bool is_marked = has_marks(host);
    VEC_EACH (track, host->tracks)
        if (is_marked && (*track)->role == ROLE_THREAD)
            add_edges(scratch, *track, &edges);
    VEC_SORT(edges, compare_edges);
    VEC(const struct edge *) open = {0};
    VEC_EACH (edge, edges) {
        if (open.count && VEC_LAST(open)->name != edge->name)
            open.count = 0;
        if (!edge->is_mark) {
            VEC_PUSH(scratch, open, edge);
        } else if (open.count) {
            struct event_ref op = open.items[--open.count]->event;
            int64_t end_ps = edge->task_ps > event_get(op).start_ps ? edge->task_ps : edge->time_ps;
            int64_t after_ps = end_ps - event_get(op).end_ps;
            if (after_ps > PROMPT_PS)
                map_claim(pool, &overhangs->by_event, overhang_key(op))->value = (uint64_t)after_ps;
        }
    }
    pool_free(scratch);
    return overhangs;
}

const struct overhangs *host_overhangs(const struct host *host)
{
    return host_memoize(host, find_overhangs);
}
