#include "processing/analysis/memory/live_allocations.h"

#include <inttypes.h>
#include <math.h>

#define EARLIER_NAME "(allocated before recording)"

/* Pairs each free with its allocation by address. If the file has no addresses, a free ends the latest live allocation
 * of the same size, so the live allocations of each size form a stack. */
static void *pair_events(struct pool *pool, const void *context)
{
    const struct track *track = context;
    uint32_t *partners = NEW_ARRAY(pool, uint32_t, track->count);
    struct pool *scratch = pool_new(pool);
    /* For an allocation on a stack: 1 + the index of the allocation below it, or 0. */
    uint32_t *beneath = pool_alloc_sparse(scratch, track->count, sizeof *beneath);
    struct map open = {0}; /* by address or size: 2 + the index of the live allocation, or 1 for none */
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
        else if (top > 1) /* The address is reused, so the earlier block's free was not recorded. */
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

enum row_kind { ROW_ALLOCATION, ROW_EARLIER, ROW_RESERVED };

static const char *const row_kind_names[] = {"allocation", "earlier", "reserved"};

struct live_list_builder {
    struct pool *pool;
    const struct allocator_use *use;
    enum allocation_group group;
    row_groups within;
    struct map groups;
    struct live_allocations out;
};

static struct live_allocation new_row(const char *name, double bytes)
{
    return (struct live_allocation){.origin = {name, "", "", "", "", "", "", "", "", NAN},
                                    .count = NAN,
                                    .bytes = bytes,
                                    .start_ps = TIME_UNKNOWN,
                                    .end_ps = TIME_UNKNOWN};
}

static void keep_if_same(const char **kept, const char *other)
{
    *kept = *kept == other || text_is(*kept, other) ? *kept : "";
}

/* A group keeps only the texts that all of its members share, and the event of its first member. */
static void merge_row(struct live_allocation *group, const struct live_allocation *row)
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

static struct row_group group_of(const struct live_allocation *row, enum row_kind kind, enum allocation_group by)
{
    static const char *const types[] = {"op", "op", "scope", "source"};
    static const char *const unknown_names[] = {"(no op)", "(no op)", "(no scope)", "(no source line)"};
    const char *name = kind != ROW_ALLOCATION || by < ALLOCATIONS_BY_SCOPE ? row->origin.name
                       : by == ALLOCATIONS_BY_SCOPE                        ? row->origin.scope
                                                                           : row->origin.source;
    name = *name ? name : unknown_names[by];
    return (struct row_group){hash_text(name, hash_pair(kind, by)), types[by], name};
}

/* `row.id` is that of a single block, or 0 for memory that no block explains. */
static void add_row(struct live_list_builder *builder, enum row_kind kind, struct live_allocation row)
{
    builder->out.bytes += row.bytes;
    size_t matches = 0;
    for (enum allocation_group by = ALLOCATIONS_BY_OP; builder->within.count && by <= ALLOCATIONS_BY_SOURCE; by++)
        matches += row_groups_match(builder->within, group_of(&row, kind, by));
    if (matches != builder->within.count)
        return;
    struct row_group group = group_of(&row, kind, builder->group);
    bool is_single = builder->group == ALLOCATIONS_SINGLY;
    row.id = is_single && row.id ? row.id : group.id;
    row.origin.name = group.name;
    row.kind = row_kind_names[kind];
    size_t number = is_single ? builder->out.rows.count : map_number(builder->pool, &builder->groups, row.id);
    if (number < builder->out.rows.count)
        merge_row(&builder->out.rows.items[number], &row);
    else
        VEC_PUSH(builder->pool, builder->out.rows, row);
}

/* `start` and `end` are the indices of a block's allocation and free. Either may be NO_PARTNER if it was not recorded.
 */
static void add_block(struct live_list_builder *builder, struct origin_finder *finder, uint32_t start, uint32_t end)
{
    const struct session_host *member = builder->use->member;
    const struct track *track = finder->allocator->track;
    uint32_t shown = start == NO_PARTNER ? end : start;
    double bytes = allocator_event_bytes(finder->allocator, shown);
    if (isnan(bytes))
        return;
    struct live_allocation row = new_row(EARLIER_NAME, bytes);
    if (start != NO_PARTNER) {
        row.origin = allocation_origin(finder, start);
        row.start_ps = member_session_ps(member, counter_point_at(track, start).time_ps);
    }
    if (end != NO_PARTNER)
        row.end_ps = member_session_ps(member, counter_point_at(track, end).time_ps);
    uint64_t address = track_memory_event(track, shown)->address;
    row.address = address == NO_ADDRESS ? NULL : text_format(builder->pool, "0x%" PRIx64, address);
    row.id = hash_pair(shown, 0);
    row.count = 1;
    row.event = (struct session_event){member, track_sample_event(track, shown)};
    add_row(builder, start == NO_PARTNER ? ROW_EARLIER : ROW_ALLOCATION, row);
}

struct live_allocations live_allocations_find(struct pool *pool, const struct allocator_use *use, size_t index,
                                              size_t since, enum allocation_group group, row_groups within)
{
    const struct allocator *allocator = use->allocator;
    const struct track *track = allocator->track;
    const uint32_t *partners = allocator_partners(allocator);
    struct live_list_builder builder = {.pool = pool, .use = use, .group = group, .within = within};
    struct origin_finder finder = {.pool = pool, .allocator = allocator};
    for (size_t i = since == ALL_ALLOCATIONS ? 0 : since; i <= index; i++)
        if (partners[i] > index && track_memory_event(track, i)->action == MEMORY_ALLOCATE)
            add_block(&builder, &finder, (uint32_t)i, partners[i]);
    if (since == ALL_ALLOCATIONS) {
        double allocated_bytes = allocator_value(allocator, SERIES_ALLOCATED, index);
        /* A later free without an allocation reveals a block from before the recording. A free whose allocation was
         * lost looks alike, so such blocks are added only while they fit in the allocated bytes. */
        for (size_t i = index + 1; i < track->count; i++)
            if (partners[i] == NO_PARTNER && track_memory_event(track, i)->action == MEMORY_FREE &&
                builder.out.bytes + allocator_event_bytes(allocator, i) <= allocated_bytes)
                add_block(&builder, &finder, NO_PARTNER, (uint32_t)i);
        double rest_bytes = allocated_bytes - builder.out.bytes;
        if (rest_bytes > 0)
            add_row(&builder, ROW_EARLIER, new_row("(allocated before recording, and kept)", rest_bytes));
        builder.out.excess_bytes = MAX(-rest_bytes, 0);
        double in_use_bytes = counter_point_at(track, index).value;
        if (in_use_bytes > allocated_bytes)
            add_row(&builder, ROW_RESERVED, new_row("(reserved for programs)", in_use_bytes - allocated_bytes));
    }
    VEC_EACH (row, builder.out.rows)
        row->share = row->bytes / builder.out.bytes;
    return builder.out;
}
