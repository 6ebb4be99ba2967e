#include "handlers/compare/run_output.h"

#include "handlers/compare/run_parameters.h"
#include "handlers/compare/run_text.h"
#include "handlers/reply_fields.h"
#include "handlers/table_output.h"
#include "processing/analysis/compare/gate.h"
#include "processing/analysis/compare/run_rows.h"
#include "processing/analysis/compare/stacks/fusion_changes.h"

enum { INLINE_STEPS = 2000, LISTED_OUTLIERS = 100, LARGEST_CHANGES = 10, LISTED_FUSIONS = 200 };

#define NO_TIMES "holds neither steps nor work on a device. Its overview says what to record."

static void write_sample(struct buffer *out, const char *key, const struct sample_stats *sample)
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

/* Opens the object `key` and writes the statistics of the steps. The caller closes the object. */
static void begin_series(struct buffer *out, const char *key, const struct step_series *series)
{
    json_open(out, key, '{');
    json_add_text(out, "basis", series->basis);
    json_add_integer(out, "total", (int64_t)series->steps.count);
    for (size_t status = 0; status < STEP_STATUS_COUNT; status++)
        json_add_integer(out, text_format(out->pool, "%s_count", step_status_name((enum step_status)status)),
                         series->counts[status]);
    json_add_number(out, "stall_period", series->stall_period ? (double)series->stall_period : NAN);
    write_sample(out, "wall", &series->wall);
    json_add_number(out, "mean_with_outliers_ns", series->mean_with_outliers_ns);
    json_add_number(out, "variation_share", series->variation);
    json_add_number(out, "margin_share", series->margin_share);
    json_add_number(out, "between_repeats_ns", series->between_ns);
    json_add_bool(out, "drifts", series->drifts);
    json_add_bool(out, "quotable", series->is_quotable);
    json_add_number(out, "more_steps", series->more_steps);
    json_add_text(out, "verdict", series->verdict);
}

static void write_phase(struct buffer *out, const char *key, const struct step_series *series)
{
    if (series->steps.count == 0) {
        json_add_null(out, key);
        return;
    }
    begin_series(out, key, series);
    json_close(out, '}');
}

static void write_run(struct buffer *out, const char *key, const struct run_stats *record)
{
    struct run_row *row = NEW(out->pool, struct run_row);
    *row = run_row_of(out->pool, record, NULL, NAN);
    run_step_rows steps = run_step_rows_build(out->pool, &record->steps, false, INLINE_STEPS);
    run_step_rows outliers = run_step_rows_build(out->pool, &record->steps, true, LISTED_OUTLIERS);
    json_open(out, key, '{');
    table_write_cells(out, TABLE_OF_ROW(runs, row));
    begin_series(out, "steps", &record->steps);
    write_sample(out, "device", &record->steps.device);
    table_write_rows(out, "outliers", TABLE_OF(run, outliers), SIZE_MAX);
    table_write_rows(out, "rows", TABLE_OF(run, steps), SIZE_MAX);
    json_close(out, '}');
    write_phase(out, "prefill", &record->prefill);
    write_phase(out, "decode", &record->decode);
    table_write_rows(out, "repeats", TABLE_OF(run_repeats, record->repeats), SIZE_MAX);
    table_write_rows(out, "matmuls", TABLE_OF(run_matmuls, record->matmuls), SIZE_MAX);
    json_open(out, "environment", '{');
    VEC_EACH (fact, record->environment)
        json_add_text(out, fact->key, fact->value);
    json_close(out, '}');
    write_texts(out, "notes", record->notes);
    json_close(out, '}');
}

void write_run_reply(struct request *request, const struct run_stats *record)
{
    if (request_run_format(request) >= RUN_FORMAT_TEXT) {
        write_run_text(request, record);
        return;
    }
    struct buffer *out = &request->body;
    run_step_rows steps = run_step_rows_build(request->pool, &record->steps, false, SIZE_MAX);
    if (!table_begin(request, "run", TABLE_OF(run, steps)))
        return;
    write_run(out, "run", record);
    if (steps.count == 0)
        json_add_text(out, "unavailable", "What was chosen " NO_TIMES);
    json_close(out, '}');
}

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

static void write_changes(struct buffer *out, const struct run_difference *difference)
{
    static const char *const part_keys[SPLIT_COUNT] = {"compute", "communication", "copy",      "input",
                                                       "compile", "idle",          "unrecorded"};
    const struct run_stats *before = difference->baseline, *after = difference->run;
    write_change(out, "step", before->steps.wall.estimate, after->steps.wall.estimate, difference->wall);
    write_change(out, "device", before->steps.device.estimate, after->steps.device.estimate, difference->device);
    write_change(out, "prefill", before->prefill.wall.estimate, after->prefill.wall.estimate, difference->prefill);
    write_change(out, "decode", before->decode.wall.estimate, after->decode.wall.estimate, difference->decode);
    if (difference->host.run) {
        struct host_change host = difference->host;
        json_add_text(out, "slower_host_label", host.run->label);
        write_change(out, "slower_host", host.baseline->step, host.run->step, host.change);
    } else {
        json_add_null(out, "slower_host_label");
        json_add_null(out, "slower_host");
    }
    json_open(out, "parts", '{');
    for (size_t i = 0; i < COUNT_OF(part_keys); i++)
        write_change(out, part_keys[i], before->steps.split[i], after->steps.split[i], difference->split[i]);
    json_close(out, '}');
    json_open(out, "memory", '{');
    json_add_text(out, "source", difference->memory_source);
    json_add_number(out, "baseline_bytes", difference->baseline_peak_bytes);
    json_add_number(out, "peak_bytes", difference->peak_bytes);
    json_add_bool(out, "baseline_is_lower_bound", difference->baseline_is_lower_bound);
    json_add_bool(out, "peak_is_lower_bound", difference->peak_is_lower_bound);
    json_add_number(out, "change_bytes", difference->change_bytes);
    json_add_number(out, "change_low_bytes", difference->change_low_bytes);
    json_add_number(out, "change_high_bytes", difference->change_high_bytes);
    json_close(out, '}');
}

static void write_gate(struct buffer *out, const struct run_difference *difference, double limit)
{
    if (isnan(limit)) {
        json_add_null(out, "gate");
        return;
    }
    json_open(out, "gate", '{');
    json_add_number(out, "limit_share", limit);
    json_add_text(out, "result", gate_name(gate_of(difference, limit)));
    json_add_bool(out, "stops_build", gate_stops_build(difference, limit));
    json_add_number(out, "more_steps", gate_more_steps(difference, limit));
    json_add_text(out, "text", gate_sentence(out->pool, difference, limit));
    json_close(out, '}');
}

static void write_stacks(struct buffer *out, const struct run_difference *difference, item_changes ops)
{
    fusion_changes fusion = fusion_changes_find(out->pool, ops);
    framework_changes framework =
        framework_costs_compare(out->pool, &difference->baseline->framework, &difference->run->framework);
    table_write_rows(out, "fusion", TABLE_OF(compare_fusion, fusion), LISTED_FUSIONS);
    json_add_integer(out, "fusion_count", (int64_t)fusion.count);
    table_write_rows(out, "framework", TABLE_OF(compare_framework, framework), SIZE_MAX);
}

void write_difference_reply(struct request *request, const struct run_difference *difference, double limit)
{
    if (request_run_format(request) >= RUN_FORMAT_TEXT) {
        write_difference_text(request, difference, limit);
        return;
    }
    struct buffer *out = &request->body;
    const struct run_stats *before = difference->baseline, *after = difference->run;
    struct item_changes_by_group changes = compare_all_items(request->pool, difference);
    enum item_group chosen = request_item_group(request);
    if (!table_begin(request, "compare", TABLE_OF(compare, changes.groups[chosen])))
        return;
    json_add_text(out, "verdict", difference->verdict);
    json_add_text(out, "summary", difference->summary);
    write_gate(out, difference, limit);
    write_changes(out, difference);
    struct change_account account = change_account_of(difference, changes.groups[chosen]);
    json_open(out, "account", '{');
    json_add_number(out, "rows_change_ns", account.rows_ns);
    json_add_number(out, "overlap_change_ns", account.overlap_ns);
    json_add_number(out, "idle_change_ns", account.idle_ns);
    json_close(out, '}');
    json_open(out, "largest", '{');
    for (size_t group = 0; group < ITEM_GROUP_COUNT; group++)
        table_write_rows(out, item_group_parameter.choices[group], TABLE_OF(compare, changes.groups[group]),
                         LARGEST_CHANGES);
    json_close(out, '}');
    write_stacks(out, difference, changes.groups[ITEMS_OP]);
    table_write_rows(out, "environment", TABLE_OF(compare_environment, difference->environment), SIZE_MAX);
    write_texts(out, "faults", difference->faults);
    write_texts(out, "notes", difference->notes);
    write_run(out, "baseline", before);
    write_run(out, "run", after);
    if (!before->steps.steps.count || !after->steps.steps.count)
        json_add_text(out, "unavailable", before->steps.steps.count ? "The run " NO_TIMES : "The baseline " NO_TIMES);
    json_close(out, '}');
}

void write_run_set_reply(struct request *request, const struct run_set *set)
{
    if (request_run_format(request) >= RUN_FORMAT_TEXT) {
        write_run_set_text(request, set);
        return;
    }
    struct buffer *out = &request->body;
    VEC(struct run_row) rows = {0};
    VEC_EACH (run, set->runs)
        VEC_PUSH(request->pool, rows, run_row_of(request->pool, run->record, run->difference, set->limit));
    if (!table_begin(request, "runs", TABLE_OF(runs, rows)))
        return;
    table_write_rows(out, "failures", TABLE_OF(run_failures, set->failures), SIZE_MAX);
    if (rows.count == 0)
        json_add_text(out, "unavailable",
                      "There is no capture that can be read. The view `sessions` lists what was found.");
    json_close(out, '}');
}
