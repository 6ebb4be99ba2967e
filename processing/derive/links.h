/* links.h - what led to an event and what it led to: launches, flows, and producers and consumers.
 * The index is built on first use, then immutable. The events are those of the file's own tracks. */
#pragma once

#include "processing/model/host.h"

struct link {
    struct event_ref other;
    bool is_incoming;
};

struct link_list {
    VEC(struct link) first; /* at most MAX_LINKS */
    size_t total;
};

enum { MAX_LINKS = 200 };

struct link_list event_links(struct pool *pool, const struct host *host, struct event_ref event);

enum relation { RELATION_INSIDE, RELATION_LAUNCHED_BY, RELATION_FORWARD_OP };

struct chain_step {
    struct event_ref event;
    enum relation relation; /* of the step before it to this one */
};

typedef VEC(struct chain_step) event_chain;

/* Outwards and back in time: from a kernel to its launch, its operator, its forward op and the Python frames. */
event_chain event_causes(struct pool *pool, const struct host *host, struct event_ref event);
