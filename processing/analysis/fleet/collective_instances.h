/* collective_instances.h - matches the calls of a collective across devices and hosts.
 *
 * An instance is one run of a collective, and its participants are the calls that took part in that run. Knowing them
 * splits each call into waiting for the last participant and moving data.
 *
 * Files give no id for an instance, and collectors drop events, so calls are not matched by counting. The calls of one
 * collective key are sorted by their ends instead. Calls join an instance in that order until one comes whose device is
 * already in it, or that ends too late to belong. A dropped call therefore disturbs only its own instance.
 *
 * If replica groups split the devices, each group is matched on its own. Files do not say which device has which number
 * in the program, so devices are taken in the order of hosts and of their planes. A mesh may order them otherwise. The
 * ends of the calls then contradict the groups, and the calls that end together are taken to be a group instead.
 *
 * Matching needs only each host's collectives, never a loaded host. It costs one sort of the calls, with keys in
 * parallel. Everything lives in the pool that is given, and does not change afterwards. */
#pragma once

#include "processing/analysis/fleet/host_collectives.h"
#include "processing/model/selection.h"

struct fleet_host {
    const struct session_host *member;
    const struct host_collectives *collectives;
    const char *label;          /* what sentences call it */
    bool is_chosen;             /* the selection includes it */
    struct interval window;     /* the selection's, in the host's time */
    uint32_t *instance_numbers; /* by call: positions in the fleet's `instances` */
    size_t first_device;        /* the number of devices on the hosts before it */
};

struct collective_participant {
    uint32_t host; /* a position in the fleet's `hosts` */
    uint32_t call; /* a row of that host's calls */
};

/* Times are the session's. */
struct collective_instance {
    int64_t first_start_ps, median_start_ps, last_start_ps, first_end_ps, end_ps;
    int64_t median_exposed_ps; /* of the participant with the median start: the most that a later start can cost */
    size_t first;              /* where its participants begin in the fleet's `participants` */
    uint32_t count;            /* of participants */
    struct collective_participant last; /* the one that started last */
    bool spans_hosts;
    bool has_whole_group; /* the files hold every member of its replica group, even if a call went unmatched */
};

struct fleet {
    const struct selection *selection;
    VEC(struct fleet_host) hosts; /* all readable ones, since a chosen host may wait for one that is not chosen */
    size_t device_count;
    struct collective_participant *participants; /* grouped by instance */
    VEC(struct collective_instance) instances;
};

struct fleet *fleet_gather(struct pool *pool, const struct selection *selection);

/* Returns, for each of the host's devices, whether the selection includes it. */
const bool *fleet_chosen_devices(struct pool *pool, const struct fleet *fleet, const struct fleet_host *host);

/* Returns the name of the device by which hosts are compared with each other, or NULL for all of their devices. A
 * selected device counts only if every host with collectives has one of that name, or else some would never be late. */
const char *fleet_compared_device(const struct fleet *fleet);

static inline const struct collective *call_collective(const struct fleet_host *host, size_t call)
{
    const struct collective_calls *calls = &host->collectives->calls;
    return &calls->collectives.items[calls->collective_numbers[call]];
}

static inline const struct collective_instance *call_instance(const struct fleet *fleet, const struct fleet_host *host,
                                                              size_t call)
{
    return &fleet->instances.items[host->instance_numbers[call]];
}

/* The call's start in the session's time. */
static inline int64_t call_start_ps(const struct fleet_host *host, size_t call)
{
    return member_session_ps(host->member, host->collectives->calls.starts_ps[call]);
}

/* How long the call waited for the last participant to start. It is 0 if no other participant is known. */
static inline int64_t call_wait_ps(const struct fleet *fleet, const struct fleet_host *host, size_t call)
{
    return MIN(call_instance(fleet, host, call)->last_start_ps - call_start_ps(host, call),
               host->collectives->calls.durations_ps[call]);
}

/* How long after the median participant the call started. Only time in which that participant had no other work counts.
 */
static inline int64_t call_late_ps(const struct fleet *fleet, const struct fleet_host *host, size_t call)
{
    const struct collective_instance *instance = call_instance(fleet, host, call);
    return MAX(0, MIN(call_start_ps(host, call) - instance->median_start_ps, instance->median_exposed_ps));
}

static inline bool call_touches_window(const struct fleet_host *host, size_t call)
{
    const struct collective_calls *calls = &host->collectives->calls;
    return interval_touches(host->window, calls->starts_ps[call], calls->starts_ps[call] + calls->durations_ps[call]) &&
           collectives_phase_holds(host->collectives, calls->starts_ps[call]);
}

/* Lateness cannot be cut at the edge of a window, so a call's lateness counts where the call's middle lies. */
static inline bool call_is_in_window(const struct fleet_host *host, size_t call)
{
    const struct collective_calls *calls = &host->collectives->calls;
    int64_t middle_ps = calls->starts_ps[call] + calls->durations_ps[call] / 2;
    return middle_ps >= host->window.start_ps && middle_ps < host->window.end_ps &&
           collectives_phase_holds(host->collectives, calls->starts_ps[call]);
}
