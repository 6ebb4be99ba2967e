#include "processing/derive/attribution/compiled.h"

#include "processing/semantics/device/derived_track_names.h"

/* The JSON of a TPU capture leaves out each op's program, so the op takes the program of the run that holds it. */
static void assign_programs(struct attribution_builder *builder, const struct track *track,
                            const struct track *programs)
{
    struct attribution *out = builder->out;
    uint32_t *site_of = out->site_of[track->number] = NEW_ARRAY(builder->pool, uint32_t, track->count);
    struct event_cursor runs = events_of(programs, ANY_TRAITS);
    struct event run = {0}; /* the latest run of a program to have started */
    EACH_EVENT (event, events_of(track, ANY_TRAITS)) {
        while (event_cursor_next_start(&runs) <= event.start_ps)
            event_cursor_next(&runs, &run);
        const struct op_site *own = out->by_label[event_label_id(event)];
        if (!own || *own->program_id || !run.label || run.end_ps < event.start_ps)
            continue;
        const char *program = run.label->name;
        struct map_slot *slot =
            map_claim(builder->scratch, &builder->sites, hash_pair((uintptr_t)own, (uintptr_t)program));
        if (!slot->pointer) {
            struct op_site site = *own;
            struct program_run_name name = program_run_name_split(program);
            site.module = name.program_id.size ? text_copy(builder->pool, name.module) : program;
            site.program_id = name.program_id.size ? text_copy(builder->pool, name.program_id) : "";
            slot->pointer = (void *)builder_add_site(builder, site);
        }
        site_of[event.ref.index] = ((const struct op_site *)slot->pointer)->number + 1;
    }
}

static void credit_to_sort(struct attribution_builder *builder, struct event_ref event)
{
    struct attribution *out = builder->out;
    const struct op_site *sort = out->by_label[event_label_id(event_get(event))];
    struct map_slot *slot = map_claim(builder->scratch, &builder->sites, hash_pair((uintptr_t)sort, 1));
    if (!slot->pointer) {
        struct op_site preparation = *sort;
        preparation.part_of = sort;
        site_set_cost(builder->pool, &preparation, cost_unknown("It prepares the sort, which bears the cost."));
        slot->pointer = (void *)builder_add_site(builder, preparation);
    }
    builder_set_site(builder, event, slot->pointer);
}

/* On a CPU, XLA copies a sort's operands and then sorts the copies, all under the sort's name. In each run of the
 * program, the longest of these events gets the cost, and the others become parts of it. */
static void find_sorts(struct attribution_builder *builder)
{
    bool *is_sort = NEW_ARRAY(builder->scratch, bool, builder->host->labels->all.count), any = false;
    VEC_EACH (site, builder->out->sites)
        if ((*site)->origin == SITE_HLO && (*site)->sorts && cost_is_known((*site)->cost))
            any = is_sort[(*site)->label->id] = true;
    struct map numbers = {0};
    VEC(struct event_ref) longest = {0};
    VEC_EACH (track, builder->host->tracks)
        if (any && (*track)->role == ROLE_THREAD)
            EACH_EVENT (event, events_of(*track, ANY_TRAITS)) {
                if (!is_sort[event_label_id(event)] || !event_tag(event))
                    continue;

                size_t number =
                    map_number(builder->scratch, &numbers, hash_pair(event_label_id(event), event_tag(event)));
                if (number >= longest.count) {
                    VEC_PUSH(builder->scratch, longest, event.ref);
                    continue;
                }
                struct event_ref other = longest.items[number];
                bool is_longer = event_duration(event) > event_duration(event_get(other));
                longest.items[number] = is_longer ? event.ref : other;
                credit_to_sort(builder, is_longer ? other : event.ref);
            }
}

/* Gives the ops without a scope inside the first run of each loop or call the scope of the innermost such op. Returns
 * whether the track has a loop or call that `is_seen` did not mark yet. The events that are read inside loops are
 * limited to a few times the track's own. */
static bool inherit_scopes(struct attribution_builder *builder, const struct track *track, bool *is_seen)
{
    const struct op_site **by_label = builder->out->by_label;
    size_t budget = 4 * (size_t)track->count;
    bool any = false;
    EACH_EVENT (loop, events_of(track, ACTIVITY_BIT(ACTIVITY_CONTROL))) {
        const struct op_site *outer = by_label[event_label_id(loop)];
        if (is_seen[event_label_id(loop)] || !outer || !*outer->scope)
            continue;
        any = is_seen[event_label_id(loop)] = true;
        EACH_EVENT (event, events_between(track, loop.ref.index + 1, track->count, ANY_TRAITS)) {
            if (event.start_ps >= loop.end_ps || budget == 0)
                break;
            budget--;
            struct op_site *site = (struct op_site *)by_label[event_label_id(event)];
            if (site && site != outer && (!*site->scope || *site->owner) &&
                text_is(site->program_id, outer->program_id))
                site_inherit(site, outer);
        }
    }
    return any;
}

/* A TPU's ops get their scopes from the events and not from the HLO. Devices mostly run the same programs, so the
 * search ends at the first track of loops that shows no new one. */
static void find_inherited_scopes(struct attribution_builder *builder)
{
    bool *is_seen = NEW_ARRAY(builder->scratch, bool, builder->host->labels->all.count);
    VEC_EACH (track, builder->host->tracks)
        if ((*track)->role == ROLE_OPS && (*track)->stats.traits & ACTIVITY_BIT(ACTIVITY_CONTROL) &&
            !inherit_scopes(builder, *track, is_seen))
            return;
}

void attribute_compiled_ops(struct attribution_builder *builder)
{
    const struct host *host = builder->host;
    const struct attribution *out = builder->out;
    find_inherited_scopes(builder);
    find_sorts(builder);
    VEC_EACH (track, host->tracks) {
        const struct op_site *first =
            (*track)->role == ROLE_OPS ? out->by_label[event_label_id(event_at(*track, 0))] : NULL;
        const struct track *programs =
            first && !*first->program_id ? process_track(host, (*track)->process, ROLE_MODULES) : NULL;
        if (programs)
            assign_programs(builder, *track, programs);
    }
}
