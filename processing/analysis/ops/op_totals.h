/* op_totals.h - the totals of all hosts' ops, merged so that their number follows the ops and not the hosts. */
#pragma once

#include "processing/aggregate/reduce.h"
#include "processing/analysis/ops/ops.h"

/* By side. */
extern const struct host_aggregate_type totals_aggregates[2], sites_aggregates[2];
extern const struct host_aggregate_type early_totals_aggregate, early_sites_aggregate;

/* total_by_site() for the work's host, computed once. */
site_totals work_totals(struct aggregator *aggregator, enum side side, bool with_durations);

/* total_by_site() without durations, from the totals that loaded hosts keep where the scope allows. */
site_totals selection_totals(struct pool *pool, const struct selection *selection, enum side side);

struct merged_totals {
    /* Judged. With several hosts, the totals of one site that got the same verdict on devices of one kind are one
     * total, with the member and the device of the first. Of a site, only what code_site() names may be used. */
    site_totals totals;
    bool has_host_ops;
};

/* No summary holds each run's duration, so `with_durations` loads the hosts. */
struct merged_totals reduce_totals(struct reduction *reduction, const struct ceiling_inputs *inputs, enum side side,
                                   bool with_durations);

/* The same for the device's ops that each host ran before its first step. */
site_totals reduce_early_totals(struct reduction *reduction, const struct ceiling_inputs *inputs);
