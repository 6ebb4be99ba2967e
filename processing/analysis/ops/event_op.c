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

/* An op on a GPU's derived track is not in the file, so the op's first kernel stands for it. */
static struct event_ref event_in_file(const struct host *host, struct event_ref ref)
{
    if (!track_is_computed(host, ref.track))
        return ref;
    const struct label *label = event_get(ref).label;
    int64_t start_ps = event_get(ref).start_ps;
    VEC_EACH (each, host->tracks) {
        const struct track *track = *each;
        if (label->kind != KIND_OP || track->role != ROLE_STREAM || track->process != ref.track->process)
            continue;
        EACH_EVENT (event, events_starting_in(track, (struct interval){start_ps, start_ps + 1}, ANY_TRAITS)) {
            const struct op_site *site = attribution_site_of(host_attribution(host), event);
            if (site && text_is(site->name, label->name))
                return event.ref;
        }
    }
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
