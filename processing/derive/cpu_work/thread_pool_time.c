/* Most markers are written inside their op or just after it, on its thread, and one pass over each thread drops those
 * pairs. The other ops and markers are sorted by name and time, and a marker closes an open op of its name.
 *
 * A marker can be late. The pool task that completes an op first runs the ops that waited for that op, and only then
 * writes the marker. So the op ended when the first of the waiting ops began.
 *
 * For that reason the last marker is often missing: the program's result is ready first, and the user stops the
 * recording. An op of the last run that has no marker lasts until the pool's last task. */
#include "processing/derive/cpu_work/thread_pool_time.h"

#include "processing/base/sort.h"
#include "processing/derive/arguments.h"
#include "processing/model/program.h"
#include "processing/semantics/host/launch_names.h"

/* An end marker this soon after its op shows only the runtime's bookkeeping. */
#define BOOKKEEPING_PS ((int64_t)5000000)

/* Real files stay far below these limits, which keep the cost linear for any file. */
enum { MAX_OPEN_RUNS = 1024, MAX_LOOP_DEPTH = 32 };

/* The start of an op, or an end marker. */
struct op_boundary {
    uint64_t name; /* a hash of the op's name */
    int64_t time_ps;
    struct event_ref event;
    uint32_t task_index; /* of a marker: where on its track its pool task began, or else its own index */
    bool is_end;
    const char *id; /* the id that an op shares with its marker; NULL until it is read */
};

struct marker_matcher {
    struct pool *scratch;
    const struct host *host;
    VEC(struct op_boundary) boundaries;
    VEC(struct op_boundary *) open;  /* the runs of one op that no marker has closed yet */
    struct map tail_labels;          /* by the id of the op's label */
    struct event last_op, last_task; /* the latest to start; without a label if there is none */
    size_t events_left;              /* how many more events the searches for waiting ops may read */
};

static void add_unfinished_op(struct marker_matcher *matcher, struct event op)
{
    VEC_PUSH(matcher->scratch, matcher->boundaries,
             (struct op_boundary){.name = hash_text(op.label->name, 0), .time_ps = op.start_ps, .event = op.ref});
}

static void keep_later(struct event *latest, struct event event)
{
    if (!latest->label || event.start_ps > latest->start_ps)
        *latest = event;
}

static void add_boundaries(struct marker_matcher *matcher, const struct track *track)
{
    VEC(struct event) running = {0}; /* ops without a marker so far, outermost first */
    uint32_t task_index = UINT32_MAX;
    EACH_EVENT (event, events_of(track, KIND_BIT(KIND_OP) | KIND_BIT(KIND_SPAN))) {
        bool is_op = event.label->kind == KIND_OP;
        const char *completed = is_op ? NULL : span_completed_op(event.label->name);
        if (!is_op && !completed) {
            if (span_starts_pool_task(event.label->name)) {
                task_index = event.ref.index;
                keep_later(&matcher->last_task, event);
            }
            continue;
        }
        if (is_op)
            keep_later(&matcher->last_op, event);
        bool closes_last = false;
        for (; running.count; add_unfinished_op(matcher, running.items[--running.count])) {
            struct event last = VEC_LAST(running);
            closes_last =
                completed && event.start_ps <= last.end_ps + BOOKKEEPING_PS && text_is(completed, last.label->name);
            if (closes_last || event.start_ps < last.end_ps)
                break;
        }
        if (is_op)
            VEC_PUSH(matcher->scratch, running, event);
        else if (closes_last)
            running.count--;
        else
            VEC_PUSH(matcher->scratch, matcher->boundaries,
                     (struct op_boundary){hash_text(completed, 0), event.start_ps, event.ref,
                                          MIN(task_index, event.ref.index), true, NULL});
    }
    VEC_EACH (op, running)
        add_unfinished_op(matcher, *op);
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

static const char *boundary_id(struct marker_matcher *matcher, struct op_boundary *boundary)
{
    const char *key = boundary->is_end ? END_MARKER_ID_KEY : STARTED_OP_ID_KEY;
    if (!boundary->id)
        event_arguments(matcher->scratch, matcher->host, boundary->event, &key, 1, &boundary->id);
    return boundary->id;
}

/* Takes the run that a marker closes off the open runs. Several are open where several devices run one program, and
 * then ids decide. Without ids the latest run is taken, which keeps the sum over the runs right. */
static struct event close_run(struct marker_matcher *matcher, struct op_boundary *marker)
{
    struct op_boundary **open = matcher->open.items;
    size_t count = matcher->open.count--, found = count - 1;
    if (count > 1 && count <= MAX_OPEN_RUNS && *boundary_id(matcher, marker))
        for (size_t i = 0; i < count; i++)
            found = text_is(boundary_id(matcher, open[i]), marker->id) ? i : found;
    struct event op = event_get(open[found]->event);
    memmove(open + found, open + found + 1, (count - found - 1) * sizeof *open);
    return op;
}

static const struct instruction *instruction_of(const struct host *host, const struct label *op)
{
    return program_instruction(host_program(host, op->facts[FACT_PROGRAM], op->facts[FACT_MODULE]), op->name);
}

static bool instruction_is_inside(const struct instruction *instruction, const struct instruction *loop)
{
    for (int depth = 0; instruction && depth < MAX_LOOP_DEPTH; depth++)
        if ((instruction = instruction->parent->caller) == loop)
            return true;
    return false;
}

/* An op of another device did not wait for `op`, and neither did an op of a loop's own body. Only the program tells
 * which ops are the body, so without the program a loop lasts until its marker. */
static int64_t find_end(struct marker_matcher *matcher, struct event op, const struct op_boundary *marker)
{
    bool is_loop = op.label->activity == ACTIVITY_CONTROL;
    const struct instruction *loop = is_loop ? instruction_of(matcher->host, op.label) : NULL;
    if (is_loop && !loop)
        return marker->time_ps;
    const struct track *track = marker->event.track;
    size_t first = MAX(marker->task_index, track_count_before(track, op.end_ps));
    EACH_EVENT (next, events_between(track, first, marker->event.index, ANY_TRAITS)) {
        if (!matcher->events_left)
            break;
        matcher->events_left--;
        if (next.label->kind == KIND_OP && text_is(next.label->facts[FACT_DEVICE], op.label->facts[FACT_DEVICE]) &&
            !(loop && instruction_is_inside(instruction_of(matcher->host, next.label), loop)))
            return next.start_ps;
    }
    return marker->time_ps;
}

static const struct label *tail_label(struct pool *pool, struct marker_matcher *matcher, const struct label *op)
{
    struct map_slot *slot = map_claim(matcher->scratch, &matcher->tail_labels, op->id);
    if (!slot->pointer) {
        struct label *label = slot->pointer = NEW(pool, struct label);
        *label = *op;
        label->activity = ACTIVITY_CONTROL;
        label->traits = KIND_BIT(KIND_OP) | ACTIVITY_BIT(ACTIVITY_CONTROL);
    }
    return slot->pointer;
}

static void set_end(struct pool *pool, struct thread_pool_times *pool_times, struct event op, int64_t end_ps)
{
    if (end_ps - op.end_ps > BOOKKEEPING_PS)
        map_claim(pool, &pool_times->by_event, thread_pool_time_key(op.ref))->value = (uint64_t)(end_ps - op.end_ps);
}

/* Ends the open runs of an op that has no more markers. */
static void add_unmarked_runs(struct pool *pool, struct thread_pool_times *pool_times, struct marker_matcher *matcher)
{
    VEC_EACH (run, matcher->open) {
        struct event op = event_get((*run)->event);
        if (matcher->last_task.label && event_tag(op) && event_tag(op) == event_tag(matcher->last_op))
            set_end(pool, pool_times, op, matcher->last_task.start_ps);
    }
    matcher->open.count = 0;
}

static void add_run(struct pool *pool, struct thread_pool_times *pool_times, struct marker_matcher *matcher,
                    struct op_boundary *marker)
{
    struct event op = close_run(matcher, marker);
    int64_t end_ps = find_end(matcher, op, marker);
    set_end(pool, pool_times, op, end_ps);
    if (end_ps < marker->time_ps)
        VEC_PUSH(pool, pool_times->tails,
                 (struct event){marker->event, tail_label(pool, matcher, op.label), end_ps, marker->time_ps});
}

static int compare_tails(const void *a, const void *b)
{
    const struct event *x = a, *y = b;
    return x->start_ps != y->start_ps ? COMPARE(x->start_ps, y->start_ps)
                                      : COMPARE(thread_pool_time_key(x->ref), thread_pool_time_key(y->ref));
}

static void *find_thread_pool_times(struct pool *pool, const void *context)
{
    const struct host *host = context;
    struct thread_pool_times *pool_times = NEW(pool, struct thread_pool_times);
    if (!has_end_markers(host))
        return pool_times;
    struct marker_matcher matcher = {.scratch = pool_new(pool), .host = host};
    VEC_EACH (track, host->tracks)
        if ((*track)->role == ROLE_THREAD) {
            add_boundaries(&matcher, *track);
            matcher.events_left += (*track)->count * MAX_LOOP_DEPTH;
        }
    VEC_SORT(matcher.boundaries, compare_boundaries);
    VEC_EACH (boundary, matcher.boundaries) {
        if (matcher.open.count && VEC_LAST(matcher.open)->name != boundary->name)
            add_unmarked_runs(pool, pool_times, &matcher);
        if (!boundary->is_end) {
            VEC_PUSH(matcher.scratch, matcher.open, boundary);
        } else if (matcher.open.count) {
            add_run(pool, pool_times, &matcher, boundary);
        }
    }
    add_unmarked_runs(pool, pool_times, &matcher);
    VEC_SORT(pool_times->tails, compare_tails);
    pool_free(matcher.scratch);
    return pool_times;
}

const struct thread_pool_times *host_thread_pool_times(const struct host *host)
{
    return host_memoize(host, find_thread_pool_times);
}
