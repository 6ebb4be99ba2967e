/* attribution.h - which op each piece of device work belongs to. Built on first use, then immutable.
 *
 * An op on a device's own line of ops, or on a CPU thread of XLA's, is one event, and its label gives its site. Work on
 * a stream belongs to a run: one execution of an op, which may launch several kernels. A framework operator on a host
 * thread is a run too, and the runs of operators nest. */
#pragma once

#include "processing/derive/devices.h"
#include "processing/derive/op_site.h"

struct run {
    const struct op_site *site;
    struct event_ref event;   /* the operator on its thread, or the first kernel */
    uint32_t parent, forward; /* 1 + the number of the operator around it, and of its forward op; 0 for none */
    uint32_t bearer;          /* the same, of the operator whose cost covers it, if its site is part of another */
    bool on_host;
    bool repeats; /* an operator of the same name is around it */
};

/* Where in the program a host call was made. */
struct context {
    const struct call *python, *annotation;
};

struct launch {
    struct event_ref event;
    struct context context;
    uint32_t run;       /* 1 + the innermost operator around it, or 0 */
    uint32_t execution; /* equal for the launches of one run of a compiled program; 0 if the host did not record it */
};

struct attribution {
    VEC(const struct op_site *) sites;
    const struct op_site **by_label;
    VEC(struct run) runs; /* a parent comes before its children */
    uint32_t **run_of;    /* by track number and event: 1 + a run, or 0. NULL for a track without any */
    uint32_t **site_of;   /* the same, with sites: for ops whose program only the track above them gives */
    VEC(struct launch) launches;
    struct map launch_by_tag;
};

const struct attribution *host_attribution(const struct host *host);

static inline const struct run *attribution_run(const struct attribution *attribution, struct event_ref event)
{
    const uint32_t *run_of = attribution->run_of[event.track->number];
    return run_of && run_of[event.index] ? &attribution->runs.items[run_of[event.index] - 1] : NULL;
}

/* NULL for an event that is neither an op nor part of one. The event's track is one of the file's. */
static inline const struct op_site *attribution_site(const struct attribution *attribution, struct event_ref event)
{
    const struct run *run = attribution_run(attribution, event);
    const uint32_t *site_of = attribution->site_of[event.track->number];
    if (site_of && site_of[event.index])
        return attribution->sites.items[site_of[event.index] - 1];
    return run ? run->site : attribution->by_label[event_label_id(event_get(event))];
}

/* Whether an event on the host spans the launches of one run of an XLA program. */
bool label_executes_program(const struct label *label);

/* The host call that launched a kernel or copy, or NULL. */
const struct launch *attribution_launch(const struct attribution *attribution, struct event_ref event);
