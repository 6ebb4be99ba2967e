#include "processing/analysis/fleet/host_collectives.h"

#include "processing/base/sort.h"
#include "processing/derive/arguments.h"
#include "processing/derive/device_work.h"
#include "processing/derive/steps.h"
#include "processing/semantics/ops/collective_names.h"

enum { MAX_IN_FLIGHT = 256 };

/* An op that waits for a transfer takes less than this if the transfer is already over. */
#define NO_WAIT_PS ((int64_t)2000000)

struct collective_span {
    int64_t start_ps, end_ps;
    int64_t own_ps; /* in its own ops, which for an asynchronous transfer is less than the span */
    int64_t exposed_ps;
    struct collective_op *op;
    uint16_t device;
    bool ends_late;
};

struct host_collectives_builder {
    struct pool *pool, *scratch;
    const struct host *host;
    struct host_collectives *out;
    struct collective_op_cache ops;
    VEC(struct collective_span) spans;
    size_t *first_calls; /* positions in `spans`, by device, with one more for the end */
    struct interval window;
    VEC(size_t) in_flight; /* the current device's unfinished transfers, oldest first */
};

/* Returns the position in `in_flight` of the transfer that `done` waits for, or -1. That is the transfer which its
 * operand names. A loop may pass a transfer on under another name, so failing that it is one of the same type: one with
 * the same number in its name, or else the oldest. */
static ptrdiff_t find_started_transfer(const struct host_collectives_builder *builder, const struct collective_op *done)
{
    ptrdiff_t same_type = -1;
    for (size_t i = 0; i < builder->in_flight.count; i++) {
        const struct collective *open = &builder->spans.items[builder->in_flight.items[i]].op->collective;
        if (!text_is(open->program_id, done->collective.program_id))
            continue;
        if (text_is(open->name, done->start_op))
            return (ptrdiff_t)i;
        const char *number = strrchr(open->name, '.'), *own_number = strrchr(done->collective.name, '.');
        bool same_number = text_is(number ? number : "", own_number ? own_number : "");
        if (open->type == done->collective.type && (same_type < 0 || same_number))
            same_type = (ptrdiff_t)i;
    }
    /* If the operand is a start that is not in flight, the transfer began before the recording. */
    return op_name_starts_transfer(done->start_op) ? -1 : same_type;
}

static void remove_in_flight(struct host_collectives_builder *builder, size_t position)
{
    size_t *items = builder->in_flight.items;
    memmove(items + position, items + position + 1, (--builder->in_flight.count - position) * sizeof *items);
}

static void add_call(struct host_collectives_builder *builder, const struct device *device, struct event event)
{
    struct collective_op *op = collective_op_of(&builder->ops, event.ref);
    int64_t start_ps = event.start_ps, own_ps = event_duration(event);
    ptrdiff_t started = op->phase == ASYNC_DONE ? find_started_transfer(builder, op) : -1;
    if (started >= 0) {
        struct collective_span *call = &builder->spans.items[builder->in_flight.items[started]];
        call->end_ps = MAX(call->end_ps, start_ps + own_ps);
        call->own_ps += own_ps;
        call->ends_late = own_ps < NO_WAIT_PS;
        call->op->collective.flags |= COLLECTIVE_ASYNC;
        remove_in_flight(builder, (size_t)started);
        return;
    }
    if (op->phase == ASYNC_START) {
        if (builder->in_flight.count == MAX_IN_FLIGHT)
            remove_in_flight(builder, 0);
        VEC_PUSH(builder->scratch, builder->in_flight, builder->spans.count);
    }
    VEC_PUSH(builder->scratch, builder->spans,
             (struct collective_span){start_ps, start_ps + own_ps, own_ps, 0, op, (uint16_t)device->number,
                                      op->phase != ASYNC_WHOLE});
}

/* If the CPU stands in as the device, its collectives are the ranges on the communication library's threads. */
static void add_cpu_calls(struct host_collectives_builder *builder, const struct device *device)
{
    struct device threads = {.traits = ACTIVITY_BIT(ACTIVITY_COMMUNICATION)};
    VEC_EACH (track, builder->host->tracks)
        if ((*track)->role == ROLE_THREAD && (*track)->stats.traits & threads.traits)
            VEC_PUSH(builder->scratch, threads.tracks, *track);
    EACH_DEVICE_EVENT (event, builder->scratch, &threads)
        if (annotation_is_cpu_collective(event.label->name))
            add_call(builder, device, event);
}

static void add_calls(struct host_collectives_builder *builder, const struct device *device)
{
    builder->in_flight.count = 0;
    if (host_devices(builder->host)->runs_operators) {
        add_cpu_calls(builder, device);
        return;
    }
    struct device communicating = *device;
    communicating.tracks = (track_vec){0};
    VEC_EACH (track, device->tracks)
        if ((*track)->stats.traits & ACTIVITY_BIT(ACTIVITY_COMMUNICATION))
            VEC_PUSH(builder->scratch, communicating.tracks, *track);
    EACH_DEVICE_EVENT (event, builder->scratch, &communicating)
        if (event.label->activity == ACTIVITY_COMMUNICATION)
            add_call(builder, device, event);
}

struct device_time_indexes {
    struct interval_index work, collectives, exposed;
};

static struct fleet_times times_within(const struct device_time_indexes *time, struct interval window)
{
    return (struct fleet_times){window, interval_index_length_within(&time->work, window),
                                interval_index_length_within(&time->collectives, window),
                                interval_index_length_within(&time->exposed, window)};
}

static void measure_device(void *context, size_t number, unsigned worker)
{
    (void)worker;
    const struct host_collectives_builder *builder = context;
    const struct device *device = &host_devices(builder->host)->all.items[number];
    struct pool *pool = pool_new(builder->scratch);
    size_t first = builder->first_calls[number], end = builder->first_calls[number + 1];
    struct work_intervals work = device_work_intervals(pool, device);
    interval_list collectives = {0};
    for (size_t i = first; i < end; i++)
        intervals_append(pool, &collectives, builder->spans.items[i].start_ps, builder->spans.items[i].end_ps);
    /* Between the start op and the done op, the device is not waiting for the transfer. Ranges on the CPU have no ops,
     * so they count whole. */
    bool has_ops = work.communication.count && !host_devices(builder->host)->runs_operators;
    interval_list exposed = intervals_subtract(pool, has_ops ? work.communication : collectives, work.hiding);
    struct device_time_indexes time = {interval_index_new(pool, work.hiding), interval_index_new(pool, collectives),
                                       interval_index_new(pool, exposed)};
    for (size_t i = first; i < end; i++) {
        /* With several transfers in flight, the device waits only for the one whose op it is running. */
        struct collective_span *call = &builder->spans.items[i];
        call->exposed_ps = MIN(
            interval_index_length_within(&time.exposed, (struct interval){call->start_ps, call->end_ps}), call->own_ps);
    }

    struct host_collectives *out = builder->out;
    const struct step_marks *marks = host_step_marks(builder->host);
    out->devices.items[device->number].whole = times_within(&time, builder->window);
    for (size_t step = 0; step < out->steps.count; step++) {
        size_t cell = step * out->devices.count + device->number;
        bool has_own = marks->by_device && !device->process->is_auxiliary;
        size_t own = step * host_devices(builder->host)->all.count + device->number;
        out->step_times[cell] = times_within(&time, has_own ? marks->by_device[own] : out->steps.items[step].window);
    }
    pool_free(pool);
}

static void list_devices_and_steps(struct host_collectives_builder *builder)
{
    struct host_collectives *out = builder->out;
    const struct devices *devices = host_devices(builder->host);
    bool has_main = false;
    VEC_EACH (device, devices->all)
        has_main |= !device->process->is_auxiliary;
    for (size_t i = 0; i < MIN(devices->all.count, UINT16_MAX); i++)
        VEC_PUSH(builder->pool, out->devices,
                 (struct fleet_device){.name = text_copy(builder->pool, str_of(devices->all.items[i].name)),
                                       .leads = !has_main || !devices->all.items[i].process->is_auxiliary});
    const struct step_marks *marks = host_step_marks(builder->host);
    out->steps_are_marked = marks->source == STEPS_MARKED;
    for (size_t i = 0; i < marks->all.count; i++)
        VEC_PUSH(builder->pool, out->steps,
                 (struct fleet_step){text_copy(builder->pool, str_of(step_mark_name(builder->scratch, marks, i))),
                                     marks->all.items[i].key, marks->all.items[i].window});
    out->step_times = NEW_ARRAY(builder->pool, struct fleet_times, out->steps.count * out->devices.count);
}

/* Returns the collective's position among the distinct ones. Ops that differ only in what is not kept, such as a
 * kernel's grid, share one. */
static uint32_t number_collective(struct host_collectives_builder *builder, struct map *numbers,
                                  struct collective_op *op)
{
    const struct collective *collective = &op->collective;
    struct collective_calls *calls = &builder->out->calls;
    if (!op->number) {
        uint64_t hash = hash_bytes(&collective->bytes, sizeof(double), hash_pair(collective->key, collective->flags));
        hash = hash_text(collective->name, hash_pair(collective->type, hash_text(collective->program_id, hash)));
        op->number = 1 + (uint32_t)map_number(builder->scratch, numbers, hash);
        if (op->number > calls->collectives.count)
            VEC_PUSH(builder->pool, calls->collectives, *collective);
    }
    return op->number - 1;
}

/* If a collective's group is as large as the number of this host's devices that ran it, it has no participant
 * elsewhere. */
static void mark_local(struct host_collectives_builder *builder)
{
    struct collective_calls *calls = &builder->out->calls;
    struct collective_device_count {
        uint32_t count, last;
    } *device_counts = NEW_ARRAY(builder->scratch, struct collective_device_count, calls->collectives.count);
    for (size_t i = 0; i < calls->count; i++) {
        struct collective_device_count *devices = &device_counts[calls->collective_numbers[i]];
        devices->count += devices->count == 0 || devices->last != calls->device_numbers[i];
        devices->last = calls->device_numbers[i];
    }
    for (size_t i = 0; i < calls->collectives.count; i++) {
        struct collective *collective = &calls->collectives.items[i];
        if (collective->group_size == device_counts[i].count &&
            !(collective->flags & (COLLECTIVE_SPLIT | COLLECTIVE_CROSS_SLICE)))
            collective->flags |= COLLECTIVE_LOCAL;
    }
}

static void write_columns(struct host_collectives_builder *builder)
{
    struct collective_calls *calls = &builder->out->calls;
    size_t count = calls->count = builder->spans.count;
    calls->starts_ps = NEW_ARRAY(builder->pool, int64_t, count);
    calls->durations_ps = NEW_ARRAY(builder->pool, int64_t, count);
    calls->exposed_ps = NEW_ARRAY(builder->pool, int64_t, count);
    calls->collective_numbers = NEW_ARRAY(builder->pool, uint32_t, count);
    calls->device_numbers = NEW_ARRAY(builder->pool, uint16_t, count);
    calls->ends_late = NEW_ARRAY(builder->pool, uint8_t, count);
    struct map numbers = {0};
    for (size_t i = 0; i < count; i++) {
        const struct collective_span *call = &builder->spans.items[i];
        calls->starts_ps[i] = call->start_ps;
        calls->durations_ps[i] = call->end_ps - call->start_ps;
        calls->exposed_ps[i] = call->exposed_ps;
        calls->collective_numbers[i] = number_collective(builder, &numbers, call->op);
        calls->device_numbers[i] = call->device;
        calls->ends_late[i] = call->ends_late;
    }
    mark_local(builder);
}

static int64_t integer_property(const struct host *host, const char *key)
{
    double number = argument_size(property_get(&host->properties, key));
    return number <= INT32_MAX ? (int64_t)number : -1;
}

const struct host_collectives *host_collectives_build(struct pool *pool, const struct host *host,
                                                      const struct interval *window,
                                                      const struct host_time_breakdown *breakdown)
{
    struct pool *scratch = pool_new(pool);
    struct host_collectives *out = NEW(pool, struct host_collectives);
    struct host_collectives_builder builder = {pool, scratch, host, out, .ops = {pool, scratch, host, {0}}};
    out->rank = integer_property(host, "rank");
    out->world_size = integer_property(host, "world_size");
    out->is_partial = host_is_partial(host);
    list_devices_and_steps(&builder);
    builder.window = window ? *window : (struct interval){host->dense_first_ps, host->dense_last_ps};
    builder.first_calls = NEW_ARRAY(scratch, size_t, out->devices.count + 1);
    for (size_t i = 0; i < out->devices.count; i++) {
        add_calls(&builder, &host_devices(host)->all.items[i]);
        builder.first_calls[i + 1] = builder.spans.count;
    }
    parallel_for(out->devices.count, measure_device, &builder);
    write_columns(&builder);
    pool_free(scratch);
    if (out->calls.count)
        out->idle_causes = find_host_idle_causes(pool, host, window, breakdown);
    return out;
}

static void *build_for_whole_host(struct pool *pool, const void *host)
{
    return (void *)host_collectives_build(pool, host, NULL, NULL);
}

const struct host_collectives *member_collectives(const struct session_host *member)
{
    if (member->collectives)
        return member->collectives;
    return member->host ? host_memoize(member->host, build_for_whole_host) : NULL;
}
