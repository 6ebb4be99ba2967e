/* op_runs.h - every run of every op in a scope, with its time. The op tables and cards are sums over this. */
#pragma once

#include "processing/derive/attribution/attribution.h"

enum side { SIDE_DEVICE, SIDE_HOST };

struct op_run {
    const struct op_site *site;
    struct event_ref event;
    const struct device *device;       /* NULL on the host side */
    int64_t total_ps, self_ps;         /* within the window; on a device, total_ps includes the ops inside it */
    int64_t communication_ps, copy_ps; /* of self_ps, where that is work on streams */
    bool on_streams;
    double fraction; /* of the run that lies in the window */
    bool repeats;    /* its total is already in that of a run of the same name around it */
};

/* A share of the runs that one thread can visit. */
struct run_part {
    const struct selection *selection;
    const struct session_host *member;
    const struct device *device; /* NULL: all of the host's streams or, on the host side, its threads */
    enum side side;
};

typedef VEC(struct run_part) run_parts;
typedef void run_fn(void *context, const struct op_run *run);

run_parts runs_divide(struct pool *pool, const struct selection *selection, enum side side);
void runs_visit(struct pool *pool, const struct run_part *part, run_fn *visit, void *context);
/* Only the runs of the sites with these numbers. That is faster, but their `self_ps` means nothing. */
void runs_visit_some(struct pool *pool, const struct run_part *part, const bool *is_wanted, run_fn *visit,
                     void *context);

bool selection_has_host_ops(const struct selection *selection);
