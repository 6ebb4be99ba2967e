/* tables.c - the tables of the scaling feature. processing/analysis/tables/tables.def lists them. */
#include "processing/analysis/scaling/scaling.h"
#include "processing/model/table.h"

#define ROW struct scaling_row
static const struct column scaling_columns[] = {
    COLUMN("name", CELL_NAME, stats.name, UNIT_NONE, "The run's label, or else its session's name."),
    COLUMN("sessions", CELL_TEXT, sessions, UNIT_NONE, "The ids of the run's sessions, separated by semicolons."),
    COLUMN("repeat_count", CELL_COUNT, repeat_count, UNIT_NONE, "How many sessions are pooled in the run."),
    COLUMN("hardware", CELL_SEARCHED, stats.hardware, UNIT_NONE,
           "The setting `hardware`, or else the recognised chip."),
    COLUMN("device_count", CELL_COUNT, run.device_count, UNIT_NONE, "How many devices the whole job has."),
    COLUMN("device_source", CELL_TEXT, device_source, UNIT_NONE,
           "What gives that number: `recorded` devices, the number of `ranks`, the `groups` of collectives, or "
           "`stated` with the parameter `devices`."),
    COLUMN("recorded_device_count", CELL_COUNT, stats.device_count, UNIT_NONE, "How many devices the files hold."),
    COLUMN("step_count", CELL_COUNT, stats.steps.counts[STEP_KEPT], UNIT_NONE, "How many steps were kept."),
    COLUMN("step_ns", CELL_NUMBER, stats.steps.wall.estimate.mean, UNIT_NS, "The mean wall-clock time of a step."),
    COLUMN("step_low_ns", CELL_NUMBER, stats.steps.wall.low, UNIT_NS, "The lower end of that mean's 95% interval."),
    COLUMN("step_high_ns", CELL_NUMBER, stats.steps.wall.high, UNIT_NS, "The upper end of that mean's 95% interval."),
    COLUMN("quotable", CELL_TEXT, quotable, UNIT_NONE,
           "Whether the step time is steady enough to quote: `yes` or `no`."),
    COLUMN("steps_per_s", CELL_NUMBER, steps_per_s, UNIT_PER_S, "1 divided by the step time."),
    COLUMN("tokens_per_s", CELL_NUMBER, yield.tokens_per_s, UNIT_PER_S,
           "The setting `tokens_per_step` divided by the step time."),
    COLUMN("samples_per_s", CELL_NUMBER, yield.samples_per_s, UNIT_PER_S,
           "The setting `samples_per_step` divided by the step time."),
    COLUMN("device_flops", CELL_NUMBER, run.device_flops, UNIT_FLOP,
           "The FLOPs of one device in a step; null if under a quarter of the compute time has a known cost."),
    COLUMN("scaling", CELL_TEXT, kind, UNIT_NONE,
           "`strong`, `weak` or `mixed`, against the baseline; null for the baseline, and if nothing tells."),
    COLUMN("work_ratio", CELL_NUMBER, run.work_ratio, UNIT_NONE,
           "The whole job's work in a step, divided by the baseline's."),
    COLUMN("speedup", CELL_NUMBER, speedup, UNIT_NONE, "The work done in a second, divided by the baseline's."),
    COLUMN("ideal_speedup", CELL_NUMBER, ideal_speedup, UNIT_NONE, "The number of devices, divided by the baseline's."),
    COLUMN("efficiency_share", CELL_NUMBER, efficiency, UNIT_SHARE,
           "`ideal_ns` divided by `step_ns`, which is `speedup` divided by `ideal_speedup`. It may exceed 1."),
    COLUMN("efficiency_low_share", CELL_NUMBER, efficiency_low, UNIT_SHARE,
           "The lower end of the efficiency's 95% interval, by Fieller's method."),
    COLUMN("efficiency_high_share", CELL_NUMBER, efficiency_high, UNIT_SHARE,
           "The upper end of that interval; null if the interval has no end."),
    COLUMN("if_strong_share", CELL_NUMBER, if_strong, UNIT_SHARE,
           "The efficiency if the scaling is strong; null if the kind of scaling is known."),
    COLUMN("if_weak_share", CELL_NUMBER, if_weak, UNIT_SHARE,
           "The efficiency if the scaling is weak; null if the kind of scaling is known."),
    COLUMN("ideal_ns", CELL_NUMBER, ideal_ns, UNIT_NS,
           "The baseline's step time, times `work_ratio`, divided by `ideal_speedup`."),
    COLUMN("gap_ns", CELL_NUMBER, gap_ns, UNIT_NS, "`step_ns` less `ideal_ns`. The next eight columns add up to it."),
    COLUMN("smaller_ops_loss_ns", CELL_NUMBER, losses_ns[LOSS_SMALLER_OPS], UNIT_NS,
           "The time in a step in which a device computes, less the ideal of that time."),
    COLUMN("communication_loss_ns", CELL_NUMBER, losses_ns[LOSS_COMMUNICATION], UNIT_NS,
           "The same for exposed communication, without the waiting that counts for stragglers."),
    COLUMN("stragglers_loss_ns", CELL_NUMBER, losses_ns[LOSS_STRAGGLERS], UNIT_NS,
           "The same for exposed waiting for the last member of a collective; null if a run holds only one member."),
    COLUMN("copy_loss_ns", CELL_NUMBER, losses_ns[LOSS_COPY], UNIT_NS, "The same for exposed copies."),
    COLUMN("input_loss_ns", CELL_NUMBER, losses_ns[LOSS_INPUT], UNIT_NS, "The same for waiting for input."),
    COLUMN("compile_loss_ns", CELL_NUMBER, losses_ns[LOSS_COMPILE], UNIT_NS, "The same for waiting for the compiler."),
    COLUMN("idle_loss_ns", CELL_NUMBER, losses_ns[LOSS_IDLE], UNIT_NS, "The same for other idle time."),
    COLUMN("unrecorded_loss_ns", CELL_NUMBER, losses_ns[LOSS_UNRECORDED], UNIT_NS,
           "The same for time in which nothing was recorded."),
    COLUMN("main_loss", CELL_SEARCHED, main_loss_name, UNIT_NONE,
           "The largest of those losses, such as `stragglers`; null unless the efficiency is clearly under 1."),
    COLUMN("main_collective", CELL_SEARCHED, main_collective, UNIT_NONE,
           "The type of collective with the largest loss; null if none has a loss."),
    COLUMN("remarks", CELL_TEXT, remarks, UNIT_NONE, "The verdict on the steps and the run's notes, as one text."),
};
DEFINE_TABLE(scaling, NULL,
             "The runs of one job by number of devices. The first is the baseline. Times are means over the kept "
             "steps and the devices.");
#undef ROW

#define ROW struct scaling_loss_row
static const struct column scaling_losses_columns[] = {
    COLUMN("run", CELL_NAME, run, UNIT_NONE, "The run's name."),
    COLUMN("run_number", CELL_COUNT, run_number, UNIT_NONE, "The run's place by number of devices, from 1."),
    COLUMN("device_count", CELL_COUNT, device_count, UNIT_NONE, "How many devices the run's job has."),
    COLUMN("name", CELL_NAME, name, UNIT_NONE,
           "`smaller_ops`, `communication`, `stragglers`, `copy`, `input`, `compile`, `idle` or `unrecorded`."),
    COLUMN("collective", CELL_SEARCHED, collective, UNIT_NONE, "For `communication`, the type of collective."),
    COLUMN("time_ns", CELL_NUMBER, time_ns, UNIT_NS, "The part's time in a step. A run's rows add up to its step."),
    COLUMN("ideal_ns", CELL_NUMBER, ideal_ns, UNIT_NS, "The part's time in the baseline, scaled like the ideal step."),
    COLUMN("loss_ns", CELL_NUMBER, loss.difference, UNIT_NS, "`time_ns` less `ideal_ns`."),
    COLUMN("loss_low_ns", CELL_NUMBER, loss.low, UNIT_NS,
           "The lower end of that loss's 95% interval, by Welch's method."),
    COLUMN("loss_high_ns", CELL_NUMBER, loss.high, UNIT_NS, "The upper end of that loss's 95% interval."),
    COLUMN("share", CELL_NUMBER, share, UNIT_SHARE,
           "The loss divided by the step time. A run's shares and its efficiency add up to 1."),
};
DEFINE_TABLE(scaling_losses, NULL, "Each part of each run's step against its ideal, for the parts that take any time.");
#undef ROW

#define ROW struct property
static const struct column scaling_left_out_columns[] = {
    COLUMN("name", CELL_NAME, key, UNIT_NONE, "The session's name."),
    COLUMN("reason", CELL_NAME, value, UNIT_NONE, "Why the session is not a run of the job."),
};
DEFINE_TABLE(scaling_left_out, NULL, "The sessions that were examined and left out.");
#undef ROW
