/* request.h - what a handler is given, and the reading of its parameters. A bad parameter fails with ERR_BAD_REQUEST.
 */
#pragma once

#include "processing/base/json_writer.h"
#include "processing/model/session.h"

struct catalog;
struct ceiling_inputs;
struct power_placement;
struct session_wish;

struct parameter {
    const char *key, *value;
};

enum load_state { LOAD_UNLOADED, LOAD_LOADING, LOAD_READY, LOAD_FAILED };

struct load_status {
    enum load_state state;
    double progress;
    const char *failure; /* or NULL */
};

struct request {
    struct pool *pool; /* freed when the reply has been sent */
    const struct parameter *parameters;
    size_t parameter_count;

    /* The one that the route needs. */
    const struct catalog *catalog;
    struct load_status status;
    const struct session *session;

    /* For request_ceiling_inputs(). Either may be NULL. */
    const struct ceiling_inputs *ceiling_flags;
    void (*read_reports)(void *state, struct ceiling_inputs *inputs);
    void *reports_state;
    /* For request_power_placement(), and given `reports_state` too. It may be NULL. */
    const struct power_placement *(*place_power)(void *state);

    /* For views of several sessions (other_session.h). */
    void (*visit_session)(const struct request *, const struct session_wish *);

    struct buffer body;
    const char *content_type;  /* NULL for JSON */
    const char *download_name; /* or NULL */
    bool may_change;           /* it depends on more than the files, so it must not be cached */

    /* A handler that streams sets these instead of writing the body. Each call adds the next piece to `out`, which the
     * caller has emptied, and returns whether more will follow. The session stays loaded until the pool is freed. */
    bool (*stream)(void *state, struct buffer *out);
    void *stream_state;
};

/* The value, or NULL. */
const char *request_text(const struct request *request, const char *key);
const char *request_required(const struct request *request, const char *key);
int64_t request_integer(const struct request *request, const char *key, int64_t fallback, int64_t least, int64_t most);
/* Nanoseconds, returned as picoseconds. */
int64_t request_time(const struct request *request, const char *key, int64_t fallback_ps);
/* The value's position in a NULL-terminated list; 0 if absent. */
size_t request_choice(const struct request *request, const char *key, const char *const *choices);
