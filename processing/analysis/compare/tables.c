/* tables.c - the tables of the compare feature. processing/analysis/tables/tables.def lists them. */
#include "processing/analysis/compare/difference.h"
#include "processing/analysis/compare/items/item_changes.h"
#include "processing/analysis/compare/run_rows.h"
#include "processing/analysis/compare/trend.h"
#include "processing/model/kernel/short_name_column.h"
#include "processing/model/table.h"

#define ROW struct run_row
static const struct column runs_columns[] = {
    COLUMN("name", CELL_NAME, record.name, UNIT_NONE, "The run's label, or else its session's name."),
    COLUMN("sessions", CELL_TEXT, sessions, UNIT_NONE, "The ids of the run's sessions, separated by semicolons."),
    COLUMN("workload", CELL_SEARCHED, record.settings.texts[RUN_WORKLOAD], UNIT_NONE, "The setting `workload`."),
    COLUMN("hardware", CELL_SEARCHED, record.hardware, UNIT_NONE,
           "The setting `hardware`, or else the recognised chip."),
    COLUMN("repeat_count", CELL_COUNT, repeat_count, UNIT_NONE, "How many sessions are pooled in the run."),
    COLUMN("host_count", CELL_COUNT, record.host_count, UNIT_NONE, "How many hosts the run has."),
    COLUMN("device_count", CELL_COUNT, record.device_count, UNIT_NONE, "How many devices the run has."),
    COLUMN("recorded", CELL_NUMBER, recorded_s, UNIT_UNIX_S,
           "When the run was recorded, if the capture's clock gives a date."),
    COLUMN("modified", CELL_COUNT, record.modified_s, UNIT_UNIX_S, "When the run's newest file was written."),
    COLUMN("step_source", CELL_TEXT, record.step_source, UNIT_NONE,
           "How the steps were found: `marked`, `inferred` or `none`."),
    COLUMN("step_count", CELL_COUNT, record.steps.counts[STEP_KEPT], UNIT_NONE, "How many steps were kept."),
    COLUMN("outlier_count", CELL_COUNT, record.steps.counts[STEP_OUTLIER], UNIT_NONE,
           "How many steps were left out as outliers."),
    COLUMN("step_ns", CELL_NUMBER, record.steps.wall.estimate.mean, UNIT_NS, "The mean wall-clock time of a step."),
    COLUMN("step_low_ns", CELL_NUMBER, record.steps.wall.low, UNIT_NS, "The lower end of that mean's 95% interval."),
    COLUMN("step_high_ns", CELL_NUMBER, record.steps.wall.high, UNIT_NS, "The upper end of that mean's 95% interval."),
    COLUMN("median_ns", CELL_NUMBER, record.steps.wall.median, UNIT_NS, "The median wall-clock time of a step."),
    COLUMN("stddev_ns", CELL_NUMBER, record.steps.wall.stddev, UNIT_NS,
           "The standard deviation of a step's wall-clock time."),
    COLUMN("between_repeats_ns", CELL_NUMBER, record.steps.between_ns, UNIT_NS,
           "The standard deviation of the repeats' means."),
    COLUMN("device_ns", CELL_NUMBER, record.steps.device.estimate.mean, UNIT_NS,
           "The part of a step in which a device worked, as a mean over devices."),
    COLUMN("quotable", CELL_TEXT, quotable, UNIT_NONE,
           "Whether the step time is steady enough to quote: `yes` or `no`."),
    COLUMN("baseline", CELL_TEXT, baseline, UNIT_NONE,
           "The name of the run that this one is compared with: the first run of its workload."),
    COLUMN("change_share", CELL_NUMBER, change.share, UNIT_SHARE,
           "The step time less the baseline's, divided by the baseline's."),
    COLUMN("change_low_share", CELL_NUMBER, change.share_low, UNIT_SHARE,
           "The lower end of that change's 95% interval, by Fieller's method."),
    COLUMN("change_high_share", CELL_NUMBER, change.share_high, UNIT_SHARE,
           "The upper end of that change's 95% interval."),
    COLUMN(
        "gate", CELL_TEXT, gate, UNIT_NONE,
        "The result of the check against `--fail-above`: `passed`, `failed` or `undecided`; null without that limit."),
    COLUMN("gate_text", CELL_TEXT, gate_text, UNIT_NONE, "The reasons for that result, as sentences."),
    COLUMN("busy_share", CELL_NUMBER, yield.busy_share, UNIT_SHARE,
           "`device_ns` divided by the step time less any unrecorded time, over the kept steps only."),
    COLUMN("peak_bytes", CELL_NUMBER, record.figures[RUN_PEAK_BYTES], UNIT_BYTES,
           "The measured peak of the fullest allocator."),
    COLUMN("peak_is_lower_bound", CELL_NUMBER, record.figures[RUN_PEAK_IS_LOWER_BOUND], UNIT_NONE,
           "1 if that peak leaves out what was allocated before recording, and otherwise 0."),
    COLUMN("planned_bytes", CELL_NUMBER, record.figures[RUN_PLANNED_BYTES], UNIT_BYTES,
           "The peak in the compiler's plan for the main program."),
    COLUMN("flops_per_s", CELL_NUMBER, record.figures[RUN_FLOPS_PER_S], UNIT_FLOP_PER_S,
           "The FLOP rate of one device, over the longest unbroken stretch of kept steps."),
    COLUMN("flops_share", CELL_NUMBER, record.figures[RUN_FLOPS_SHARE], UNIT_SHARE,
           "That FLOP rate divided by the device's ceiling."),
    COLUMN("hbm_bytes_per_s", CELL_NUMBER, record.figures[RUN_HBM_BYTES_PER_S], UNIT_BYTES_PER_S,
           "The main memory bandwidth of one device, over the same stretch."),
    COLUMN("bandwidth_share", CELL_NUMBER, record.figures[RUN_BANDWIDTH_SHARE], UNIT_SHARE,
           "That bandwidth divided by the device's ceiling."),
    COLUMN("cost_coverage_share", CELL_NUMBER, record.figures[RUN_COST_COVERAGE], UNIT_SHARE,
           "The share of compute time whose cost is known. The rates count only that time's work."),
    COLUMN("at_most", CELL_NAMES, at_most, UNIT_NONE, "The columns whose values are only upper bounds."),
    COLUMN("at_least", CELL_NAMES, at_least, UNIT_NONE, "The columns whose values are only lower bounds."),
    COLUMN("sparsecore_share", CELL_NUMBER, record.figures[RUN_SPARSECORE_SHARE], UNIT_SHARE,
           "The share of the stretch in which a TPU's SparseCores were busy."),
    COLUMN("matmul_flops_per_s", CELL_NUMBER, record.figures[RUN_MATMUL_FLOPS_PER_S], UNIT_FLOP_PER_S,
           "The FLOPs of matrix products and convolutions, divided by the time of the ops that hold them."),
    COLUMN("bound", CELL_TEXT, yield.bound, UNIT_NONE,
           "`input` or `idle` if devices wait for over half of a step; otherwise what bounds most of the ops' time."),
    COLUMN("tokens_per_s", CELL_NUMBER, yield.tokens_per_s, UNIT_PER_S,
           "The setting `tokens_per_step` divided by the step time. Without that setting, the decode tokens of a "
           "server's capture over all its time, or else the rate of decoding."),
    COLUMN("tokens_per_joule", CELL_NUMBER, yield.tokens_per_joule, UNIT_PER_J, "The token rate divided by `watts`."),
    COLUMN("tokens_per_dollar", CELL_NUMBER, yield.tokens_per_dollar, UNIT_PER_DOLLAR,
           "The token rate divided by the price of a second."),
    COLUMN("samples_per_s", CELL_NUMBER, yield.samples_per_s, UNIT_PER_S,
           "The setting `samples_per_step` divided by the step time."),
    COLUMN("samples_per_joule", CELL_NUMBER, yield.samples_per_joule, UNIT_PER_J,
           "The sample rate divided by `watts`."),
    COLUMN("samples_per_dollar", CELL_NUMBER, yield.samples_per_dollar, UNIT_PER_DOLLAR,
           "The sample rate divided by the price of a second."),
    COLUMN("watts", CELL_NUMBER, yield.watts, UNIT_W,
           "The setting `watts`, or else the mean of a power log that covers every device."),
    COLUMN("joules_per_step", CELL_NUMBER, yield.joules_per_step, UNIT_J, "The step time times `watts`."),
    COLUMN("price_per_hour", CELL_NUMBER, record.settings.numbers[RUN_PRICE_PER_HOUR], UNIT_DOLLARS_PER_HOUR,
           "The setting `price_per_hour`."),
    COLUMN("dollars_per_step", CELL_NUMBER, yield.dollars_per_step, UNIT_DOLLARS,
           "The step time times the price of a second."),
    COLUMN("target_steps", CELL_NUMBER, record.settings.numbers[RUN_TARGET_STEPS], UNIT_NONE,
           "The setting `target_steps`."),
    COLUMN("target_ns", CELL_NUMBER, yield.target_ns, UNIT_NS, "`target_steps` times the step time."),
    COLUMN("target_dollars", CELL_NUMBER, yield.target_dollars, UNIT_DOLLARS,
           "`target_steps` times the price of a step."),
    COLUMN("first_token_ns", CELL_NUMBER, record.prefill.wall.estimate.mean, UNIT_NS,
           "The mean length of a prefill, or of a server's iterations that hold prompts. It includes no queueing."),
    COLUMN("prefill_tokens_per_s", CELL_NUMBER, yield.prefill_tokens_per_s, UNIT_PER_S,
           "The setting `prefill_tokens`, or else the capture's count, divided by the length of a prefill."),
    COLUMN("decode_ns", CELL_NUMBER, record.decode.wall.estimate.mean, UNIT_NS,
           "The mean time from one decode's start to the next one's, unless a prefill lies between them."),
    COLUMN("decode_tokens_per_s", CELL_NUMBER, yield.decode_tokens_per_s, UNIT_PER_S,
           "The setting `decode_tokens`, or else the capture's count, divided by the decode time."),
    COLUMN("sequence_tokens_per_s", CELL_NUMBER, yield.sequence_tokens_per_s, UNIT_PER_S,
           "1 divided by the decode time, since a sequence is taken to gain one token in a decode."),
    COLUMN("instance_type", CELL_TEXT, record.settings.texts[RUN_INSTANCE_TYPE], UNIT_NONE,
           "The setting `instance_type`."),
    COLUMN("driver", CELL_TEXT, record.settings.texts[RUN_DRIVER], UNIT_NONE, "The setting `driver`."),
    COLUMN("compiler_commit", CELL_TEXT, record.settings.texts[RUN_COMPILER_COMMIT], UNIT_NONE,
           "The setting `compiler_commit`."),
    COLUMN("remarks", CELL_TEXT, notes, UNIT_NONE, "The verdict on the steps and the run's notes, as one text."),
};
DEFINE_TABLE(runs, NULL,
             "One row for each run. Its figures cover the kept steps, which leave out warm-up and outliers.");
#undef ROW

#define ROW struct run_step_row
static const struct column run_columns[] = {
    COLUMN("name", CELL_NAME, step.name, UNIT_NONE, "The step's name or number."),
    COLUMN("session", CELL_TEXT, step.session, UNIT_NONE, "The id of the session that holds the step."),
    COLUMN("status", CELL_NAME, status, UNIT_NONE, "`kept`, `warmup`, `outlier` or `cut`."),
    COLUMN("start_ns", CELL_NUMBER, step.start_ns, UNIT_NS, "When the step starts, in its own session's time."),
    COLUMN("duration_ns", CELL_NUMBER, step.wall_ns, UNIT_NS, "The step's wall-clock time."),
    COLUMN("device_ns", CELL_NUMBER, step.device_ns, UNIT_NS,
           "The part of the step in which a device worked, as a mean over devices."),
    COLUMN("id", CELL_TEXT, step.id, UNIT_NONE,
           "The id by which `step` selects the step in its session; null if the run has no steps."),
};
DEFINE_TABLE(run, NULL, "The steps of one run, and whether each counts in its statistics.");
#undef ROW

#define ROW struct run_session
static const struct column run_repeats_columns[] = {
    COLUMN("session", CELL_NAME, id, UNIT_NONE, "The session's id."),
    COLUMN("name", CELL_NAME, name, UNIT_NONE, "The session's name."),
    COLUMN("hosts", CELL_TEXT, host_ids, UNIT_NONE, "The ids of the selected hosts, between commas; null for all."),
    COLUMN("device", CELL_TEXT, device, UNIT_NONE, "The name of the selected device; null for all."),
    COLUMN("step", CELL_TEXT, step_id, UNIT_NONE, "The id of the selected step; null for all."),
    COLUMN("count", CELL_NUMBER, count, UNIT_NONE, "How many of the session's steps were kept."),
    COLUMN("mean_ns", CELL_NUMBER, mean_ns, UNIT_NS, "The mean length of the kept steps."),
    COLUMN("stddev_ns", CELL_NUMBER, stddev_ns, UNIT_NS, "The standard deviation of the kept steps."),
    COLUMN("rated_start_ns", CELL_NUMBER, rated_start_ns, UNIT_NS,
           "The start of the stretch over which rates were measured."),
    COLUMN("rated_end_ns", CELL_NUMBER, rated_end_ns, UNIT_NS, "The end of that stretch."),
};
DEFINE_TABLE(run_repeats, NULL, "The sessions that are pooled in one run.");
#undef ROW

#define ROW struct matmul
static const struct column run_matmuls_columns[] = {
    COLUMN("name", CELL_NAME, name, UNIT_NONE, "The op's name."),
    COLUMN("scope", CELL_TEXT, scope, UNIT_NONE, "The op's name scope."),
    COLUMN("shape", CELL_TEXT, shape, UNIT_NONE, "The op's shape."),
    COLUMN("share", CELL_NUMBER, share, UNIT_SHARE, "The op's share of the time in matrix products."),
    COLUMN("flops_per_s", CELL_NUMBER, flops_per_s, UNIT_FLOP_PER_S, "The op's FLOP rate."),
    COLUMN("upper_bound", CELL_TEXT, upper_bound, UNIT_NONE, "`cost` if that rate is only an upper bound."),
};
DEFINE_TABLE(run_matmuls, NULL, "The five matrix products of one run with the most time.");
#undef ROW

#define ROW struct property
static const struct column run_failures_columns[] = {
    COLUMN("name", CELL_NAME, key, UNIT_NONE, "The session's name."),
    COLUMN("message", CELL_NAME, value, UNIT_NONE, "Why the session could not be read."),
};
DEFINE_TABLE(run_failures, NULL, "The sessions that could not be read.");
#undef ROW

#define ROW struct item_change
static const struct column compare_columns[] = {
    COLUMN("name", CELL_NAME, name, UNIT_NONE, "The name of the row's costliest op in the run."),
    COLUMN("status", CELL_TEXT, status, UNIT_NONE,
           "`rose`, `fell`, `came`, `went`, `same` if chance can explain the change, or `unknown` if work without an "
           "op can."),
    COLUMN("scope", CELL_SEARCHED, scope, UNIT_NONE, "The name scope, without the compiler's numbering."),
    COLUMN("kind", CELL_SEARCHED, kind, UNIT_NONE,
           "The kind of op, the kernel or the category, without the compiler's numbering."),
    COLUMN("shape", CELL_SEARCHED, shape, UNIT_NONE, "The shape in the run."),
    COLUMN("baseline_shape", CELL_SEARCHED, baseline_shape, UNIT_NONE, "The shape in the baseline."),
    COLUMN("activity", CELL_ACTIVITY, activity, UNIT_NONE, "What the row's time is spent on."),
    COLUMN("baseline_ns", CELL_NUMBER, baseline_ns, UNIT_NS,
           "The self time in the baseline; 0 if it did not run there."),
    COLUMN("time_ns", CELL_NUMBER, time_ns, UNIT_NS, "The self time in the run; 0 if it did not run there."),
    COLUMN("change_ns", CELL_NUMBER, change.difference, UNIT_NS, "`time_ns` less `baseline_ns`."),
    COLUMN("change_low_ns", CELL_NUMBER, change.low, UNIT_NS,
           "The lower end of that change's 95% interval, by Welch's method."),
    COLUMN("change_high_ns", CELL_NUMBER, change.high, UNIT_NS, "The upper end of that change's 95% interval."),
    COLUMN("change_share", CELL_NUMBER, change.share, UNIT_SHARE, "The change divided by `baseline_ns`."),
    COLUMN("baseline_count", CELL_NUMBER, baseline_count, UNIT_NONE, "How often it ran in a step of the baseline."),
    COLUMN("count", CELL_NUMBER, count, UNIT_NONE, "How often it ran in a step of the run."),
    COLUMN("program_id", CELL_TEXT, program_id, UNIT_NONE, "The id of the compiled program of `name`."),
    COLUMN("baseline_name", CELL_SEARCHED, baseline_name, UNIT_NONE,
           "The name of the row's costliest op in the baseline."),
    KEY_COLUMN("id", CELL_ID, id, UNIT_NONE, "The row's id."),
    COLUMN("op_id", CELL_ID, op_id, UNIT_NONE, "The id of `name` in the run's `ops` or `kernels`; null for a scope."),
    COLUMN("baseline_op_id", CELL_ID, baseline_op_id, UNIT_NONE, "The id of `baseline_name` in the baseline."),
    COLUMN("baseline_program_id", CELL_TEXT, baseline_program_id, UNIT_NONE,
           "The id of the compiled program of `baseline_name`."),
    SHORT_NAME_COLUMN("short_name", short_name, "kind"),
};
DEFINE_TABLE(compare, NULL,
             "How each op, kernel, scope or category changed from the baseline, greatest change first. Times and "
             "counts are for one step on one device.");
#undef ROW

#define ROW struct property_change
static const struct column compare_environment_columns[] = {
    COLUMN("key", CELL_NAME, key, UNIT_NONE, "The name of the property or setting."),
    COLUMN("baseline", CELL_TEXT, baseline, UNIT_NONE, "The value in the baseline; null if it is not stated."),
    COLUMN("value", CELL_TEXT, value, UNIT_NONE, "The value in the run; null if it is not stated."),
};
DEFINE_TABLE(compare_environment, NULL, "What differs between the environments of a run and its baseline.");
#undef ROW

#define ROW struct trend_point
static const struct column trend_columns[] = {
    COLUMN("number", CELL_COUNT, number, UNIT_NONE, "The capture's place in the series, from 1."),
    COLUMN("name", CELL_NAME, name, UNIT_NONE, "The name of the capture's session."),
    COLUMN("session", CELL_TEXT, session, UNIT_NONE, "The session's id; null if the capture left nothing to open."),
    COLUMN("recorded", CELL_NUMBER, metrics.recorded_s, UNIT_UNIX_S,
           "When the capture was recorded, if its clock gives a date."),
    COLUMN("modified", CELL_NUMBER, modified_s, UNIT_UNIX_S, "When the capture's newest file was written."),
    COLUMN("status", CELL_SEARCHED, status, UNIT_NONE,
           "`ok`, `no_steps`, `partial`, `undated`, `unreadable` or `no_memory`."),
    COLUMN("host_count", CELL_NUMBER, host_count, UNIT_NONE, "How many hosts the capture has."),
    COLUMN("device_count", CELL_NUMBER, device_count, UNIT_NONE, "How many devices the capture has."),
    COLUMN("step_source", CELL_TEXT, step_source, UNIT_NONE,
           "How the steps were found: `marked`, `inferred` or `none`."),
    COLUMN("step_count", CELL_NUMBER, step_count, UNIT_NONE, "How many steps the capture has."),
    COLUMN("step_mean_ns", CELL_TIME, metrics.step_mean_ps, UNIT_NS,
           "The mean step time, warm-up and outliers included, as on the overview."),
    COLUMN("step_p50_ns", CELL_TIME, metrics.step_p50_ps, UNIT_NS, "The median step time, as on the overview."),
    COLUMN("busy_share", CELL_NUMBER, metrics.busy_share, UNIT_SHARE,
           "The overview's `active.busy_share`: busy time divided by busy plus idle time while the run is at work, "
           "over all devices but those that only took copies."),
    COLUMN("peak_bytes", CELL_NUMBER, metrics.peak_bytes, UNIT_BYTES,
           "The highest peak of a device's allocator, or of the host's for a run on the CPU."),
    COLUMN("peak_is_lower_bound", CELL_NUMBER, metrics.peak_is_lower_bound, UNIT_NONE,
           "1 if that peak leaves out what was allocated before recording, and otherwise 0."),
    COLUMN("planned_bytes", CELL_NUMBER, metrics.planned_bytes, UNIT_BYTES,
           "The peak in the compiler's plan for the program that ran longest."),
    COLUMN("shifted", CELL_SEARCHED, shifted, UNIT_NONE,
           "The measures that begin a new level at this capture, separated by spaces."),
    COLUMN("remark", CELL_TEXT, remark, UNIT_NONE, "The reason for a status other than `ok`."),
};
DEFINE_TABLE(trend, NULL, "The captures of a series, oldest first.");
#undef ROW

#define ROW struct series_choice
static const struct column trend_choices_columns[] = {
    COLUMN("name", CELL_NAME, name, UNIT_NONE, "The folder, as the parameter `series` takes it."),
    COLUMN("count", CELL_COUNT, count, UNIT_NONE, "How many captures lie under the folder."),
};
DEFINE_TABLE(trend_choices, NULL, "The folders that hold a series of captures.");
#undef ROW
