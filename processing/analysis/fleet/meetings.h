/* meetings.h - the same call of a collective on all its devices, found from the hosts' parts alone. */
#pragma once

#include "processing/analysis/fleet/part.h"

struct fleet_host {
    const struct session_host *member;
    const struct fleet_part *part;
    bool is_chosen;            /* the scope has it */
    struct interval window;    /* the scope's, in the host's time */
    uint32_t *meeting_numbers; /* by call */
    size_t first_device;       /* the devices of the hosts before it */
};

/* One entry of a host's log. */
struct attendee {
    uint32_t host, call;
};

/* Times are the session's. */
struct collective_instance {
    int64_t first_start_ps, median_start_ps, last_start_ps, end_ps;
    int64_t median_exposed_ps; /* of the member that came in the middle: what being later than it can cost */
    size_t first;              /* where its attendees begin */
    uint32_t count;
    struct attendee last;
    bool spans_hosts;
};

struct fleet {
    const struct selection *selection;
    VEC(struct fleet_host) hosts; /* all that could be read, so that choosing one does not hide whom it waits for */
    size_t device_count;
    struct attendee *attendees;
    VEC(struct collective_instance) meetings;
};

struct fleet *fleet_gather(struct pool *pool, const struct selection *selection);

static inline const struct collective *call_collective(const struct fleet_host *host, size_t call)
{
    return &host->part->log.collectives.items[host->part->log.collective_numbers[call]];
}

static inline const struct collective_instance *call_meeting(const struct fleet *fleet, const struct fleet_host *host,
                                                             size_t call)
{
    return &fleet->meetings.items[host->meeting_numbers[call]];
}

static inline int64_t call_start_ps(const struct fleet_host *host, size_t call)
{
    return host->part->log.starts[call] + host->member->offset_ps;
}

/* From its start to that of the last member. 0 if no other member is known. */
static inline int64_t call_wait_ps(const struct fleet *fleet, const struct fleet_host *host, size_t call)
{
    return MIN(call_meeting(fleet, host, call)->last_start_ps - call_start_ps(host, call),
               host->part->log.durations[call]);
}

/* How long after the middle member it began, as far as that member had nothing else to do. */
static inline int64_t call_late_ps(const struct fleet *fleet, const struct fleet_host *host, size_t call)
{
    const struct collective_instance *instance = call_meeting(fleet, host, call);
    return MAX(0, MIN(call_start_ps(host, call) - instance->median_start_ps, instance->median_exposed_ps));
}

/* Whether its middle lies in the scope's window. */
static inline bool call_is_in_window(const struct fleet_host *host, size_t call)
{
    int64_t middle_ps = host->part->log.starts[call] + host->part->log.durations[call] / 2;
    return middle_ps >= host->window.start_ps && middle_ps < host->window.end_ps;
}

/* By device: whether the scope has it. */
const bool *fleet_chosen_devices(struct pool *pool, const struct fleet *fleet, const struct fleet_host *host);

/* The number of the host's step that holds a time of its own, or -1. */
ptrdiff_t fleet_step_at(const struct fleet_part *part, int64_t time_ps);
