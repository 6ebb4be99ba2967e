#include "handlers/compare/answer.h"

#include "handlers/common.h"
#include "handlers/table.h"

enum { INLINE_STEPS = 2000, LISTED_OUTLIERS = 100, LARGEST_CHANGES = 10 };

static const char *const groups[] = {"op", "kernel", "scope", "category", NULL};
static const char *const fates[] = {"kept", "warmup", "outlier", "cut"};
static const char *const splits[] = {"compute", "communication", "copy", "idle", "unrecorded"};

enum answer_format answer_format(const struct request *request)
{
    static const char *const formats[] = {"json", "csv", "text", "markdown", NULL};
    return (enum answer_format)request_choice(request, "format", formats);
}

enum item_group answer_group(const struct request *request)
{
    return (enum item_group)request_choice(request, "group", groups);
}

/* A run in one row */

struct run_row {
    struct run_record record;
    struct run_yield yield;
    struct change change;
    const char *sessions, *baseline, *gate, *quotable, *notes;
    int64_t repeat_count;
    double recorded_s;
};

#define ROW(member) offsetof(struct run_row, member)
#define NUMBER(key, member)                                                                                            \
    {                                                                                                                  \
        key, CELL_NUMBER, ROW(member)                                                                                  \
    }
#define YIELD(member)                                                                                                  \
    {                                                                                                                  \
#member, CELL_NUMBER, ROW(yield.member)                                                                        \
    }

static const struct column run_columns[] = {
    {"name", CELL_NAME, ROW(record.name)},
    {"sessions", CELL_TEXT, ROW(sessions)},
    {"workload", CELL_SEARCHED, ROW(record.settings.texts[RUN_WORKLOAD])},
    {"hardware", CELL_SEARCHED, ROW(record.hardware)},
    {"repeat_count", CELL_COUNT, ROW(repeat_count)},
    {"host_count", CELL_COUNT, ROW(record.host_count)},
    {"device_count", CELL_COUNT, ROW(record.device_count)},
    NUMBER("recorded", recorded_s),
    {"modified", CELL_COUNT, ROW(record.modified_s)},
    {"step_source", CELL_TEXT, ROW(record.step_source)},
    {"step_count", CELL_COUNT, ROW(record.steps.counts[FATE_KEPT])},
    {"outlier_count", CELL_COUNT, ROW(record.steps.counts[FATE_OUTLIER])},
    NUMBER("step_ns", record.steps.wall.estimate.mean),
    NUMBER("step_low_ns", record.steps.wall.low),
    NUMBER("step_high_ns", record.steps.wall.high),
    NUMBER("median_ns", record.steps.wall.median),
    NUMBER("stddev_ns", record.steps.wall.stddev),
    NUMBER("between_repeats_ns", record.steps.between_ns),
    NUMBER("device_ns", record.steps.device.estimate.mean),
    {"quotable", CELL_TEXT, ROW(quotable)},
    {"baseline", CELL_TEXT, ROW(baseline)},
    NUMBER("change_share", change.share),
    NUMBER("change_low_share", change.share_low),
    NUMBER("change_high_share", change.share_high),
    {"gate", CELL_TEXT, ROW(gate)},
    YIELD(busy_share),
    NUMBER("peak_bytes", record.figures[RUN_PEAK_BYTES]),
    NUMBER("planned_bytes", record.figures[RUN_PLANNED_BYTES]),
    NUMBER("flops_per_s", record.figures[RUN_FLOPS_PER_S]),
    NUMBER("flops_share", record.figures[RUN_FLOPS_SHARE]),
    NUMBER("hbm_bytes_per_s", record.figures[RUN_HBM_BYTES_PER_S]),
    NUMBER("bandwidth_share", record.figures[RUN_BANDWIDTH_SHARE]),
    NUMBER("cost_coverage_share", record.figures[RUN_COST_COVERAGE]),
    NUMBER("sparsecore_share", record.figures[RUN_SPARSECORE_SHARE]),
    NUMBER("matmul_flops_per_s", record.figures[RUN_MATMUL_FLOPS_PER_S]),
    {"bound", CELL_TEXT, ROW(yield.bound)},
    YIELD(tokens_per_s),
    YIELD(tokens_per_joule),
    YIELD(tokens_per_dollar),
    YIELD(samples_per_s),
    YIELD(samples_per_joule),
    YIELD(samples_per_dollar),
    YIELD(watts),
    YIELD(joules_per_step),
    NUMBER("price_per_hour", record.settings.numbers[RUN_PRICE_PER_HOUR]),
    YIELD(dollars_per_step),
    NUMBER("target_steps", record.settings.numbers[RUN_TARGET_STEPS]),
    YIELD(target_ns),
    YIELD(target_dollars),
    NUMBER("first_token_ns", record.prefill.wall.estimate.mean),
    YIELD(prefill_tokens_per_s),
    NUMBER("decode_ns", record.decode.wall.estimate.mean),
    YIELD(decode_tokens_per_s),
    YIELD(sequence_tokens_per_s),
    {"instance_type", CELL_TEXT, ROW(record.settings.texts[RUN_INSTANCE_TYPE])},
    {"driver", CELL_TEXT, ROW(record.settings.texts[RUN_DRIVER])},
    {"compiler_commit", CELL_TEXT, ROW(record.settings.texts[RUN_COMPILER_COMMIT])},
    {"remarks", CELL_TEXT, ROW(notes)},
};

static struct run_row run_row(struct pool *pool, const struct run_record *record, const struct difference *difference,
                              double limit)
{
    struct buffer sessions = {.pool = pool}, notes = {.pool = pool};
    VEC_EACH (repeat, record->repeats)
        buffer_add_format(&sessions, "%s%s", sessions.size ? ";" : "", repeat->id);
    buffer_add_text(&notes, record->steps.verdict);
    VEC_EACH (note, record->notes)
        buffer_add_format(&notes, " %s", *note);
    return (struct run_row){
        .record = *record,
        .yield = record_yield(record),
        .change = difference ? difference->wall : change_between(ESTIMATE_UNKNOWN, ESTIMATE_UNKNOWN),
        .sessions = buffer_text(&sessions),
        .baseline = difference ? difference->baseline->name : NULL,
        .gate = difference && !isnan(limit) ? gate_name(gate_of(difference, limit)) : NULL,
        .quotable = record->steps.is_quotable ? "yes" : "no",
        .notes = buffer_text(&notes),
        .repeat_count = (int64_t)record->repeats.count,
        .recorded_s = record->recorded_s ? (double)record->recorded_s : NAN,
    };
}

/* A run in full */

struct step_line {
    struct timed_step step;
    const char *fate;
};

typedef VEC(struct step_line) step_lines;

#define STEP(member) offsetof(struct step_line, member)

static const struct column step_columns[] = {
    {"name", CELL_NAME, STEP(step.name)},
    {"session", CELL_TEXT, STEP(step.session)},
    {"status", CELL_NAME, STEP(fate)},
    {"start_ns", CELL_NUMBER, STEP(step.start_ns)},
    {"duration_ns", CELL_NUMBER, STEP(step.wall_ns)},
    {"device_ns", CELL_NUMBER, STEP(step.device_ns)},
};

static const struct column repeat_columns[] = {
    {"session", CELL_NAME, offsetof(struct repeat, id)},
    {"name", CELL_NAME, offsetof(struct repeat, name)},
    {"count", CELL_NUMBER, offsetof(struct repeat, count)},
    {"mean_ns", CELL_NUMBER, offsetof(struct repeat, mean_ns)},
    {"stddev_ns", CELL_NUMBER, offsetof(struct repeat, stddev_ns)},
    {"rated_start_ns", CELL_NUMBER, offsetof(struct repeat, rated_start_ns)},
    {"rated_end_ns", CELL_NUMBER, offsetof(struct repeat, rated_end_ns)},
};

static const struct column matmul_columns[] = {
    {"name", CELL_NAME, offsetof(struct matmul, name)},
    {"scope", CELL_TEXT, offsetof(struct matmul, scope)},
    {"shape", CELL_TEXT, offsetof(struct matmul, shape)},
    {"share", CELL_NUMBER, offsetof(struct matmul, share)},
    {"flops_per_s", CELL_NUMBER, offsetof(struct matmul, flops_per_s)},
};

static step_lines list_steps(struct pool *pool, const struct series *series, bool only_outliers, size_t limit)
{
    step_lines lines = {0};
    VEC_EACH (step, series->steps)
        if (lines.count < limit && (!only_outliers || step->fate == FATE_OUTLIER))
            VEC_PUSH(pool, lines, (struct step_line){*step, fates[step->fate]});
    return lines;
}

static void write_sample(struct buffer *out, const char *key, const struct sample *sample)
{
    json_open(out, key, '{');
    json_add_number(out, "median_ns", sample->median);
    json_add_number(out, "mean_ns", sample->estimate.mean);
    json_add_number(out, "stddev_ns", sample->stddev);
    json_add_number(out, "low_ns", sample->low);
    json_add_number(out, "high_ns", sample->high);
    json_add_number(out, "min_ns", sample->least);
    json_add_number(out, "max_ns", sample->most);
    json_close(out, '}');
}

/* Leaves the object open. */
static void begin_series(struct buffer *out, const char *key, const struct series *series)
{
    json_open(out, key, '{');
    json_add_text(out, "basis", series->basis);
    json_add_integer(out, "total", (int64_t)series->steps.count);
    for (size_t fate = 0; fate < FATE_COUNT; fate++)
        json_add_integer(out, text_format(out->pool, "%s_count", fates[fate]), series->counts[fate]);
    write_sample(out, "wall", &series->wall);
    json_add_number(out, "mean_with_outliers_ns", series->mean_with_outliers_ns);
    json_add_number(out, "variation_share", series->variation);
    json_add_number(out, "margin_share", series->margin_share);
    json_add_number(out, "between_repeats_ns", series->between_ns);
    json_add_bool(out, "quotable", series->is_quotable);
    json_add_number(out, "more_steps", series->more_steps);
    json_add_text(out, "verdict", series->verdict);
}

static void write_phase(struct buffer *out, const char *key, const struct series *series)
{
    if (series->steps.count == 0) {
        json_add_null(out, key);
        return;
    }
    begin_series(out, key, series);
    json_close(out, '}');
}

static void write_run(struct buffer *out, const char *key, const struct run_record *record)
{
    struct run_row *row = NEW(out->pool, struct run_row);
    *row = run_row(out->pool, record, NULL, NAN);
    step_lines steps = list_steps(out->pool, &record->steps, false, INLINE_STEPS);
    step_lines outliers = list_steps(out->pool, &record->steps, true, LISTED_OUTLIERS);
    json_open(out, key, '{');
    table_write_cells(out, run_columns, COUNT_OF(run_columns), row);
    begin_series(out, "steps", &record->steps);
    write_sample(out, "device", &record->steps.device);
    table_write_rows(out, "outliers", TABLE_OF(step_columns, outliers, NULL), SIZE_MAX);
    table_write_rows(out, "rows", TABLE_OF(step_columns, steps, NULL), SIZE_MAX);
    json_close(out, '}');
    write_phase(out, "prefill", &record->prefill);
    write_phase(out, "decode", &record->decode);
    table_write_rows(out, "repeats", TABLE_OF(repeat_columns, record->repeats, NULL), SIZE_MAX);
    table_write_rows(out, "matmuls", TABLE_OF(matmul_columns, record->matmuls, NULL), SIZE_MAX);
    json_open(out, "environment", '{');
    VEC_EACH (fact, record->environment)
        json_add_text(out, fact->key, fact->value);
    json_close(out, '}');
    write_texts(out, "notes", record->notes);
    json_close(out, '}');
}

#define NO_TIMES "holds neither steps nor work on a device. Its overview says what to record."

void answer_run(struct request *request, const struct run_record *record)
{
    if (answer_format(request) >= ANSWER_TEXT) {
        prose_run(request, record);
        return;
    }
    struct buffer *out = &request->body;
    step_lines steps = list_steps(request->pool, &record->steps, false, SIZE_MAX);
    if (!table_begin(request, "run", TABLE_OF(step_columns, steps, NULL)))
        return;
    write_run(out, "run", record);
    if (steps.count == 0)
        json_add_text(out, "unavailable", "What was chosen " NO_TIMES);
    json_close(out, '}');
}

/* Two runs */

#define ITEM(member) offsetof(struct item_change, member)

static const struct column item_columns[] = {
    {"name", CELL_NAME, ITEM(name)},
    {"status", CELL_TEXT, ITEM(status)},
    {"scope", CELL_SEARCHED, ITEM(scope)},
    {"kind", CELL_SEARCHED, ITEM(kind)},
    {"shape", CELL_SEARCHED, ITEM(shape)},
    {"baseline_shape", CELL_SEARCHED, ITEM(baseline_shape)},
    {"activity", CELL_ACTIVITY, ITEM(activity)},
    {"baseline_ns", CELL_NUMBER, ITEM(baseline_ns)},
    {"time_ns", CELL_NUMBER, ITEM(time_ns)},
    {"change_ns", CELL_NUMBER, ITEM(change.difference)},
    {"change_low_ns", CELL_NUMBER, ITEM(change.low)},
    {"change_high_ns", CELL_NUMBER, ITEM(change.high)},
    {"change_share", CELL_NUMBER, ITEM(change.share)},
    {"baseline_count", CELL_NUMBER, ITEM(baseline_count)},
    {"count", CELL_NUMBER, ITEM(count)},
    {"program_id", CELL_TEXT, ITEM(program_id)},
    {"baseline_name", CELL_SEARCHED, ITEM(baseline_name)},
    {"baseline_program_id", CELL_TEXT, ITEM(baseline_program_id)},
};

static void write_change(struct buffer *out, const char *key, struct estimate before, struct estimate after,
                         struct change change)
{
    json_open(out, key, '{');
    json_add_number(out, "baseline_ns", before.mean);
    json_add_number(out, "time_ns", after.mean);
    json_add_number(out, "change_ns", change.difference);
    json_add_number(out, "change_low_ns", change.low);
    json_add_number(out, "change_high_ns", change.high);
    json_add_number(out, "change_share", change.share);
    json_add_number(out, "change_low_share", change.share_low);
    json_add_number(out, "change_high_share", change.share_high);
    json_close(out, '}');
}

static void write_changes(struct buffer *out, const struct difference *difference)
{
    const struct run_record *before = difference->baseline, *after = difference->run;
    write_change(out, "step", before->steps.wall.estimate, after->steps.wall.estimate, difference->wall);
    write_change(out, "device", before->steps.device.estimate, after->steps.device.estimate, difference->device);
    write_change(out, "prefill", before->prefill.wall.estimate, after->prefill.wall.estimate, difference->prefill);
    write_change(out, "decode", before->decode.wall.estimate, after->decode.wall.estimate, difference->decode);
    json_open(out, "parts", '{');
    for (size_t i = 0; i < COUNT_OF(splits); i++)
        write_change(out, splits[i], before->steps.split[i], after->steps.split[i], difference->split[i]);
    json_close(out, '}');
    json_open(out, "memory", '{');
    json_add_text(out, "source", difference->memory_source);
    json_add_number(out, "baseline_bytes", difference->baseline_peak_bytes);
    json_add_number(out, "peak_bytes", difference->peak_bytes);
    json_add_number(out, "change_bytes", difference->peak_bytes - difference->baseline_peak_bytes);
    json_close(out, '}');
}

static void write_gate(struct buffer *out, const struct difference *difference, double limit)
{
    if (isnan(limit)) {
        json_add_null(out, "gate");
        return;
    }
    json_open(out, "gate", '{');
    json_add_number(out, "limit_share", limit);
    json_add_text(out, "result", gate_name(gate_of(difference, limit)));
    json_add_text(out, "text", gate_sentence(out->pool, difference, limit));
    json_close(out, '}');
}

struct comparing {
    struct pool *pool;
    const struct run_record *before, *after;
    item_changes *changes; /* by group */
};

static void compare_group(void *context, size_t group, unsigned worker)
{
    (void)worker;
    const struct comparing *comparing = context;
    comparing->changes[group] =
        compare_items(comparing->pool, comparing->before->items[group], comparing->after->items[group]);
}

void answer_difference(struct request *request, const struct difference *difference, double limit)
{
    static const struct column fact_columns[] = {
        {"key", CELL_NAME, offsetof(struct fact_change, key)},
        {"baseline", CELL_TEXT, offsetof(struct fact_change, baseline)},
        {"value", CELL_TEXT, offsetof(struct fact_change, value)},
    };
    if (answer_format(request) >= ANSWER_TEXT) {
        prose_difference(request, difference, limit);
        return;
    }
    struct buffer *out = &request->body;
    const struct run_record *before = difference->baseline, *after = difference->run;
    item_changes changes[ITEM_GROUP_COUNT];
    parallel_for(ITEM_GROUP_COUNT, compare_group, &(struct comparing){request->pool, before, after, changes});
    enum item_group chosen = answer_group(request);
    if (!table_begin(request, "compare", TABLE_OF(item_columns, changes[chosen], NULL)))
        return;
    json_add_text(out, "verdict", difference->verdict);
    json_add_text(out, "summary", difference->summary);
    write_gate(out, difference, limit);
    write_changes(out, difference);
    json_open(out, "largest", '{');
    for (size_t group = 0; group < ITEM_GROUP_COUNT; group++)
        table_write_rows(out, groups[group], TABLE_OF(item_columns, changes[group], NULL), LARGEST_CHANGES);
    json_close(out, '}');
    table_write_rows(out, "environment", TABLE_OF(fact_columns, difference->environment, NULL), SIZE_MAX);
    write_texts(out, "notes", difference->notes);
    write_run(out, "baseline", before);
    write_run(out, "run", after);
    if (!before->steps.steps.count || !after->steps.steps.count)
        json_add_text(out, "unavailable", before->steps.steps.count ? "The run " NO_TIMES : "The baseline " NO_TIMES);
    json_close(out, '}');
}

/* Many runs */

void answer_study(struct request *request, const struct study *study)
{
    static const struct column failure_columns[] = {
        {"name", CELL_NAME, offsetof(struct property, key)},
        {"message", CELL_NAME, offsetof(struct property, value)},
    };
    if (answer_format(request) >= ANSWER_TEXT) {
        prose_study(request, study);
        return;
    }
    struct buffer *out = &request->body;
    VEC(struct run_row) rows = {0};
    VEC_EACH (run, study->runs)
        VEC_PUSH(request->pool, rows, run_row(request->pool, run->record, run->difference, study->limit));
    if (!table_begin(request, "runs", TABLE_OF(run_columns, rows, NULL)))
        return;
    table_write_rows(out, "failures", TABLE_OF(failure_columns, study->failures, NULL), SIZE_MAX);
    if (rows.count == 0)
        json_add_text(out, "unavailable",
                      "There is no capture that can be read. The view `sessions` lists what was found.");
    json_close(out, '}');
}
