/* op_totals.h - the totals of all hosts' ops, merged so that their number follows the ops and not the hosts. */
#pragma once

#include "processing/analysis/ops.h"
#include "processing/analysis/summary/reduce.h"

/* By side. */
extern const struct digest_type totals_digests[2], sites_digests[2];
extern const struct digest_type early_totals_digest, early_sites_digest;

/* total_by_site() for the work's host, computed once. */
site_totals work_totals(struct host_work *work, enum side side, bool with_durations);

/* total_by_site() without durations, from the totals that loaded hosts keep where the scope allows. */
site_totals scope_totals(struct pool *pool, const struct scope *scope, enum side side);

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
