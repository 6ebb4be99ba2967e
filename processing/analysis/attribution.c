#include "processing/analysis/attribution.h"

#include "processing/analysis/cost/operators.h"
#include "processing/analysis/cost/torch.h"
#include "processing/base/sort.h"

struct open_span {
    int64_t end_ps;
    const struct call *call;
    uint32_t run;
};

typedef VEC(struct open_span) span_stack;

struct builder {
    struct pool *pool, *scratch;
    const struct host *host;
    struct attribution *out;
    struct map calls, sites;
    uint32_t execution_count;
    VEC(struct context) contexts; /* by run, for operators */
    uint32_t *uses;               /* by label: what is_backward() and the like said of it */
};

enum { USE_KNOWN = 1, USE_BACKWARD = 2, USE_IN_STACK = 4, USE_EXECUTION = 8 };

bool label_executes_program(const struct label *label)
{
    return strstr(label->name, "ExecuteThunks") || strstr(label->name, "XLA GPU module");
}

static uint32_t use_of(struct builder *builder, const struct label *label)
{
    uint32_t *use = &builder->uses[label->id];
    if (!*use) {
        bool is_backward = strstr(label->name, "Backward") || text_starts(label->name, "autograd::engine");
        /* The frames of built-in functions hold addresses, which would make every call a site of its own. */
        bool in_stack = label->name[0] != '<' || strstr(label->name, "): ");
        *use = USE_KNOWN | (is_backward ? USE_BACKWARD : 0) | (in_stack ? USE_IN_STACK : 0) |
               (label_executes_program(label) ? USE_EXECUTION : 0);
    }
    return *use;
}

static const struct site *keep_site(struct builder *builder, struct site site)
{
    struct site *kept = NEW(builder->pool, struct site);
    *kept = site;
    kept->number = (uint32_t)builder->out->sites.count;
    VEC_PUSH(builder->pool, builder->out->sites, kept);
    return kept;
}

/* Closes the spans that an event is not within. With times in whole microseconds, an instant at a span's end is. */
static const struct open_span *innermost(span_stack *stack, int64_t start_ps, int64_t end_ps)
{
    while (stack->count && VEC_LAST(*stack).end_ps <= start_ps && VEC_LAST(*stack).end_ps < end_ps)
        stack->count--;
    static const struct open_span none;
    return stack->count ? &VEC_LAST(*stack) : &none;
}

static void open_call(struct builder *builder, span_stack *stack, const struct label *label, int64_t start_ps,
                      int64_t end_ps)
{
    const struct call *caller = innermost(stack, start_ps, end_ps)->call;
    struct map_slot *slot =
        map_claim(builder->scratch, &builder->calls, hash_pair((uintptr_t)caller, (uintptr_t)label->name));
    if (!slot->pointer) {
        struct call *call = NEW(builder->pool, struct call);
        *call = (struct call){caller, label};
        slot->pointer = call;
    }
    VEC_PUSH(builder->scratch, *stack, (struct open_span){.end_ps = end_ps, .call = slot->pointer});
}

static uint32_t add_operator(struct builder *builder, struct event_ref event, uint32_t parent, struct context context)
{
    enum { MAX_DEPTH_COMPARED = 64 };
    struct attribution *out = builder->out;
    struct run run = {.event = event, .parent = parent, .on_host = true};
    const char *name = track_label(event.track, event.index)->name;
    for (uint32_t around = parent, depth = 0; around && depth < MAX_DEPTH_COMPARED && !run.repeats; depth++) {
        const struct run *outer = &out->runs.items[around - 1];
        run.repeats = track_label(event.track, outer->event.index)->name == name;
        around = outer->parent;
    }
    VEC_PUSH(builder->pool, out->runs, run);
    VEC_PUSH(builder->scratch, builder->contexts, context);
    return (uint32_t)out->runs.count;
}

/* Frames, annotations and operators each have a stack, because an annotation begins and ends inside Python frames. */
static void walk_thread(struct builder *builder, const struct track *track)
{
    struct attribution *out = builder->out;
    bool has_operators = track->survey.traits & KIND_BIT(KIND_OPERATOR);
    uint32_t *run_of = out->run_of[track->number] =
        has_operators ? NEW_ARRAY(builder->pool, uint32_t, track->count) : NULL;
    span_stack frames = {0}, annotations = {0}, operators = {0}, executions = {0};
    for (uint32_t i = 0; i < track->count; i++) {
        const struct label *label = track_label(track, i);
        int64_t start_ps = track->starts[i], end_ps = track_end(track, i);
        if (label->kind == KIND_LAUNCH && track_tag(track, i)) {
            struct map_slot *slot = map_claim(builder->pool, &out->launch_by_tag, track_tag(track, i));
            if (slot->value)
                continue;
            struct context context = {innermost(&frames, start_ps, end_ps)->call,
                                      innermost(&annotations, start_ps, end_ps)->call};
            VEC_PUSH(builder->pool, out->launches,
                     (struct launch){{track, i},
                                     context,
                                     innermost(&operators, start_ps, end_ps)->run,
                                     innermost(&executions, start_ps, end_ps)->run});
            slot->value = out->launches.count;
        } else if (label->kind == KIND_PYTHON && use_of(builder, label) & USE_IN_STACK) {
            open_call(builder, &frames, label, start_ps, end_ps);
        } else if (label->kind == KIND_SPAN && use_of(builder, label) & USE_EXECUTION) {
            if (!innermost(&executions, start_ps, end_ps)->run)
                VEC_PUSH(builder->scratch, executions,
                         (struct open_span){.end_ps = end_ps, .run = ++builder->execution_count});
        } else if (label->kind == KIND_ANNOTATION) {
            open_call(builder, &annotations, label, start_ps, end_ps);
        } else if (label->kind == KIND_OPERATOR && run_of) {
            struct context context = {innermost(&frames, start_ps, end_ps)->call,
                                      innermost(&annotations, start_ps, end_ps)->call};
            run_of[i] = add_operator(builder, (struct event_ref){track, i},
                                     innermost(&operators, start_ps, end_ps)->run, context);
            VEC_PUSH(builder->scratch, operators, (struct open_span){.end_ps = end_ps, .run = run_of[i]});
        }
    }
}

/* 1 + the innermost operator with a sequence number that starts at a flow's point, or 0. */
static uint32_t operator_at(const struct attribution *out, const struct flow_point *flow)
{
    const struct track *track = flow->track;
    const uint32_t *run_of = track->count && track->role == ROLE_THREAD ? out->run_of[track->number] : NULL;
    uint32_t found = 0;
    for (size_t i = run_of ? lower_bound(track->starts, track->count, flow->time_ps) : track->count;
         i < track->count && track->starts[i] == flow->time_ps; i++)
        found = run_of[i] && track_tag(track, i) ? run_of[i] : found;
    return found;
}

/* Each thread counts its own sequence numbers. Where two threads share one, only the file's flows tell them apart. */
static void follow_flows(struct builder *builder)
{
    struct map sources = {0};
    VEC_EACH (flow, builder->host->flow_points)
        if (flow->is_source && operator_at(builder->out, flow))
            map_claim(builder->scratch, &sources, flow->id)->value = operator_at(builder->out, flow);
    VEC_EACH (flow, builder->host->flow_points)
        if (!flow->is_source && operator_at(builder->out, flow))
            builder->out->runs.items[operator_at(builder->out, flow) - 1].forward =
                (uint32_t)map_get(&sources, flow->id);
}

#define AMBIGUOUS UINT64_MAX

/* A backward op shares its sequence number with the forward op that recorded it: the last one to carry that number. */
static void link_backward_ops(struct builder *builder)
{
    struct attribution *out = builder->out;
    bool *in_backward = NEW_ARRAY(builder->scratch, bool, out->runs.count);
    struct map forward_by_tag = {0};
    bool any_shared = false;
    for (size_t i = 0; i < out->runs.count; i++) {
        struct run *run = &out->runs.items[i];
        uint64_t tag = track_tag(run->event.track, run->event.index);
        in_backward[i] = use_of(builder, track_label(run->event.track, run->event.index)) & USE_BACKWARD ||
                         (run->parent && in_backward[run->parent - 1]);
        if (!tag || in_backward[i])
            continue;
        struct map_slot *slot = map_claim(builder->scratch, &forward_by_tag, tag);
        bool is_shared = slot->value == AMBIGUOUS ||
                         (slot->value && out->runs.items[slot->value - 1].event.track != run->event.track);
        slot->value = is_shared ? AMBIGUOUS : i + 1;
        any_shared |= is_shared;
    }
    if (any_shared)
        follow_flows(builder);
    for (size_t i = 0; i < out->runs.count; i++) {
        struct run *run = &out->runs.items[i];
        if (!in_backward[i])
            continue;
        uint64_t tag = track_tag(run->event.track, run->event.index);
        if (tag && !run->forward && use_of(builder, track_label(run->event.track, run->event.index)) & USE_BACKWARD &&
            map_get(&forward_by_tag, tag) != AMBIGUOUS)
            run->forward = (uint32_t)map_get(&forward_by_tag, tag);
        if (!run->forward && run->parent)
            run->forward = out->runs.items[run->parent - 1].forward;
    }
}

static bool is_recomputing(const struct call *python)
{
    while (python && !strstr(python->label->name, "utils/checkpoint.py"))
        python = python->caller;
    return python;
}

/* The operator whose cost covers the time of one that has none. */
static const struct site *find_whole(const struct attribution *out, const struct run *run, struct operator_cost cost)
{
    const struct site *outer = run->parent ? out->runs.items[run->parent - 1].site : NULL;
    if (!outer || (cost.cost && (cost_is_known(cost.cost) || cost.cost->crosses_host)))
        return NULL;
    return cost_is_known(outer->cost) ? outer : outer->part_of;
}

static void set_operator_cost(struct pool *pool, struct site *site, struct operator_cost cost)
{
    if (site->part_of)
        site_set_cost(pool, site, cost_unknown("It is part of the operator around it, which bears the cost."));
    else if (cost.passes_on)
        site_set_cost(pool, site, cost_unknown("The operators inside it bear its cost."));
    else if (cost.cost)
        site->cost = cost.cost;
    else
        site_set_cost(pool, site, torch_no_cost(site->label));
}

/* A backward op is credited to the scope and source line of its forward op. */
static void find_operator_sites(struct builder *builder)
{
    struct map recomputing = {0};
    const struct operator_cost *costs = cost_operators(builder->pool, builder->scratch, builder->host, builder->out);
    for (size_t i = 0; i < builder->contexts.count; i++) {
        struct run *run = &builder->out->runs.items[i];
        const struct label *label = track_label(run->event.track, run->event.index);
        struct context context = builder->contexts.items[i];
        bool backward = false;
        if (run->forward) {
            struct map_slot *known = map_claim(builder->scratch, &recomputing, (uintptr_t)context.python);
            known->value = known->value ? known->value : 1U + is_recomputing(context.python);
            backward = known->value == 1;
            if (backward)
                context = builder->contexts.items[run->forward - 1];
        }
        uint64_t key = hash_pair(hash_pair(2 * (uint64_t)label->id + backward, (uintptr_t)context.python),
                                 (uintptr_t)context.annotation);
        const struct site *whole = find_whole(builder->out, run, costs[i]);
        key = hash_pair(hash_pair(key, (uintptr_t)costs[i].cost + costs[i].passes_on), (uintptr_t)whole);
        struct map_slot *slot = map_claim(builder->scratch, &builder->sites, key);
        if (!slot->pointer) {
            struct site site = site_from_operator(builder->pool, label, context.python, context.annotation);
            site.backward = backward;
            site.part_of = whole;
            set_operator_cost(builder->pool, &site, costs[i]);
            slot->pointer = (void *)keep_site(builder, site);
        }
        run->site = slot->pointer;
    }
}

/* Work with no operator keeps its own name, and its category says why. What was launched before recording began is one
 * row, since it is the tail of ops that the capture does not show. */
static const struct site *unclaimed_site(struct builder *builder, const struct label *label,
                                         const struct launch *launch)
{
    bool is_early = !launch && builder->out->launches.count > 0;
    bool keeps_name = !is_early || builder->contexts.count == 0;
    struct context context = launch ? launch->context : (struct context){0};
    uint64_t key = hash_pair(hash_pair(is_early, label->activity), keeps_name ? (uintptr_t)label->name : 0);
    bool is_copy = keeps_name && label->activity == ACTIVITY_COPY;
    key = hash_pair(hash_pair(key, (uintptr_t)context.python), (uintptr_t)context.annotation);
    key = is_copy ? hash_text(label->facts[FACT_COPY_BYTES], key) : key;
    struct map_slot *slot = map_claim(builder->scratch, &builder->sites, key);
    if (!slot->pointer) {
        struct site site = site_unclaimed(keeps_name ? label->name : "(" UNCLAIMED_EARLY ")",
                                          is_early ? UNCLAIMED_EARLY : UNCLAIMED_OUTSIDE);
        site.activity = label->activity;
        if (is_copy)
            site_set_cost(builder->pool, &site, copy_cost(label));
        site_place(builder->pool, &site, context.python, context.annotation);
        slot->pointer = (void *)keep_site(builder, site);
    }
    return slot->pointer;
}

/* The JSON of a TPU capture leaves out each op's program. The run of a program that holds the op gives it. */
static void walk_ops(struct builder *builder, const struct track *track, const struct track *programs)
{
    struct attribution *out = builder->out;
    uint32_t *site_of = out->site_of[track->number] = NEW_ARRAY(builder->pool, uint32_t, track->count);
    for (size_t i = 0, next = 0; i < track->count; i++) {
        while (next < programs->count && programs->starts[next] <= track->starts[i])
            next++;
        const struct site *own = out->by_label[track->labels[i]];
        if (!own || *own->program_id || next == 0 || track_end(programs, next - 1) < track->starts[i])
            continue;
        const char *program = track_label(programs, next - 1)->name;
        struct map_slot *slot =
            map_claim(builder->scratch, &builder->sites, hash_pair((uintptr_t)own, (uintptr_t)program));
        if (!slot->pointer) {
            struct site site = *own;
            const char *open = strrchr(program, '(');
            bool has_id = open && is_digit(open[1]);
            site.module = has_id ? text_copy(builder->pool, str_between(program, open)) : program;
            site.program_id =
                has_id ? text_copy(builder->pool, (struct str){open + 1, strspn(open + 1, "0123456789")}) : "";
            slot->pointer = (void *)keep_site(builder, site);
        }
        site_of[i] = ((const struct site *)slot->pointer)->number + 1;
    }
}

static void credit_to_sort(struct builder *builder, struct event_ref event)
{
    struct attribution *out = builder->out;
    const struct site *sort = out->by_label[event.track->labels[event.index]];
    struct map_slot *slot = map_claim(builder->scratch, &builder->sites, hash_pair((uintptr_t)sort, 1));
    if (!slot->pointer) {
        struct site copying = *sort;
        copying.part_of = sort;
        site_set_cost(builder->pool, &copying, cost_unknown("It prepares the sort, which bears the cost."));
        slot->pointer = (void *)keep_site(builder, copying);
    }
    if (!out->site_of[event.track->number])
        out->site_of[event.track->number] = NEW_ARRAY(builder->pool, uint32_t, event.track->count);
    out->site_of[event.track->number][event.index] = ((const struct site *)slot->pointer)->number + 1;
}

/* On a CPU, XLA copies a sort's operands and then sorts the copies, all under the sort's name. In each run of the
 * program, the longest of these events bears the cost. */
static void find_sorts(struct builder *builder)
{
    bool *is_sort = NEW_ARRAY(builder->scratch, bool, builder->host->labels->all.count), any = false;
    VEC_EACH (site, builder->out->sites)
        if ((*site)->origin == SITE_HLO && text_is((*site)->category, "sort") && cost_is_known((*site)->cost))
            any = is_sort[(*site)->label->id] = true;
    struct map numbers = {0};
    VEC(struct event_ref) longest = {0};
    VEC_EACH (track, builder->host->tracks)
        for (uint32_t i = 0; any && (*track)->role == ROLE_THREAD && i < (*track)->count; i++) {
            if (!is_sort[(*track)->labels[i]] || !track_tag(*track, i))
                continue;
            struct event_ref event = {*track, i};
            size_t number =
                map_number(builder->scratch, &numbers, hash_pair((*track)->labels[i], track_tag(*track, i)));
            if (number >= longest.count) {
                VEC_PUSH(builder->scratch, longest, event);
                continue;
            }
            struct event_ref other = longest.items[number];
            bool is_longer = track_duration(*track, i) > track_duration(other.track, other.index);
            longest.items[number] = is_longer ? event : other;
            credit_to_sort(builder, is_longer ? other : event);
        }
}

static bool is_same_op(const struct site *a, const struct site *b)
{
    return a == b || (text_is(a->name, b->name) && text_is(a->program_id, b->program_id));
}

/* Whether a kernel belongs to the same run of its op as the one before it, which began with `first`. An op may launch
 * the same kernel many times, and a loop or a program may run the same op many times. The launches tell which, if the
 * host recorded enough; otherwise a run ends when its first kernel comes again. */
static bool continues_run(const struct builder *builder, const struct site *site, struct event_ref first,
                          struct event_ref event)
{
    const struct launch *a = attribution_launch(builder->out, first), *b = attribution_launch(builder->out, event);
    bool repeats = track_label(first.track, first.index)->name == track_label(event.track, event.index)->name;
    if (site->in_graph && track_tag(event.track, event.index))
        return track_tag(first.track, first.index) == track_tag(event.track, event.index);
    if (!a || !b || !a->execution || !b->execution || site->from_graph)
        return !repeats;
    const struct instruction *instruction = repeats ? site_instruction(builder->host, site) : NULL;
    return a->execution == b->execution && (!instruction || instruction->in_entry);
}

static void walk_stream(struct builder *builder, const struct track *track)
{
    struct attribution *out = builder->out;
    uint32_t *run_of = out->run_of[track->number] = NEW_ARRAY(builder->pool, uint32_t, track->count);
    uint32_t open_run = 0;
    for (uint32_t i = 0; i < track->count; i++) {
        const struct label *label = track_label(track, i);
        if (!(label->traits & DEVICE_WORK_BITS))
            continue;
        const struct site *site = out->by_label[label->id];
        const struct launch *launch = attribution_launch(out, (struct event_ref){track, i});
        if (launch && launch->run && (!site || (label->kind == KIND_OP && !site_is_in_label(label)))) {
            run_of[i] = launch->run;
            open_run = 0;
            continue;
        }
        site = site ? site : unclaimed_site(builder, label, launch);
        const struct run *open = open_run ? &out->runs.items[open_run - 1] : NULL;
        if (!open || site->origin == SITE_UNCLAIMED || !is_same_op(open->site, site) ||
            !continues_run(builder, site, open->event, (struct event_ref){track, i})) {
            VEC_PUSH(builder->pool, out->runs, (struct run){.site = site, .event = {track, i}});
            open_run = (uint32_t)out->runs.count;
        }
        run_of[i] = open_run;
    }
}

static void *attribute(struct pool *pool, const void *context)
{
    const struct host *host = context;
    struct attribution *out = NEW(pool, struct attribution);
    struct builder builder = {.pool = pool, .scratch = pool_new(pool), .host = host, .out = out};
    builder.uses = NEW_ARRAY(builder.scratch, uint32_t, host->labels->all.count);
    out->by_label = NEW_ARRAY(pool, const struct site *, host->labels->all.count);
    out->run_of = NEW_ARRAY(pool, uint32_t *, host->tracks.count);
    out->site_of = NEW_ARRAY(pool, uint32_t *, host->tracks.count);
    VEC_EACH (label, host->labels->all)
        if ((*label)->kind == KIND_OP || ((*label)->traits & DEVICE_WORK_BITS && site_is_in_label(*label)))
            out->by_label[(*label)->id] = keep_site(&builder, site_from_label(pool, host, *label));
    VEC_EACH (track, host->tracks)
        if ((*track)->role == ROLE_THREAD &&
            (*track)->survey.traits & (KIND_BIT(KIND_OPERATOR) | KIND_BIT(KIND_LAUNCH)))
            walk_thread(&builder, *track);
    link_backward_ops(&builder);
    find_operator_sites(&builder);
    VEC_EACH (track, host->tracks)
        if ((*track)->role == ROLE_STREAM)
            walk_stream(&builder, *track);
    find_sorts(&builder);
    VEC_EACH (track, host->tracks) {
        const struct site *first = (*track)->role == ROLE_OPS ? out->by_label[(*track)->labels[0]] : NULL;
        const struct track *programs =
            first && !*first->program_id ? process_track(host, (*track)->process, ROLE_MODULES) : NULL;
        if (programs)
            walk_ops(&builder, *track, programs);
    }
    pool_free(builder.scratch);
    return out;
}

const struct attribution *host_attribution(const struct host *host)
{
    return host_cached(host, attribute);
}

const struct launch *attribution_launch(const struct attribution *attribution, struct event_ref event)
{
    uint64_t tag = track_tag(event.track, event.index), number = tag ? map_get(&attribution->launch_by_tag, tag) : 0;
    return number ? &attribution->launches.items[number - 1] : NULL;
}
