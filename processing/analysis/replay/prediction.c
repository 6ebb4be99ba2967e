#include "processing/analysis/replay/prediction.h"

struct replay_baseline replay_baseline_of(struct pool *pool, const struct replay_graph *graph)
{
    if (graph->steps.count == 0 || graph->measured_ps == 0)
        return (struct replay_baseline){.graph = graph,
                                        .measured_ps = TIME_UNKNOWN,
                                        .replayed_ps = TIME_UNKNOWN,
                                        .error = NAN,
                                        .refusal = NOTHING_TO_REPLAY};
    struct pool *scratch = pool_new(pool);
    struct schedule unchanged =
        schedule_new(scratch, graph, time_scales_of(scratch, graph, &(struct replay_changes){0}));
    struct replay_baseline baseline = {graph, graph->measured_ps, .step_spans = schedule_step_spans(pool, &unchanged)};
    baseline.replayed_ps = schedule_mean_step_ps(scratch, baseline.step_spans, &unchanged);
    pool_free(scratch);
    baseline.error = fabs((double)(baseline.replayed_ps - baseline.measured_ps)) / (double)baseline.measured_ps;
    if (baseline.error > MOST_REPLAY_ERROR)
        baseline.refusal = text_format(
            pool,
            "Without any change the replay is %.0f%% off the measured time, because devices waited for something that "
            "the capture does not show. Nothing is predicted above %.0f%%. Record the host's threads too, or select "
            "steps without such waits.",
            100 * baseline.error, 100 * MOST_REPLAY_ERROR);
    return baseline;
}

struct prediction prediction_make(struct pool *pool, const struct replay_baseline *baseline,
                                  const struct replay_changes *changes)
{
    if (baseline->refusal)
        return PREDICTION_NONE;
    struct prediction prediction = {
        .schedule = schedule_new(pool, baseline->graph, time_scales_of(pool, baseline->graph, changes))};
    prediction.predicted_ps = schedule_mean_step_ps(pool, baseline->step_spans, &prediction.schedule);
    prediction.gain_ps = baseline->replayed_ps - prediction.predicted_ps;
    prediction.gain_share = (double)prediction.gain_ps / (double)baseline->replayed_ps;
    return prediction;
}

path_rows prediction_path_rows(struct pool *pool, const struct prediction *prediction, const struct critical_path *path,
                               unsigned group)
{
    path_rows rows = critical_path_rows(pool, path, group, NULL, false);
    VEC_EACH (row, rows)
        row->on_path_ps = row->on_path_ps * prediction->predicted_ps / path->length_ps;
    return rows;
}
