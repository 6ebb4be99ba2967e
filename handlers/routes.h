/* routes.h - the views that views.def lists. HTTP and `ridgeline query` both walk them. */
#pragma once

#include "handlers/request.h"

enum route_need { NEEDS_NOTHING, NEEDS_CATALOG, NEEDS_STATUS, NEEDS_SESSION };

struct route {
    const char *name;
    void (*handle)(struct request *);
    enum route_need need;
    const char *parameters; /* those it takes, between spaces, besides `session` and `version` */
    const char *summary;
    /* NULL if the view needs loaded hosts. Otherwise it merges aggregates, and this says whether summaries hold all
     * those of a request, so that no host is read again. */
    bool (*is_stored)(const struct request *);
    bool is_scheduled;          /* its requests come in floods, so they queue for the cores */
    bool works_without_capture; /* where the paths hold no capture, it answers from side files alone */
};

extern const struct route routes[];
extern const size_t route_count;

/* Fails with ERR_NOT_FOUND, naming the views. */
const struct route *route_find(struct pool *pool, const char *name);

/* Whether the view takes `session`, `version` and `clocks` besides its own parameters. */
static inline bool route_has_session(const struct route *route)
{
    return route->need == NEEDS_STATUS || route->need == NEEDS_SESSION;
}

/* The names of the view's own parameters. */
text_list route_parameter_names(struct pool *pool, const struct route *route);
bool route_takes(const struct route *route, const char *key);

/* The `is_stored` of most views: it names no device and no range of time. */
bool route_covers_whole_hosts(const struct request *request);

/* Fails for a parameter that is unknown or given twice. Call it before loading anything. */
void route_check(const struct route *route, const struct request *request);
