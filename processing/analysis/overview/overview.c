#include "processing/analysis/overview/overview.h"

#include "processing/analysis/ops/op_totals.h"
#include "processing/findings/memory.h"

static void add_device_notes(struct pool *pool, struct overview *overview)
{
    bool runs_operators = false, launches_in_vain = false, is_dump = true;
    VEC_EACH (usage, overview->usage->hosts) {
        is_dump &= text_is(member_info(usage->member)->format, "hlo");
        runs_operators |= member_info(usage->member)->devices->runs_operators;
        launches_in_vain |= usage->launches_in_vain;
    }
    if (overview->usage->device_count == 0)
        VEC_PUSH(pool, overview->notes,
                 is_dump
                     ? "This is an XLA dump, which has programs and no times. Its memory, graph and collectives are in "
                       "the views memory_viewer, graph and instructions."
                     : NO_DEVICE_WORK);
    else if (runs_operators)
        VEC_PUSH(
            pool, overview->notes,
            "No accelerator work was recorded, so the CPU counts as the device: it is busy while an operator runs.");
    if (launches_in_vain)
        VEC_PUSH(pool, overview->notes,
                 "The host called a GPU's runtime, but no kernel was recorded. Turn on the GPU's activity tracing.");
}

static void find_active_time(struct pool *pool, struct overview *overview)
{
    struct interval whole = overview->selection->window, *active = &overview->active;
    *active = whole;
    wide_t lengths_ps = 0;
    VEC_EACH (host, overview->usage->hosts) {
        struct interval own = {host->active.start_ps + host->member->offset_ps,
                               host->active.end_ps + host->member->offset_ps};
        lengths_ps += own.end_ps - own.start_ps;
        *active = host == overview->usage->hosts.items
                      ? own
                      : (struct interval){MIN(active->start_ps, own.start_ps), MAX(active->end_ps, own.end_ps)};
    }
    int64_t rest_ps = (whole.end_ps - whole.start_ps) - (active->end_ps - active->start_ps);
    wide_t mean_ps = lengths_ps / (wide_t)MAX(overview->usage->hosts.count, 1);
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

static void note_lagging_device(struct pool *pool, struct overview *overview)
{
    VEC_EACH (host, overview->usage->hosts) {
        if (host->lag_ps) {
            VEC_PUSH(pool, overview->notes,
                     text_format(
                         pool,
                         "Device work goes on for %s after the last step has ended on the host. If the host runs ahead "
                         "of the device, the "
                         "true step time is longer than its markers say: wait for the device at the end of each step.",
                         text_duration(pool, (double)host->lag_ps)));
            return;
        }
    }
}

static void note_stub_step(struct pool *pool, struct overview *overview)
{
    const struct step_summary *steps = &overview->usage->steps;
    if (steps->rows.count < 2)
        return;
    const struct step_row *last = &VEC_LAST(steps->rows);
    const char *name = step_mark_name(pool, last->host->marks, last->mark);
    if (text_starts(name, "ProfilerStep#") && last->duration_ps * 10 < last[-1].duration_ps)
        VEC_PUSH(pool, overview->notes,
                 text_format(pool,
                             "The last step, %s, lasts only %s. PyTorch opens one more step before it stops, and that "
                             "lowers the step time. "
                             "Choose a range without it.",
                             text_shorten(pool, name, 40), text_duration(pool, (double)last->duration_ps)));
}

struct overview *overview_build(struct pool *pool, const struct selection *selection,
                                const struct ceiling_inputs *inputs)
{
    struct overview *overview = NEW(pool, struct overview);
    overview->selection = selection;
    overview->reduction = reduction_new(pool, selection);
    const struct host_aggregate_type *first[] = {&memory_findings_aggregate, &usage_aggregate,
                                                 &totals_aggregates[SIDE_DEVICE]};
    reduction_prepare(overview->reduction, first, COUNT_OF(first));
    overview->usage = reduce_usage(overview->reduction);
    overview->sites = reduce_totals(overview->reduction, inputs, SIDE_DEVICE, false).totals;
    overview->run = rate_run(overview->reduction, inputs, overview->sites, overview->usage);
    overview->ops = ops_group(pool, overview->sites, GROUP_OP);
    overview->precisions = total_by_precision(overview->reduction, overview->sites);
    VEC_EACH (device, overview->usage->devices)
        if (device->host->device_count) {
            overview->busy_ps += device->whole.busy_ps;
            overview->idle_ps += split_idle_ps(&device->whole);
        }
    if (overview->usage->device_count == 0)
        overview->busy_ps = overview->idle_ps = TIME_UNKNOWN;
    overview->active_busy_share = NAN;
    find_active_time(pool, overview);
    note_lagging_device(pool, overview);
    note_stub_step(pool, overview);

    add_device_notes(pool, overview);
    ops_add_notes(pool, overview->sites, &overview->notes);
    overview_add_findings(pool, overview, inputs);
    return overview;
}
