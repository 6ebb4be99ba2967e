/* compiled.c - ops of compiled programs whose site depends on the events around them. */
#include "processing/derive/attribution/builder.h"

/* The JSON of a TPU capture leaves out each op's program. The run of a program that holds the op gives it. */
static void walk_ops(struct attributor *builder, const struct track *track, const struct track *programs)
{
    struct attribution *out = builder->out;
    uint32_t *site_of = out->site_of[track->number] = NEW_ARRAY(builder->pool, uint32_t, track->count);
    for (size_t i = 0, next = 0; i < track->count; i++) {
        while (next < programs->count && programs->starts[next] <= track->starts[i])
            next++;
        const struct op_site *own = out->by_label[track->labels[i]];
        if (!own || *own->program_id || next == 0 || track_end(programs, next - 1) < track->starts[i])
            continue;
        const char *program = track_label(programs, next - 1)->name;
        struct map_slot *slot =
            map_claim(builder->scratch, &builder->sites, hash_pair((uintptr_t)own, (uintptr_t)program));
        if (!slot->pointer) {
            struct op_site site = *own;
            const char *open = strrchr(program, '(');
            bool has_id = open && is_digit(open[1]);
            site.module = has_id ? text_copy(builder->pool, str_between(program, open)) : program;
            site.program_id =
                has_id ? text_copy(builder->pool, (struct str){open + 1, strspn(open + 1, "0123456789")}) : "";
            slot->pointer = (void *)keep_site(builder, site);
        }
        site_of[i] = ((const struct op_site *)slot->pointer)->number + 1;
    }
}

static void credit_to_sort(struct attributor *builder, struct event_ref event)
{
    struct attribution *out = builder->out;
    const struct op_site *sort = out->by_label[event.track->labels[event.index]];
    struct map_slot *slot = map_claim(builder->scratch, &builder->sites, hash_pair((uintptr_t)sort, 1));
    if (!slot->pointer) {
        struct op_site copying = *sort;
        copying.part_of = sort;
        site_set_cost(builder->pool, &copying, cost_unknown("It prepares the sort, which bears the cost."));
        slot->pointer = (void *)keep_site(builder, copying);
    }
    if (!out->site_of[event.track->number])
        out->site_of[event.track->number] = NEW_ARRAY(builder->pool, uint32_t, event.track->count);
    out->site_of[event.track->number][event.index] = ((const struct op_site *)slot->pointer)->number + 1;
}

/* On a CPU, XLA copies a sort's operands and then sorts the copies, all under the sort's name. In each run of the
 * program, the longest of these events bears the cost. */
static void find_sorts(struct attributor *builder)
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

void attribute_compiled_ops(struct attributor *builder)
{
    const struct host *host = builder->host;
    const struct attribution *out = builder->out;
    find_sorts(builder);
    VEC_EACH (track, host->tracks) {
        const struct op_site *first = (*track)->role == ROLE_OPS ? out->by_label[(*track)->labels[0]] : NULL;
        const struct track *programs =
            first && !*first->program_id ? process_track(host, (*track)->process, ROLE_MODULES) : NULL;
        if (programs)
            walk_ops(builder, *track, programs);
    }
}
