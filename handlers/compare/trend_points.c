#include "handlers/compare/trend_points.h"

#include "handlers/other_session.h"
#include "handlers/select.h"
#include "processing/base/parallel.h"
#include "processing/base/sort.h"

struct reading {
    const struct request *request;
    struct point *point;
};

static void visit(void *context, const struct other_session *other)
{
    static const char *const sources[] = {"none", "inferred", "marked"};
    const struct reading *reading = context;
    struct selection selection = request_selection(other->request);
    struct trend_metrics metrics = measure_trend_metrics(other->request->pool, &selection);
    metrics.flaw = metrics.flaw ? text_clean(reading->request->pool, str_of(metrics.flaw)) : NULL;
    struct point *point = reading->point;
    point->metrics = metrics;
    point->is_whole = !metrics.flaw;
    point->status = metrics.flaw ? "partial" : metrics.step_count ? "ok" : "no_steps";
    point->remark = metrics.flaw || metrics.step_count ? metrics.flaw : "No step was found in it.";
    point->step_source = sources[metrics.step_count ? metrics.step_source : STEPS_NONE];
    point->host_count = (double)metrics.host_count;
    point->device_count = (double)metrics.device_count;
    point->step_count = (double)metrics.step_count;
}

static void attempt(void *context)
{
    struct reading *reading = context;
    const struct request *request = reading->request;
    request_visit_session(
        request, &(struct session_visit){.ref = {.catalog = request->catalog, .session = reading->point->source},
                                         .summaries_only = true,
                                         .run = visit,
                                         .context = reading});
}

static void read_point(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const struct reading *all = context;
    struct point *point = &all->point[index];
    struct error err;
    if (!point->source || guard_run(attempt, &(struct reading){all->request, point}, &err))
        return;
    point->lacks_memory = err.code == ERR_NO_MEMORY;
    point->status = point->lacks_memory ? "no_memory" : "unreadable";
    point->remark = text_clean(all->request->pool, str_of(err.message));
}

static bool is_earlier(const void *dates, uint32_t a, uint32_t b)
{
    return ((const double *)dates)[a] < ((const double *)dates)[b];
}

/* By date if all whole captures have one; the others then stay behind the one before them by name. Times of files are
 * no guide, since copying resets them. */
static point_list in_order(struct pool *pool, point_list points)
{
    double *dates = NEW_ARRAY(pool, double, points.count);
    bool is_dated = true;
    for (size_t i = 0; i < points.count; i++) {
        double date = points.items[i].metrics.recorded_s;
        is_dated &= !isnan(date) || !points.items[i].is_whole || !points.items[i].metrics.device_count;
        dates[i] = !isnan(date) ? date : i ? dates[i - 1] : 0;
    }
    const uint32_t *order = sorted_order(pool, points.count, is_earlier, dates);
    point_list sorted = {0};
    for (size_t i = 0; i < points.count; i++) {
        VEC_PUSH(pool, sorted, points.items[is_dated ? order[i] : i]);
        VEC_LAST(sorted).number = (int64_t)i + 1;
    }
    return sorted;
}

point_list points_read(const struct request *request, member_list members)
{
    const struct trend_metrics unknown = {.recorded_s = NAN,
                                          .step_mean_ps = TIME_UNKNOWN,
                                          .step_p50_ps = TIME_UNKNOWN,
                                          .busy_share = NAN,
                                          .peak_bytes = NAN,
                                          .planned_bytes = NAN};
    point_list points = {0};
    VEC_EACH (member, members)
        VEC_PUSH(request->pool, points,
                 (struct point){.source = member->session,
                                .name = member->name,
                                .session = member->session ? member->session->id : NULL,
                                .status = "unreadable",
                                .remark = member->loss,
                                .modified_s = (double)member->modified_s,
                                .host_count = NAN,
                                .device_count = NAN,
                                .step_count = NAN,
                                .metrics = unknown});
    struct reading all = {request, points.items};
    parallel_for(points.count, read_point, &all);
    /* What did not fit beside another may fit alone. */
    for (size_t i = 0; i < points.count; i++)
        if (points.items[i].lacks_memory)
            read_point(&all, i, 0);
    return in_order(request->pool, points);
}
