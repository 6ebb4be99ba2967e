/* host_visit.h - answers a question that needs the events of many hosts, with only a few of them in memory at a time.
 *
 * `member->host` is NULL for a host that is not loaded, and is set while the host is visited. A host that is loaded
 * already is visited in the same way, so an analysis has one code path for a single file and for a fleet. Whatever an
 * analysis keeps after a visit must not point into the host: analysis/timeline/result_keeper.h copies texts
 * and events. An answer that a summary could hold belongs in an aggregate instead (reduce.h).
 *
 * These change the members of the request's session, so only the request's own thread may call them. */
#pragma once

#include "processing/aggregate/host_info.h"
#include "processing/model/selection.h"

/* In both functions, `one` is the selection narrowed to the visited host, and `scratch` is freed after `add`. */
struct host_visitor {
    /* Optional. Computes the host's part of the answer in `scratch`. It runs for several hosts at once, on all cores,
     * and may run again for a host that did not fit in memory beside the others, so it changes nothing else. */
    void *(*map)(void *context, struct pool *scratch, const struct selection *one);
    /* Merges the part. It runs on the calling thread, in the order of the hosts, while the host is still loaded. */
    void (*add)(void *context, struct pool *scratch, const struct selection *one, void *part);
    void *context;
    bool (*wants)(const struct host_info *); /* optional; a host that it refuses is not loaded and not visited */
    const bool *is_done;                     /* optional; no more hosts are visited once `add` has made this true */
};

void hosts_visit(struct pool *pool, const struct selection *selection, const struct host_visitor *visitor);

/* The member that a visitor's selection is narrowed to. */
static inline const struct session_host *visited_member(const struct selection *one)
{
    return one->hosts.items[0];
}

/* Returns the selection with `member` as its only host. */
struct selection selection_of_member(struct pool *pool, const struct selection *selection,
                                     const struct session_host *member);

/* Keeps a readable member's host loaded, and `member->host` set, for as long as the session is open. It is for the one
 * host whose details a reply shows, and must not be called for a member that is being visited. */
const struct host *member_hold(const struct session *session, const struct session_host *member);

/* Like member_hold(), for a streamed reply that works through one host after another. Returns a pool for that work, and
 * freeing the pool releases the host. The pool is freed with the session at the latest. */
struct pool *member_borrow(struct pool *pool, const struct session *session, const struct session_host *member);
