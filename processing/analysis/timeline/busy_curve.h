/* busy_curve.h - how busy a host's devices are over time, in a few kilobytes. The timeline of a fleet draws this as the
 * host's row, from the host's summary. Busy time is as derive/device_work.h defines it. */
#pragma once

#include "processing/aggregate/reduce.h"
#include "processing/model/tiles/tile_query.h"

extern const struct host_aggregate_type busy_curve_aggregate;

/* Returns, by place in the selection, each host's busy time summed over its devices, or TIME_UNKNOWN if it has no
 * device. Auxiliary devices count only on a host that has no other. */
const wide_t *hosts_busy_ps(struct pool *pool, const struct selection *selection);

/* For each bucket of a tile, the share of the time in which devices are busy; NaN where nothing was recorded. */
struct busy_tile {
    double shares[TILE_BUCKETS];
};

/* Calls `add` with the tile of each selected host, in order. */
void busy_tiles_visit(struct pool *pool, const struct selection *selection, const struct tile_grid *grid,
                      void (*add)(void *context, const struct session_host *, const struct busy_tile *), void *context);

/* The mean, for each bucket, over the selected hosts that recorded then. */
const struct busy_tile *busy_tile_mean(struct pool *pool, const struct selection *selection,
                                       const struct tile_grid *grid);
