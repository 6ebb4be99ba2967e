#include "processing/analysis/compare/stacks/thread_phases.h"

#include "processing/semantics/host/launch_names.h"
#include "processing/semantics/stacks/framework_calls.h"

/* A call into the runtime that takes longer than this waits for the device, because the queue is full or for a copy,
 * except while the device has no work. The launch of a whole graph or program may take longer by itself, and has the
 * second limit, for each stretch without another event. */
#define LONGEST_LAUNCH_PS ((int64_t)100000000)
#define LONGEST_PROGRAM_LAUNCH_PS ((int64_t)1000000000)

/* The phases are the values of enum framework_call, where FRAMEWORK_CALL_AS_CALLER stands for untraced time, and one
 * more. */
enum { PHASE_LONG_CALL = FRAMEWORK_CALL_FOREIGN + 1, PHASE_COUNT };

struct open_call {
    int64_t end_ps;
    int phase;
};

struct phase_sweep {
    struct pool *pool;
    uint8_t *calls_by_label; /* 1 + an enum framework_call, or 0 until it is looked up */
    bool runs_operators;
    VEC(struct open_call) open;
    int64_t now_ps;
    interval_list phases[PHASE_COUNT];
};

static int current_phase(const struct phase_sweep *sweep)
{
    return sweep->open.count ? VEC_LAST(sweep->open).phase : FRAMEWORK_CALL_AS_CALLER;
}

static void pass_to(struct phase_sweep *sweep, int64_t time_ps)
{
    if (time_ps <= sweep->now_ps)
        return;
    int phase = current_phase(sweep);
    if (phase == FRAMEWORK_CALL_LAUNCH && time_ps - sweep->now_ps > LONGEST_PROGRAM_LAUNCH_PS)
        phase = PHASE_LONG_CALL;
    intervals_append(sweep->pool, &sweep->phases[phase], sweep->now_ps, time_ps);
    sweep->now_ps = time_ps;
}

/* Accounts for the time up to `time_ps`, and closes the calls that have ended by then. */
static void advance(struct phase_sweep *sweep, int64_t time_ps)
{
    for (; sweep->open.count && VEC_LAST(sweep->open).end_ps <= time_ps; sweep->open.count--)
        pass_to(sweep, VEC_LAST(sweep->open).end_ps);
    pass_to(sweep, time_ps);
}

static int phase_of(struct phase_sweep *sweep, struct event event)
{
    uint8_t *known = &sweep->calls_by_label[event_label_id(event)];
    if (!*known)
        *known = (uint8_t)(1 + framework_call_of(label_texts(event.label), sweep->runs_operators));
    int call = *known - 1, outer = current_phase(sweep);
    /* Generated code is called through Python frames, whose time is the work of the op around them. */
    if (outer == FRAMEWORK_CALL_FOREIGN || call == FRAMEWORK_CALL_AS_CALLER ||
        (call == FRAMEWORK_CALL_PYTHON && outer == FRAMEWORK_CALL_WORK))
        return outer;
    bool is_long = event.label->kind == KIND_LAUNCH && event_duration(event) > LONGEST_LAUNCH_PS;
    return call == FRAMEWORK_CALL_LAUNCH && is_long && !launch_replays_graph(event.label->name) ? PHASE_LONG_CALL
                                                                                                : call;
}

static void sweep_thread(struct phase_sweep *sweep, const struct host *host, const struct track *thread)
{
    memset(sweep->phases, 0, sizeof sweep->phases);
    sweep->open.count = 0;
    sweep->now_ps = host->dense_first_ps;
    EACH_EVENT (event, events_of(thread, ANY_TRAITS)) {
        if (event_duration(event) == 0)
            continue;
        advance(sweep, event.start_ps);
        struct open_call call = {event.end_ps, phase_of(sweep, event)};
        VEC_PUSH(sweep->pool, sweep->open, call);
    }
    advance(sweep, host->dense_last_ps);
}

static void add_all(struct pool *pool, interval_list *all, interval_list more)
{
    VEC_EACH (interval, more)
        VEC_PUSH(pool, *all, *interval);
}

struct thread_phases thread_phases_find(struct pool *pool, const struct host *host, interval_list gaps)
{
    const struct devices *devices = host_devices(host);
    struct phase_sweep sweep = {.pool = pool,
                                .calls_by_label = NEW_ARRAY(pool, uint8_t, host->labels->all.count),
                                .runs_operators = devices->runs_operators};
    struct thread_phases found = {0};
    VEC_EACH (thread, devices->lead_threads) {
        bool is_main = thread == devices->lead_threads.items;
        if (!is_main && !((*thread)->stats.traits & KIND_BIT(KIND_LAUNCH)))
            continue;
        sweep_thread(&sweep, host, *thread);
        add_all(pool, &found.dispatch, sweep.phases[FRAMEWORK_CALL_DISPATCH]);
        add_all(pool, &found.launch, sweep.phases[FRAMEWORK_CALL_LAUNCH]);
        add_all(pool, &found.launch, intervals_intersect(pool, sweep.phases[PHASE_LONG_CALL], gaps));
        if (is_main) {
            found.python = sweep.phases[FRAMEWORK_CALL_PYTHON];
            found.untraced = sweep.phases[FRAMEWORK_CALL_AS_CALLER];
            found.has_python = (*thread)->stats.traits & KIND_BIT(KIND_PYTHON);
        }
    }
    intervals_merge(&found.launch);
    interval_list calls = found.dispatch;
    add_all(pool, &calls, found.launch);
    intervals_merge(&calls);
    found.dispatch = intervals_subtract(pool, calls, found.launch);
    found.python = intervals_subtract(pool, found.python, calls);
    found.untraced = intervals_subtract(pool, found.untraced, calls);
    if (calls.count)
        found.calls = (struct interval){calls.items[0].start_ps, VEC_LAST(calls).end_ps};
    return found;
}
