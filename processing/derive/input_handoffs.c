#include "processing/derive/input_handoffs.h"

#include "processing/semantics/host/handoff_frames.h"

/* A shorter call of next() or get() found its value ready. */
#define LEAST_WAIT_PS ((int64_t)100000000)

#define MODEL_WORK_TRAITS                                                                                              \
    (ACTIVITY_BIT(ACTIVITY_COMPUTE) | ACTIVITY_BIT(ACTIVITY_LAUNCH) | ACTIVITY_BIT(ACTIVITY_SYNC) |                    \
     ACTIVITY_BIT(ACTIVITY_COMMUNICATION) | ACTIVITY_BIT(ACTIVITY_COMPILE))

enum { MAX_DEPTH = 256, NEAR_CALLERS = 2, LEAST_BATCHES = 3 };

struct delivery {
    int64_t time_ps;
    const struct track *thread;
};

struct handoff_finder {
    struct pool *pool, *scratch;
    const struct host *host;
    uint8_t *roles;                  /* by label id: an enum handoff_role */
    VEC(struct delivery) deliveries; /* by time */
    struct map model_work;           /* an interval_index, by thread */
    input_handoffs *found;
};

/* The events that hold one moment of a thread, outermost first. */
struct thread_stack {
    struct event events[MAX_DEPTH];
    size_t depth;
};

static void read_stack(const struct track *thread, int64_t time_ps, struct thread_stack *stack)
{
    stack->depth = 0;
    EACH_EVENT (event, events_open_at(thread, time_ps)) {
        if (stack->depth == MAX_DEPTH)
            break;
        if (event.end_ps > time_ps)
            stack->events[stack->depth++] = event;
    }
}

static int64_t middle_of(struct interval window)
{
    return window.start_ps + interval_length(window) / 2;
}

static struct event_ref find_main_frame(const struct thread_stack *stack, struct interval window)
{
    struct event_ref found = {0};
    for (size_t i = stack->depth; i-- > 0;) {
        struct event event = stack->events[i];
        if (event.label->kind != KIND_PYTHON ||
            2 * interval_overlap(window, event.start_ps, event.end_ps) < interval_length(window))
            continue;
        if (handoff_role_of_frame(event.label->name) != HANDOFF_PLUMBING)
            return event.ref;
        found = found.track ? found : event.ref;
    }
    return found;
}

struct event_ref thread_main_frame(const struct track *thread, struct interval window)
{
    struct thread_stack stack;
    read_stack(thread, middle_of(window), &stack);
    return find_main_frame(&stack, window);
}

bool thread_runs_loop(const struct host *host, const struct track *thread)
{
    const track_vec *leads = &host_devices(host)->lead_threads;
    return (leads->count && leads->items[0] == thread) || thread->stats.traits & (KIND_BIT(KIND_STEP) | NAMED_STEP_BIT);
}

static bool has_frames(const struct track *track)
{
    return track->role == ROLE_THREAD && track->stats.traits & KIND_BIT(KIND_PYTHON);
}

static int compare_deliveries(const void *a, const void *b)
{
    const struct delivery *x = a, *y = b;
    return x->time_ps != y->time_ps ? COMPARE(x->time_ps, y->time_ps) : COMPARE(x->thread->number, y->thread->number);
}

static void list_deliveries(struct handoff_finder *finder)
{
    VEC_EACH (track, finder->host->tracks)
        if (has_frames(*track) && !thread_runs_loop(finder->host, *track))
            EACH_EVENT (event, events_of(*track, ANY_TRAITS))
                if (finder->roles[event_label_id(event)] == HANDOFF_DELIVERY)
                    VEC_PUSH(finder->scratch, finder->deliveries, (struct delivery){event.start_ps, *track});
    VEC_SORT(finder->deliveries, compare_deliveries);
}

/* Returns NULL if no thread delivered a value during the wait. */
static const struct track *find_deliverer(const struct handoff_finder *finder, struct event wait)
{
    size_t low = 0;
    for (size_t high = finder->deliveries.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (finder->deliveries.items[middle].time_ps < wait.end_ps)
            low = middle + 1;
        else
            high = middle;
    }
    const struct delivery *last = low ? &finder->deliveries.items[low - 1] : NULL;
    return last && last->time_ps >= wait.start_ps && last->thread->process == wait.ref.track->process ? last->thread
                                                                                                      : NULL;
}

static int64_t model_work_ps(struct handoff_finder *finder, const struct track *thread, struct interval window)
{
    struct map_slot *slot = map_claim(finder->scratch, &finder->model_work, thread->number);
    if (!slot->pointer) {
        interval_list work = {0};
        EACH_EVENT (event, events_of(thread, MODEL_WORK_TRAITS))
            intervals_append(finder->scratch, &work, event.start_ps, event.end_ps);
        struct interval_index *index = slot->pointer = NEW(finder->scratch, struct interval_index);
        *index = interval_index_new(finder->scratch, work);
    }
    return interval_index_length_within(slot->pointer, window);
}

/* `stack` is that of the waiting thread at the wait's start. */
static bool callers_do_other_work(struct handoff_finder *finder, const struct thread_stack *stack, struct event wait)
{
    size_t callers = 0;
    for (size_t i = stack->depth; i-- > 0;) {
        struct event around = stack->events[i];
        enum handoff_role role = finder->roles[event_label_id(around)];
        if (around.ref.index >= wait.ref.index)
            continue;
        if (around.label->traits & (MODEL_WORK_TRAITS | ACTIVITY_BIT(ACTIVITY_PROFILER)) &&
            around.label->kind != KIND_SPAN)
            return true;
        /* The outermost frames are those of the loop, whatever their names. */
        if (around.label->kind == KIND_PYTHON && role != HANDOFF_PLUMBING && callers++ < NEAR_CALLERS &&
            role == HANDOFF_NOT_INPUT)
            return true;
    }
    return false;
}

static bool follows_steps_work(struct handoff_finder *finder, const struct thread_stack *stack, struct event wait)
{
    const struct track *thread = wait.ref.track;
    for (size_t i = stack->depth; i-- > 0;) {
        struct event step = stack->events[i];
        if (step.label->traits & (KIND_BIT(KIND_STEP) | NAMED_STEP_BIT) && step.ref.index < wait.ref.index)
            return model_work_ps(finder, thread, (struct interval){step.start_ps, wait.start_ps}) &&
                   !model_work_ps(finder, thread, (struct interval){wait.end_ps, MAX(step.end_ps, wait.end_ps)});
    }
    return !(thread->stats.traits & MODEL_WORK_TRAITS);
}

/* Returns the frame that made the value, or an event without a track if the value is no input. */
static struct event_ref find_producer(struct handoff_finder *finder, struct event wait, enum handoff_role role)
{
    struct thread_stack stack;
    struct interval window = event_interval(wait);
    read_stack(wait.ref.track, wait.start_ps, &stack);
    if (callers_do_other_work(finder, &stack, wait) ||
        (role == HANDOFF_FUTURE_RESULT && follows_steps_work(finder, &stack, wait)))
        return (struct event_ref){0};
    const struct track *thread = role == HANDOFF_GENERATOR ? wait.ref.track : find_deliverer(finder, wait);
    if (!thread)
        return wait.ref;
    read_stack(thread, middle_of(window), &stack);
    bool is_named_input = false, is_named_other = false;
    for (size_t i = 0; i < stack.depth; i++) {
        if (thread == wait.ref.track && stack.events[i].ref.index < wait.ref.index)
            continue;
        is_named_input |= stack.events[i].label->activity == ACTIVITY_INPUT;
        is_named_other |= finder->roles[event_label_id(stack.events[i])] == HANDOFF_NOT_INPUT;
    }
    if (!is_named_input && (is_named_other || 2 * model_work_ps(finder, thread, window) > interval_length(window)))
        return (struct event_ref){0};
    struct event_ref frame = find_main_frame(&stack, window);
    return frame.track ? frame : wait.ref;
}

/* Returns how many events of the thread have each label, up to UINT8_MAX. */
static uint8_t *count_calls(struct handoff_finder *finder, const struct track *thread)
{
    uint8_t *counts = NEW_ARRAY(finder->scratch, uint8_t, finder->host->labels->all.count);
    EACH_EVENT (event, events_of(thread, ANY_TRAITS))
        counts[event_label_id(event)] += counts[event_label_id(event)] < UINT8_MAX;
    return counts;
}

static void find_on_thread(struct handoff_finder *finder, const struct track *thread)
{
    size_t future_count = 0, future_at = 0;
    int64_t passed_ps = INT64_MIN;
    input_handoffs *found = finder->found;
    uint8_t *call_counts = count_calls(finder, thread);
    struct event_cursor steps = events_of(thread, KIND_BIT(KIND_STEP) | NAMED_STEP_BIT);
    struct event step = {.start_ps = INT64_MIN}; /* the first step marker that does not start before the event */
    EACH_EVENT (event, events_of(thread, ANY_TRAITS)) {
        enum handoff_role role = finder->roles[event_label_id(event)];
        bool is_wait = role == HANDOFF_QUEUE_GET || role == HANDOFF_FUTURE_RESULT || role == HANDOFF_GENERATOR;
        if (!is_wait || event_duration(event) < LEAST_WAIT_PS || event.start_ps < passed_ps)
            continue;
        while (step.start_ps < event.start_ps || (step.label && step.ref.index <= event.ref.index))
            if (!event_cursor_next(&steps, &step))
                step = (struct event){.start_ps = INT64_MAX};
        /* A generator is resumed for every batch. A function that is called once or twice, or that holds a step, is the
         * loop itself. */
        if (role == HANDOFF_GENERATOR &&
            (call_counts[event_label_id(event)] < LEAST_BATCHES || step.start_ps < event.end_ps))
            continue;
        struct event_ref producer = find_producer(finder, event, role);
        if (!producer.track)
            continue;
        /* A generator that itself waits for another thread is only a wrapper of that wait. */
        enum handoff_role inner = finder->roles[event_label_id(event_get(producer))];
        if (producer.track == thread && producer.index > event.ref.index &&
            (inner == HANDOFF_QUEUE_GET || inner == HANDOFF_FUTURE_RESULT))
            continue;
        if (role == HANDOFF_FUTURE_RESULT) {
            future_count++;
            future_at = found->count;
        }
        /* A bare built-in such as sleep() says less than the wait, whose callers are in the profile. */
        bool is_builtin = producer.track != thread && inner == HANDOFF_PLUMBING;
        VEC_PUSH(finder->pool, *found,
                 (struct input_handoff){event_interval(event), event.ref, is_builtin ? event.ref : producer,
                                        is_builtin ? producer : (struct event_ref){0}});
        passed_ps = event.end_ps;
    }
    pool_release(finder->scratch, call_counts);
    if (future_count == 1)
        found->items[future_at] = found->items[--found->count];
}

static int compare_handoffs(const void *a, const void *b)
{
    const struct input_handoff *x = a, *y = b;
    return x->window.start_ps != y->window.start_ps ? COMPARE(x->window.start_ps, y->window.start_ps)
                                                    : COMPARE(x->wait.track->number, y->wait.track->number);
}

static void *find_handoffs(struct pool *pool, const void *context)
{
    const struct host *host = context;
    struct handoff_finder finder = {
        .pool = pool, .scratch = pool_new(pool), .host = host, .found = NEW(pool, input_handoffs)};
    finder.roles = NEW_ARRAY(finder.scratch, uint8_t, host->labels->all.count);
    unsigned seen_roles = 0;
    VEC_EACH (label, host->labels->all)
        if ((*label)->kind == KIND_PYTHON) {
            finder.roles[(*label)->id] = (uint8_t)handoff_role_of_frame((*label)->name);
            seen_roles |= 1U << finder.roles[(*label)->id];
        }
    if (seen_roles & 1U << HANDOFF_DELIVERY)
        list_deliveries(&finder);
    bool has_waits = seen_roles & (1U << HANDOFF_QUEUE_GET | 1U << HANDOFF_FUTURE_RESULT | 1U << HANDOFF_GENERATOR);
    VEC_EACH (track, host->tracks)
        if (has_waits && has_frames(*track) && thread_runs_loop(host, *track))
            find_on_thread(&finder, *track);
    VEC_SORT(*finder.found, compare_handoffs);
    pool_free(finder.scratch);
    return finder.found;
}

const input_handoffs *host_input_handoffs(const struct host *host)
{
    return host_memoize(host, find_handoffs);
}
