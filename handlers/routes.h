/* routes.h - the table of views. HTTP, `ridgeline query`, the help text and the `api` view all walk it. */
#pragma once

#include "handlers/view_interface.h"

/* What must be in the request before the handler runs. */
enum route_need { NEEDS_NOTHING, NEEDS_CATALOG, NEEDS_STATUS, NEEDS_SESSION };

struct route {
    const char *name;
    void (*handle)(struct request *);
    const struct view_interface *interface;
    const char *summary;
    /* NULL if the view visits the hosts. Otherwise the view merges aggregates, and this function says whether the
     * summaries hold every aggregate that a request needs, so that no host is read again. */
    bool (*is_stored)(const struct request *);
    enum route_need need;
    unsigned selection_traits; /* see enum selection_trait */
    bool draws_timeline;       /* it needs the lanes of the tracks, so a host that it loads is laid out as it is read */
    bool accepts_previews;     /* of a fleet it reads only events and previews, so it waits for no whole summary */
    bool is_scheduled;         /* its requests come in floods, so they queue for the cores */
    bool works_without_capture; /* where the paths hold no capture, it answers from side files alone */
};

extern const struct route routes[];
extern const size_t route_count;

/* Fails with ERR_NOT_FOUND, naming the views. */
const struct route *route_find(struct pool *pool, const char *name);

/* Whether the view takes the parameters of SESSION_GROUP besides its own parameters. */
static inline bool route_has_session(const struct route *route)
{
    return route->need == NEEDS_STATUS || route->need == NEEDS_SESSION;
}

/* These two cover the view's own parameters. */
text_list route_parameter_names(struct pool *pool, const struct route *route);
bool route_takes(const struct route *route, const char *key);

/* Fails for a parameter that is unknown or given twice. Call it before loading anything. */
void route_check(const struct route *route, const struct request *request);
