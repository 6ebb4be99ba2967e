#include "processing/analysis/compare/host_paces.h"

#include "processing/aggregate/host_labels.h"
#include "processing/analysis/compare/stalls.h"
#include "processing/analysis/time/host_time_breakdown.h"
#include "processing/base/sort.h"

#define LEAST_EXCESS_SHARE 0.01

struct host_pace_builder {
    struct pool *pool;
    const struct reduction *reduction;
    const char *const *labels;
    double warmup;
    host_pace_list paces;
};

static bool add_host(void *context, size_t place, const void *aggregate)
{
    struct host_pace_builder *builder = context;
    const struct host_time_breakdown *host = aggregate;
    if (host->rows.count == 0)
        return false;
    struct pool *scratch = pool_new(builder->reduction->pool);
    struct step_series series = {.is_last_step_open = true};
    VEC_EACH (row, host->rows)
        VEC_PUSH(scratch, series.steps, (struct timed_step){.wall_ns = (double)row->duration_ps / 1e3});
    step_series_mark_warmup(&series, builder->warmup);
    stalls_classify(scratch, &series);
    step_series_summarise(scratch, &series, 1);
    const char *label = builder->labels[reduction_member(builder->reduction, place)->number];
    VEC_PUSH(builder->pool, builder->paces,
             (struct host_pace){text_copy(builder->pool, str_of(label)), series.wall.estimate});
    pool_free(scratch);
    return false;
}

static int compare_paces(const void *a, const void *b)
{
    const struct host_pace *x = a, *y = b;
    return x->step.mean != y->step.mean ? COMPARE(y->step.mean, x->step.mean) : strcmp(x->label, y->label);
}

host_pace_list host_paces_measure(struct pool *pool, struct reduction *reduction, double warmup)
{
    if (reduction->selection->hosts.count < 2)
        return (host_pace_list){0};
    struct host_pace_builder builder = {.pool = pool,
                                        .reduction = reduction,
                                        .labels = session_host_labels(reduction->pool, reduction->selection->session),
                                        .warmup = warmup};
    reduce_hosts(reduction, &time_breakdown_aggregate, add_host, &builder);
    VEC_SORT(builder.paces, compare_paces);
    return builder.paces;
}

host_pace_list host_paces_merge(struct pool *pool, const host_pace_list *repeats, const double *weights, size_t count)
{
    size_t host_count = SIZE_MAX;
    double weight = 0, *sums = NEW_ARRAY(pool, double, count);
    for (size_t i = 0; i < count; i++) {
        host_count = MIN(host_count, repeats[i].count);
        weight += weights[i];
    }
    host_pace_list paces = {0};
    for (size_t place = 0; place < host_count; place++) {
        struct estimate within = {0};
        for (size_t i = 0; i < count; i++) {
            within = estimate_add_share(within, repeats[i].items[place].step, weights[i] / weight);
            sums[i] = weights[i] * repeats[i].items[place].step.mean;
        }
        VEC_PUSH(pool, paces,
                 (struct host_pace){repeats[0].items[place].label,
                                    estimate_wider(within, estimate_of_groups(sums, weights, count))});
    }
    pool_release(pool, sums);
    return paces;
}

struct host_change host_paces_compare(host_pace_list baseline, host_pace_list run, struct change whole)
{
    struct host_change worst = {.change.share = whole.share + LEAST_EXCESS_SHARE};
    for (size_t i = 0; i < MIN(baseline.count, run.count); i++) {
        struct change change = change_between(baseline.items[i].step, run.items[i].step);
        if (change.share_low > 0 && change.share > worst.change.share)
            worst = (struct host_change){&baseline.items[i], &run.items[i], change};
    }
    return worst;
}
