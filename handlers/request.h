/* request.h - what a handler is given, and where it puts its reply. A request belongs to one thread. */
#pragma once

#include "processing/base/json_writer.h"
#include "processing/loader/session_loader.h"
#include "processing/store/side_files.h"

struct ceiling_inputs;
struct open_session;
struct power_inputs;
struct table;
struct widenings;

struct parameter {
    const char *key, *value;
};

/* How a view treats the selection, where that differs from analysing whole devices over time. */
enum selection_trait {
    COUNTS_BY_TRACK = 1, /* it adds up ops or kernels, and so can leave out some tracks of a device */
    IGNORES_TIME = 2,    /* it shows what holds at any time, such as a program's text */
    COUNTS_BY_PHASE = 4, /* it can be narrowed to a phase of serving, as every view that counts by track can */
};

/* What the command line says about all views. */
struct view_options {
    struct loader_options loader;
    struct search_roots roots;
    text_list report_paths, power_paths;        /* --ceilings and --power */
    text_list source_roots;                     /* --source-root */
    const struct ceiling_inputs *ceiling_flags; /* --chip and --peak */
    const struct power_inputs *power_flags;     /* --power-zone and --power-start */
    struct markers marker_flags;                /* --step-marker and --input-marker */
    double timeout_s;                           /* 0 for no limit */
};

struct request {
    struct pool *pool; /* freed when the reply has been sent */
    const struct parameter *parameters;
    size_t parameter_count;

    /* The session to use when there is no `session` parameter, or NULL to require that parameter. */
    const struct catalog_session *default_session;
    const struct view_options *options;

    /* Of these three, only the one that the route needs is set. */
    const struct catalog *catalog;
    struct load_status status;
    const struct session *session;
    /* A child of `pool` that keeps the catalog and the hosts in memory. It may be freed as soon as the reply is built.
     */
    struct pool *lease;
    const struct session_version *version; /* the files of `session`, set before they are loaded; or NULL */
    struct open_session *opened;           /* see session_access.h; NULL if `session` was not loaded from files */

    unsigned selection_traits;   /* the route's: see enum selection_trait */
    struct widenings *widenings; /* see widening.h; NULL if nobody will report them */

    /* If this is set, table_begin() puts the view's main table here, with every row, and the view writes nothing. */
    struct table *wanted_table;

    struct buffer body;
    const char *content_type;  /* NULL for JSON */
    const char *download_name; /* or NULL */
    bool may_change;           /* the reply depends on more than the files, so it must not be cached */

    /* A handler that streams sets these instead of writing the body. Each call adds the next piece to `out`, which the
     * caller has emptied, and returns whether more will follow. The session stays loaded until the pool is freed. */
    bool (*stream)(void *state, struct buffer *out);
    void *stream_state;
};

/* These give a parameter's raw text. Views use the typed functions of parameters.h instead. */
const char *request_text(const struct request *request, const char *key);     /* NULL if it is absent */
const char *request_required(const struct request *request, const char *key); /* fails if it is absent */
