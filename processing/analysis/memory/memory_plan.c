/* memory_plan.c - turns a buffer assignment into memory use over the course of the program.
 *
 * The assignment says where each value lies, but not when the value is alive. Two sources tell that. The heap trace has
 * the exact order in which temporaries are allocated and freed, but does not say at which instruction. The schedule has
 * the order of the instructions, but gives only an estimate of each lifetime. The replay merges the two:
 *
 *  1. Flatten the schedule (program_order.h). A "position" is an index into that list. A "point" is a step of the
 *     resulting curve. Each position gets one point, and a further point whenever memory is allocated after a free at
 *     the same position. Without that, the freed and the new range would count together and overstate the peak.
 *  2. Lay the allocations end to end, so that every range has one offset in the memory space.
 *  3. Replay the heap trace in its own order, moving forward through the schedule and never back. An allocation happens
 *     at the position of its instruction, and a free at the value's last use, both as far as the trace's order allows.
 *     So the peak of the traced memory is the compiler's own. Values that share memory are reference counted on their
 *     owner, and form one lifetime that ends when the last of them is freed.
 *  4. Add what the trace does not cover. Parameters, outputs, constants and thread-local buffers live throughout.
 *     Temporaries outside the traced address range get lifetimes from the schedule, and are marked as estimates.
 *     Untraced values inside that range reuse memory that is already counted, and are skipped.
 *  5. Sum the lifetimes over the points, and find the peak.
 *
 * A trace that contradicts itself is tolerated: a second allocation of a value and a free of a dead value are ignored.
 */
#include "processing/analysis/memory/memory_plan.h"

#include "processing/analysis/program/program_order.h"
#include "processing/base/sort.h"

#define STILL_ALIVE UINT32_MAX

struct value_state {
    const struct buffer_value *owner; /* the value whose memory this one uses; NULL until the trace allocates it */
    bool is_alive;
    uint32_t users, lifetime; /* for an owner: how many values are alive in its memory, and the lifetime's index */
};

struct allocation_extent {
    int64_t base_bytes;             /* where the allocation begins */
    int64_t traced_from, traced_to; /* the offsets within the allocation that the trace covers */
};

struct plan_replay {
    struct pool *pool;
    const struct assignment *assignment;
    struct memory_plan *plan;
    struct program_order order;
    uint32_t *first_points;            /* the first point of each position that has been reached */
    uint32_t reached;                  /* the number of positions that have a point */
    bool has_freed;                    /* memory has been freed at the latest point */
    struct value_state *states;        /* by value */
    struct allocation_extent *extents; /* by allocation */
};

const char *buffer_kind_name(enum buffer_kind kind)
{
    return (const char *[]){"parameter", "output", "constant", "temporary"}[kind];
}

static enum buffer_kind kind_of(const struct allocation *allocation)
{
    return allocation->is_parameter  ? BUFFER_PARAMETER
           : allocation->is_output   ? BUFFER_OUTPUT
           : allocation->is_constant ? BUFFER_CONSTANT
                                     : BUFFER_TEMPORARY;
}

static bool is_heap(const struct allocation *allocation)
{
    return kind_of(allocation) == BUFFER_TEMPORARY && !allocation->is_thread_local;
}

static struct value_state *state_of(const struct plan_replay *replay, const struct buffer_value *value)
{
    return &replay->states[value - replay->assignment->values.items];
}

static struct allocation_extent *extent_of(const struct plan_replay *replay, const struct allocation *allocation)
{
    return &replay->extents[allocation - replay->assignment->allocations.items];
}

static uint32_t position_of(const struct plan_replay *replay, const struct buffer_value *value)
{
    return value->instruction ? replay->order.positions[value->instruction->index] : NOT_SCHEDULED;
}

static uint32_t last_use_of(const struct plan_replay *replay, const struct buffer_value *value)
{
    return position_of(replay, value) == NOT_SCHEDULED ? NOT_SCHEDULED
                                                       : replay->order.last_uses[value->instruction->index];
}

static uint32_t last_point(const struct plan_replay *replay)
{
    return (uint32_t)replay->plan->points.count - 1;
}

static void add_point(struct plan_replay *replay, const struct instruction *instruction)
{
    VEC_PUSH(replay->pool, replay->plan->points, (struct plan_point){instruction, 0});
    replay->has_freed = false;
}

static void advance_to(struct plan_replay *replay, uint32_t position)
{
    for (; replay->reached <= position && replay->reached < replay->order.instructions.count; replay->reached++) {
        add_point(replay, replay->order.instructions.items[replay->reached]);
        replay->first_points[replay->reached] = last_point(replay);
    }
}

static struct buffer_lifetime *add_lifetime(struct plan_replay *replay, const struct allocation *allocation,
                                            const struct buffer_value *value, int64_t offset_bytes, int64_t size_bytes)
{
    bool is_array = value && value->shape && value->shape->element_bits;
    VEC_PUSH(replay->pool, replay->plan->lifetimes,
             (struct buffer_lifetime){.value = value,
                                      .kind = kind_of(allocation),
                                      .is_aliased = allocation->is_parameter && allocation->is_output,
                                      .last_point = STILL_ALIVE,
                                      .offset_bytes = extent_of(replay, allocation)->base_bytes + offset_bytes,
                                      .size_bytes = size_bytes,
                                      .padding_bytes = is_array ? MAX(size_bytes - value->shape->bytes, 0) : 0});
    return &VEC_LAST(replay->plan->lifetimes);
}

static void replay_allocate(struct plan_replay *replay, const struct heap_event *event, uint32_t position)
{
    struct value_state *state = state_of(replay, event->value);
    const struct buffer_value *owner = state_of(replay, event->owner)->owner;
    owner = owner ? owner : event->owner;
    if (state->owner)
        return;
    state->owner = owner;
    state->is_alive = true;
    struct value_state *shared = state_of(replay, owner);
    if (shared->users++)
        return;
    advance_to(replay, position);
    if (replay->has_freed)
        add_point(replay, VEC_LAST(replay->plan->points).instruction);
    shared->owner = owner;
    shared->lifetime = (uint32_t)replay->plan->lifetimes.count;
    add_lifetime(replay, owner->allocation, event->value, owner->offset_bytes, owner->size_bytes)->first_point =
        last_point(replay);
    struct allocation_extent *extent = extent_of(replay, owner->allocation);
    extent->traced_from = MIN(extent->traced_from, owner->offset_bytes);
    extent->traced_to = MAX(extent->traced_to, owner->offset_bytes + owner->size_bytes);
}

/* The trace only shows that the free comes before `next_position`, so the free is put at the value's last use. */
static void replay_free(struct plan_replay *replay, const struct buffer_value *value, uint32_t next_position)
{
    struct value_state *state = state_of(replay, value);
    if (!state->is_alive)
        return;
    state->is_alive = false;
    struct value_state *shared = state_of(replay, state->owner);
    advance_to(replay, MIN(last_use_of(replay, value), MAX(next_position, 1) - 1));
    if (--shared->users)
        return;
    replay->plan->lifetimes.items[shared->lifetime].last_point = last_point(replay);
    replay->has_freed = true;
}

static bool is_in_space(const struct plan_replay *replay, const struct heap_event *event)
{
    const struct allocation *allocation = event->owner->allocation;
    return allocation->memory_space == replay->plan->memory_space && is_heap(allocation);
}

/* A value may be allocated before its instruction runs, as for an asynchronous op, but never after. So the position of
 * an event is the earliest position among that event and the allocations that follow it. */
static void replay_trace(struct plan_replay *replay, const struct heap_trace *trace)
{
    uint32_t *positions = NEW_ARRAY(replay->pool, uint32_t, trace->events.count), earliest = NOT_SCHEDULED;
    for (size_t i = trace->events.count; i-- > 0;) {
        const struct heap_event *event = &trace->events.items[i];
        if (event->change != HEAP_FREE && is_in_space(replay, event))
            earliest = MIN(earliest, position_of(replay, event->value));
        positions[i] = earliest;
    }
    for (size_t i = 0; i < trace->events.count; i++) {
        const struct heap_event *event = &trace->events.items[i];
        if (event->change == HEAP_FREE)
            replay_free(replay, event->value, positions[i]);
        else if (is_in_space(replay, event))
            replay_allocate(replay, event, positions[i]);
    }
}

/* XLA writes one trace for each memory space if it simulates the module as a whole. Where there are several, this picks
 * the trace that allocates the most bytes. */
static const struct heap_trace *main_trace(const struct plan_replay *replay)
{
    const struct heap_trace *best = NULL;
    int64_t best_bytes = 0;
    VEC_EACH (trace, replay->assignment->traces) {
        int64_t bytes = 0;
        VEC_EACH (event, trace->events)
            if (event->change == HEAP_TAKE && is_in_space(replay, event))
                bytes = size_clamp(bytes + event->value->size_bytes);
        best = bytes > best_bytes ? trace : best;
        best_bytes = MAX(bytes, best_bytes);
    }
    return best;
}

static int by_offset(const void *left, const void *right)
{
    const struct buffer_value *a = *(const struct buffer_value *const *)left,
                              *b = *(const struct buffer_value *const *)right;
    int order = COMPARE(a->offset_bytes, b->offset_bytes);
    order = order ? order : COMPARE(b->size_bytes, a->size_bytes);
    return order ? order : COMPARE(a, b);
}

static uint32_t point_at(const struct plan_replay *replay, uint32_t position, uint32_t otherwise)
{
    return position < replay->reached ? replay->first_points[position] : otherwise;
}

/* Untraced values that overlap form one block, alive from the first definition to the last use. */
static void add_untraced(struct plan_replay *replay, const struct allocation *allocation)
{
    const struct allocation_extent *extent = extent_of(replay, allocation);
    VEC(const struct buffer_value *) values = {0};
    VEC_EACH (each, allocation->values) {
        const struct buffer_value *value = *each;
        if (value->size_bytes && !state_of(replay, value)->owner &&
            (value->offset_bytes >= extent->traced_to ||
             value->offset_bytes + value->size_bytes <= extent->traced_from))
            VEC_PUSH(replay->pool, values, value);
    }
    VEC_SORT(values, by_offset);
    for (size_t i = 0; i < values.count;) {
        const struct buffer_value *head = values.items[i];
        int64_t end_bytes = head->offset_bytes + head->size_bytes;
        uint32_t first = STILL_ALIVE, last = 0;
        for (; i < values.count && values.items[i]->offset_bytes < end_bytes; i++) {
            const struct buffer_value *value = values.items[i];
            uint32_t last_use = last_use_of(replay, value);
            end_bytes = MAX(end_bytes, value->offset_bytes + value->size_bytes);
            first = MIN(first, point_at(replay, position_of(replay, value), 0));
            last = MAX(last, last_use == NOT_SCHEDULED ? STILL_ALIVE : point_at(replay, last_use + 1, STILL_ALIVE) - 1);
        }
        struct buffer_lifetime *block =
            add_lifetime(replay, allocation, head, head->offset_bytes, end_bytes - head->offset_bytes);
        block->is_estimated = true;
        block->first_point = first;
        block->last_point = last;
    }
}

/* Picks the value by which to name an allocation that lives throughout. Temporaries may borrow a parameter's or an
 * output's memory, so there can be many. The parameter or constant itself wins, then the largest, then the latest. */
static const struct buffer_value *main_value(const struct plan_replay *replay, const struct allocation *allocation)
{
    const struct buffer_value *best = NULL;
    VEC_EACH (each, allocation->values) {
        const struct instruction *instruction = (*each)->instruction;
        if (instruction && instruction->op == (allocation->is_constant ? HLO_CONSTANT : HLO_PARAMETER) &&
            (instruction->in_entry || allocation->is_constant))
            return *each;
        if (!best || (*each)->size_bytes > best->size_bytes ||
            ((*each)->size_bytes == best->size_bytes && position_of(replay, *each) + 1 > position_of(replay, best) + 1))
            best = *each;
    }
    return best;
}

static void lay_out_allocations(struct plan_replay *replay)
{
    struct memory_plan *plan = replay->plan;
    for (int kind = 0; kind < BUFFER_KIND_COUNT; kind++)
        VEC_EACH (allocation, replay->assignment->allocations) {
            if (allocation->memory_space != plan->memory_space || (int)kind_of(allocation) != kind)
                continue;
            *extent_of(replay, allocation) = (struct allocation_extent){plan->allocated_bytes, INT64_MAX, 0};
            plan->allocated_bytes += allocation->size_bytes;
            plan->aliased_bytes += allocation->is_parameter && allocation->is_output ? allocation->size_bytes : 0;
            plan->thread_local_bytes += kind == BUFFER_TEMPORARY && !is_heap(allocation) ? allocation->size_bytes : 0;
        }
}

static void find_peak(struct pool *pool, struct memory_plan *plan)
{
    int64_t *changes = NEW_ARRAY(pool, int64_t, plan->points.count + 1), used_bytes = 0;
    size_t kept = 0;
    VEC_EACH (lifetime, plan->lifetimes) {
        lifetime->last_point = MAX(lifetime->first_point, MIN(lifetime->last_point, (uint32_t)plan->points.count - 1));
        changes[lifetime->first_point] += lifetime->size_bytes;
        changes[lifetime->last_point + 1] -= lifetime->size_bytes;
        if (lifetime->size_bytes)
            plan->lifetimes.items[kept++] = *lifetime;
    }
    plan->lifetimes.count = kept;
    for (uint32_t point = 0; point < plan->points.count; point++) {
        plan->points.items[point].used_bytes = used_bytes += changes[point];
        plan->peak_point = used_bytes > plan->peak_bytes ? point : plan->peak_point;
        plan->peak_bytes = MAX(plan->peak_bytes, used_bytes);
    }
    VEC_EACH (lifetime, plan->lifetimes)
        if (lifetime_holds(lifetime, plan->peak_point)) {
            plan->parts[lifetime->kind].size_bytes += lifetime->size_bytes;
            plan->parts[lifetime->kind].padding_bytes += lifetime->padding_bytes;
            plan->parts[lifetime->kind].count++;
        }
    /* The peak exceeds the allocations only in a file that contradicts itself. */
    plan->allocated_bytes = MAX(plan->allocated_bytes, plan->peak_bytes);
}

struct memory_plan memory_plan_new(struct pool *pool, const struct program *program, int64_t memory_space)
{
    const struct assignment *assignment = &program->assignment;
    struct memory_plan plan = {.memory_space = memory_space};
    struct plan_replay replay = {.pool = pool,
                                 .assignment = assignment,
                                 .plan = &plan,
                                 .order = program_order_new(pool, program),
                                 .states = NEW_ARRAY(pool, struct value_state, assignment->values.count),
                                 .extents = NEW_ARRAY(pool, struct allocation_extent, assignment->allocations.count)};
    replay.first_points = NEW_ARRAY(pool, uint32_t, replay.order.instructions.count);
    lay_out_allocations(&replay);
    advance_to(&replay, 0);
    const struct heap_trace *trace = main_trace(&replay);
    if (trace)
        replay_trace(&replay, trace);
    advance_to(&replay, NOT_SCHEDULED);
    VEC_EACH (allocation, assignment->allocations) {
        if (allocation->memory_space != memory_space)
            continue;
        if (is_heap(allocation) && allocation->values.count)
            add_untraced(&replay, allocation);
        else
            add_lifetime(&replay, allocation, main_value(&replay, allocation), 0, allocation->size_bytes);
    }
    find_peak(pool, &plan);
    return plan;
}

static int ascending(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

struct numbers memory_spaces(struct pool *pool, const struct program *program)
{
    VEC(int64_t) spaces = {0};
    struct map seen = {0};
    VEC_EACH (allocation, program->assignment.allocations)
        if (map_number(pool, &seen, (uint64_t)allocation->memory_space) == spaces.count)
            VEC_PUSH(pool, spaces, allocation->memory_space);
    VEC_SORT(spaces, ascending);
    return (struct numbers){spaces.items, spaces.count};
}

int64_t plan_point_of(const struct memory_plan *plan, const struct instruction *instruction)
{
    while (instruction->parent->caller && instruction->parent->caller->op == HLO_FUSION)
        instruction = instruction->parent->caller;
    int64_t found = -1;
    for (size_t point = 0; point < plan->points.count; point++)
        if (plan->points.items[point].instruction == instruction &&
            (found < 0 || plan->points.items[point].used_bytes > plan->points.items[found].used_bytes))
            found = (int64_t)point;
    return found;
}
