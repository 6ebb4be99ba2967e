/* study.h - the runs that a request is about: read one session at a time, pooled, and paired with their baselines. */
#pragma once

#include "handlers/other_session.h"
#include "processing/analysis/compare/difference.h"

typedef VEC(struct parameter) parameter_list;

/* Fails with ERR_BAD_REQUEST unless the settings among `parameters` are valid. */
void check_settings(struct pool *pool, parameter_list parameters);

/* `parameters` may hold a scope, ceilings and settings. Others are ignored. */
struct run_record *read_record(const struct request *request, struct session_ref wish, parameter_list parameters,
                               bool with_items);

parameter_list request_parameters(const struct request *request);

/* The session `wish`, pooled with those that the parameter `repeats_key` lists. */
struct run_record *read_pooled(const struct request *request, struct session_ref wish, const char *repeats_key,
                               parameter_list parameters, bool with_items);

/* The texts between semicolons. */
text_list split_sessions(struct pool *pool, const char *text);

struct study_run {
    struct run_record *record;
    size_t group;                        /* on the command line, the path that it was found under */
    const struct difference *difference; /* from its baseline, or NULL */
};

struct study {
    VEC(struct study_run) runs;
    property_list failures; /* a session's name, and why it could not be read */
    double limit;           /* of the gate, as a share; NaN for none */
};

enum pooling {
    POOL_NONE,
    POOL_LABELLED, /* sessions with one stated workload, label and hardware are repeats */
    POOL_ALIKE,    /* so are those that state no workload */
};

/* Adds the runs that these records make. */
void study_add(struct pool *pool, struct study *study, struct run_record *const *records, size_t count, size_t group,
               enum pooling pooling);

/* In one group, a run's baseline is the first of its workload. With several, it is in the first group. */
void study_pair(struct pool *pool, struct study *study);

/* The sessions that hold a capture, by name. */
typedef VEC(const struct catalog_session *) session_list;
session_list sessions_by_name(struct pool *pool, const struct catalog *catalog);

/* A gate's limit such as "5%", as a share; NaN for NULL. Fails with ERR_BAD_REQUEST, naming `where`. */
double parse_limit(const char *text, const char *where);
