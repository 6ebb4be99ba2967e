/* device_work.h - the one definition of a device's work, of the kinds of work, and so of busy time.
 *
 * A device's work is every event that the device ran (see device_runs()), with one exception. Where the CPU stands in
 * as the device, an operator that loads input or compiles is not work, and neither is an operator that the compiler
 * only traces.
 *
 * Busy time is the length of the union of the work. Communication, copies and loops are work too, so they keep a device
 * busy. The shares that are made from busy time are in analysis/time/busy_share.h. */
#pragma once

#include "processing/derive/device_cursor.h"

/* When several kinds of work run at once, the time belongs to the first of them in this order. So communication and
 * copies count only where compute does not hide them, and a loop counts only where none of its body runs. */
enum work_kind { WORK_COMPUTE, WORK_COMMUNICATION, WORK_COPY, WORK_INFEED, WORK_CONTROL, WORK_KIND_COUNT };

/* The label must be that of a device's work. */
HOT_INLINE enum work_kind work_kind_of(const struct label *label)
{
    static const uint8_t by_activity[ACTIVITY_COUNT] = {[ACTIVITY_COMMUNICATION] = WORK_COMMUNICATION,
                                                        [ACTIVITY_COPY] = WORK_COPY,
                                                        [ACTIVITY_INPUT] = WORK_INFEED,
                                                        [ACTIVITY_CONTROL] = WORK_CONTROL};
    return (enum work_kind)by_activity[label->activity];
}

/* Whether the work hides a collective that runs beside it, in the tables of hosts and of communication. Besides
 * compute, that is an op or kernel that copies, since it occupies the cores. A memcpy does not. */
HOT_INLINE bool work_hides_collectives(const struct label *label)
{
    enum work_kind kind = work_kind_of(label);
    return (kind == WORK_COMPUTE || kind == WORK_COPY) && label->kind != KIND_COPY;
}

struct device_work_cursor {
    struct device_cursor events;
    const struct track *compiling_track; /* of the latest operator that compiles, or NULL */
    int64_t compiling_end_ps;
};

/* Fills `event` with the next piece of work, or returns false if none is left. */
HOT_INLINE bool device_work_next(struct device_work_cursor *cursor, struct event *event)
{
    while (device_cursor_next(&cursor->events, event)) {
        if (event->label->kind != KIND_OPERATOR)
            return true;
        /* torch.compile records its own phases as operators, and inside them the operators that it only traces. */
        if (event->ref.track == cursor->compiling_track && event->start_ps < cursor->compiling_end_ps)
            continue;
        if (event->label->activity == ACTIVITY_COMPILE) {
            cursor->compiling_track = event->ref.track;
            cursor->compiling_end_ps = event->end_ps;
        } else if (event->label->activity != ACTIVITY_INPUT) {
            return true;
        }
    }
    return false;
}

/* Loops `name`, a struct event, over a device's work in order of start. `break` and `continue` work as in any loop. */
#define EACH_DEVICE_WORK(name, pool, of_device)                                                                        \
    for (struct device_work_cursor name##_cursor = {.events = device_cursor_new(pool, of_device)};                     \
         name##_cursor.events.device; name##_cursor.events.device = NULL)                                              \
        for (struct event name; device_work_next(&name##_cursor, &name);)

struct work_intervals {
    interval_list hiding;        /* the union of the work for which work_hides_collectives() holds */
    interval_list communication; /* the union of the work of WORK_COMMUNICATION */
};

/* Takes one pass over the device's events. Unlike in busy time, a CPU's operators that compile count here, as
 * compute. The lists live in `pool`. */
struct work_intervals device_work_intervals(struct pool *pool, const struct device *device);
