#include "processing/analysis/ops/event_op.h"

#include "processing/derive/attribution/attribution.h"
#include "processing/derive/derived_tracks.h"
#include "processing/model/cursor.h"
#include "processing/semantics/hlo/line.h"

const struct op_site *event_op_site(struct pool *pool, const struct host *host, struct event_ref event)
{
    const struct label *label = event_get(event).label;
    const struct op_site *site =
        track_is_computed(host, event.track) ? NULL : attribution_site(host_attribution(host), event);
    if (site || (label->kind != KIND_OP && !hlo_is_line(label->facts[FACT_LONG_NAME])))
        return site;
    /* What is left is an op on a derived track, or a transfer in flight, whose long name is the HLO of its start. */
    struct label op = *label;
    op.kind = KIND_OP;
    op.name = label->kind == KIND_OP ? label->name : label->facts[FACT_LONG_NAME];
    struct label *kept = NEW(pool, struct label);
    struct op_site *made = NEW(pool, struct op_site);
    *kept = op;
    *made = site_from_label(pool, host, kept);
    return made;
}

static struct event_ref find_op_start(const struct host *host, const struct device *device, struct event op)
{
    VEC_EACH (track, device->tracks)
        EACH_EVENT (event, events_starting_in(*track, (struct interval){op.start_ps, op.start_ps + 1}, ANY_TRAITS)) {
            const struct op_site *site = attribution_site_of(host_attribution(host), event);
            if (site && text_is(site->name, op.label->name) && (!device->is_cpu || device_runs(device, event.label)))
                return event.ref;
        }
    return (struct event_ref){0};
}

/* An op on a derived track is not in the file, so its first kernel, or its event on a CPU's thread, stands for it. */
static struct event_ref event_in_file(const struct host *host, struct event_ref ref)
{
    if (!track_is_computed(host, ref.track))
        return ref;
    VEC_EACH (device, host_devices(host)->all)
        if (device->process == ref.track->process && event_get(ref).label->kind == KIND_OP)
            return find_op_start(host, device, event_get(ref));
    return (struct event_ref){0};
}

struct event_cost event_cost_rate(struct pool *pool, const struct ceiling_inputs *inputs, const struct host *host,
                                  struct event_ref event)
{
    event = event_in_file(host, event);
    struct costed_run run = event.track ? costed_run_of(host, event) : (struct costed_run){0};
    struct event_cost result = {run, RATING_EMPTY};
    if (!run.site || !run.device)
        return result;
    const struct cost *cost = run.site->cost;
    const struct ceilings *ceilings = device_ceilings(pool, inputs, host_devices(host), run.device);
    /* On a stream the event's own activity counts, since a product may begin with a memset, and a collective with a
     * copy. */
    enum activity activity = event.track->role == ROLE_STREAM ? event_get(event).label->activity : run.site->activity;
    rating_add(&result.rating, cost, roof_limit_of(ceilings, cost, activity, 1, (double)run.time_ps), 1,
               (double)run.time_ps);
    return result;
}
