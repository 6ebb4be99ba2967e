#include "processing/analysis/overview/overview.h"

#include "processing/aggregate/host_labels.h"
#include "processing/analysis/fleet/missing_hosts.h"
#include "processing/analysis/fleet/straggler.h"
#include "processing/analysis/ops/op_totals.h"
#include "processing/analysis/ops/precision.h"
#include "processing/analysis/parallelism/pipeline.h"
#include "processing/analysis/program/recompilation.h"
#include "processing/analysis/time/idle_summary.h"
#include "processing/semantics/host/capture_properties.h"

enum { NAME_BYTES = 70, MISSING_HOSTS_NAMED = 3 };

static void add_device_notes(struct pool *pool, struct overview *overview)
{
    bool runs_operators = false, lacks_device_work = false, is_cut_before_kernels = false;
    VEC_EACH (breakdown, overview->breakdown->hosts) {
        runs_operators |= member_info(breakdown->member)->devices->runs_operators;
        lacks_device_work |= breakdown->lacks_device_work;
        is_cut_before_kernels |= member_info(breakdown->member)->devices->lacks_kernels &&
                                 diagnostics_show_loss(member_info(breakdown->member)->diagnostics);
    }
    if (overview->breakdown->device_count == 0 && !is_cut_before_kernels)
        VEC_PUSH(pool, overview->notes,
                 overview->is_dump
                     ? "This is an XLA dump, which has programs and no times. Its memory, graph and collectives are in "
                       "the views memory_viewer, graph and instructions."
                     : NO_DEVICE_WORK);
    else if (runs_operators)
        VEC_PUSH(
            pool, overview->notes,
            "No accelerator work was recorded, so the CPU counts as the device: it is busy while an operator runs.");
    if (is_cut_before_kernels)
        VEC_PUSH(pool, overview->notes,
                 "A trace breaks off before its kernels, if it had any, so the device's work is unknown.");
    else if (lacks_device_work)
        VEC_PUSH(pool, overview->notes,
                 "The host called a GPU's runtime, but no kernel was recorded. Turn on the GPU's activity tracing.");
}

static void note_auxiliary_hosts(struct pool *pool, struct overview *overview)
{
    const struct session *session = overview->selection->session;
    const struct session_host *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < session->host_count; i++)
        if (session->hosts[i].is_auxiliary && count++ == 0)
            first = &session->hosts[i];
    if (first && overview->selection->hosts.count && !overview->selection->hosts.items[0]->is_auxiliary)
        VEC_PUSH(pool, overview->notes,
                 text_format(pool, "%s%s ran nothing on an accelerator, and %s only on the timeline.",
                             text_shorten(pool, first->name, NAME_BYTES),
                             count > 1 ? text_format(pool, " and %zu more", count - 1) : "", count > 1 ? "are" : "is"));
}

/* Sets `overview->active`, and adds a note if that differs much from the time that the reader would assume. */
static void find_active_time(struct pool *pool, struct overview *overview)
{
    struct interval whole = overview->selection->window, *active = &overview->active;
    *active = whole;
    wide_t lengths_ps = 0;
    VEC_EACH (host, overview->breakdown->hosts) {
        struct interval own = member_session_interval(host->member, host->active);
        lengths_ps += own.end_ps - own.start_ps;
        *active = host == overview->breakdown->hosts.items
                      ? own
                      : (struct interval){MIN(active->start_ps, own.start_ps), MAX(active->end_ps, own.end_ps)};
    }
    int64_t rest_ps = (whole.end_ps - whole.start_ps) - (active->end_ps - active->start_ps);
    wide_t mean_ps = lengths_ps / (wide_t)MAX(overview->breakdown->hosts.count, 1);
    if (mean_ps > 0 && mean_ps * 10 < (wide_t)(active->end_ps - active->start_ps) * 9)
        VEC_PUSH(pool, overview->notes,
                 text_format(pool,
                             "The hosts start and end their work at different times. The findings and the busy share "
                             "cover each one's own time at work, %s on average.",
                             text_duration(pool, (double)mean_ps)));
    else if (!overview->selection->has_window && rest_ps > (whole.end_ps - whole.start_ps) / 10)
        VEC_PUSH(pool, overview->notes,
                 text_format(pool,
                             "The findings cover the %s in which the run was at work. The other %s of the capture lie "
                             "before its first step or op, or after its last.",
                             text_duration(pool, (double)(active->end_ps - active->start_ps)),
                             text_duration(pool, (double)rest_ps)));
}

/* The findings cover only the time at work, which a device's own steps begin after the first compilation. */
static void note_compiling_outside(struct pool *pool, struct overview *overview)
{
    enum { LEAST_PERCENT = 2 };
    wide_t sum_ps = 0, count = 0;
    VEC_EACH (device, overview->breakdown->devices)
        if (device->host->device_count && device_sets_pace(device)) {
            sum_ps += device->whole.parts_ps[PART_COMPILE] - device->active.parts_ps[PART_COMPILE];
            count++;
        }
    wide_t mean_ps = sum_ps / MAX(count, 1);
    if (mean_ps > 0 && mean_ps * 100 >= overview->means.active_ps * LEAST_PERCENT)
        VEC_PUSH(pool, overview->notes,
                 text_format(pool, "Compiling takes %s outside the time at work, so no step or finding includes it.",
                             text_duration(pool, (double)mean_ps)));
}

static void note_recompiled_dump(struct pool *pool, struct overview *overview)
{
    const char *note = overview->is_dump && overview->plan.name
                           ? dump_recompilation_note(pool, overview->selection, overview->plan.name)
                           : NULL;
    if (note)
        VEC_PUSH(pool, overview->notes, note);
}

static void note_clocks(struct pool *pool, const struct session *session, text_list *notes)
{
    size_t count = 0;
    int64_t most_ps = 0;
    uint32_t furthest = 0;
    for (const struct session_host *member = session->hosts; member < session->hosts + session->host_count; member++) {
        int64_t correction_ps = session_correction_ps(session, member), size_ps = MAX(correction_ps, -correction_ps);
        count += size_ps > 0;
        furthest = size_ps > most_ps ? member->number : furthest;
        most_ps = MAX(most_ps, size_ps);
    }
    if (count == 0)
        return;
    const char *name = text_shorten(pool, session_host_labels(pool, session)[furthest], NAME_BYTES);
    const char *size = text_duration(pool, (double)most_ps);
    VEC_PUSH(pool, *notes,
             count == 1
                 ? text_format(pool, "The clock of %s was moved by %s, so that its collectives end with the others'.",
                               name, size)
                 : text_format(pool,
                               "The clocks of %zu hosts were moved, so that their collectives end with the "
                               "others'. That of %s moved most, by %s.",
                               count, name, size));
}

static void note_missing_hosts(struct pool *pool, const struct fleet *fleet, text_list *notes)
{
    missing_host_list missing = list_missing_hosts(pool, fleet);
    struct buffer names = {.pool = pool};
    for (size_t i = 0; i < MIN(missing.count, MISSING_HOSTS_NAMED); i++)
        buffer_add_format(&names, "%s%s (%s)", i ? "; " : "", text_shorten(pool, missing.items[i].label, NAME_BYTES),
                          missing.items[i].state);
    if (missing.count > MISSING_HOSTS_NAMED)
        buffer_add_format(&names, "; and %zu more", missing.count - MISSING_HOSTS_NAMED);
    if (missing.count)
        VEC_PUSH(pool, *notes, text_format(pool, "Missing in whole or in part: %s.", buffer_text(&names)));
}

/* The fleet holds every collective call of every host, so only the conclusions are kept. */
static void add_fleet(struct pool *pool, struct overview *overview)
{
    if (overview->selection->session->host_count < 2 || !overview->means.device_count)
        return;
    struct pool *scratch = pool_new(pool);
    const struct fleet *fleet = fleet_gather(scratch, overview->selection);
    const struct straggler_report *report = find_straggler(scratch, fleet);
    if (report->straggler) {
        const struct straggler_cause *cause = report->causes.count ? report->causes.items : NULL;
        overview->straggler =
            (struct overview_straggler){.text = text_copy(pool, str_of(report->text)),
                                        .at_stake_ps = report->at_stake_ps,
                                        .computes_longer = cause && cause->device,
                                        .waits_for_input = cause && cause->activity == ACTIVITY_INPUT};
    }
    const struct pipeline_report *pipeline = measure_pipeline(scratch, fleet);
    if (pipeline->workers.count)
        overview->pipeline = (struct overview_pipeline){
            .bubble_ps = pipeline->times.bubble_ps,
            .excess_ps = MAX(pipeline->excess_ps, 0),
            .bubble_share = pipeline->times.bubble_share,
            .stage_count = (int)pipeline->stage_count,
            .imbalance = pipeline->imbalance ? text_copy(pool, str_of(pipeline->imbalance)) : NULL,
            .is_inferred = pipeline->is_inferred,
            .has_slow_stage = !isnan(pipeline->slow_stage)};
    note_clocks(pool, overview->selection->session, &overview->notes);
    note_missing_hosts(pool, fleet, &overview->notes);
    pool_free(scratch);
}

struct overview *overview_build(struct pool *pool, const struct selection *selection,
                                const struct ceiling_inputs *inputs)
{
    struct overview *overview = NEW(pool, struct overview);
    overview->selection = selection;
    overview->reduction = reduction_new(pool, selection);
    /* These each take a pass over the events, so they are mapped side by side. */
    const struct host_aggregate_type *costliest[] = {&allocator_problems_aggregate, &time_breakdown_aggregate,
                                                     &totals_aggregates[SIDE_DEVICE], &idle_summary_aggregate,
                                                     &precision_aggregate};
    reduction_prepare(overview->reduction, costliest, COUNT_OF(costliest));
    overview->breakdown = reduce_time_breakdown(overview->reduction);
    overview->sites = reduce_op_totals(overview->reduction, inputs, SIDE_DEVICE, false).totals;
    overview->run = rate_run(overview->reduction, inputs, overview->sites, overview->breakdown);
    overview->ops = op_table_build(pool, overview->sites, GROUP_OP);
    overview->precisions = total_by_precision(overview->reduction, overview->sites);
    overview->busy = busy_time_of_devices(overview->breakdown);
    overview->means = active_means_of(overview->breakdown);
    overview->active_busy_share = busy_share_of_active_time(overview->breakdown);
    overview->allocator_problems = reduce_allocator_problems(overview->reduction);
    overview->plan = reduce_main_plan(overview->reduction);
    overview->plan_capacity_bytes = main_plan_capacity_bytes(overview->reduction, inputs, &overview->plan);

    overview->is_dump = true;
    VEC_EACH (host, overview->breakdown->hosts)
        overview->is_dump &= format_is_program_dump(member_info(host->member)->format);

    find_active_time(pool, overview);
    note_recompiled_dump(pool, overview);
    note_compiling_outside(pool, overview);
    add_device_notes(pool, overview);
    note_auxiliary_hosts(pool, overview);
    ops_add_notes(pool, overview->sites, &overview->notes);
    add_fleet(pool, overview);
    return overview;
}
