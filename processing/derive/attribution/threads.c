#include "processing/derive/attribution/threads.h"

struct enclosing_span {
    int64_t end_ps;
    const struct call *call;
    const struct label *label;
    uint32_t run;
};

typedef VEC(struct enclosing_span) span_stack;

/* Pops the spans that an event is not inside, and returns the innermost one that is left. Times may be whole
 * microseconds, so an instant at a span's end counts as inside. */
HOT_INLINE const struct enclosing_span *innermost(span_stack *stack, struct event event)
{
    while (stack->count && VEC_LAST(*stack).end_ps <= event.start_ps && VEC_LAST(*stack).end_ps < event.end_ps)
        stack->count--;
    static const struct enclosing_span none;
    return stack->count ? &VEC_LAST(*stack) : &none;
}

static bool thread_is_attributed(const struct track *track)
{
    return track->role == ROLE_THREAD && track->stats.traits & (KIND_BIT(KIND_OPERATOR) | KIND_BIT(KIND_LAUNCH));
}

HOT_INLINE bool is_launch(struct event event)
{
    return event.label->kind == KIND_LAUNCH && event_tag(event);
}

/* One of the two passes. Each fills its own members of the operators and launches, which both meet in one order. */
struct thread_pass {
    struct attribution_builder *builder;
    size_t operators, launches; /* met so far */
    uint32_t execution_count;
    uint8_t *roles; /* by label id: bits of enum label_role */
};

enum label_role { LABEL_ROLES_KNOWN = 1, LABEL_IS_AUTOGRAD = 2, LABEL_IS_STABLE_FRAME = 4, LABEL_EXECUTES_PROGRAM = 8 };

/* Returns what a label's name means to a pass. Each name is examined once. */
HOT_INLINE unsigned label_roles(struct thread_pass *pass, const struct label *label)
{
    uint8_t *roles = &pass->roles[label->id];
    if (UNLIKELY(!*roles)) {
        *roles = LABEL_ROLES_KNOWN | (operator_is_autograd(label->name) ? LABEL_IS_AUTOGRAD : 0) |
                 (frame_has_stable_name(label->name) ? LABEL_IS_STABLE_FRAME : 0) |
                 (span_executes_program(label->name) ? LABEL_EXECUTES_PROGRAM : 0);
    }
    return *roles;
}

HOT_INLINE void open_call(struct attribution_builder *builder, span_stack *stack, struct event event)
{
    const struct enclosing_span *outer = innermost(stack, event);
    /* An asynchronous collective's range outlasts the call that began it, and does not cover what follows that call. */
    bool is_cut = outer->call && event.label->activity == ACTIVITY_COMMUNICATION;
    int64_t end_ps = is_cut ? MIN(event.end_ps, outer->end_ps) : event.end_ps;
    const struct call *call = builder_call(builder, outer->call, event.label);
    VEC_PUSH(builder->scratch, *stack, (struct enclosing_span){.end_ps = end_ps, .call = call, .label = event.label});
}

/* Frames and annotations each have their own stack, because an annotation begins and ends inside Python frames. Frames
 * whose names change from call to call are left out, since each would make a site of its own. */
static void find_calls(struct thread_pass *pass, const struct track *track)
{
    struct attribution_builder *builder = pass->builder;
    span_stack frames = {0}, annotations = {0};
    EACH_EVENT (event, events_of(track, ANY_TRAITS)) {
        const struct label *label = event.label;
        if (label->kind == KIND_OPERATOR) {
            uint32_t python = call_number(innermost(&frames, event)->call);
            builder->places[pass->operators++] = (struct operator_place){
                .python = python, .annotation = call_number(innermost(&annotations, event)->call), .module = python};
        } else if (label->kind == KIND_PYTHON && label_roles(pass, label) & LABEL_IS_STABLE_FRAME) {
            open_call(builder, &frames, event);
        } else if (is_launch(event)) {
            struct launch *launch = &builder->out->launches.items[pass->launches++];
            const struct enclosing_span *annotation = innermost(&annotations, event);
            launch->context = (struct call_context){innermost(&frames, event)->call, annotation->call};
            launch->range = annotation->label;
        } else if (label->kind == KIND_ANNOTATION) {
            open_call(builder, &annotations, event);
            span_index_add(builder->scratch, &builder->annotations[track->number],
                           (struct indexed_span){.time = {event.start_ps, VEC_LAST(annotations).end_ps},
                                                 .call = VEC_LAST(annotations).call});
        }
    }
}

static bool repeats_outer_operator(const span_stack *operators, const struct label *label)
{
    enum { MAX_DEPTH_COMPARED = 64 };
    bool repeats = false;
    for (size_t i = operators->count - MIN(operators->count, MAX_DEPTH_COMPARED); i < operators->count; i++)
        repeats |= operators->items[i].label->name == label->name;
    return repeats;
}

static void find_operators(struct thread_pass *pass, const struct track *track)
{
    struct attribution_builder *builder = pass->builder;
    struct attribution *out = builder->out;
    bool has_operators = track->stats.traits & KIND_BIT(KIND_OPERATOR);
    uint32_t *run_of = out->run_of[track->number] =
        has_operators ? NEW_ARRAY(builder->pool, uint32_t, track->count) : NULL;
    span_stack operators = {0}, executions = {0};
    /* The other pass keeps writing to the builder, so this loop stays off the builder's cache lines. */
    int64_t *launch_tags = builder->launch_tags.items, first_launch_ps = builder->first_launch_ps;
    EACH_EVENT (event, events_of(track, ANY_TRAITS)) {
        const struct label *label = event.label;
        if (label->kind == KIND_OPERATOR && run_of) {
            uint32_t parent = innermost(&operators, event)->run;
            out->runs.items[pass->operators++] =
                (struct attributed_run){.event = event.ref,
                                        .parent = parent,
                                        .on_host = true,
                                        .repeats = repeats_outer_operator(&operators, label),
                                        .is_autograd = label_roles(pass, label) & LABEL_IS_AUTOGRAD,
                                        .is_numbered = event_tag(event) != 0};
            uint32_t run = run_of[event.ref.index] = (uint32_t)pass->operators;
            VEC_PUSH(builder->scratch, operators,
                     (struct enclosing_span){.end_ps = event.end_ps, .label = label, .run = run});
        } else if (is_launch(event)) {
            first_launch_ps = MIN(first_launch_ps, event.start_ps);
            launch_tags[pass->launches] = (int64_t)event_tag(event);
            struct launch *launch = &out->launches.items[pass->launches++];
            launch->event = event.ref;
            launch->run = innermost(&operators, event)->run;
            launch->execution = innermost(&executions, event)->run;
        } else if (label->kind == KIND_SPAN && label_roles(pass, label) & LABEL_EXECUTES_PROGRAM &&
                   !innermost(&executions, event)->run) {
            VEC_PUSH(builder->scratch, executions,
                     (struct enclosing_span){.end_ps = event.end_ps, .run = ++pass->execution_count});
        }
    }
    builder->first_launch_ps = first_launch_ps;
}

static void run_pass(void *context, size_t index, unsigned worker)
{
    (void)worker;
    struct attribution_builder *builder = context;
    struct thread_pass pass = {.builder = builder,
                               .roles = NEW_ARRAY(builder->scratch, uint8_t, builder->host->labels->all.count)};
    VEC_EACH (track, builder->host->tracks)
        if (thread_is_attributed(*track))
            (index ? find_calls : find_operators)(&pass, *track);
}

void attribute_threads(struct attribution_builder *builder)
{
    struct attribution *out = builder->out;
    size_t operators = 0, launches = 0;
    VEC_EACH (track, builder->host->tracks)
        if (thread_is_attributed(*track))
            EACH_EVENT (event, events_of(*track, ANY_TRAITS)) {
                operators += event.label->kind == KIND_OPERATOR;
                launches += is_launch(event);
            }
    if (operators + launches == 0)
        return;
    /* A launch that no operator claims becomes a run of its own, and a table that grows loses its huge pages. */
    VEC_RESERVE(builder->pool, out->runs, operators + launches);
    VEC_RESERVE(builder->scratch, builder->launch_tags, launches);
    out->launches.items = NEW_ARRAY(builder->pool, struct launch, launches);
    builder->places = NEW_ARRAY(builder->scratch, struct operator_place, operators);
    out->runs.count = builder->operator_count = operators;
    out->launches.count = out->launches.capacity = builder->launch_tags.count = launches;
    builder->first_launch_ps = INT64_MAX;
    parallel_for(2, run_pass, builder);
}
