/* plan.h - what to record, from where and to where. Each parser fails with ERR_BAD_REQUEST, naming `flag`. */
#pragma once

#include "processing/base/text.h"

enum { LONGEST_TARGET = 200, LONGEST_DURATION_S = 3600 };

struct target {
    const char *address; /* host:port or [address]:port */
    const char *name;    /* of its file, without suffixes: only letters, digits and "._-", and no dot first */
};

typedef VEC(struct target) target_list;

/* An entry of the profiler's advanced configuration. */
struct tracer_option {
    const char *key, *value;
};

enum tracer { TRACER_HOST, TRACER_DEVICE, TRACER_PYTHON, TRACER_COUNT };

struct capture_plan {
    target_list targets;
    const char *logdir;
    int64_t duration_ms;
    int64_t timeout_ms; /* the silence after the recording that makes a host slow */
    int levels[TRACER_COUNT];
    bool omits_hlo;
    VEC(struct tracer_option) options;
    bool is_series; /* a later capture of the same targets may delete this one */
};

struct capture_plan plan_default(void);

/* Adds each HOST:PORT between commas. */
void plan_add_targets(struct pool *pool, struct capture_plan *plan, const char *text);
/* Adds KEY=VALUE. */
void plan_add_option(struct pool *pool, struct capture_plan *plan, const char *text, const char *flag);
void plan_set_level(struct capture_plan *plan, enum tracer tracer, const char *text, const char *flag);

/* Seconds, or a number with ms, s, m or h, as milliseconds. */
int64_t plan_parse_time(const char *text, const char *flag, int most_s);
