#include "processing/derive/thread_pool_time.h"

#include "processing/base/sort.h"
#include "processing/semantics/host/launch_names.h"

/* An end marker this soon after its op shows only the runtime's bookkeeping. */
#define BOOKKEEPING_PS ((int64_t)5000000)

/* The start of an op, or an end marker. */
struct op_boundary {
    uint64_t name; /* a hash of the op's name */
    int64_t time_ps;
    int64_t task_ps; /* of a marker: the start of the first op of the pool task that wrote it, or else its own time */
    struct event_ref event;
    bool is_end;
};

typedef VEC(struct op_boundary) op_boundaries;

static bool is_end_of(const struct label *marker, const struct label *op)
{
    const char *completed = span_completed_op(marker->name);
    return completed && text_is(completed, op->name);
}

static void add_boundaries(struct pool *pool, const struct track *track, op_boundaries *boundaries)
{
    bool in_task = false;
    int64_t task_ps = INT64_MAX;
    struct event_cursor cursor = events_of(track, ANY_TRAITS);
    for (struct event event; event_cursor_next(&cursor, &event);) {
        const struct label *label = event.label;
        int64_t start_ps = event.start_ps;
        const char *completed = label->kind == KIND_SPAN ? span_completed_op(label->name) : NULL;
        if (completed) {
            uint64_t name = hash_text(completed, 0);
            VEC_PUSH(pool, *boundaries, (struct op_boundary){name, start_ps, MIN(task_ps, start_ps), event.ref, true});
        } else if (label->kind == KIND_SPAN && span_starts_pool_task(label->name)) {
            in_task = true;
            task_ps = INT64_MAX;
        } else if (label->kind == KIND_OP && label->activity != ACTIVITY_CONTROL) {
            task_ps = in_task ? MIN(task_ps, start_ps) : task_ps;
            struct event_cursor ahead = cursor;
            struct event next;
            if (event_cursor_next(&ahead, &next) && next.start_ps <= event.end_ps + BOOKKEEPING_PS &&
                is_end_of(next.label, label))
                cursor = ahead;
            else
                VEC_PUSH(pool, *boundaries,
                         (struct op_boundary){hash_text(label->name, 0), start_ps, start_ps, event.ref, false});
        }
    }
}

static int compare_boundaries(const void *a, const void *b)
{
    const struct op_boundary *x = a, *y = b;
    if (x->name != y->name)
        return COMPARE(x->name, y->name);
    return x->time_ps != y->time_ps ? COMPARE(x->time_ps, y->time_ps)
                                    : COMPARE(thread_pool_time_key(x->event), thread_pool_time_key(y->event));
}

static bool has_end_markers(const struct host *host)
{
    VEC_EACH (label, host->labels->all)
        if ((*label)->kind == KIND_SPAN && span_completed_op((*label)->name))
            return true;
    return false;
}

/* A marker closes the latest open op of its name. Where several devices run the same op at once, that may be the
 * wrong run, but the sum over the runs stays right. The task that finishes an op first runs the ops that waited for
 * it, and only then writes the marker, so the op really ended when the first of those began. */
static void *find_thread_pool_times(struct pool *pool, const void *context)
{
    const struct host *host = context;
    struct thread_pool_times *pool_times = NEW(pool, struct thread_pool_times);
    struct pool *scratch = pool_new(pool);
    op_boundaries boundaries = {0};
    bool has_markers = has_end_markers(host);
    VEC_EACH (track, host->tracks)
        if (has_markers && (*track)->role == ROLE_THREAD)
            add_boundaries(scratch, *track, &boundaries);
    VEC_SORT(boundaries, compare_boundaries);
    VEC(const struct op_boundary *) open = {0};
    VEC_EACH (boundary, boundaries) {
        if (open.count && VEC_LAST(open)->name != boundary->name)
            open.count = 0;
        if (!boundary->is_end) {
            VEC_PUSH(scratch, open, boundary);
        } else if (open.count) {
            struct event_ref op = open.items[--open.count]->event;
            int64_t end_ps = boundary->task_ps > event_get(op).start_ps ? boundary->task_ps : boundary->time_ps;
            int64_t after_ps = end_ps - event_get(op).end_ps;
            if (after_ps > BOOKKEEPING_PS)
                map_claim(pool, &pool_times->by_event, thread_pool_time_key(op))->value = (uint64_t)after_ps;
        }
    }
    pool_free(scratch);
    return pool_times;
}

const struct thread_pool_times *host_thread_pool_times(const struct host *host)
{
    return host_memoize(host, find_thread_pool_times);
}
