#include "processing/derive/attribution/skipped_prefetches.h"

#include "processing/semantics/chips/chip_match.h"
#include "processing/semantics/ops/xla_op_names.h"

/* A transfer that spans more ops is taken to be real, which keeps the cost linear. */
enum { MAX_OPS_BETWEEN = 256 };

/* No listed chip's HBM is faster. */
#define MAX_HBM_BYTES_PER_S 1e13

static bool label_starts_prefetch(const struct label *label)
{
    const char *long_name = label->facts[FACT_LONG_NAME];
    return xla_line_is_cross_program_prefetch(*long_name ? long_name : label->name);
}

static double hbm_bytes_per_s(struct pool *pool, const struct process *process)
{
    struct device_spec spec = {.name = process->model, .maker = MAKER_GOOGLE};
    const struct chip *chip = chip_recognise(pool, &spec).chip;
    return chip ? chip->hbm_gb_per_s * 1e9 : MAX_HBM_BYTES_PER_S;
}

/* Whether a transfer took less than `needed_ps` by the device's own clock. */
static bool is_too_short(struct event start, struct event done, double needed_ps)
{
    double length_ps = (double)(done.end_ps - start.start_ps);
    if (length_ps >= needed_ps || done.ref.index - start.ref.index > MAX_OPS_BETWEEN)
        return false;
    EACH_EVENT (event, events_between(start.ref.track, start.ref.index, done.ref.index + 1, ANY_TRAITS))
        length_ps += event.label->activity == ACTIVITY_CONTROL ? 0 : (double)event_drift(event);
    return length_ps < needed_ps;
}

static void remove_bytes(struct attribution_builder *builder, struct map *empty_sites, struct event_ref event)
{
    const struct op_site *own = attribution_site(builder->out, event);
    struct map_slot *slot = map_claim(builder->scratch, empty_sites, (uintptr_t)own);
    if (!slot->pointer) {
        struct op_site site = *own;
        struct cost cost = *own->cost;
        memset(cost.level_bytes, 0, sizeof cost.level_bytes);
        cost.basis = "An earlier run left the data in place, so this prefetch moved nothing.";
        site_set_cost(builder->pool, &site, cost);
        slot->pointer = (void *)builder_add_site(builder, site);
    }
    builder_set_site(builder, event, slot->pointer);
}

/* `open_starts` has a struct event for each prefetch, by its `transfer`. The event has no label between runs. */
static void find_on_track(struct attribution_builder *builder, const struct track *track, const struct map *open_starts,
                          struct map *empty_sites)
{
    double bytes_per_ps = hbm_bytes_per_s(builder->scratch, track->process) / 1e12;
    EACH_EVENT (event, events_of(track, ACTIVITY_BIT(ACTIVITY_COPY))) {
        const struct op_site *site = attribution_site_of(builder->out, event);
        struct event *start =
            site && site->cost->phase != ASYNC_WHOLE ? map_get_pointer(open_starts, site->cost->transfer) : NULL;
        if (!start)
            continue;
        if (site->cost->phase == ASYNC_START) {
            /* Another program may give the same name to an ordinary copy. */
            *start = label_starts_prefetch(event.label) ? event : (struct event){0};
            continue;
        }
        if (start->label && start->ref.track == track &&
            is_too_short(*start, event, site->cost->level_bytes[LEVEL_MAIN] / bytes_per_ps)) {
            remove_bytes(builder, empty_sites, start->ref);
            remove_bytes(builder, empty_sites, event.ref);
        }
        start->label = NULL;
    }
}

void attribute_skipped_prefetches(struct attribution_builder *builder)
{
    struct map open_starts = {0}, empty_sites = {0};
    VEC_EACH (site, builder->out->sites)
        if ((*site)->cost->phase == ASYNC_START && (*site)->label && label_starts_prefetch((*site)->label))
            map_claim(builder->scratch, &open_starts, (*site)->cost->transfer)->pointer =
                NEW(builder->scratch, struct event);
    VEC_EACH (track, builder->host->tracks)
        if (open_starts.count && (*track)->role == ROLE_OPS)
            find_on_track(builder, *track, &open_starts, &empty_sites);
}
