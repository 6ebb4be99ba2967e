/* options.h - what the command line asks for. cli/flags.h fills it, and the rest of server/ reads it. */
#pragma once

#include "capture/plan.h"
#include "handlers/ceilings/ceiling_inputs.h"
#include "processing/model/power/power_log.h"

enum command {
    COMMAND_SERVE,
    COMMAND_QUERY,
    COMMAND_COMPARE,
    COMMAND_INDEX,
    COMMAND_CAPTURE,
    COMMAND_HELP,
    COMMAND_VERSION
};

struct capture_options {
    struct capture_plan plan; /* when serving, it has targets only if there is a button */
    int64_t every_ms;         /* 0 for once */
    size_t keep;              /* 0 for all */
    bool has_duration;
    const char *recording_flag, *tracer_flag, *command_flag,
        *button_flag; /* the last of each kind that was given, or NULL */
};

struct options {
    enum command command;
    text_list paths;
    VEC(const char *) required_paths; /* all but a served --logdir, which a job may yet create */
    size_t memory_limit_bytes;
    bool has_memory_limit, has_no_index;
    const char *index_folder;            /* NULL for the user's cache */
    struct ceiling_inputs ceiling_flags; /* --chip and --peak */
    text_list source_roots;              /* --source-root */
    text_list report_paths;              /* --ceilings */
    text_list power_paths;               /* --power */
    struct power_inputs power_flags;     /* --power-zone and --power-start */
    struct markers marker_flags;         /* --step-marker and --input-marker */

    /* COMMAND_SERVE */
    const char *host; /* NULL for every interface */
    int port;
    const char *path_prefix;        /* "" or like "/a/b" */
    const char *token, *token_path; /* at most one is not NULL */
    bool is_open_to_all;            /* --no-auth */
    text_list allowed_hosts;
    const char *certificate_path, *key_path; /* both or neither */
    const char *access_log_path;
    unsigned most_connections;
    double request_timeout_s; /* 0 for none */

    /* COMMAND_CAPTURE, and the button of COMMAND_SERVE */
    struct capture_options capture;

    /* COMMAND_INDEX */
    size_t shard, shard_count; /* both 0 for all hosts */
    const char *ray_address;

    /* COMMAND_QUERY */
    const char *view;
    VEC(struct parameter) parameters; /* of COMMAND_COMPARE too */

    const char *html_path; /* --html, of the view `report` and of COMMAND_COMPARE; or NULL */

    /* COMMAND_COMPARE */
    const char *fail_above; /* or NULL */
};
