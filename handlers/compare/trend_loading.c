#include "handlers/compare/trend_loading.h"

#include "handlers/batch_progress.h"
#include "handlers/other_session.h"
#include "handlers/selection_parameters.h"
#include "processing/base/threads/parallel.h"

struct trend_load_task {
    const struct request *request;
    struct trend_point *points;
    struct batch *batch;
};

static void measure_session(void *context, const struct other_session *other)
{
    const struct trend_load_task *task = context;
    struct selection selection = request_selection(other->request);
    trend_point_set_metrics(task->request->pool, task->points, measure_trend_metrics(other->request->pool, &selection));
}

/* The task has exactly one point. */
static void visit_session(void *context)
{
    const struct trend_load_task *task = context;
    struct session_ref ref = {.catalog = task->request->catalog, .session = task->points->source};
    request_visit_session(
        task->request,
        &(struct session_visit){.ref = ref, .summaries_only = true, .run = measure_session, .context = context});
}

static void load_point(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const struct trend_load_task *all = context;
    struct trend_point *point = &all->points[index];
    struct error err;
    if (!point->source || guard_run(visit_session, &(struct trend_load_task){all->request, point, NULL}, &err))
        return;
    point->lacks_memory = err.code == ERR_NO_MEMORY;
    point->status = point->lacks_memory ? "no_memory" : "unreadable";
    point->remark = text_clean(all->request->pool, str_of(err.message));
}

static void load_and_count_point(void *context, size_t index, unsigned worker)
{
    load_point(context, index, worker);
    batch_advance(((const struct trend_load_task *)context)->batch);
}

trend_points trend_load_points(const struct request *request, series_member_list members)
{
    const struct trend_metrics unknown = {.recorded_s = NAN,
                                          .step_mean_ps = TIME_UNKNOWN,
                                          .step_p50_ps = TIME_UNKNOWN,
                                          .busy_share = NAN,
                                          .peak_bytes = NAN,
                                          .peak_is_lower_bound = NAN,
                                          .planned_bytes = NAN};
    trend_points points = {0};
    VEC_EACH (member, members)
        VEC_PUSH(request->pool, points,
                 (struct trend_point){.source = member->session,
                                      .name = member->name,
                                      .session = member->session ? member->session->id : NULL,
                                      .status = "unreadable",
                                      .remark = member->loss,
                                      .modified_s = (double)member->modified_s,
                                      .host_count = NAN,
                                      .device_count = NAN,
                                      .step_count = NAN,
                                      .metrics = unknown});
    struct trend_load_task all = {request, points.items, batch_begin(request->lease, points.count)};
    parallel_for(points.count, load_and_count_point, &all);
    /* A capture that did not fit in memory beside others may fit alone. */
    for (size_t i = 0; i < points.count; i++)
        if (points.items[i].lacks_memory)
            load_point(&all, i, 0);
    return trend_order_points(request->pool, points);
}
