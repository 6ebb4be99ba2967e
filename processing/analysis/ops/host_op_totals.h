/* host_op_totals.h - the site totals of one host, as aggregates that op_totals.h merges.
 *
 * Hosts mostly run the same ops. So a stored total names its site by a hash, and the host's sites are a separate
 * aggregate, which is read only if one of the hashes is new. */
#pragma once

#include "processing/aggregate/reduce.h"
#include "processing/analysis/ops/site_totals.h"

typedef VEC(const struct op_site *) site_list;
typedef VEC(uint64_t) site_keys;

struct host_op_totals {
    bool has_host_ops, has_durations;
    size_t count;

    /* These are set if the aggregate was computed from a loaded host. */
    const struct host *owner;
    site_totals totals;
    site_list sites;

    /* These are set if the aggregate was read. The totals are checked but stay coded, in a tenth of the memory. */
    struct codec rows;
    site_keys keys; /* by `site_place` */
};

/* Each array is indexed by enum side. Totals are a struct host_op_totals, and sites a site_list. The timed totals hold
 * the duration of every run, and are not cached. The early ones cover the device's ops before the first step. */
extern const struct host_aggregate_type totals_aggregates[2], timed_totals_aggregates[2], sites_aggregates[2];
extern const struct host_aggregate_type early_totals_aggregate, early_sites_aggregate;

/* Returns the hash of each of the host's sites, by `site_place`. */
site_keys host_op_totals_keys(struct pool *pool, const struct host_op_totals *host);

/* Writes or reads one total, without its site. To read the totals in order, pass a copy of `host->rows`. */
void code_site_total(struct codec *codec, const struct devices *devices, const struct host_op_totals *host,
                     struct site_total *total);

/* Gives the answer of total_by_site() for the aggregator's host, which computes it only once. */
site_totals aggregator_site_totals(struct aggregator *aggregator, enum side side, bool with_durations);

/* Gives the answer of total_by_site() without durations. Unless the selection has a window or a device, it copies the
 * totals that loaded hosts keep. */
site_totals selection_site_totals(struct pool *pool, const struct selection *selection, enum side side);
