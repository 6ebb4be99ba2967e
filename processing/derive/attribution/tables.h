/* tables.h - the tables of an attribution, and the lookups in them. attribution.h describes the model.
 *
 * A lookup takes constant time, except that the launch of an event that is not on a stream takes a search. Its event
 * must be on one of the file's own tracks. */
#pragma once

#include "processing/derive/op_site.h"
#include "processing/model/cursor.h"

/* One execution of an op. A member that refers to another run holds 1 + its position in `runs`, or 0 for none. */
struct attributed_run {
    const struct op_site *site;
    struct event_ref event;   /* the operator on its thread, or the first kernel */
    uint32_t parent, forward; /* the operator around this run, and the forward op of a backward op */
    uint32_t cost_owner;      /* the operator whose cost covers this run, if the site is part of another */
    bool on_host;             /* the run is an operator */
    bool repeats;             /* an operator of the same name is around it */
    bool is_autograd;         /* the operator is a node of the backward pass, or the engine's call of one */
    bool is_numbered;         /* the operator has a sequence number, which is its tag */
};

/* Where in the program a host call was made. */
struct call_context {
    const struct call *python, *annotation;
};

/* A host call that put work on a stream. */
struct launch {
    struct event_ref event;
    struct call_context context;
    const struct label *range; /* of the innermost annotation, or NULL; the context knows only that range's name */
    uint32_t run;              /* 1 + the innermost operator around the launch, or 0 */
    bool has_work : 1;         /* some stream has work with its tag */
    uint32_t
        execution : 31; /* equal for the launches of one run of a compiled program; 0 if the host did not record it */
};

struct attribution {
    VEC(const struct op_site *) sites; /* by number */
    const struct op_site **by_label;   /* by label id: the site that the label alone gives, or NULL */
    VEC(struct attributed_run) runs;   /* a parent comes before its children */
    uint32_t **run_of;                 /* by track number, then event: 1 + a run, or 0; NULL for a track without runs */
    uint32_t **site_of;                /* likewise 1 + a site, for ops whose site depends on the events around them */
    VEC(struct launch) launches;
    const int64_t *launch_tags;      /* the launches' tags, sorted as signed numbers */
    const uint32_t *launches_by_tag; /* for each of `launch_tags`, a position in `launches` */
    uint32_t **launch_of;            /* like `run_of`: 1 + a launch, for the streams that have tags */
};

/* Returns the run that an operator is, or that a kernel or copy belongs to; NULL for any other event. */
static inline const struct attributed_run *attribution_run(const struct attribution *attribution,
                                                           struct event_ref event)
{
    const uint32_t *run_of = attribution->run_of[event.track->number];
    return run_of && run_of[event.index] ? &attribution->runs.items[run_of[event.index] - 1] : NULL;
}

/* Returns the tag of an operator, or 0 if it has no sequence number. */
static inline uint64_t run_sequence_tag(const struct attributed_run *run)
{
    return run->is_numbered ? event_tag(event_get(run->event)) : 0;
}

/* Returns NULL for an event that is neither an op nor a part of one. */
HOT_INLINE const struct op_site *attribution_site_of(const struct attribution *attribution, struct event event)
{
    const struct attributed_run *run = attribution_run(attribution, event.ref);
    const uint32_t *site_of = attribution->site_of[event.ref.track->number];
    if (site_of && site_of[event.ref.index])
        return attribution->sites.items[site_of[event.ref.index] - 1];
    return run ? run->site : attribution->by_label[event_label_id(event)];
}

/* The same, for an event that is not at hand. */
static inline const struct op_site *attribution_site(const struct attribution *attribution, struct event_ref event)
{
    return attribution_site_of(attribution, event_get(event));
}

/* The site of a piece of work from device_work.h. On a CPU, the tail of an op has that op's label but refers to the end
 * marker, and has no site. */
HOT_INLINE const struct op_site *attribution_site_of_work(const struct attribution *attribution, struct event work)
{
    return attribution_site_of(attribution, work.ref.track->role == ROLE_THREAD ? event_get(work.ref) : work);
}

/* Returns the host call that launched a kernel or copy, or NULL. */
static inline const struct launch *attribution_launch(const struct attribution *attribution, struct event_ref event)
{
    const uint32_t *launch_of = attribution->launch_of[event.track->number];
    if (launch_of)
        return launch_of[event.index] ? &attribution->launches.items[launch_of[event.index] - 1] : NULL;
    size_t count = attribution->launches.count;
    int64_t tag = count ? (int64_t)event_tag(event_get(event)) : 0;
    size_t at = tag ? lower_bound(attribution->launch_tags, count, tag) : count;
    return at < count && attribution->launch_tags[at] == tag
               ? &attribution->launches.items[attribution->launches_by_tag[at]]
               : NULL;
}
