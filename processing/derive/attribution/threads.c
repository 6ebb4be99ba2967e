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
static const struct enclosing_span *innermost(span_stack *stack, int64_t start_ps, int64_t end_ps)
{
    while (stack->count && VEC_LAST(*stack).end_ps <= start_ps && VEC_LAST(*stack).end_ps < end_ps)
        stack->count--;
    static const struct enclosing_span none;
    return stack->count ? &VEC_LAST(*stack) : &none;
}

static void open_call(struct attribution_builder *builder, span_stack *stack, const struct label *label,
                      int64_t start_ps, int64_t end_ps)
{
    const struct enclosing_span *outer = innermost(stack, start_ps, end_ps);
    /* An asynchronous collective's range outlasts the call that began it, and does not cover what follows that call. */
    if (outer->call && label->activity == ACTIVITY_COMMUNICATION)
        end_ps = MIN(end_ps, outer->end_ps);
    const struct call *call = builder_call(builder, outer->call, label);
    VEC_PUSH(builder->scratch, *stack, (struct enclosing_span){.end_ps = end_ps, .call = call, .label = label});
}

static uint32_t add_operator(struct attribution_builder *builder, struct event event, uint32_t parent,
                             struct call_context context)
{
    enum { MAX_DEPTH_COMPARED = 64 };
    struct attribution *out = builder->out;
    struct attributed_run run = {.event = event.ref,
                                 .parent = parent,
                                 .on_host = true,
                                 .is_autograd = label_roles(builder, event.label) & LABEL_IS_AUTOGRAD,
                                 .is_numbered = event_tag(event) != 0};
    const char *name = event.label->name;
    for (uint32_t around = parent, depth = 0; around && depth < MAX_DEPTH_COMPARED && !run.repeats; depth++) {
        const struct attributed_run *outer = &out->runs.items[around - 1];
        run.repeats = event_get(outer->event).label->name == name;
        around = outer->parent;
    }
    VEC_PUSH(builder->pool, out->runs, run);
    VEC_PUSH(builder->scratch, builder->contexts, context);
    return (uint32_t)out->runs.count;
}

/* Tables that grow by doubling lose their huge pages, which costs more than this count. */
void reserve_for_threads(struct attribution_builder *builder)
{
    size_t operators = 0, launches = 0;
    VEC_EACH (track, builder->host->tracks)
        if (thread_is_attributed(*track))
            EACH_EVENT (event, events_of(*track, ANY_TRAITS)) {
                operators += event.label->kind == KIND_OPERATOR;
                launches += event.label->kind == KIND_LAUNCH;
            }
    /* A launch that no operator claims becomes a run of its own. */
    VEC_RESERVE(builder->pool, builder->out->runs, operators + launches);
    VEC_RESERVE(builder->scratch, builder->contexts, operators);
    VEC_RESERVE(builder->pool, builder->out->launches, launches);
    VEC_RESERVE(builder->scratch, builder->launch_tags, launches);
}

/* Frames, annotations and operators each have their own stack, because an annotation begins and ends inside Python
 * frames. Frames whose names change from call to call are left out, since each would make a site of its own. */
void attribute_thread(struct attribution_builder *builder, const struct track *track)
{
    struct attribution *out = builder->out;
    bool has_operators = track->stats.traits & KIND_BIT(KIND_OPERATOR);
    uint32_t *run_of = out->run_of[track->number] =
        has_operators ? NEW_ARRAY(builder->pool, uint32_t, track->count) : NULL;
    span_stack frames = {0}, annotations = {0}, operators = {0}, executions = {0};
    EACH_EVENT (event, events_of(track, ANY_TRAITS)) {
        const struct label *label = event.label;
        int64_t start_ps = event.start_ps, end_ps = event.end_ps;
        if (label->kind == KIND_LAUNCH && event_tag(event)) {
            struct call_context context = {innermost(&frames, start_ps, end_ps)->call,
                                           innermost(&annotations, start_ps, end_ps)->call};
            VEC_PUSH(builder->pool, out->launches,
                     (struct launch){event.ref, context, innermost(&annotations, start_ps, end_ps)->label,
                                     innermost(&operators, start_ps, end_ps)->run, false,
                                     innermost(&executions, start_ps, end_ps)->run});
            VEC_PUSH(builder->scratch, builder->launch_tags, (int64_t)event_tag(event));
            builder->first_launch_ps = out->launches.count == 1 ? start_ps : MIN(builder->first_launch_ps, start_ps);
        } else if (label->kind == KIND_PYTHON && label_roles(builder, label) & LABEL_IS_STABLE_FRAME) {
            open_call(builder, &frames, label, start_ps, end_ps);
        } else if (label->kind == KIND_SPAN && label_roles(builder, label) & LABEL_EXECUTES_PROGRAM) {
            if (!innermost(&executions, start_ps, end_ps)->run)
                VEC_PUSH(builder->scratch, executions,
                         (struct enclosing_span){.end_ps = end_ps, .run = ++builder->execution_count});
        } else if (label->kind == KIND_ANNOTATION) {
            open_call(builder, &annotations, label, start_ps, end_ps);
            span_index_add(builder->scratch, &builder->annotations[track->number],
                           (struct indexed_span){.time = {start_ps, VEC_LAST(annotations).end_ps},
                                                 .call = VEC_LAST(annotations).call});
        } else if (label->kind == KIND_OPERATOR && run_of) {
            struct call_context context = {innermost(&frames, start_ps, end_ps)->call,
                                           innermost(&annotations, start_ps, end_ps)->call};
            run_of[event.ref.index] =
                add_operator(builder, event, innermost(&operators, start_ps, end_ps)->run, context);
            VEC_PUSH(builder->scratch, operators,
                     (struct enclosing_span){.end_ps = end_ps, .run = run_of[event.ref.index]});
        }
    }
}
