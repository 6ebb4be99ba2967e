#include "processing/analysis/fleet/host_collectives.h"

#include <assert.h>

#include "processing/analysis/fleet/collective_spans.h"
#include "processing/derive/arguments.h"
#include "processing/derive/derived_tracks.h"
#include "processing/derive/device_work.h"
#include "processing/derive/steps.h"
#include "processing/derive/steps/iterations.h"
#include "processing/derive/waits.h"

struct host_collectives_builder {
    struct pool *pool, *scratch;
    const struct host *host;
    struct host_collectives *out;
    struct device_spans *calls; /* by device */
    struct interval window;
    int64_t *exposed_in_window_ps; /* by call, over all devices; NULL for a whole host */
};

struct device_time_indexes {
    struct interval_index work, collectives, exposed;
};

static struct fleet_times times_within(const struct device_time_indexes *time, struct interval window)
{
    return (struct fleet_times){window, interval_index_length_within(&time->work, window),
                                interval_index_length_within(&time->collectives, window),
                                interval_index_length_within(&time->exposed, window)};
}

static struct fleet_times times_in_phase(const struct device_time_indexes *time, struct interval window,
                                         interval_list phase_windows)
{
    struct fleet_times sum = {.window = window};
    VEC_EACH (each, phase_windows) {
        struct fleet_times part = times_within(time, *each);
        sum.work_ps += part.work_ps;
        sum.total_ps += part.total_ps;
        sum.exposed_ps += part.exposed_ps;
    }
    return sum;
}

/* If the CPU stands in as the device, it communicates in the operators that hand collectives over, and while it waits
 * for collectives and for nothing else. The breakdown of time (analysis/time/sweep.h) counts the same. */
static interval_list cpu_communication(struct pool *pool, const struct waits *waits, interval_list operators)
{
    interval_list all =
        intervals_subtract(pool, intervals_subtract(pool, waits->communication, waits->input), waits->compile);
    VEC_EACH (interval, operators)
        VEC_PUSH(pool, all, *interval);
    intervals_merge(&all);
    return intervals_intersect(pool, all, waits->communication);
}

static void measure_device(void *context, size_t number, unsigned worker)
{
    (void)worker;
    const struct host_collectives_builder *builder = context;
    const struct device *device = &host_devices(builder->host)->all.items[number];
    struct pool *pool = pool_new(builder->scratch);
    const struct device_spans *calls = &builder->calls[number];
    struct work_intervals work = device_work_intervals(pool, device);
    interval_list collectives = {0};
    VEC_EACH (call, calls->spans)
        intervals_append(pool, &collectives, call->start_ps, call->end_ps);
    /* Between the start op and the done op, the device is not waiting for the transfer. */
    interval_list occupied = intervals_intersect(pool, work.communication, collectives);
    if (host_devices(builder->host)->runs_operators && collectives.count) {
        collectives = host_waits(builder->host)->communication;
        occupied = cpu_communication(pool, host_waits(builder->host), work.communication);
    }
    interval_list exposed = device_exposed_intervals(pool, builder->host, device, occupied, work.hiding);
    struct device_time_indexes time = {interval_index_new(pool, work.hiding), interval_index_new(pool, collectives),
                                       interval_index_new(pool, exposed)};
    size_t row = 0;
    for (size_t i = 0; i < number; i++)
        row += builder->calls[i].spans.count;
    VEC_EACH (call, calls->spans) {
        /* With several transfers in flight, the device waits only for the one whose op it is running. */
        call->exposed_ps = MIN(
            interval_index_length_within(&time.exposed, (struct interval){call->start_ps, call->end_ps}), call->own_ps);
        struct interval inside = {MAX(call->start_ps, builder->window.start_ps),
                                  MIN(call->end_ps, builder->window.end_ps)};
        if (builder->exposed_in_window_ps && inside.start_ps < inside.end_ps)
            builder->exposed_in_window_ps[row] =
                MIN(interval_index_length_within(&time.exposed, inside), call->exposed_ps);
        row++;
    }

    struct host_collectives *out = builder->out;
    const struct step_marks *marks = host_step_marks(builder->host);
    out->devices.items[device->number].whole = out->has_phase
                                                   ? times_in_phase(&time, builder->window, out->phase_windows)
                                                   : times_within(&time, builder->window);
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
        hash = hash_pair(hash, collective->groups_number);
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
            collective->flags = (collective->flags | COLLECTIVE_LOCAL) & ~(uint32_t)COLLECTIVE_MAYBE_SPLIT;
    }
}

static void write_columns(struct host_collectives_builder *builder)
{
    struct collective_calls *calls = &builder->out->calls;
    size_t count = calls->count, i = 0;
    calls->starts_ps = NEW_ARRAY(builder->pool, int64_t, count);
    calls->durations_ps = NEW_ARRAY(builder->pool, int64_t, count);
    calls->exposed_ps = NEW_ARRAY(builder->pool, int64_t, count);
    calls->offloaded_ps = NEW_ARRAY(builder->pool, int64_t, count);
    calls->collective_numbers = NEW_ARRAY(builder->pool, uint32_t, count);
    calls->device_numbers = NEW_ARRAY(builder->pool, uint16_t, count);
    calls->track_numbers = NEW_ARRAY(builder->pool, uint16_t, count);
    calls->ends_late = NEW_ARRAY(builder->pool, uint8_t, count);
    struct map numbers = {0};
    for (size_t device = 0; device < builder->out->devices.count; device++)
        VEC_EACH (call, builder->calls[device].spans) {
            calls->offloaded_ps[i] = interval_length(call->offloaded);
            calls->starts_ps[i] = call->start_ps;
            calls->durations_ps[i] = call->end_ps - call->start_ps;
            calls->exposed_ps[i] = call->exposed_ps;
            calls->collective_numbers[i] = number_collective(builder, &numbers, call->op);
            calls->device_numbers[i] = (uint16_t)device;
            calls->track_numbers[i] = track_is_computed(builder->host, call->track)
                                          ? NO_CALL_TRACK
                                          : (uint16_t)MIN(call->track->number, NO_CALL_TRACK);
            calls->ends_late[i++] = call->ends_late;
        }
    mark_local(builder);
}

static int64_t integer_property(const struct host *host, const char *key)
{
    double number = argument_size(property_get(&host->properties, key));
    return number <= INT32_MAX ? (int64_t)number : -1;
}

static struct host_collectives *find_calls(struct pool *pool, const struct host *host, const struct interval *window,
                                           enum serving_phase phase, bool has_only_times)
{
    struct pool *scratch = pool_new(pool);
    struct host_collectives *out = NEW(pool, struct host_collectives);
    struct host_collectives_builder builder = {.pool = pool, .scratch = scratch, .host = host, .out = out};
    out->rank = integer_property(host, "rank");
    out->world_size = integer_property(host, "world_size");
    out->has_subgroups = integer_property(host, "pg_count") > 1;
    out->is_partial = host_is_partial(host);
    out->has_only_times = has_only_times;
    list_devices_and_steps(&builder);
    builder.window = window ? *window : (struct interval){host->dense_first_ps, host->dense_last_ps};
    out->has_phase = phase != SERVING_ALL;
    if (phase)
        out->phase_windows =
            intervals_intersect(pool, (interval_list){&builder.window, 1, 1}, host_phase_windows(host, NULL, phase));
    struct collective_op_cache ops = {.pool = pool, .scratch = scratch, .host = host};
    builder.calls = find_collective_spans(&ops, out->devices.count);
    out->calls.group_texts = ops.group_texts;
    for (size_t device = 0; device < out->devices.count; device++)
        out->calls.count += builder.calls[device].spans.count;
    if (window)
        builder.exposed_in_window_ps = out->calls.exposed_in_window_ps = NEW_ARRAY(pool, int64_t, out->calls.count);
    if (!has_only_times)
        parallel_for(out->devices.count, measure_device, &builder);
    write_columns(&builder);
    pool_free(scratch);
    return out;
}

const struct host_collectives *host_collectives_build(struct pool *pool, const struct host *host,
                                                      const struct interval *window, enum serving_phase phase,
                                                      const struct host_time_breakdown *breakdown)
{
    struct host_collectives *out = find_calls(pool, host, window, phase, false);
    if (out->calls.count)
        out->idle_causes = find_host_idle_causes(pool, host, window, breakdown);
    return out;
}

static void *build_for_whole_host(struct pool *pool, const void *host)
{
    return (void *)host_collectives_build(pool, host, NULL, SERVING_ALL, NULL);
}

const struct host_collectives *member_collectives(const struct session_host *member)
{
    assert(!member->collectives || !member->collectives->has_only_times);
    if (member->collectives)
        return member->collectives;
    return member->host ? host_memoize(member->host, build_for_whole_host) : NULL;
}

static void *find_times(struct pool *pool, const void *host)
{
    return find_calls(pool, host, NULL, SERVING_ALL, true);
}

const struct host_collectives *member_collective_times(const struct session_host *member)
{
    if (member->collectives)
        return member->collectives;
    return member->host ? host_memoize(member->host, find_times) : NULL;
}
