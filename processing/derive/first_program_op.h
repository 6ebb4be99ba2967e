/* first_program_op.h - finds the op with which a program begins, if the recording began in the middle of a run of it.
 *
 * Only the program of a device's very first work can have been cut so. The ops of its first few runs are compared by
 * what comes just before each. The first of these signs that the capture has decides:
 * 1. The program's schedule, in which a run's first op lies furthest back from the op before it.
 * 2. The host's calls that execute a program, one of which begins between the launches of two runs.
 * 3. A pause that is far longer than the one before the capture's first op. */
#pragma once

#include "processing/derive/attribution/attribution.h"

/* Returns NULL if the device's first work is the start of a run, belongs to no program, or nothing tells. Sets
 * `*is_unknown` in the last case. */
const struct op_site *find_first_op_of_cut_program(struct pool *scratch, const struct host *host,
                                                   const struct device *device, bool *is_unknown);

/* Whether an op is outside any loop. An op without HLO is assumed to be. */
bool site_runs_once(const struct host *host, const struct op_site *site);

/* Whether an event is the first kernel of a run of its op. */
static inline bool event_begins_op(const struct attribution *attribution, struct event_ref event)
{
    const struct attributed_run *run = attribution_run(attribution, event);
    return !run || (run->event.track == event.track && run->event.index == event.index);
}
