/* tables.c - the tables of the time feature. processing/analysis/tables/tables.def lists them. */
#include "processing/analysis/time/gaps.h"
#include "processing/analysis/time/input_pipeline.h"
#include "processing/analysis/time/time_breakdown.h"
#include "processing/model/table.h"

#define ROW struct step_row
static const struct column steps_columns[] = {
    COLUMN("name", CELL_NAME, name, UNIT_NONE, "The step's name or number."),
    COLUMN("start_ns", CELL_TIME, start_ps, UNIT_NS, "When the step starts."),
    COLUMN("duration_ns", CELL_TIME, duration_ps, UNIT_NS,
           "The step's length. The same step on several hosts is one row, with their mean."),
    COLUMN("compute_ns", CELL_TIME, parts_ps[PART_COMPUTE], UNIT_NS, "The part in which a computation runs."),
    COLUMN("communication_ns", CELL_TIME, parts_ps[PART_COMMUNICATION], UNIT_NS,
           "The part in which a collective runs and no computation hides it."),
    COLUMN("copy_ns", CELL_TIME, parts_ps[PART_COPY], UNIT_NS,
           "The part in which only a copy runs, or the device waits for one."),
    COLUMN("input_ns", CELL_TIME, parts_ps[PART_INPUT], UNIT_NS, "The part in which the device waits for input."),
    COLUMN("compile_ns", CELL_TIME, parts_ps[PART_COMPILE], UNIT_NS,
           "The part in which the device is idle while a host thread compiles."),
    COLUMN("other_idle_ns", CELL_TIME, parts_ps[PART_OTHER_IDLE], UNIT_NS,
           "The part in which the device is idle for any other reason."),
    COLUMN("unrecorded_ns", CELL_TIME, parts_ps[PART_UNRECORDED], UNIT_NS,
           "The part in which the collector dropped events or the file is cut short. It is neither busy nor idle."),
    COLUMN("id", CELL_TEXT, id, UNIT_NONE, "The step's id, which the parameter `step` takes."),
};
DEFINE_TABLE(steps, "start_ns",
             "The steps of the run. Each part is a mean over devices, and the parts add up to the step.");
#undef ROW

#define ROW struct gap
static const struct column gaps_columns[] = {
    COLUMN("host", CELL_TEXT, host, UNIT_NONE, "The host whose devices are idle."),
    COLUMN("start_ns", CELL_TIME, start_ps, UNIT_NS, "When the gap starts."),
    COLUMN("duration_ns", CELL_TIME, duration_ps, UNIT_NS, "The gap's length."),
    COLUMN("cause", CELL_TEXT, cause, UNIT_NONE,
           "The name of the host activity that best explains the gap; null if the gap was not examined."),
    COLUMN("activity", CELL_ACTIVITY, activity, UNIT_NONE, "What the cause's time is spent on."),
    COLUMN("doing", CELL_NAMES, doing, UNIT_NONE,
           "The names of the nested events that the host was in, outermost first."),
    COLUMN("event", CELL_EVENT, event, UNIT_NONE,
           "The id of the cause's event or, without one, of the step around the gap."),
    COLUMN("step", CELL_TEXT, step, UNIT_NONE, "The name of the step in which the gap lies."),
    COLUMN("kind", CELL_TEXT, kind_name, UNIT_NONE,
           "Why the next work did not start sooner: `host_late`, `slow_launch`, `queued_wait` or `device_pause`; null "
           "if the capture does not tell."),
};
DEFINE_TABLE(gaps, "-duration_ns",
             "The times of 1 µs or more in which all of a host's selected devices are idle, during the time at work.");
#undef ROW

#define ROW struct gap_cause
static const struct column gap_causes_columns[] = {
    COLUMN("name", CELL_NAME, name, UNIT_NONE, "The cause, as in the column `cause` of `gaps`."),
    COLUMN("activity", CELL_ACTIVITY, activity, UNIT_NONE, "What the cause's time is spent on."),
    COLUMN("count", CELL_COUNT, count, UNIT_NONE, "How many gaps have this cause."),
    COLUMN("total_ns", CELL_TIME, total_ps, UNIT_NS, "The sum of those gaps."),
    COLUMN("share", CELL_NUMBER, share, UNIT_SHARE, "The total divided by that of all gaps."),
    COLUMN("longest_ns", CELL_TIME, longest_ps, UNIT_NS, "The length of the cause's longest gap."),
    COLUMN("longest_start_ns", CELL_TIME, longest_start_ps, UNIT_NS, "When the longest gap starts."),
    COLUMN("recurrence", CELL_TEXT, recurrence, UNIT_NONE,
           "A phrase for the pattern of the gaps that are at least a quarter as long as the longest, on the host of "
           "the longest."),
    COLUMN("period_ns", CELL_TIME, period_ps, UNIT_NS,
           "The mean time from one of those gaps to the next, if there are three and every interval is within a "
           "quarter of the mean."),
    COLUMN("kind", CELL_TEXT, kind_name, UNIT_NONE, "The kind with the most time among the cause's gaps."),
    COLUMN("other_idle_ns", CELL_TIME, other_ps, UNIT_NS,
           "The part of the total that the finding `device_idle` puts down to the cause. It leaves out input, "
           "compiling, overhead, and gaps before work that was already queued."),
    COLUMN("longest_host", CELL_TEXT, longest_host, UNIT_NONE, "The host of the longest gap."),
    COLUMN("longest_event", CELL_EVENT, longest_event, UNIT_NONE, "The `event` of the longest gap."),
};
DEFINE_TABLE(gap_causes, NULL, "The gaps summed by cause, costliest first.");
#undef ROW

#define ROW struct gap_kind_total
static const struct column gap_kinds_columns[] = {
    COLUMN("name", CELL_NAME, name, UNIT_NONE, "The kind, as in the column `kind` of `gaps`."),
    COLUMN("count", CELL_COUNT, count, UNIT_NONE, "How many gaps are of this kind."),
    COLUMN("total_ns", CELL_TIME, total_ps, UNIT_NS, "The sum of those gaps."),
    COLUMN("share", CELL_NUMBER, share, UNIT_SHARE, "The total divided by that of all gaps."),
};
DEFINE_TABLE(gap_kinds, NULL, "The gaps summed by kind. Gaps of unknown kind are in no row.");
#undef ROW

#define ROW struct input_stage
static const struct column input_columns[] = {
    COLUMN("name", CELL_NAME, sums.name, UNIT_NONE, "The stage's name."),
    COLUMN("pipeline", CELL_TEXT, pipeline, UNIT_NONE,
           "What the stage belongs to: `tf.data`, `DataLoader` or `user code`."),
    COLUMN("count", CELL_COUNT, sums.count, UNIT_NONE, "How often the stage was called."),
    COLUMN("total_ns", CELL_TIME, sums.total_ps, UNIT_NS, "The stage's time, including the stages that it calls."),
    COLUMN("self_ns", CELL_TIME, sums.self_ps, UNIT_NS, "The stage's time without the stages that it calls."),
    COLUMN("mean_ns", CELL_TIME, mean_ps, UNIT_NS, "The total divided by the count."),
    COLUMN("share", CELL_NUMBER, share, UNIT_SHARE, "The self time divided by that of all stages."),
    COLUMN("longest", CELL_EVENT, sums.longest, UNIT_NONE, "The id of the stage's longest call."),
};
DEFINE_TABLE(input, "-self_ns", "The stages of the input pipeline.");
#undef ROW
