#include "processing/analysis/fleet/part.h"

#include "processing/analysis/fleet/describe.h"
#include "processing/base/sort.h"
#include "processing/derive/arguments.h"
#include "processing/derive/steps.h"
#include "processing/model/cursor.h"

enum { MAX_IN_FLIGHT = 256 };

/* An op that ends a transfer takes less than this if it has nothing to wait for. */
#define NO_WAIT_PS ((int64_t)2000000)

struct call_span {
    int64_t start_ps, end_ps;
    int64_t own_ps; /* that of its own ops */
    int64_t exposed_ps;
    struct description *description;
    uint16_t device;
    bool ends_late;
};

struct mapping {
    struct pool *pool, *scratch;
    const struct host *host;
    struct fleet_part *part;
    struct describer describer;
    VEC(struct call_span) calls;
    size_t *first_calls; /* by device, and one more */
    struct interval window;
    VEC(size_t) in_flight; /* those of the device at hand, oldest first */
};

/* The transfer that `done` names or, as a loop may hand it on under another name, the oldest one of its type. */
static ptrdiff_t find_opener(const struct mapping *mapping, const struct description *done)
{
    ptrdiff_t alike = -1;
    for (size_t i = 0; i < mapping->in_flight.count; i++) {
        const struct collective *open = &mapping->calls.items[mapping->in_flight.items[i]].description->collective;
        if (!text_is(open->program_id, done->collective.program_id))
            continue;
        if (text_is(open->name, done->opener))
            return (ptrdiff_t)i;
        const char *number = strrchr(open->name, '.'), *own_number = strrchr(done->collective.name, '.');
        bool same_number = text_is(number ? number : "", own_number ? own_number : "");
        if (text_is(open->type, done->collective.type) && (alike < 0 || same_number))
            alike = (ptrdiff_t)i;
    }
    /* An operand that is itself a start, and is not in flight, ran before the recording. */
    return strstr(done->opener, "-start") ? -1 : alike;
}

static void leave_flight(struct mapping *mapping, size_t position)
{
    size_t *items = mapping->in_flight.items;
    memmove(items + position, items + position + 1, (--mapping->in_flight.count - position) * sizeof *items);
}

static void add_call(struct mapping *mapping, const struct device *device, struct event_ref event)
{
    struct description *description = describe_collective(&mapping->describer, event);
    int64_t start_ps = event_get(event).start_ps, own_ps = event_duration(event_get(event));
    ptrdiff_t opener = description->phase == PHASE_DONE ? find_opener(mapping, description) : -1;
    if (opener >= 0) {
        struct call_span *call = &mapping->calls.items[mapping->in_flight.items[opener]];
        call->end_ps = MAX(call->end_ps, start_ps + own_ps);
        call->own_ps += own_ps;
        call->ends_late = own_ps < NO_WAIT_PS;
        call->description->collective.flags |= COLLECTIVE_ASYNC;
        leave_flight(mapping, (size_t)opener);
        return;
    }
    if (description->phase == PHASE_START) {
        if (mapping->in_flight.count == MAX_IN_FLIGHT)
            leave_flight(mapping, 0);
        VEC_PUSH(mapping->scratch, mapping->in_flight, mapping->calls.count);
    }
    VEC_PUSH(mapping->scratch, mapping->calls,
             (struct call_span){start_ps, start_ps + own_ps, own_ps, 0, description, (uint16_t)device->number,
                                description->phase != PHASE_WHOLE});
}

/* Where the CPU stands in as the device, its collectives are the ranges of Gloo's threads. */
static void add_gloo_calls(struct mapping *mapping, const struct device *device)
{
    struct device threads = {.traits = ACTIVITY_BIT(ACTIVITY_COMMUNICATION)};
    VEC_EACH (track, mapping->host->tracks)
        if ((*track)->role == ROLE_THREAD && (*track)->survey.traits & threads.traits)
            VEC_PUSH(mapping->scratch, threads.tracks, *track);
    struct work_cursor cursor;
    work_cursor_init(&cursor, mapping->scratch, &threads);
    for (struct event_ref event; work_cursor_next(&cursor, &event);)
        if (text_starts(event_get(event).label->name, "gloo:"))
            add_call(mapping, device, event);
}

static void add_calls(struct mapping *mapping, const struct device *device)
{
    mapping->in_flight.count = 0;
    if (host_devices(mapping->host)->runs_operators) {
        add_gloo_calls(mapping, device);
        return;
    }
    struct device communicating = *device;
    communicating.tracks = (track_vec){0};
    VEC_EACH (track, device->tracks)
        if ((*track)->survey.traits & ACTIVITY_BIT(ACTIVITY_COMMUNICATION))
            VEC_PUSH(mapping->scratch, communicating.tracks, *track);
    struct work_cursor cursor;
    work_cursor_init(&cursor, mapping->scratch, &communicating);
    for (struct event_ref event; work_cursor_next(&cursor, &event);)
        if (event_get(event).label->activity == ACTIVITY_COMMUNICATION)
            add_call(mapping, device, event);
}

/* Notes the time of the ops of the device's collectives, and returns the rest of its work. A memcpy, or a loop around
 * other ops, is neither. */
static interval_list sweep(struct pool *pool, const struct host *host, const struct device *device,
                           interval_list *own_ops)
{
    interval_list work = {0};
    bool runs_operators = host_devices(host)->runs_operators;
    struct work_cursor cursor;
    work_cursor_init(&cursor, pool, device);
    for (struct event_ref event; work_cursor_next(&cursor, &event);) {
        const struct label *label = event_get(event).label;
        if (label->activity == ACTIVITY_COMMUNICATION) {
            if (!runs_operators)
                intervals_append(pool, own_ops, event_get(event).start_ps, event_get(event).end_ps);
        } else if (label->kind != KIND_COPY && label->activity != ACTIVITY_CONTROL &&
                   label->activity != ACTIVITY_INPUT) {
            intervals_append(pool, &work, event_get(event).start_ps, event_get(event).end_ps);
        }
    }
    return work;
}

struct device_time {
    struct interval_index work, collectives, exposed;
};

static struct fleet_times times_within(const struct device_time *time, struct interval window)
{
    return (struct fleet_times){window, interval_index_length_within(&time->work, window),
                                interval_index_length_within(&time->collectives, window),
                                interval_index_length_within(&time->exposed, window)};
}

static void time_device(void *context, size_t number, unsigned worker)
{
    (void)worker;
    const struct mapping *mapping = context;
    const struct device *device = &host_devices(mapping->host)->all.items[number];
    struct pool *pool = pool_new(mapping->scratch);
    size_t first = mapping->first_calls[number], end = mapping->first_calls[number + 1];
    interval_list own_ops = {0};
    interval_list collectives = {0}, work = sweep(pool, mapping->host, device, &own_ops);
    for (size_t i = first; i < end; i++)
        intervals_append(pool, &collectives, mapping->calls.items[i].start_ps, mapping->calls.items[i].end_ps);
    /* Between the two ops of a transfer the device is not waiting for it. Gloo's ranges are not ops. */
    interval_list exposed = intervals_subtract(pool, own_ops.count ? own_ops : collectives, work);
    struct device_time time = {interval_index_new(pool, work), interval_index_new(pool, collectives),
                               interval_index_new(pool, exposed)};
    for (size_t i = first; i < end; i++) {
        /* Of several transfers in flight, the device waits for the one whose op it is in. */
        struct call_span *call = &mapping->calls.items[i];
        call->exposed_ps = MIN(
            interval_index_length_within(&time.exposed, (struct interval){call->start_ps, call->end_ps}), call->own_ps);
    }

    struct fleet_part *part = mapping->part;
    const struct step_marks *marks = host_step_marks(mapping->host);
    part->devices.items[device->number].whole = times_within(&time, mapping->window);
    for (size_t step = 0; step < part->steps.count; step++) {
        size_t cell = step * part->devices.count + device->number;
        bool has_own = marks->by_device && !device->process->is_auxiliary;
        size_t own = step * host_devices(mapping->host)->all.count + device->number;
        part->step_times[cell] = times_within(&time, has_own ? marks->by_device[own] : part->steps.items[step].window);
    }
    pool_free(pool);
}

static void list_devices_and_steps(struct mapping *mapping)
{
    struct fleet_part *part = mapping->part;
    const struct devices *devices = host_devices(mapping->host);
    bool has_main = false;
    VEC_EACH (device, devices->all)
        has_main |= !device->process->is_auxiliary;
    for (size_t i = 0; i < MIN(devices->all.count, UINT16_MAX); i++)
        VEC_PUSH(mapping->pool, part->devices,
                 (struct fleet_device){.name = text_copy(mapping->pool, str_of(devices->all.items[i].name)),
                                       .leads = !has_main || !devices->all.items[i].process->is_auxiliary});
    const struct step_marks *marks = host_step_marks(mapping->host);
    part->steps_are_marked = marks->source == STEPS_MARKED;
    for (size_t i = 0; i < marks->all.count; i++)
        VEC_PUSH(mapping->pool, part->steps,
                 (struct fleet_step){text_copy(mapping->pool, str_of(step_mark_name(mapping->scratch, marks, i))),
                                     marks->all.items[i].key, marks->all.items[i].window});
    part->step_times = NEW_ARRAY(mapping->pool, struct fleet_times, part->steps.count * part->devices.count);
}

/* Descriptions that differ only in what is not kept, such as a kernel's grid, are one collective. */
static uint32_t number_collective(struct mapping *mapping, struct map *numbers, struct description *description)
{
    const struct collective *collective = &description->collective;
    struct collective_log *log = &mapping->part->log;
    if (!description->number) {
        uint64_t hash = hash_bytes(&collective->bytes, sizeof(double), hash_pair(collective->key, collective->flags));
        hash = hash_text(collective->name, hash_text(collective->type, hash_text(collective->program_id, hash)));
        description->number = 1 + (uint32_t)map_number(mapping->scratch, numbers, hash);
        if (description->number > log->collectives.count)
            VEC_PUSH(mapping->pool, log->collectives, *collective);
    }
    return description->number - 1;
}

/* A group that is exactly the devices that ran it here has no member elsewhere. */
static void mark_local(struct mapping *mapping)
{
    struct collective_log *log = &mapping->part->log;
    struct runners {
        uint32_t count, last;
    } *runners = NEW_ARRAY(mapping->scratch, struct runners, log->collectives.count);
    for (size_t i = 0; i < log->count; i++) {
        struct runners *of = &runners[log->collective_numbers[i]];
        of->count += of->count == 0 || of->last != log->device_numbers[i];
        of->last = log->device_numbers[i];
    }
    for (size_t i = 0; i < log->collectives.count; i++) {
        struct collective *collective = &log->collectives.items[i];
        if (collective->group_size == runners[i].count &&
            !(collective->flags & (COLLECTIVE_SPLIT | COLLECTIVE_CROSS_SLICE)))
            collective->flags |= COLLECTIVE_LOCAL;
    }
}

static void write_log(struct mapping *mapping)
{
    struct collective_log *log = &mapping->part->log;
    size_t count = log->count = mapping->calls.count;
    log->starts = NEW_ARRAY(mapping->pool, int64_t, count);
    log->durations = NEW_ARRAY(mapping->pool, int64_t, count);
    log->exposed = NEW_ARRAY(mapping->pool, int64_t, count);
    log->collective_numbers = NEW_ARRAY(mapping->pool, uint32_t, count);
    log->device_numbers = NEW_ARRAY(mapping->pool, uint16_t, count);
    log->ends_late = NEW_ARRAY(mapping->pool, uint8_t, count);
    struct map numbers = {0};
    for (size_t i = 0; i < count; i++) {
        const struct call_span *call = &mapping->calls.items[i];
        log->starts[i] = call->start_ps;
        log->durations[i] = call->end_ps - call->start_ps;
        log->exposed[i] = call->exposed_ps;
        log->collective_numbers[i] = number_collective(mapping, &numbers, call->description);
        log->device_numbers[i] = call->device;
        log->ends_late[i] = call->ends_late;
    }
    mark_local(mapping);
}

static int64_t whole_property(const struct host *host, const char *key)
{
    double number = argument_size(property_get(&host->properties, key));
    return number <= INT32_MAX ? (int64_t)number : -1;
}

const struct fleet_part *fleet_part_build(struct pool *pool, const struct host *host, const struct interval *window,
                                          const struct host_usage *usage)
{
    struct pool *scratch = pool_new(pool);
    struct fleet_part *part = NEW(pool, struct fleet_part);
    struct mapping mapping = {pool, scratch, host, part, .describer = {pool, scratch, host, {0}}};
    part->rank = whole_property(host, "rank");
    part->world_size = whole_property(host, "world_size");
    part->is_partial = host_is_partial(host);
    list_devices_and_steps(&mapping);
    mapping.window = window ? *window : (struct interval){host->dense_first_ps, host->dense_last_ps};
    mapping.first_calls = NEW_ARRAY(scratch, size_t, part->devices.count + 1);
    for (size_t i = 0; i < part->devices.count; i++) {
        add_calls(&mapping, &host_devices(host)->all.items[i]);
        mapping.first_calls[i + 1] = mapping.calls.count;
    }
    parallel_for(part->devices.count, time_device, &mapping);
    write_log(&mapping);
    pool_free(scratch);
    if (part->log.count)
        fleet_part_add_idle_causes(pool, part, host, window, usage);
    return part;
}

static void *build_whole_part(struct pool *pool, const void *host)
{
    return (void *)fleet_part_build(pool, host, NULL, NULL);
}

const struct fleet_part *host_fleet_part(const struct host *host)
{
    return host_memoize(host, build_whole_part);
}
