/* tables.c - the tables that compare two stacks. processing/analysis/tables/tables.def lists them. */
#include "processing/analysis/compare/stacks/framework_cost.h"
#include "processing/analysis/compare/stacks/fusion_changes.h"
#include "processing/model/table.h"

#define ROW struct fusion_change
static const struct column compare_fusion_columns[] = {
    COLUMN("name", CELL_NAME, name, UNIT_NONE,
           "The operation, such as `mul`. For the evidence `kernels`, the kind of the op."),
    COLUMN("scope", CELL_SEARCHED, scope, UNIT_NONE, "For the evidence `kernels`, the op's scope."),
    COLUMN("fused_in", CELL_TEXT, fused_in, UNIT_NONE, "Where it is fused: `run` or `baseline`."),
    COLUMN("evidence", CELL_TEXT, evidence, UNIT_NONE,
           "`contents` if a fused op is known to hold it, `absence` if compiled code of unknown contents has replaced "
           "it, or `kernels` if the same op launches fewer kernels."),
    COLUMN("fusions", CELL_SEARCHED, fusions, UNIT_NONE, "The kinds of the costliest ops that hold it there."),
    COLUMN("baseline_count", CELL_NUMBER, counts[0], UNIT_NONE,
           "How often it runs alone in the baseline. For the evidence `kernels`, the op's number of kernels."),
    COLUMN("count", CELL_NUMBER, counts[1], UNIT_NONE, "The same in the run."),
    COLUMN("baseline_ns", CELL_NUMBER, times_ns[0], UNIT_NS, "The self time of those runs or kernels in the baseline."),
    COLUMN("time_ns", CELL_NUMBER, times_ns[1], UNIT_NS, "The same in the run."),
    COLUMN("row_id", CELL_ID, row_id, UNIT_NONE, "The `id` of the costliest op that holds it, among the rows of ops."),
};
DEFINE_TABLE(compare_fusion, NULL,
             "What is fused in one run and not in the other, the costliest first. Times and counts are for one step on "
             "one device, and leave out the ops that are alike in both runs.");
#undef ROW

#define ROW struct framework_change
static const struct column compare_framework_columns[] = {
    COLUMN("name", CELL_NAME, name, UNIT_NONE,
           "`dispatch`, `launch`, `python`, `untraced`, or the `total` of the first three, which leaves Python out "
           "unless both runs traced it."),
    COLUMN("title", CELL_TEXT, title, UNIT_NONE, "The same, in words."),
    COLUMN("baseline_ns", CELL_NUMBER, baseline_host.mean, UNIT_NS, "The host's time in the baseline."),
    COLUMN("time_ns", CELL_NUMBER, host.mean, UNIT_NS, "The host's time in the run."),
    COLUMN("change_ns", CELL_NUMBER, host_change.difference, UNIT_NS, "`time_ns` less `baseline_ns`."),
    COLUMN("change_low_ns", CELL_NUMBER, host_change.low, UNIT_NS, "The lower end of that change's 95% interval."),
    COLUMN("change_high_ns", CELL_NUMBER, host_change.high, UNIT_NS, "The upper end of that change's 95% interval."),
    COLUMN("baseline_idle_ns", CELL_NUMBER, baseline_idle.mean, UNIT_NS,
           "The time in the baseline for which all of the host's devices were idle meanwhile, with nothing queued."),
    COLUMN("idle_ns", CELL_NUMBER, idle.mean, UNIT_NS, "The same in the run."),
    COLUMN("idle_change_ns", CELL_NUMBER, idle_change.difference, UNIT_NS, "`idle_ns` less `baseline_idle_ns`."),
    COLUMN("idle_change_low_ns", CELL_NUMBER, idle_change.low, UNIT_NS, "The lower end of that change's 95% interval."),
    COLUMN("idle_change_high_ns", CELL_NUMBER, idle_change.high, UNIT_NS,
           "The upper end of that change's 95% interval."),
};
DEFINE_TABLE(compare_framework, NULL, "What the framework costs in a kept step of each run, as a mean over hosts.");
#undef ROW
