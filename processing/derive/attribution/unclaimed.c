#include "processing/derive/attribution/unclaimed.h"

#include "processing/base/sort.h"
#include "processing/semantics/cost/torch.h"
#include "processing/semantics/kernel/user_costs.h"
#include "processing/semantics/ops/operator_category.h"

bool work_is_from_graph(const struct label *label, const struct launch *launch)
{
    return label_graph_id(label) || (launch && launch_replays_graph(event_get(launch->event).label->name));
}

void stream_history_add_annotation(struct attribution_builder *builder, struct stream_history *history,
                                   struct event event)
{
    struct interval time = event_interval(event);
    const struct call *call = builder_call(builder, span_index_find(&history->annotations, time).call, event.label);
    span_index_add(builder->scratch, &history->annotations, (struct indexed_span){.time = time, .call = call});
}

static int compare_spans(const void *left, const void *right)
{
    const struct indexed_span *a = left, *b = right;
    return a->time.start_ps != b->time.start_ps ? COMPARE(a->time.start_ps, b->time.start_ps) : COMPARE(a->run, b->run);
}

static const span_index *index_tensor_moves(struct attribution_builder *builder)
{
    span_index spans = {0}, *index = NEW(builder->scratch, span_index);
    for (uint32_t i = 0; i < builder->operator_count; i++) {
        struct event event = event_get(builder->out->runs.items[i].event);
        if (operator_moves_tensor(event.label->name))
            VEC_PUSH(builder->scratch, spans, (struct indexed_span){.time = event_interval(event), .run = i + 1});
    }
    VEC_SORT(spans, compare_spans);
    VEC_EACH (span, spans)
        span_index_add(builder->scratch, index, *span);
    return index;
}

/* For work without a launch: the site of the launched work around it on its stream, or else of the operator that waits
 * for a copy throughout the work. Only work without a correlation id can be such a copy. NULL if there is neither. */
static const struct op_site *find_enclosing_op(struct attribution_builder *builder,
                                               const struct stream_history *history, struct event event)
{
    if (history->longest && event.start_ps < history->longest_end_ps && event.end_ps <= history->longest_end_ps)
        return history->longest;
    if (event.label->activity != ACTIVITY_COPY || event_tag(event))
        return NULL;
    if (!builder->tensor_moves)
        builder->tensor_moves = index_tensor_moves(builder);
    uint32_t run = span_index_find(builder->tensor_moves, event_interval(event)).run;
    return run ? builder->out->runs.items[run - 1].site : NULL;
}

/* A stream runs its work in order, so nothing that follows a recorded launch's work was launched before recording.
 * Work without a correlation id could not be matched to a launch at any time, so only its start can tell. */
static bool is_launched_early(const struct attribution_builder *builder, const struct stream_history *history,
                              struct event event)
{
    if (builder->out->launches.count == 0 || history->longest)
        return false;
    return event_tag(event) || event.start_ps < builder->first_launch_ps;
}

/* All that tells the sites of unclaimed work apart. */
struct unclaimed_work {
    const struct label *label;
    enum unclaimed_reason reason;
    struct call_context context;
    const struct op_site *enclosing;
    bool keeps_name;
};

static const char *find_owner(struct pool *pool, const struct unclaimed_work *work)
{
    const struct call *python = work->context.python;
    if (work->enclosing)
        return work->enclosing->name;
    if (work->context.annotation)
        return work->context.annotation->label->name;
    if (python && python->module)
        return text_copy(pool, str_of(frame_module_name(python->module->label->name)));
    return python && python->own_frame ? python->own_frame->name : "";
}

static struct op_site make_site(struct pool *pool, const struct unclaimed_work *work, const char *user_costs)
{
    static const char *const categories[UNCLAIMED_REASON_COUNT] = {[UNCLAIMED_LAUNCHED_EARLY] = UNCLAIMED_EARLY,
                                                                   [UNCLAIMED_GRAPH_REPLAY] = UNCLAIMED_REPLAYED,
                                                                   [UNCLAIMED_NO_OPERATOR] = UNCLAIMED_OUTSIDE,
                                                                   [UNCLAIMED_NO_LAUNCH] = UNCLAIMED_UNLAUNCHED};
    const struct label *label = work->label;
    struct op_site site =
        site_unclaimed(work->keeps_name ? label->name : "(" UNCLAIMED_EARLY ")", categories[work->reason]);
    site.unclaimed = work->reason;
    site.activity = label->activity;
    site.is_replayed = work->reason == UNCLAIMED_GRAPH_REPLAY;
    if (work->keeps_name && label->activity == ACTIVITY_COPY)
        site_set_cost(pool, &site, copy_cost(label_texts(label)));
    else if (site.is_replayed)
        site_set_cost(pool, &site,
                      cost_unknown("A graph replays it without its operator. Record without graphs to get its cost."));
    struct cost given = *site.cost;
    if (work->keeps_name && label->activity == ACTIVITY_COMPUTE &&
        user_costs_apply(pool, user_costs, (const char *[]){label->name, NULL}, "", &given))
        site_set_cost(pool, &site, given);
    site_place(pool, &site, work->context.python, work->context.annotation);
    site.rematerialized = work->context.python && work->context.python->recomputes;
    if (work->enclosing)
        site_inherit(&site, work->enclosing);
    site.owner = find_owner(pool, work);
    if (*site.owner && (work->reason == UNCLAIMED_NO_OPERATOR || work->reason == UNCLAIMED_NO_LAUNCH)) {
        site.unclaimed = UNCLAIMED_NONE;
        site.category = label->activity == ACTIVITY_COMMUNICATION ? "communication"
                        : label->activity == ACTIVITY_COPY        ? "copy"
                                                                  : "custom kernel";
    }
    if (label_graph_id(label))
        site.scope =
            text_format(pool, "%s%s" GRAPH_NAME_FORMAT, site.scope, *site.scope ? "/" : "", label_graph_id(label));
    return site;
}

/* All work that was launched before recording began shares one name, since it is the tail of ops that the capture does
 * not show. */
const struct op_site *unclaimed_site(struct attribution_builder *builder, const struct stream_history *history,
                                     struct event event, const struct launch *launch)
{
    const struct label *label = event.label;
    struct unclaimed_work work = {.label = label, .context = launch ? launch->context : (struct call_context){0}};
    if (!work.context.annotation)
        work.context.annotation = span_index_find(&history->annotations, event_interval(event)).call;
    work.reason = work_is_from_graph(label, launch)            ? UNCLAIMED_GRAPH_REPLAY
                  : launch || !builder->out->launches.count    ? UNCLAIMED_NO_OPERATOR
                  : is_launched_early(builder, history, event) ? UNCLAIMED_LAUNCHED_EARLY
                                                               : UNCLAIMED_NO_LAUNCH;
    if (!launch && work.reason != UNCLAIMED_GRAPH_REPLAY)
        work.enclosing = find_enclosing_op(builder, history, event);
    if (work.enclosing)
        work.reason = UNCLAIMED_NO_LAUNCH;
    work.keeps_name = work.reason != UNCLAIMED_LAUNCHED_EARLY || builder->operator_count == 0;
    uint64_t key = hash_pair(hash_pair(work.reason, label->activity), work.keeps_name ? (uintptr_t)label->name : 0);
    key = hash_pair(hash_pair(key, (uintptr_t)work.context.python), (uintptr_t)work.context.annotation);
    key = hash_pair(key, (uintptr_t)work.enclosing);
    key = work.keeps_name && label->activity == ACTIVITY_COPY ? hash_text(label->facts[FACT_COPY_BYTES], key) : key;
    key = label_graph_id(label) ? hash_text(label_graph_id(label), key) : key;
    struct map_slot *slot = map_claim(builder->scratch, &builder->sites, key);
    if (!slot->pointer)
        slot->pointer =
            (void *)builder_add_site(builder, make_site(builder->pool, &work, builder->host->labels->markers.costs));
    return slot->pointer;
}
