/* report.c - the `report` view: the overview as text for a terminal. */
#include <inttypes.h>

#include "handlers/ceilings/ceiling_inputs.h"
#include "handlers/needed_hosts.h"
#include "handlers/overview/dump_report.h"
#include "handlers/power/power_inputs.h"
#include "handlers/selection_parameters.h"
#include "handlers/text_output.h"
#include "handlers/text_units.h"
#include "handlers/views.h"
#include "processing/aggregate/host_labels.h"
#include "processing/analysis/dependencies/session_graph.h"
#include "processing/analysis/overview/overview.h"
#include "processing/analysis/serving/serving_summary.h"
#include "processing/analysis/time/busy_share.h"
#include "processing/analysis/time/step_source.h"
#include "processing/analysis/timeline/session_diagnostics.h"
#include "processing/analysis/timeline/track_listing.h"
#include "processing/base/map.h"
#include "processing/base/sort.h"
#include "processing/base/terminal.h"
#include "processing/findings/findings.h"
#include "processing/findings/gains.h"
#include "processing/findings/time.h"

enum { WIDTH = 100, TOP_OPS = 10, MAX_DEVICES = 32, NAME_BYTES = 60, MOST_REPLAYED_EVENTS = 1000000 };

const struct view_interface report_interface = {
    .parameters = PARAMETERS(SELECTION_GROUP, CEILINGS_GROUP),
    .is_plain_text = true,
};

static void write_wrapped(struct buffer *out, const char *lead, const char *text)
{
    text_write_wrapped(&(struct text_writer){.out = out, .width = WIDTH, .wraps_by_bytes = true}, lead, text);
}

static const char *time_text(struct buffer *out, wide_t ps)
{
    return ps == TIME_UNKNOWN ? "-" : text_duration(out->pool, (double)ps);
}

/* printf pads by bytes, and "µ" takes two. */
static void write_share_line(struct buffer *out, double share, wide_t ps, const char *name)
{
    const char *time = time_text(out, ps);
    buffer_add_format(out, "  %6s  %*s  %s\n", isnan(share) ? "-" : text_format(out->pool, "%.1f%%", 100 * share),
                      strstr(time, "µ") ? 10 : 9, time, terminal_blank_controls(out->pool, name));
}

struct gain_prediction {
    struct pool *pool;
    const struct selection *selection;
    const struct overview *overview;
    finding_list findings;
    gain_rows rows; /* one for each finding, or none */
};

static void run_prediction(void *context)
{
    struct gain_prediction *task = context;
    struct replay_baseline baseline =
        replay_baseline_of(task->pool, session_graph_build(task->pool, task->selection, RANGE_OF_STEPS));
    task->rows = gains_predict(task->pool, task->overview, task->findings, &baseline);
}

/* The gains take a pass over the events and far more memory than the rest, so only a small session gets them. The graph
 * covers whole hosts, so a selection of devices, tracks or a phase gets none either. */
static gain_rows predict_gains(struct gain_prediction task)
{
    const struct selection *selection = task.selection;
    bool has_time_at_stake = false;
    VEC_EACH (finding, task.findings)
        has_time_at_stake |= !finding->at_stake_bytes;
    if (!has_time_at_stake || selection->device || selection->tracks || selection->phase ||
        selection->hosts.count > MOST_HOSTS_UNFOLDED || selection_count_events(selection) > MOST_REPLAYED_EVENTS)
        return (gain_rows){0};
    struct error err;
    if (!guard_run(run_prediction, &task, &err) && err.code != ERR_LIMIT)
        fail_with(&err);
    return task.rows;
}

static void write_gain(struct buffer *out, const struct gain_row *gain, const char *whole)
{
    const double least_share = 0.001;
    if (!gain->change || isnan(gain->gain_share))
        return;
    const char *result =
        gain->gain_share < least_share
            ? "no"
            : text_format(out->pool, "%s (%.1f%%)", time_text(out, gain->gain_ps), 100 * gain->gain_share);
    write_wrapped(out, "     ",
                  text_format(out->pool, "Predicted: if %s, %s is %s shorter.", gain->change, whole, result));
}

static void write_findings(struct buffer *out, finding_list findings, gain_rows gains, const char *whole)
{
    buffer_add_text(out, findings.count ? "\nFindings\n" : "\nFindings\n  None.\n");
    for (size_t i = 0; i < findings.count; i++) {
        const struct finding *finding = &findings.items[i];
        write_wrapped(out, text_format(out->pool, "  %zu. ", i + 1), finding->text);
        write_wrapped(out, "     ",
                      text_format(out->pool, "At stake: %s. %s",
                                  finding->at_stake_bytes ? text_size(out->pool, (double)finding->at_stake_bytes)
                                                          : time_text(out, finding->at_stake_ps),
                                  finding->next_step));
        if (i < gains.count)
            write_gain(out, &gains.items[i], whole);
    }
}

static void write_steps(struct buffer *out, const struct step_summary *steps)
{
    static const char *const part_names[PART_COUNT] = {
        "compute", "communication", "copies", "waiting for input", "compiling", "other idle time", "not recorded"};
    buffer_add_text(out, "\nSteps\n");
    if (steps->rows.count)
        buffer_add_format(out, "  %zu %s, mean %s (least %s, median %s, p99 %s, most %s)\n", steps->rows.count,
                          step_source_name(steps->source), time_text(out, steps->mean_ps),
                          time_text(out, steps->min_ps), time_text(out, steps->p50_ps), time_text(out, steps->p99_ps),
                          time_text(out, steps->max_ps));
    if (steps->basis)
        write_wrapped(out, "  ", steps->basis);
    for (int part = 0; steps->rows.count && part < PART_COUNT; part++)
        if (steps->parts_ps[part] > 0)
            write_share_line(out, share_of(steps->parts_ps[part], steps->mean_ps), steps->parts_ps[part],
                             part_names[part]);
}

static void write_phases(struct buffer *out, struct reduction *reduction)
{
    struct iteration_table iterations = reduce_iterations(reduction);
    phase_rows phases = serving_summarise(out->pool, &iterations).phases;
    buffer_add_text(out, phases.count ? "\nServing, by phase\n" : "");
    VEC_EACH (row, phases) {
        struct buffer line = {.pool = out->pool};
        buffer_add_format(&line, "%s: %" PRId64 " iteration%s", row->name, row->count, row->count == 1 ? "" : "s");
        if (!isnan(row->total_ns))
            buffer_add_format(&line, ", median %s, p99 %s", text_duration(out->pool, 1e3 * row->latency.p50_ns),
                              text_duration(out->pool, 1e3 * row->latency.p99_ns));
        if (isfinite(row->tokens_per_s))
            buffer_add_format(&line, ", %.0f tokens/s", row->tokens_per_s);
        write_share_line(out, row->share, isnan(row->total_ns) ? TIME_UNKNOWN : (wide_t)(1e3 * row->total_ns),
                         buffer_text(&line));
    }
}

static void write_devices(struct buffer *out, const struct time_breakdown *breakdown, const char *const *host_labels,
                          bool lacks_kernels)
{
    size_t shown = 0;
    VEC_EACH (device, breakdown->devices) {
        if (device->host->device_count == 0 || shown == MAX_DEVICES)
            continue;
        if (shown++ == 0)
            buffer_add_format(out, "\nBusy time by device, over the whole window%s\n",
                              lacks_kernels ? " (at least)" : "");
        const char *model = device->device->model;
        write_share_line(out, busy_share_of_window(busy_time_of_device(device)), device->whole.busy_ps,
                         text_format(out->pool, "%s%s%s%s%s",
                                     breakdown->hosts.count > 1 ? host_labels[device->host->member->number] : "",
                                     breakdown->hosts.count > 1 ? " " : "", device->device->name, *model ? ", " : "",
                                     model));
    }
    if (shown < breakdown->device_count)
        buffer_add_format(out, "  and %zu more\n", breakdown->device_count - shown);
}

/* The remark that marks a field as only a bound, or "". */
static const char *bound_remark(const struct run_rating *run, const char *field)
{
    bool is_at_most = false, is_at_least = false;
    VEC_EACH (name, run->bounded.at_most)
        is_at_most |= text_is(*name, field);
    VEC_EACH (name, run->bounded.at_least)
        is_at_least |= text_is(*name, field);
    return is_at_most && is_at_least ? " (an estimate)" : is_at_most ? " (at most)" : is_at_least ? " (at least)" : "";
}

static void write_rate(struct buffer *out, const char *name, double share, double rate, value_formatter *format,
                       const char *remark)
{
    if (!isnan(rate))
        buffer_add_format(out, "  %6s  %s, %s%s\n", isnan(share) ? "-" : format_share(out->pool, share), name,
                          format(out->pool, rate), remark);
}

static void write_utilization(struct buffer *out, const struct run_rating *run)
{
    enum bound bound = rating_bound(&run->rating);
    if (isnan(run->flops_per_s) && isnan(run->main_bytes_per_s))
        return;
    buffer_add_format(out, "\nUtilisation of one device while at work (%s)\n",
                      terminal_blank_controls(out->pool, run->ceilings->name));
    write_rate(out, "arithmetic", run->flops_share, run->flops_per_s, format_flop_rate,
               bound_remark(run, isnan(run->flops_share) ? "flops_per_s" : "flops_share"));
    write_rate(out, "memory bandwidth", run->bandwidth_share, run->main_bytes_per_s, format_byte_rate,
               bound_remark(run, isnan(run->bandwidth_share) ? "hbm_bytes_per_s" : "bandwidth_share"));
    if (isnan(run->flops_share) || isnan(run->bandwidth_share))
        write_wrapped(out, "  ", "A ceiling is unknown. Name the chip with --chip, or give a report with --ceilings.");
    if (run->coverage.share < 0.995)
        buffer_add_format(out, "  Costs are known for %.0f%% of the compute time, and the rest adds nothing.\n",
                          100 * run->coverage.share);
    if (bound)
        write_wrapped(out, "  ",
                      text_format(out->pool, "The largest part of the op time is %s. %s", bound_phrase(bound),
                                  bound_remedy(bound)));
}

static void write_ops(struct buffer *out, const struct op_table *table)
{
    for (size_t i = 0; i < MIN(table->rows.count, TOP_OPS) && table->rows.items[i].self_ps > 0; i++) {
        const struct op_row *row = &table->rows.items[i];
        bool names_program = *row->module;
        buffer_add_text(out, i ? "" : "\nTop ops by self time\n");
        write_share_line(out, row->share, row->self_ps,
                         text_format(out->pool, "%s%s%s", text_shorten(out->pool, row->short_name, 2 * NAME_BYTES),
                                     names_program ? " in " : "",
                                     names_program ? text_shorten(out->pool, row->module, NAME_BYTES) : ""));
    }
}

static int compare_names(const void *a, const void *b)
{
    return text_compare_natural(*(const char *const *)a, *(const char *const *)b);
}

/* Lists what the user can choose instead: the captures or, if the files are one capture, its hosts. */
static void write_separate_runs(struct buffer *out, const struct selection *selection)
{
    struct pool *pool = out->pool;
    struct map counts = {0};
    text_list captures = {0};
    VEC_EACH (member, selection->hosts)
        if (map_claim(pool, &counts, hash_text((*member)->capture, 0))->value++ == 0)
            VEC_PUSH(pool, captures, (*member)->capture);
    if (captures.count == 1) {
        buffer_add_text(
            out, "These files were not recorded together. To report on one, give its path or add host=NAME:\n\n");
        VEC_EACH (member, selection->hosts)
            buffer_add_format(out, "  %s\n", terminal_blank_controls(pool, (*member)->name));
        return;
    }
    VEC_SORT(captures, compare_names);
    buffer_add_format(out,
                      "These %zu captures are not one run. To report on one, give its path or add session=NAME:\n\n",
                      captures.count);
    VEC_EACH (capture, captures) {
        uint64_t count = map_get(&counts, hash_text(*capture, 0));
        buffer_add_format(out, "  %4zu %s  %s\n", (size_t)count, count == 1 ? "host " : "hosts",
                          terminal_blank_controls(pool, *capture));
    }
    buffer_add_text(
        out, "\nIf each rank has a folder of its own, give the folders of one run's ranks. To set runs against each\n"
             "other, use `ridgeline compare` or `ridgeline query trend`.\n");
}

void handle_report(struct request *request)
{
    struct buffer *out = &request->body;
    struct pool *pool = request->pool;
    struct selection selection = request_selection(request);
    request->content_type = "text/plain; charset=utf-8";
    if (request->session->is_mixed && selection.hosts.count > 1) {
        write_separate_runs(out, &selection);
        return;
    }
    struct overview *overview = overview_build(pool, &selection, request_ceiling_inputs(request));
    finding_list findings = findings_build(pool, overview, request_power_alignment(request));
    power_ask_for_zones(pool, request_power_alignment(request), &overview->notes);
    size_t devices = overview->breakdown->device_count;
    if (overview->is_dump)
        buffer_add_format(out, "%s: a compiler's dump\n", terminal_blank_controls(pool, request->session->name));
    else
        buffer_add_format(out, "%s: %zu %s, %zu %s, from %s to %s\n",
                          terminal_blank_controls(pool, request->session->name), selection.hosts.count,
                          selection.hosts.count == 1 ? "host" : "hosts", devices, devices == 1 ? "device" : "devices",
                          time_text(out, selection.window.start_ps), time_text(out, selection.window.end_ps));
    bool lacks_kernels = missing_events_find(overview->reduction, overview->breakdown).lacks_kernels;
    if (!isnan(overview->active_busy_share))
        buffer_add_format(out, "At work from %s to %s, with devices busy for %s%.1f%% of that\n",
                          time_text(out, overview->active.start_ps), time_text(out, overview->active.end_ps),
                          lacks_kernels ? "at least " : "", 100 * overview->active_busy_share);
    gain_rows gains = predict_gains((struct gain_prediction){pool, &selection, overview, .findings = findings});
    write_findings(out, findings, gains, overview->breakdown->steps.rows.count ? "a step" : "the run");
    if (overview->is_dump)
        write_planned_memory(out, &selection);
    else
        write_steps(out, &overview->breakdown->steps);
    write_phases(out, overview->reduction);
    const char *const *host_labels = session_host_labels(pool, request->session);
    write_devices(out, overview->breakdown, host_labels, lacks_kernels);
    write_utilization(out, &overview->run);
    write_ops(out, &overview->ops);
    buffer_add_text(out, overview->precisions.count ? "\nPrecision\n" : "");
    VEC_EACH (row, overview->precisions)
        write_share_line(out, row->share, row->self_ps, row->name);
    diagnostic_list diagnostics = list_diagnostics(pool, request->session);
    buffer_add_text(out, overview->notes.count + diagnostics.count ? "\nNotes\n" : "");
    VEC_EACH (note, overview->notes)
        write_wrapped(out, "  - ", *note);
    VEC_EACH (diagnostic, diagnostics)
        write_wrapped(out, "  - ",
                      text_format(pool, "%s: %s", host_labels[diagnostic->host_number], diagnostic->message));
}
