/* attribution.h - which op each piece of device work belongs to.
 *
 * An op on a device's own track of ops, or on one of XLA's CPU threads, is one event, and its label gives its site
 * (see op_site.h). Work on a stream belongs to a run: one execution of an op, which may launch several kernels. A
 * framework operator on a host thread is a run too, and the runs of operators nest.
 *
 * The tables are built on first use, in a few passes over the host's events. They take eight bytes for each event of
 * a stream and four for each of a thread with operators, belong to the host and never change. */
#pragma once

#include "processing/derive/attribution/tables.h"
#include "processing/derive/devices.h"

const struct attribution *host_attribution(const struct host *host);
