/* device_work.h - the one definition of a device's work, of the kinds of work, and so of busy time.
 *
 * A device's work is every event that the device ran (see device_runs()), with two exceptions, both on the CPU:
 *   - An op that XLA hands to its thread pool lasts until the pool has completed it, and the device stays busy until
 *     the op's end marker (cpu_work/thread_pool_time.h).
 *   - Where the CPU stands in as the device, a thread does no work while it compiles or loads input, whatever operators
 *     it records meanwhile (cpu_work/operator_pauses.h).
 *
 * Busy time is the length of the union of the work. Communication, copies and loops are work too, so they keep a device
 * busy. The shares that are made from busy time are in analysis/time/busy_share.h. */
#pragma once

#include "processing/derive/cpu_work/operator_pauses.h"
#include "processing/derive/cpu_work/thread_pool_time.h"
#include "processing/derive/device_cursor.h"

/* When several kinds of work run at once, the time belongs to the first of them in this order. So communication and
 * copies count only where compute does not hide them, and a loop counts only where none of its body runs. */
enum work_kind {
    WORK_COMPUTE,
    WORK_COPY_OP, /* an op or kernel that copies, and so occupies the cores */
    WORK_COMMUNICATION,
    WORK_MEMCPY,
    WORK_INFEED,
    WORK_CONTROL, /* a loop, a call or a megacore fusion */
    WORK_KIND_COUNT
};

/* The label must be that of a device's work. */
HOT_INLINE enum work_kind work_kind_of(const struct label *label)
{
    static const uint8_t by_activity[ACTIVITY_COUNT] = {[ACTIVITY_COMMUNICATION] = WORK_COMMUNICATION,
                                                        [ACTIVITY_COPY] = WORK_COPY_OP,
                                                        [ACTIVITY_INPUT] = WORK_INFEED,
                                                        [ACTIVITY_CONTROL] = WORK_CONTROL};
    if (UNLIKELY(label->traits & (KIND_BIT(KIND_COPY) | WRAPS_OPS_BIT)))
        return label->kind == KIND_COPY ? WORK_MEMCPY : WORK_CONTROL;
    return (enum work_kind)by_activity[label->activity];
}

/* Whether the work hides a collective that runs beside it. */
HOT_INLINE bool work_hides_collectives(const struct label *label)
{
    return work_kind_of(label) < WORK_COMMUNICATION;
}

/* What turns the events of a device into its work. Both members are NULL if the events are the work as they stand. */
struct work_rules {
    const struct thread_pool_times *pool_times;
    const struct operator_pauses *pauses;
};

struct work_rules device_work_rules(const struct device *device);

/* Whether an event that the device ran is work. */
HOT_INLINE bool work_includes(struct work_rules rules, struct event event)
{
    return !rules.pauses || !(event.label->traits & PAUSE_BITS ||
                              pauses_hold(&rules.pauses->by_track[event.ref.track->number].all, event.start_ps));
}

/* When the work of an event that the device ran was complete. That is never before the event's own end. */
HOT_INLINE int64_t work_end_ps(struct work_rules rules, struct event event)
{
    return event.end_ps + (rules.pool_times ? thread_pool_time_ps(rules.pool_times, event.ref) : 0);
}

struct device_work_cursor {
    struct device_cursor events;
    struct work_rules rules;
    struct event ahead; /* read from `events` but not yet given out, unless its label is NULL */
    size_t next_piece;  /* a position in the pauses' `resumed`, or in the thread pool's `tails` */
};

HOT_INLINE struct device_work_cursor device_work_cursor_new(struct pool *pool, const struct device *device)
{
    return (struct device_work_cursor){.events = device_cursor_new(pool, device), .rules = device_work_rules(device)};
}

/* The part of device_work_next() that is not inlined. The result has no label if no work is left. */
struct event device_work_next_on_cpu(struct device_work_cursor *cursor);

/* Fills `event` with the next piece of work, or returns false if none is left. The times are those of the work, and may
 * differ from those of the event that `ref` names. An operator that a pause interrupts comes in several pieces. */
HOT_INLINE bool device_work_next(struct device_work_cursor *cursor, struct event *event)
{
    if (UNLIKELY(cursor->rules.pauses || cursor->rules.pool_times)) {
        *event = device_work_next_on_cpu(cursor);
        return event->label != NULL;
    }
    return device_cursor_next(&cursor->events, event);
}

/* Loops `name`, a struct event, over a device's work in order of start. `break` and `continue` work as in any loop. */
#define EACH_DEVICE_WORK(name, pool, of_device)                                                                        \
    for (struct device_work_cursor name##_cursor = device_work_cursor_new(pool, of_device);                            \
         name##_cursor.events.device; name##_cursor.events.device = NULL)                                              \
        for (struct event name; device_work_next(&name##_cursor, &name);)

struct work_intervals {
    interval_list hiding;        /* the union of the work for which work_hides_collectives() holds */
    interval_list communication; /* the union of the work of WORK_COMMUNICATION */
};

/* Takes one pass over the device's work. The lists live in `pool`. */
struct work_intervals device_work_intervals(struct pool *pool, const struct device *device);

/* Returns the TensorCore of a SparseCore's chip. The result is NULL for any other device, and if that TensorCore ran
 * nothing. */
const struct device *device_tensor_core(const struct host *host, const struct device *device);

/* Returns the part of `communication` that costs the device time: what its own `hiding` work leaves. A SparseCore's
 * collective also costs no time of its own while the TensorCore computes, or waits for a collective. */
interval_list device_exposed_intervals(struct pool *pool, const struct host *host, const struct device *device,
                                       interval_list communication, interval_list hiding);
