#include "processing/derive/device_work.h"

#include "processing/semantics/ops/collective_names.h"

struct work_rules device_work_rules(const struct device *device)
{
    struct work_rules rules = {0};
    if (!device->host)
        return rules;
    if (device->traits & KIND_BIT(KIND_OP)) {
        const struct thread_pool_times *pool_times = host_thread_pool_times(device->host);
        rules.pool_times = pool_times->by_event.count || pool_times->tails.count ? pool_times : NULL;
    } else {
        VEC_EACH (track, device->tracks)
            if (thread_has_pauses(*track))
                rules.pauses = host_operator_pauses(device->host);
    }
    return rules;
}

static void read_ahead(struct device_work_cursor *cursor)
{
    struct work_rules rules = cursor->rules;
    for (struct event event; !cursor->ahead.label && device_cursor_next(&cursor->events, &event);) {
        if (!work_includes(rules, event))
            continue;
        event.end_ps = work_end_ps(rules, event);
        if (rules.pauses)
            event.end_ps = MIN(event.end_ps,
                               pauses_next_start(&rules.pauses->by_track[event.ref.track->number].all, event.start_ps));
        cursor->ahead = event;
    }
}

/* Returns the device's next piece of work that no event of its own begins, or NULL. */
static const struct event *peek_piece(struct device_work_cursor *cursor)
{
    struct work_rules rules = cursor->rules;
    const struct event *pieces = rules.pauses ? rules.pauses->resumed.items : rules.pool_times->tails.items;
    size_t count = rules.pauses ? rules.pauses->resumed.count : rules.pool_times->tails.count;
    for (; cursor->next_piece < count; cursor->next_piece++)
        if (device_runs(cursor->events.device, pieces[cursor->next_piece].label))
            return &pieces[cursor->next_piece];
    return NULL;
}

struct event device_work_next_on_cpu(struct device_work_cursor *cursor)
{
    read_ahead(cursor);
    struct event next = cursor->ahead;
    const struct event *piece = peek_piece(cursor);
    if (piece && (!next.label || piece->start_ps < next.start_ps)) {
        cursor->next_piece++;
        return *piece;
    }
    cursor->ahead.label = NULL;
    return next;
}

struct work_intervals device_work_intervals(struct pool *pool, const struct device *device)
{
    struct work_intervals intervals = {0};
    EACH_DEVICE_WORK (event, pool, device)
        if (work_kind_of(event.label) == WORK_COMMUNICATION)
            intervals_append(pool, &intervals.communication, event.start_ps, event.end_ps);
        else if (work_hides_collectives(event.label))
            intervals_append(pool, &intervals.hiding, event.start_ps, event.end_ps);
    return intervals;
}

const struct device *device_tensor_core(const struct host *host, const struct device *device)
{
    if (device->process->kind != PROCESS_SPARSE_CORE)
        return NULL;
    uint64_t chip = core_chip_key(device->process->name);
    VEC_EACH (other, host_devices(host)->all)
        if (other->process->kind == PROCESS_TENSOR_CORE && core_chip_key(other->process->name) == chip)
            return other;
    return NULL;
}

interval_list device_exposed_intervals(struct pool *pool, const struct host *host, const struct device *device,
                                       interval_list communication, interval_list hiding)
{
    interval_list exposed = intervals_subtract(pool, communication, hiding);
    const struct device *tensor_core = exposed.count ? device_tensor_core(host, device) : NULL;
    if (!tensor_core)
        return exposed;
    struct work_intervals main = device_work_intervals(pool, tensor_core);
    return intervals_subtract(pool, intervals_subtract(pool, exposed, main.hiding), main.communication);
}
