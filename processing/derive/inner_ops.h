/* inner_ops.h - ops whose cost is that of the recorded ops inside them, so that a sum over ops must leave them out.
 *
 * A loop or a call is always such an op. Any other op, like a TPU's megacore fusion, is told by its events. */
#pragma once

#include "processing/derive/attribution/tables.h"

/* The part of op_holds_ops() that is not inlined. */
bool inner_ops_state_cost(const struct attribution *attribution, const struct op_site *site, struct event event);

/* `site` must be the event's. Most ops cost one comparison, and no event is read for more than one op around it. */
HOT_INLINE bool op_holds_ops(const struct attribution *attribution, const struct op_site *site, struct event event)
{
    if (site->activity == ACTIVITY_CONTROL)
        return true;
    const struct track *track = event.ref.track;
    struct event_cursor later = events_between(track, event.ref.index + 1, track->count, ANY_TRAITS);
    return event_cursor_next_start(&later) < event.end_ps && inner_ops_state_cost(attribution, site, event);
}
