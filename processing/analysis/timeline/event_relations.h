/* event_relations.h - the events around one event: its neighbours, what led to it, and what it is linked to. */
#pragma once

#include "processing/derive/links.h"
#include "processing/derive/nesting.h"
#include "processing/model/tiles/lanes.h"

/* A reference has no track where there is no such event. */
struct event_relations {
    size_t lane;
    struct event_ref parent;         /* none on a stream, where events only overlap */
    struct event_ref previous, next; /* in the same lane */
    event_chain chain;               /* nearest first */
    struct link_list links;
};

struct event_relations event_relations_find(struct pool *pool, const struct host *host, struct event_ref event);
