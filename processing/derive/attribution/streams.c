#include "processing/derive/attribution/streams.h"

#include "processing/derive/attribution/unclaimed.h"

/* Whether the operator around a launch has no cost and only replays a graph, as a region of torch.compile does.
 * Crediting the work to that operator would hide a whole model in one row. */
static bool only_wraps_graph(const struct attribution *out, const struct label *label, const struct launch *launch)
{
    const struct op_site *site = out->runs.items[launch->run - 1].site;
    return !cost_is_known(site->cost) && !site->part_of && work_is_from_graph(label, launch);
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

/* A library such as cuDNN may spread one op's kernels over several streams, and launches them in a row. Returns 1 + the
 * run that the op already has on another stream of the device, or 0. That run is the one of the nearest launch, before
 * or after, whose stream has been read. */
static uint32_t run_on_other_stream(const struct attribution_builder *builder, const struct track *track,
                                    const struct op_site *site, const struct launch *launch)
{
    enum { MAX_LAUNCHES_APART = 32 };
    const struct attribution *out = builder->out;
    if (site->origin != SITE_OPERATOR || site->is_replayed || !launch)
        return 0;
    for (ptrdiff_t step = -1; step <= 1; step += 2)
        for (ptrdiff_t distance = 1; distance <= MAX_LAUNCHES_APART; distance++) {
            size_t at = (size_t)(launch - out->launches.items + step * distance);
            if (at >= out->launches.count || out->launches.items[at].event.track != launch->event.track ||
                out->launches.items[at].run != launch->run)
                break;
            if (!builder->run_of_launch[at])
                continue;
            const struct attributed_run *run = &out->runs.items[builder->run_of_launch[at] - 1];
            if (run->event.track != track && run->event.track->process == track->process && is_same_op(run->site, site))
                return builder->run_of_launch[at];
            break;
        }
    return 0;
}

void attribute_stream(struct attribution_builder *builder, const struct track *track)
{
    struct attribution *out = builder->out;
    uint32_t *run_of = out->run_of[track->number] = NEW_ARRAY(builder->pool, uint32_t, track->count);
    uint32_t open_run = 0;
    struct map multi_op_programs = {0}; /* the programs that have run two different ops in a row here */
    struct stream_history history = {0};
    EACH_EVENT (event, events_of(track, DEVICE_WORK_BITS | KIND_BIT(KIND_ANNOTATION))) {
        const struct label *label = event.label;
        if (label->kind == KIND_ANNOTATION) {
            stream_history_add_annotation(builder, &history, event);
            continue;
        }
        const struct op_site *site = attribution_site_of(out, event);
        const struct launch *launch = attribution_launch(out, event.ref);
        uint32_t wrapper = launch && launch->run && !site && only_wraps_graph(out, label, launch) ? launch->run : 0;
        if (launch && launch->run && !wrapper && (!site || (label->kind == KIND_OP && !site_is_in_label(label)))) {
            run_of[event.ref.index] = launch->run;
            stream_history_add_launched(&history, event, out->runs.items[launch->run - 1].site);
            open_run = 0;
            continue;
        }
        site = site ? site : unclaimed_site(builder, &history, event, launch);
        if (launch)
            stream_history_add_launched(&history, event, site);
        const struct attributed_run *open = open_run ? &out->runs.items[open_run - 1] : NULL;
        bool is_same = open && site->origin != SITE_UNCLAIMED && is_same_op(open->site, site);
        if (open && !is_same && site->origin == SITE_HLO && open->site->program_id == site->program_id)
            map_claim(builder->scratch, &multi_op_programs, (uintptr_t)site->program_id)->value = 1;
        uint32_t shared_run = run_on_other_stream(builder, track, site, launch);
        if (shared_run) {
            open_run = shared_run;
        } else if (!is_same || !continues_run(builder, &multi_op_programs, site, open->event, event.ref)) {
            VEC_PUSH(builder->pool, out->runs,
                     (struct attributed_run){.site = site, .event = event.ref, .parent = wrapper});
            open_run = (uint32_t)out->runs.count;
        }
        if (launch)
            builder->run_of_launch[launch - out->launches.items] = open_run;
        run_of[event.ref.index] = open_run;
    }
}
