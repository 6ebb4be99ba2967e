/* op_runs.h - every run of every op in a selection, with its time. All tables of ops are sums over these runs. */
#pragma once

#include "processing/derive/attribution/attribution.h"

/* Whether an op is timed by its work on devices, or by its own event on a host thread. */
enum side { SIDE_DEVICE, SIDE_HOST };

struct op_run {
    const struct op_site *site;
    struct event_ref event;
    const struct device *device;       /* NULL on the host side */
    int64_t total_ps, self_ps;         /* within the window; on a device, total_ps includes the ops inside it */
    int64_t communication_ps, copy_ps; /* the parts of self_ps, if on_streams */
    bool on_streams;
    bool holds_ops;  /* see inner_ops.h */
    double fraction; /* how much of the run lies in the window, from 0 to 1 */
    bool repeats;    /* a run of the same name around this one already counts its total */
};

/* A part of the runs of a selection. Different threads may visit different parts. */
struct run_part {
    const struct selection *selection;
    const struct session_host *member;
    const struct device *device; /* NULL for all of the host's streams or, on the host side, its threads */
    enum side side;
};

typedef VEC(struct run_part) run_parts;
typedef void run_fn(void *context, const struct op_run *run);

/* Divides the runs into parts. The hosts must be loaded, and their attributions are built in parallel. */
run_parts op_runs_divide(struct pool *pool, const struct selection *selection, enum side side);
void op_runs_visit(struct pool *pool, const struct run_part *part, run_fn *visit, void *context);
/* Visits only the runs of the sites that `is_wanted` marks by number. This is faster, but leaves `self_ps`
 * meaningless. */
void op_runs_visit_some(struct pool *pool, const struct run_part *part, const bool *is_wanted, run_fn *visit,
                        void *context);

/* Whether any selected host recorded framework operators. */
bool selection_has_host_ops(const struct selection *selection);
