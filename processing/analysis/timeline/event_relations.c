#include "processing/analysis/timeline/event_relations.h"

#include "processing/derive/derived_tracks.h"

struct event_relations event_relations_find(struct pool *pool, const struct host *host, struct event_ref event)
{
    struct lane_position position = lanes_locate(event);
    const struct lane *lane = &track_lanes(event.track)->items[position.lane];
    struct event_relations relations = {.lane = position.lane};
    if (event.track->role != ROLE_STREAM)
        relations.parent = lanes_parent(event);
    if (position.at > 0)
        relations.previous = (struct event_ref){event.track, lane_member(lane, position.at - 1)};
    if (position.at + 1 < lane->count)
        relations.next = (struct event_ref){event.track, lane_member(lane, position.at + 1)};
    if (!track_is_computed(host, event.track) && event.track->role != ROLE_OUTLIERS) {
        relations.chain = event_causes(pool, host, event);
        relations.links = event_links(pool, host, event);
    }
    return relations;
}
