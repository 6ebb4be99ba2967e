#include "processing/analysis/roofline/utilization.h"

#include <math.h>

#include "processing/analysis/ceilings/roof.h"
#include "processing/derive/cost_spans/cost_spans.h"
#include "processing/derive/device_work.h"

const char *const resource_rate_names[RESOURCE_COUNT] = {"flops_per_s", "memory_bytes_per_s", "link_bytes_per_s",
                                                         "host_link_bytes_per_s"};
const char *const resource_share_names[RESOURCE_COUNT] = {"compute_share", "memory_share", "link_share",
                                                          "host_link_share"};

/* Amounts by bucket. A span adds the same amount to each bucket that it covers whole, and that is recorded only as a
 * change at either end. So a long span costs no more than a short one. */
struct bucket_amounts {
    double *amounts, *changes;
    int64_t
        *open_changes; /* in the number of open spans; where none is open, the level is reset to drop rounding errors */
    bool is_used;
};

struct utilization_builder {
    struct pool *pool;
    const struct ceilings *ceilings;
    struct interval window;
    size_t buckets;
    double buckets_per_ps;
    struct bucket_amounts work[RESOURCE_COUNT], seconds[RESOURCE_COUNT], costed, busy;
    struct resource_use uses[RESOURCE_COUNT];
    const struct ceiling *main_ceiling; /* of arithmetic */
    struct ceiling host_ceiling;        /* of one direction */
    interval_list costed_spans;         /* kept only if the device has several tracks, whose work can overlap */
    bool is_curve, is_thinned, has_several_tracks;
    bool computes, has_compute_cost; /* some op computes; some op that computes has a cost */
};

static struct bucket_amounts bucket_amounts_new(struct pool *pool, size_t buckets)
{
    return (struct bucket_amounts){NEW_ARRAY(pool, double, buckets), NEW_ARRAY(pool, double, buckets),
                                   NEW_ARRAY(pool, int64_t, buckets), false};
}

/* Where a span lies among the buckets. `from` and `to` are in units of buckets. */
struct bucket_span {
    double from, to, length_ps, inside_ps;
    size_t first, last;
};

HOT_INLINE struct bucket_span locate_span(const struct utilization_builder *builder, int64_t start_ps, int64_t end_ps)
{
    struct interval window = builder->window;
    double from = (double)(MAX(start_ps, window.start_ps) - window.start_ps) * builder->buckets_per_ps;
    double to = (double)(MIN(end_ps, window.end_ps) - window.start_ps) * builder->buckets_per_ps;
    return (struct bucket_span){from,
                                to,
                                (double)(end_ps - start_ps),
                                (double)interval_overlap(window, start_ps, end_ps),
                                MIN((size_t)(int64_t)from, builder->buckets - 1),
                                MIN((size_t)(int64_t)to, builder->buckets - 1)};
}

HOT_INLINE void spread(const struct utilization_builder *builder, struct bucket_amounts *histogram,
                       struct bucket_span span, double amount)
{
    histogram->is_used |= !isnan(amount);
    if (!(amount > 0))
        return;
    if (span.first == span.last) {
        histogram->amounts[span.first] += span.length_ps > 0 ? amount * span.inside_ps / span.length_ps : amount;
        return;
    }
    double per_bucket = amount / (span.length_ps * builder->buckets_per_ps);
    histogram->amounts[span.first] += per_bucket * ((double)span.first + 1 - span.from);
    histogram->amounts[span.last] += per_bucket * (span.to - (double)span.last);
    histogram->changes[span.first + 1] += per_bucket;
    histogram->changes[span.last] -= per_bucket;
    histogram->open_changes[span.first + 1]++;
    histogram->open_changes[span.last]--;
}

/* Returns the amounts, each multiplied by `factor`. It works in place, so it may be called only once. */
static double *bucket_amounts_finish(const struct utilization_builder *builder, struct bucket_amounts *histogram,
                                     double factor)
{
    double level = 0;
    int64_t open = 0;
    for (size_t i = 0; i < builder->buckets; i++) {
        open += histogram->open_changes[i];
        level = open ? level + histogram->changes[i] : 0;
        histogram->amounts[i] = (histogram->amounts[i] + MAX(level, 0)) * factor;
    }
    return histogram->amounts;
}

/* The mapping between clocks can draw an op shorter than it ran. The op did not work any faster, so a curve keeps its
 * true rate and shows only part of its work. */
static double share_shown(struct utilization_builder *builder, const struct cost_span *span)
{
    if (!builder->is_curve || span->drift_ps <= 0)
        return span->share;
    double shown_ps = (double)(span->end_ps - span->start_ps);
    builder->is_thinned = true;
    return span->share * shown_ps / (shown_ps + (double)span->drift_ps);
}

/* Time in which two streams both run work of known cost counts once, as it does in the busy time. */
HOT_INLINE void add_costed_time(struct utilization_builder *builder, struct bucket_span buckets, int64_t start_ps,
                                int64_t end_ps)
{
    if (builder->has_several_tracks)
        VEC_PUSH(builder->pool, builder->costed_spans, (struct interval){start_ps, end_ps});
    else
        spread(builder, &builder->costed, buckets, (double)(end_ps - start_ps));
}

/* Adds the time for which a span's part of the work keeps a resource busy. */
HOT_INLINE void add_use(struct utilization_builder *builder, enum resource resource, const struct cost_span *span,
                        struct bucket_span buckets, double work, const struct ceiling *ceiling)
{
    double available_ps = buckets.length_ps + (builder->is_curve ? 0 : (double)MAX(span->drift_ps, 0));
    spread(builder, &builder->seconds[resource], buckets,
           resource_use_add(&builder->uses[resource], work, span->site->cost->is_upper_bound, ceiling,
                            available_ps * 1e-12));
}

static const struct ceiling *arithmetic_ceiling_of(const struct utilization_builder *builder,
                                                   const struct cost_span *span)
{
    static const struct ceiling unknown = {.value = NAN};
    if (!(span->site->cost->matrix_flops > 0))
        return builder->main_ceiling;
    double run_ps = (double)(span->end_ps - span->start_ps) / span->share;
    enum ceiling_kind kind = roof_arithmetic_kind(builder->ceilings, span->site->cost, run_ps);
    return kind == CEILING_NONE ? &unknown : &builder->ceilings->used[kind];
}

static void add_span(void *context, const struct cost_span *span)
{
    struct utilization_builder *builder = context;
    const struct cost *cost = span->site->cost;
    double amounts[RESOURCE_COUNT] = {cost->flops, cost->level_bytes[LEVEL_MAIN], cost->link_bytes,
                                      cost->level_bytes[LEVEL_HOST]};
    double share = share_shown(builder, span);
    struct bucket_span buckets = locate_span(builder, span->start_ps, span->end_ps);
    builder->has_compute_cost |= span->computes;
    /* A zero makes a resource known only if it comes from an op that computes. That a copy does no arithmetic, or that
     * a product crosses no link, says nothing about the other ops. */
    for (int resource = 0; resource < RESOURCE_COUNT; resource++)
        if (amounts[resource] > 0 || (resource < RESOURCE_LINK && span->site->activity == ACTIVITY_COMPUTE))
            spread(builder, &builder->work[resource], buckets, amounts[resource] * share);
    if (cost->flops > 0)
        add_use(builder, RESOURCE_COMPUTE, span, buckets, cost->flops * share, arithmetic_ceiling_of(builder, span));
    add_use(builder, RESOURCE_MEMORY, span, buckets, amounts[RESOURCE_MEMORY] * share,
            &builder->ceilings->used[CEILING_HBM]);
    if (cost->link_bytes > 0) {
        struct ceiling link = roof_link_ceiling(builder->ceilings, cost);
        add_use(builder, RESOURCE_LINK, span, buckets, cost->link_bytes * share, &link);
    }
    if (amounts[RESOURCE_HOST_LINK] > 0)
        add_use(builder, RESOURCE_HOST_LINK, span, buckets, amounts[RESOURCE_HOST_LINK] * share,
                &builder->host_ceiling);
    if (cost->phase == ASYNC_WHOLE)
        add_costed_time(builder, buckets, span->start_ps, span->end_ps);
}

/* Adds the busy time. Other ops run during an asynchronous transfer, so only the ops that start it and wait for it are
 * added to the time with a known cost. */
static void add_busy_time(struct pool *pool, struct utilization_builder *builder, const struct host *host,
                          const struct device *device)
{
    const struct attribution *attribution = host_attribution(host);
    int64_t reach_ps = builder->window.start_ps;
    EACH_DEVICE_WORK (event, pool, device) {
        if (event.start_ps >= builder->window.end_ps)
            break;
        int64_t start_ps = MAX(event.start_ps, reach_ps);
        int64_t end_ps = MIN(event.end_ps, builder->window.end_ps);
        const struct op_site *site =
            event.ref.track->role == ROLE_STREAM ? NULL : attribution_site_of_work(attribution, event);
        if (site && site->cost->phase != ASYNC_WHOLE && cost_is_known(site->cost) && end_ps > builder->window.start_ps)
            add_costed_time(builder, locate_span(builder, event.start_ps, event.end_ps), event.start_ps, event.end_ps);
        builder->computes |= end_ps > builder->window.start_ps && event.label->activity == ACTIVITY_COMPUTE;
        if (end_ps > start_ps) {
            spread(builder, &builder->busy, locate_span(builder, start_ps, end_ps), (double)(end_ps - start_ps));
            reach_ps = end_ps;
        }
    }
}

/* Ops that run side by side do not work at an even pace, so their even spread can add up to more than the ceiling. A
 * curve is cut off there. */
static double *finish_shares(struct utilization_builder *builder, enum resource resource, double factor)
{
    const double rounding = 1e-9;
    double *shares = bucket_amounts_finish(builder, &builder->seconds[resource], factor);
    for (size_t i = 0; builder->is_curve && i < builder->buckets; i++) {
        builder->is_thinned |= shares[i] > 1 + rounding;
        shares[i] = MIN(shares[i], 1);
    }
    return shares;
}

struct utilization measure_utilization(struct pool *pool, const struct host *host, const struct device *device,
                                       const struct ceilings *ceilings, struct interval window, size_t buckets,
                                       bool is_curve)
{
    const struct ceiling *used = ceilings->used;
    /* A copy's cost has no direction. If only one direction's ceiling is known, the other is taken to be equal. */
    double to_device = used[CEILING_HOST_TO_DEVICE].value, to_host = used[CEILING_DEVICE_TO_HOST].value;
    double one_way = fmax(to_device, to_host), one_way_share = one_way / (one_way + fmin(to_device, to_host));
    struct utilization_builder builder = {.pool = pool,
                                          .ceilings = ceilings,
                                          .has_several_tracks = device->tracks.count > 1,
                                          .window = window,
                                          .is_curve = is_curve,
                                          .buckets = buckets,
                                          .buckets_per_ps = (double)buckets / (double)(window.end_ps - window.start_ps),
                                          .main_ceiling = &used[ceilings_compute_kind(ceilings, CEILING_NONE)],
                                          .host_ceiling = {.value = one_way},
                                          .costed = bucket_amounts_new(pool, buckets),
                                          .busy = bucket_amounts_new(pool, buckets)};
    for (int resource = 0; resource < RESOURCE_COUNT; resource++) {
        builder.work[resource] = bucket_amounts_new(pool, buckets);
        builder.seconds[resource] = bucket_amounts_new(pool, buckets);
    }
    cost_spans_visit(pool, host, device, window, add_span, &builder);
    add_busy_time(pool, &builder, host, device);
    intervals_merge(&builder.costed_spans);
    VEC_EACH (span, builder.costed_spans)
        spread(&builder, &builder.costed, locate_span(&builder, span->start_ps, span->end_ps),
               (double)interval_length(*span));
    pool_release(pool, builder.costed_spans.items);
    /* As in rate_run(), if no op that computes has a cost, the copies alone say nothing about the rates. */
    if (builder.computes && !builder.has_compute_cost)
        builder.work[RESOURCE_COMPUTE].is_used = builder.work[RESOURCE_MEMORY].is_used = false;

    double buckets_per_s = builder.buckets_per_ps * 1e12;
    struct utilization out = {.buckets = buckets,
                              .busy_shares = bucket_amounts_finish(&builder, &builder.busy, builder.buckets_per_ps)};
    for (int resource = 0; resource < RESOURCE_COUNT; resource++) {
        if (!builder.work[resource].is_used)
            continue;
        out.uses[resource] = builder.uses[resource];
        out.rates[resource] = bucket_amounts_finish(&builder, &builder.work[resource], buckets_per_s);
        if (!out.uses[resource].lacks_ceiling && (resource != RESOURCE_MEMORY || used[CEILING_HBM].origin))
            out.shares[resource] = finish_shares(&builder, (enum resource)resource,
                                                 buckets_per_s * (resource == RESOURCE_HOST_LINK ? one_way_share : 1));
    }
    out.is_thinned = builder.is_thinned;

    double *costed = out.costed_shares = bucket_amounts_finish(&builder, &builder.costed, builder.buckets_per_ps);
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
