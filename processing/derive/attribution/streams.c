#include "processing/derive/attribution/streams.h"

#include "processing/semantics/cost/torch.h"

static bool is_from_graph(const struct label *label, const struct launch *launch)
{
    return label_graph_id(label) || (launch && launch_replays_graph(event_get(launch->event).label->name));
}

/* Whether the operator around a launch has no cost and only replays a graph, as a region of torch.compile does.
 * Crediting the work to that operator would hide a whole model in one row. */
static bool only_wraps_graph(const struct attribution *out, const struct label *label, const struct launch *launch)
{
    const struct op_site *site = out->runs.items[launch->run - 1].site;
    return !cost_is_known(site->cost) && !site->part_of && is_from_graph(label, launch);
}

/* Returns the site for work that no op claims. Such work keeps its own name, and its category says why it has no op.
 * All work that was launched before recording began shares one name, since it is the tail of ops that the capture
 * does not show. */
static const struct op_site *unclaimed_site(struct attribution_builder *builder, const struct label *label,
                                            const struct launch *launch)
{
    const char *graph_id = label_graph_id(label);
    bool is_early = !launch && !graph_id && builder->out->launches.count > 0;
    bool keeps_name = !is_early || builder->contexts.count == 0;
    struct call_context context = launch ? launch->context : (struct call_context){0};
    bool is_replayed = is_from_graph(label, launch);
    const char *category = is_early ? UNCLAIMED_EARLY : is_replayed ? UNCLAIMED_REPLAYED : UNCLAIMED_OUTSIDE;
    uint64_t key =
        hash_pair(hash_pair(is_early + 2U * is_replayed, label->activity), keeps_name ? (uintptr_t)label->name : 0);
    bool is_copy = keeps_name && label->activity == ACTIVITY_COPY;
    key = hash_pair(hash_pair(key, (uintptr_t)context.python), (uintptr_t)context.annotation);
    key = is_copy ? hash_text(label->facts[FACT_COPY_BYTES], key) : key;
    key = graph_id ? hash_text(graph_id, key) : key;
    struct map_slot *slot = map_claim(builder->scratch, &builder->sites, key);
    if (!slot->pointer) {
        struct op_site site = site_unclaimed(keeps_name ? label->name : "(" UNCLAIMED_EARLY ")", category);
        site.unclaimed = is_early      ? UNCLAIMED_LAUNCHED_EARLY
                         : is_replayed ? UNCLAIMED_GRAPH_REPLAY
                                       : UNCLAIMED_NO_OPERATOR;
        site.activity = label->activity;
        if (is_copy)
            site_set_cost(builder->pool, &site, copy_cost(label_texts(label)));
        else if (is_replayed)
            site_set_cost(
                builder->pool, &site,
                cost_unknown("A graph replays it without its operator. Record without graphs to get its cost."));
        site_place(builder->pool, &site, context.python, context.annotation);
        site.is_replayed = is_replayed;
        if (graph_id)
            site.scope =
                text_format(builder->pool, "%s%s" GRAPH_NAME_FORMAT, site.scope, *site.scope ? "/" : "", graph_id);
        slot->pointer = (void *)builder_add_site(builder, site);
    }
    return slot->pointer;
}

static bool is_same_op(const struct op_site *a, const struct op_site *b)
{
    return a == b || (text_is(a->name, b->name) && text_is(a->program_id, b->program_id));
}

/* Whether a kernel belongs to the same run of its op as the previous kernel, whose run began with `first`.
 *
 * An op may launch the same kernel many times, and a loop or a program may run the same op many times. The launches
 * tell these cases apart, if the host recorded enough. Otherwise a run ends when its first kernel comes again. The
 * exception is an op outside any loop in one of the `multi_op_programs`, because that program's other ops would have
 * come between two runs. */
static bool continues_run(const struct attribution_builder *builder, const struct map *multi_op_programs,
                          const struct op_site *site, struct event_ref first, struct event_ref event)
{
    const struct launch *a = attribution_launch(builder->out, first), *b = attribution_launch(builder->out, event);
    bool repeats = event_get(first).label->name == event_get(event).label->name;
    if (site->in_graph && event_tag(event_get(event)))
        return event_tag(event_get(first)) == event_tag(event_get(event));
    if (site->from_graph)
        return !repeats;
    if (site->origin == SITE_OPERATOR && a && b && a->run && b->run)
        return a->run == b->run;
    const struct instruction *instruction = repeats ? site_instruction(builder->host, site) : NULL;
    if (!a || !b || !a->execution || !b->execution)
        return !repeats ||
               (instruction && instruction->in_entry && map_get(multi_op_programs, (uintptr_t)site->program_id));
    return a->execution == b->execution && (!instruction || instruction->in_entry);
}

void attribute_stream(struct attribution_builder *builder, const struct track *track)
{
    struct attribution *out = builder->out;
    uint32_t *run_of = out->run_of[track->number] = NEW_ARRAY(builder->pool, uint32_t, track->count);
    uint32_t open_run = 0;
    struct map multi_op_programs = {0}; /* the programs that have run two different ops in a row here */
    EACH_EVENT (event, events_of(track, DEVICE_WORK_BITS)) {
        const struct label *label = event.label;
        const struct op_site *site = attribution_site(out, event.ref);
        const struct launch *launch = attribution_launch(out, event.ref);
        uint32_t wrapper = launch && launch->run && !site && only_wraps_graph(out, label, launch) ? launch->run : 0;
        if (launch && launch->run && !wrapper && (!site || (label->kind == KIND_OP && !site_is_in_label(label)))) {
            run_of[event.ref.index] = launch->run;
            open_run = 0;
            continue;
        }
        site = site ? site : unclaimed_site(builder, label, launch);
        const struct attributed_run *open = open_run ? &out->runs.items[open_run - 1] : NULL;
        bool is_same = open && site->origin != SITE_UNCLAIMED && is_same_op(open->site, site);
        if (open && !is_same && site->origin == SITE_HLO && open->site->program_id == site->program_id)
            map_claim(builder->scratch, &multi_op_programs, (uintptr_t)site->program_id)->value = 1;
        if (!is_same || !continues_run(builder, &multi_op_programs, site, open->event, event.ref)) {
            VEC_PUSH(builder->pool, out->runs,
                     (struct attributed_run){.site = site, .event = event.ref, .parent = wrapper});
            open_run = (uint32_t)out->runs.count;
        }
        run_of[event.ref.index] = open_run;
    }
}
