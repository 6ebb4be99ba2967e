#include "processing/analysis/memory/live_allocations.h"

#include <inttypes.h>
#include <math.h>

#define EARLIER_NAME "(allocated before recording)"

/* Blocks pair by address. Without addresses, a free takes the latest block of its size. */
static void *pair_events(struct pool *pool, const void *context)
{
    const struct track *track = context;
    uint32_t *partners = NEW_ARRAY(pool, uint32_t, track->count);
    struct pool *scratch = pool_new(pool);
    uint32_t *beneath = pool_alloc_sparse(scratch, track->count, sizeof *beneath);
    struct map open = {0}; /* 2 + the block that is there, or 1 */
    for (uint32_t i = 0; i < track->count; i++) {
        const struct memory_event *event = track_memory_event(track, i);
        bool by_size = event->address == NO_ADDRESS;
        partners[i] = NO_PARTNER;
        if (event->action == MEMORY_FAIL)
            continue;
        struct map_slot *slot =
            map_claim(scratch, &open, by_size ? hash_bytes(&event->bytes, sizeof event->bytes, 0) : event->address);
        uint64_t top = MAX(slot->value, 1);
        if (event->action == MEMORY_FREE) {
            if (top > 1)
                partners[partners[i] = (uint32_t)(top - 2)] = i;
            slot->value = top > 1 && by_size ? 1 + (uint64_t)beneath[top - 2] : 1;
            continue;
        }
        if (by_size)
            beneath[i] = (uint32_t)(top - 1);
        else if (top > 1) /* its free was not recorded */
            partners[top - 2] = i;
        slot->value = (uint64_t)i + 2;
    }
    pool_free(scratch);
    return partners;
}

const uint32_t *allocator_partners(const struct allocator *allocator)
{
    return lazy_get((struct lazy *)&allocator->partners, allocator->host->pool, pair_events, allocator->track);
}

double allocator_event_bytes(const struct allocator *allocator, size_t index)
{
    const struct memory_event *event = track_memory_event(allocator->track, index);
    if (!isnan(event->bytes) || event->action == MEMORY_FAIL)
        return event->bytes;
    uint32_t partner = event->action == MEMORY_FREE ? allocator_partners(allocator)[index] : NO_PARTNER;
    if (partner != NO_PARTNER)
        return allocator_event_bytes(allocator, partner);
    if (index == 0)
        return NAN;
    double change =
        allocator_value(allocator, SERIES_ALLOCATED, index) - allocator_value(allocator, SERIES_ALLOCATED, index - 1);
    change = event->action == MEMORY_FREE ? -change : change;
    return change >= 0 ? change : NAN;
}

struct listing {
    struct pool *pool;
    const struct allocator_use *use;
    enum allocation_group group;
    struct map groups;
    struct live_allocations out;
};

static struct live_allocation blank_holding(const char *name, const char *kind, double bytes)
{
    return (struct live_allocation){.origin = {name, "", "", "", "", "", "", "", "", NAN},
                                    .kind = kind,
                                    .count = NAN,
                                    .bytes = bytes,
                                    .start_ps = TIME_UNKNOWN,
                                    .end_ps = TIME_UNKNOWN};
}

static void keep_if_same(const char **kept, const char *other)
{
    *kept = *kept == other || text_is(*kept, other) ? *kept : "";
}

/* A group keeps what all its members share, and the event of the first. */
static void merge(struct live_allocation *group, const struct live_allocation *row)
{
    struct allocation_origin *origin = &group->origin;
    keep_if_same(&origin->op, row->origin.op);
    keep_if_same(&origin->program_id, row->origin.program_id);
    keep_if_same(&origin->module, row->origin.module);
    keep_if_same(&origin->call, row->origin.call);
    keep_if_same(&origin->scope, row->origin.scope);
    keep_if_same(&origin->source, row->origin.source);
    keep_if_same(&origin->shape, row->origin.shape);
    keep_if_same(&origin->region, row->origin.region);
    origin->requested_bytes += row->origin.requested_bytes;
    group->count += row->count;
    group->bytes += row->bytes;
    group->address = NULL;
    group->start_ps = group->end_ps = TIME_UNKNOWN;
}

static void add_row(struct listing *listing, struct live_allocation row)
{
    static const char *const unknown_names[] = {"(no op)", "(no op)", "(no scope)", "(no source line)"};
    const char **name = &row.origin.name;
    if (text_is(row.kind, "allocation") && listing->group >= ALLOCATIONS_BY_SCOPE)
        *name = listing->group == ALLOCATIONS_BY_SCOPE ? row.origin.scope : row.origin.source;
    *name = **name ? *name : unknown_names[listing->group];
    listing->out.bytes += row.bytes;
    size_t number = listing->group == ALLOCATIONS_SINGLY
                        ? listing->out.rows.count
                        : map_number(listing->pool, &listing->groups, hash_text(*name, (uint64_t)row.kind[0]));
    if (number < listing->out.rows.count)
        merge(&listing->out.rows.items[number], &row);
    else
        VEC_PUSH(listing->pool, listing->out.rows, row);
}

/* `start` is NO_PARTNER for a block that only its free shows. */
static void add_block(struct listing *listing, struct origin_finder *finder, uint32_t start, uint32_t end)
{
    const struct session_host *member = listing->use->member;
    const struct track *track = finder->allocator->track;
    uint32_t shown = start == NO_PARTNER ? end : start;
    double bytes = allocator_event_bytes(finder->allocator, shown);
    if (isnan(bytes))
        return;
    struct live_allocation row = blank_holding(EARLIER_NAME, start == NO_PARTNER ? "earlier" : "allocation", bytes);
    if (start != NO_PARTNER) {
        row.origin = allocation_origin(finder, start);
        row.start_ps = counter_point_at(track, start).time_ps + member->offset_ps;
    }
    if (end != NO_PARTNER)
        row.end_ps = counter_point_at(track, end).time_ps + member->offset_ps;
    uint64_t address = track_memory_event(track, shown)->address;
    row.address = address == NO_ADDRESS ? NULL : text_format(listing->pool, "0x%" PRIx64, address);
    row.count = 1;
    row.event = (struct session_event){member, track_sample_event(track, shown)};
    add_row(listing, row);
}

struct live_allocations find_live_allocations(struct pool *pool, const struct allocator_use *use, size_t index,
                                              size_t since, enum allocation_group group)
{
    const struct allocator *allocator = use->allocator;
    const struct track *track = allocator->track;
    const uint32_t *partners = allocator_partners(allocator);
    struct listing listing = {.pool = pool, .use = use, .group = group};
    struct origin_finder finder = {.pool = pool, .allocator = allocator};
    for (size_t i = since == ALL_ALLOCATIONS ? 0 : since; i <= index; i++)
        if (partners[i] > index && track_memory_event(track, i)->action == MEMORY_ALLOCATE)
            add_block(&listing, &finder, (uint32_t)i, partners[i]);
    if (since == ALL_ALLOCATIONS) {
        double allocated_bytes = allocator_value(allocator, SERIES_ALLOCATED, index);
        /* The free of a block whose allocation was lost looks the same, so no more are taken than there is room for. */
        for (size_t i = index + 1; i < track->count; i++)
            if (partners[i] == NO_PARTNER && track_memory_event(track, i)->action == MEMORY_FREE &&
                listing.out.bytes + allocator_event_bytes(allocator, i) <= allocated_bytes)
                add_block(&listing, &finder, NO_PARTNER, (uint32_t)i);
        double rest_bytes = allocated_bytes - listing.out.bytes;
        if (rest_bytes > 0)
            add_row(&listing, blank_holding("(allocated before recording, and kept)", "earlier", rest_bytes));
        listing.out.excess_bytes = MAX(-rest_bytes, 0);
        double in_use_bytes = counter_point_at(track, index).value;
        if (in_use_bytes > allocated_bytes)
            add_row(&listing, blank_holding("(reserved for programs)", "reserved", in_use_bytes - allocated_bytes));
    }
    VEC_EACH (row, listing.out.rows)
        row->share = row->bytes / listing.out.bytes;
    return listing.out;
}
