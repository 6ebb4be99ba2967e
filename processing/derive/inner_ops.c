#include "processing/derive/inner_ops.h"

#include "processing/derive/nesting.h"

/* Rounded times can put a tiny op inside its large neighbour, and the ops inside a kernel may state no cost. Neither
 * may take the outer op's cost away, so the inner ops must state at least half of that cost. */
bool inner_ops_state_cost(const struct attribution *attribution, const struct op_site *site, struct event event)
{
    const struct track *track = event.ref.track;
    if (event.label->kind != KIND_OP || track->role == ROLE_STREAM || !cost_is_known(site->cost))
        return false;
    bool by_flops = site->cost->flops > 0;
    double missing = (by_flops ? site->cost->flops : site->cost->bytes) / 2;
    struct event_cursor cursor = events_between(track, event.ref.index + 1, track->count, ANY_TRAITS);
    for (struct event inner; event_cursor_next(&cursor, &inner) && nests_within(inner, event.end_ps);) {
        const struct op_site *part = inner.label->kind == KIND_OP ? attribution_site_of(attribution, inner) : NULL;
        if (!part || !cost_is_known(part->cost))
            continue;
        double amount = by_flops ? part->cost->flops : part->cost->bytes;
        if (amount > 0 && event_duration(inner) > 0 && (missing -= amount) <= 0)
            return true;
        event_cursor_seek(&cursor, inner.end_ps);
    }
    return false;
}
