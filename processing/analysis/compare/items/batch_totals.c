#include "processing/analysis/compare/items/batch_totals.h"

#include "processing/derive/attribution/attribution.h"
#include "processing/model/cursor.h"

static void add_work(struct batch_totals *totals, const struct op_site *site, const struct label *label,
                     const struct batch_window *step, double time_ns, bool is_new_run, bool holds_middle)
{
    uint32_t *position = &totals->positions[batch_work_number(totals, site, label)];
    if (UNLIKELY(!*position)) {
        VEC_PUSH(totals->scratch, totals->works, (struct batch_work){.site = site});
        for (size_t i = 0; i < totals->batch_count; i++)
            VEC_PUSH(totals->scratch, totals->sums_ns, 0);
        *position = (uint32_t)totals->works.count;
    }
    totals->works.items[*position - 1].label = label;
    totals->works.items[*position - 1].runs += holds_middle && is_new_run ? step->weight : 0;
    totals->works.items[*position - 1].kernels += holds_middle && label->kind == KIND_KERNEL ? step->weight : 0;
    totals->sums_ns.items[(*position - 1) * totals->batch_count + step->batch] += step->weight * time_ns;
}

/* Returns the last window that starts no later than `time_ps`, or else the first. Events come in order, so the window
 * found last and the one after it are tried before a search. */
static size_t window_at(struct batch_totals *totals, int64_t time_ps)
{
    const struct batch_window *windows = totals->windows.items;
    if (interval_touches(windows[totals->last].window, time_ps, time_ps))
        return totals->last;
    size_t low = totals->last + 1;
    if (low + 1 < totals->windows.count && windows[low].window.start_ps <= time_ps &&
        time_ps < windows[low + 1].window.start_ps)
        return totals->last = low;
    low = 0;
    for (size_t high = totals->windows.count, half; (half = (high - low) / 2);)
        *(windows[low + half].window.start_ps <= time_ps ? &low : &high) = low + half;
    return totals->last = low;
}

/* An event's time is divided between the steps that it overlaps. It counts as a run in the step that holds its middle.
 */
static void add_event(struct batch_totals *totals, const struct op_site *site, struct event event, int64_t time_ps,
                      bool is_new_run)
{
    int64_t start_ps = event.start_ps, length_ps = event_duration(event);
    int64_t end_ps = start_ps + length_ps, middle_ps = start_ps + length_ps / 2;
    const struct batch_window *end = totals->windows.items + totals->windows.count;
    for (const struct batch_window *step = &totals->windows.items[window_at(totals, start_ps)];
         step < end && step->window.start_ps <= end_ps; step++) {
        if (!interval_touches(step->window, start_ps, end_ps))
            continue;
        int64_t inside_ps = interval_overlap(step->window, start_ps, end_ps);
        double share = inside_ps < length_ps ? (double)inside_ps / (double)length_ps : 1;
        add_work(totals, site, event.label, step, share * (double)time_ps / 1e3, is_new_run,
                 interval_touches(step->window, middle_ps, middle_ps));
    }
}

static void add_nested_op(void *context, const struct op_run *run)
{
    if (run->site)
        add_event(context, run->site, event_get(run->event), run->self_ps, true);
}

void batch_totals_add_nested_ops(struct batch_totals *totals)
{
    struct batch_totals own = *totals; /* a copy shares no cache line with other threads' totals */
    op_runs_visit(own.scratch, &own.part, add_nested_op, &own);
    *totals = own;
}

void batch_totals_add_stream(struct batch_totals *totals, const struct track *track, bool *is_run_seen)
{
    const struct attribution *attribution = host_attribution(totals->part.member->host);
    EACH_EVENT (event, events_of(track, DEVICE_WORK_BITS)) {
        const struct op_site *site = attribution_site_of(attribution, event);
        const struct attributed_run *run = attribution_run(attribution, event.ref);
        bool is_new_run = !run || !is_run_seen[run - attribution->runs.items];
        if (run)
            is_run_seen[run - attribution->runs.items] = true;
        if (site)
            add_event(totals, site, event, event_duration(event), is_new_run);
        if (event.label->kind == KIND_KERNEL)
            add_event(totals, NULL, event, event_duration(event), true);
    }
}
