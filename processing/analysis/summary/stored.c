#include "processing/analysis/summary/stored.h"

#include "processing/analysis/exposed.h"
#include "processing/analysis/fusions.h"
#include "processing/analysis/idleness.h"
#include "processing/analysis/memory_findings.h"
#include "processing/analysis/op_durations.h"
#include "processing/analysis/op_totals.h"
#include "processing/analysis/plan_findings.h"
#include "processing/analysis/slow_steps.h"
#include "processing/analysis/syncs.h"
#include "processing/analysis/trend/vitals.h"

/* The fleet's part comes after the usage, and the totals after the durations, so that they can use their work. */
const struct digest_type *const stored_digests[] = {
    &outline_digest,
    &usage_digest,
    &fleet_digest,
    &durations_digests[SIDE_DEVICE],
    &durations_digests[SIDE_HOST],
    &totals_digests[SIDE_DEVICE],
    &totals_digests[SIDE_HOST],
    &sites_digests[SIDE_DEVICE],
    &sites_digests[SIDE_HOST],
    &early_totals_digest,
    &early_sites_digest,
    &fusions_digest,
    &precision_digest,
    &roofline_steps_digest,
    &idleness_digest,
    &syncs_digest,
    &slow_cause_digest,
    &collective_names_digest,
    &copy_names_digest,
    &memory_findings_digest,
    &plan_findings_digest,
    &peaks_digest,
};

const size_t stored_digest_count = COUNT_OF(stored_digests);

_Static_assert(COUNT_OF(stored_digests) + 2 <= MOST_DIGESTS, "a host's work also holds its timed totals");
