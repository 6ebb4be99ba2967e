#include "processing/analysis/roofline/utilization.h"

#include <math.h>

#include "processing/analysis/ceilings/roof.h"
#include "processing/derive/cost/spans.h"
#include "processing/model/cursor.h"

/* Amounts by bucket. What a span puts in each bucket that it covers whole is noted only where that begins and ends, so
 * that a long span costs no more than a short one. */
struct histogram {
    double *amounts, *changes;
    int64_t *open_changes; /* of the number of such spans: where none is open, no rounding error is left behind */
    bool is_used;
};

struct measuring {
    const struct ceilings *ceilings;
    struct interval window;
    size_t buckets;
    double buckets_per_ps;
    struct histogram work[RESOURCE_COUNT], compute_seconds, costed, busy;
    bool is_curve, is_thinned, lacks_compute_roof;
    bool computes, knows_computing; /* any op does, and any such op has a cost */
};

static struct histogram histogram_new(struct pool *pool, size_t buckets)
{
    return (struct histogram){NEW_ARRAY(pool, double, buckets), NEW_ARRAY(pool, double, buckets),
                              NEW_ARRAY(pool, int64_t, buckets), false};
}

/* Where a span lies among the buckets. */
struct placing {
    double from, to, length_ps, inside_ps;
    size_t first, last;
};

HOT_INLINE struct placing place(const struct measuring *measuring, int64_t start_ps, int64_t end_ps)
{
    struct interval window = measuring->window;
    double from = (double)(MAX(start_ps, window.start_ps) - window.start_ps) * measuring->buckets_per_ps;
    double to = (double)(MIN(end_ps, window.end_ps) - window.start_ps) * measuring->buckets_per_ps;
    return (struct placing){from,
                            to,
                            (double)(end_ps - start_ps),
                            (double)interval_overlap(window, start_ps, end_ps),
                            MIN((size_t)(int64_t)from, measuring->buckets - 1),
                            MIN((size_t)(int64_t)to, measuring->buckets - 1)};
}

HOT_INLINE void spread(const struct measuring *measuring, struct histogram *histogram, struct placing span,
                       double amount)
{
    histogram->is_used |= !isnan(amount);
    if (!(amount > 0))
        return;
    if (span.first == span.last) {
        histogram->amounts[span.first] += span.length_ps > 0 ? amount * span.inside_ps / span.length_ps : amount;
        return;
    }
    double per_bucket = amount / (span.length_ps * measuring->buckets_per_ps);
    histogram->amounts[span.first] += per_bucket * ((double)span.first + 1 - span.from);
    histogram->amounts[span.last] += per_bucket * (span.to - (double)span.last);
    histogram->changes[span.first + 1] += per_bucket;
    histogram->changes[span.last] -= per_bucket;
    histogram->open_changes[span.first + 1]++;
    histogram->open_changes[span.last]--;
}

/* The amounts, each times `factor`. It may be called once. */
static double *histogram_finish(const struct measuring *measuring, struct histogram *histogram, double factor)
{
    double level = 0;
    int64_t open = 0;
    for (size_t i = 0; i < measuring->buckets; i++) {
        open += histogram->open_changes[i];
        level = open ? level + histogram->changes[i] : 0;
        histogram->amounts[i] = (histogram->amounts[i] + MAX(level, 0)) * factor;
    }
    return histogram->amounts;
}

/* An op that the mapping of clocks has squeezed did not work any faster, so it keeps the rate of the device's clock. */
static double share_shown(struct measuring *measuring, const struct cost_span *span)
{
    if (!measuring->is_curve || span->drift_ps <= 0)
        return span->share;
    double shown_ps = (double)(span->end_ps - span->start_ps);
    measuring->is_thinned = true;
    return span->share * shown_ps / (shown_ps + (double)span->drift_ps);
}

static void add_span(void *context, const struct cost_span *span)
{
    struct measuring *measuring = context;
    const struct cost *cost = span->site->cost;
    double amounts[RESOURCE_COUNT] = {cost->flops, cost->level_bytes[LEVEL_MAIN], cost->link_bytes,
                                      cost->level_bytes[LEVEL_HOST]};
    double share = share_shown(measuring, span);
    struct placing placing = place(measuring, span->start_ps, span->end_ps);
    measuring->knows_computing |= span->computes;
    /* That a copy does no arithmetic, or that a product crosses no link, says nothing of the other ops. */
    for (int resource = 0; resource < RESOURCE_COUNT; resource++)
        if (amounts[resource] > 0 || (resource < RESOURCE_LINK && span->site->activity == ACTIVITY_COMPUTE))
            spread(measuring, &measuring->work[resource], placing, amounts[resource] * share);
    if (cost->flops > 0) {
        const struct ceilings *ceilings = measuring->ceilings;
        double roof = cost->matrix_flops > 0 ? roof_flops_per_s(ceilings, cost)
                                             : ceilings->used[ceilings_compute_kind(ceilings, CEILING_NONE)].value;
        double seconds = cost->flops * share / roof;
        measuring->lacks_compute_roof |= isnan(seconds);
        spread(measuring, &measuring->compute_seconds, placing, seconds);
    }
    if (cost->phase == ASYNC_WHOLE)
        spread(measuring, &measuring->costed, placing, (double)(span->end_ps - span->start_ps));
}

/* The span of a transfer holds other ops, so only the ops that start it and wait for it count as costed. */
static void add_busy_time(struct pool *pool, struct measuring *measuring, const struct host *host,
                          const struct device *device)
{
    const struct attribution *attribution = host_attribution(host);
    struct work_cursor cursor;
    work_cursor_init(&cursor, pool, device);
    int64_t reach_ps = measuring->window.start_ps;
    for (struct event_ref ref; work_cursor_next(&cursor, &ref);) {
        struct event event = event_get(ref);
        if (event.start_ps >= measuring->window.end_ps)
            break;
        /* As in the overview, a CPU that waits in its input pipeline is not busy. */
        const struct label *label = event.label;
        if (label->kind == KIND_OPERATOR && label->activity == ACTIVITY_INPUT)
            continue;
        int64_t start_ps = MAX(event.start_ps, reach_ps);
        int64_t end_ps = MIN(event.end_ps, measuring->window.end_ps);
        const struct op_site *site = ref.track->role == ROLE_STREAM ? NULL : attribution_site(attribution, ref);
        if (site && site->cost->phase != ASYNC_WHOLE && cost_is_known(site->cost) &&
            end_ps > measuring->window.start_ps)
            spread(measuring, &measuring->costed, place(measuring, event.start_ps, event.end_ps),
                   (double)event_duration(event));
        measuring->computes |= end_ps > measuring->window.start_ps && label->activity == ACTIVITY_COMPUTE;
        if (end_ps > start_ps) {
            spread(measuring, &measuring->busy, place(measuring, start_ps, end_ps), (double)(end_ps - start_ps));
            reach_ps = end_ps;
        }
    }
}

static double *shares_of(struct pool *pool, const double *rates, size_t buckets, double ceiling)
{
    if (!rates || isnan(ceiling))
        return NULL;
    double *shares = NEW_ARRAY(pool, double, buckets);
    for (size_t i = 0; i < buckets; i++)
        shares[i] = rates[i] / ceiling;
    return shares;
}

struct utilization measure_utilization(struct pool *pool, const struct host *host, const struct device *device,
                                       const struct ceilings *ceilings, struct interval window, size_t buckets,
                                       bool is_curve)
{
    const struct ceiling *used = ceilings->used;
    /* A copy's cost does not say which way it goes. If only one direction's rate is known, the other is taken as equal.
     */
    double to_device = used[CEILING_HOST_TO_DEVICE].value, to_host = used[CEILING_DEVICE_TO_HOST].value;
    double rates[RESOURCE_COUNT] = {[RESOURCE_MEMORY] = used[CEILING_HBM].value,
                                    [RESOURCE_LINK] = used[CEILING_INTERCONNECT].value,
                                    [RESOURCE_HOST_LINK] = fmin(to_device, to_host) + fmax(to_device, to_host)};
    struct measuring measuring = {.ceilings = ceilings,
                                  .window = window,
                                  .is_curve = is_curve,
                                  .buckets = buckets,
                                  .buckets_per_ps = (double)buckets / (double)(window.end_ps - window.start_ps),
                                  .compute_seconds = histogram_new(pool, buckets),
                                  .costed = histogram_new(pool, buckets),
                                  .busy = histogram_new(pool, buckets)};
    for (int resource = 0; resource < RESOURCE_COUNT; resource++)
        measuring.work[resource] = histogram_new(pool, buckets);
    cost_spans_visit(pool, host, device, window, add_span, &measuring);
    add_busy_time(pool, &measuring, host, device);
    /* As in the overview, the copies of a run whose ops have no cost say nothing about it. */
    if (measuring.computes && !measuring.knows_computing)
        measuring.work[RESOURCE_COMPUTE].is_used = measuring.work[RESOURCE_MEMORY].is_used = false;

    double buckets_per_s = measuring.buckets_per_ps * 1e12;
    struct utilization out = {.buckets = buckets,
                              .is_thinned = measuring.is_thinned,
                              .busy_shares = histogram_finish(&measuring, &measuring.busy, measuring.buckets_per_ps)};
    for (int resource = 0; resource < RESOURCE_COUNT; resource++) {
        if (measuring.work[resource].is_used)
            out.rates[resource] = histogram_finish(&measuring, &measuring.work[resource], buckets_per_s);
        if (resource != RESOURCE_COMPUTE)
            out.shares[resource] = shares_of(pool, out.rates[resource], buckets, rates[resource]);
    }
    if (out.rates[RESOURCE_COMPUTE] && !measuring.lacks_compute_roof)
        out.shares[RESOURCE_COMPUTE] = histogram_finish(&measuring, &measuring.compute_seconds, buckets_per_s);

    double *costed = out.costed_shares = histogram_finish(&measuring, &measuring.costed, measuring.buckets_per_ps);
    for (size_t i = 0; i < buckets; i++) {
        out.busy_shares[i] = MIN(out.busy_shares[i], 1);
        costed[i] = MIN(costed[i], out.busy_shares[i]);
    }
    out.costed_share = utilization_mean(&out, costed) / utilization_mean(&out, out.busy_shares);
    return out;
}

double utilization_mean(const struct utilization *utilization, const double *values)
{
    double sum = values ? 0 : NAN;
    for (size_t i = 0; values && i < utilization->buckets; i++)
        sum += values[i];
    return sum / (double)utilization->buckets;
}
