/* overhang.h - how long an op on XLA's CPU threads goes on after its event has ended.
 *
 * An op that hands its work to a thread pool returns at once, and a later event named "end: NAME" marks its true end.
 * Rates over the event alone would be too high. Built on first use, then immutable. */
#pragma once

#include "processing/derive/attribution/attribution.h"

struct overhangs {
    struct map by_event;
};

const struct overhangs *host_overhangs(const struct host *host);

static inline uint64_t overhang_key(struct event_ref event)
{
    return (uint64_t)event.track->number << 32 | event.index;
}

static inline int64_t overhang_ps(const struct overhangs *overhangs, struct event_ref event)
{
    return (int64_t)map_get(&overhangs->by_event, overhang_key(event));
}
