/* op_totals.h - the site totals of all selected hosts, merged so that their number follows the number of ops and not
 * of hosts. */
#pragma once

#include "processing/analysis/ops/host_op_totals.h"
#include "processing/analysis/ops/op_table.h"

struct merged_totals {
    /* Each total has its limit. With several hosts, the totals of one site that got the same limit on devices of
     * one kind are one total, with the member and the device of the first. Of a site, use only what code_op_site()
     * keeps. */
    site_totals totals;
    site_totals sparse_core_totals; /* left out of `totals`: see site_totals_take_sparse_cores() */
    bool has_host_ops;
};

/* No cached aggregate holds each run's duration, so `with_durations` loads the hosts. */
struct merged_totals reduce_op_totals(struct reduction *reduction, const struct ceiling_inputs *inputs, enum side side,
                                      bool with_durations);

/* Merges the totals of the device ops that each host ran before its first step. */
site_totals reduce_early_totals(struct reduction *reduction, const struct ceiling_inputs *inputs);
