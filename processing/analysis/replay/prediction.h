/* prediction.h - the mean step that a run would have after some changes. */
#pragma once

#include "processing/analysis/replay/critical_path.h"

/* If the unchanged replay is further from the capture than this, the graph lacks too much to predict from. */
#define MOST_REPLAY_ERROR 0.05

/* The replay without changes, against which every prediction is judged. */
struct replay_baseline {
    const struct replay_graph *graph;
    wide_t measured_ps, replayed_ps;   /* mean steps; TIME_UNKNOWN if the graph has nothing to replay */
    double error;                      /* how far the second is from the first, as a share of the first */
    const char *refusal;               /* why nothing is predicted, or NULL */
    const struct interval *step_spans; /* see schedule_step_spans() */
};

struct replay_baseline replay_baseline_of(struct pool *pool, const struct replay_graph *graph);

/* The times are TIME_UNKNOWN and the share is NaN if the baseline has a refusal. */
struct prediction {
    wide_t predicted_ps;
    wide_t gain_ps; /* against the unchanged replay, so that the replay's own error is no gain */
    double gain_share;
    struct schedule schedule;
};

#define PREDICTION_NONE ((struct prediction){TIME_UNKNOWN, TIME_UNKNOWN, .gain_share = NAN})

struct prediction prediction_make(struct pool *pool, const struct replay_baseline *baseline,
                                  const struct replay_changes *changes);

/* The critical path of a prediction, with each row's time scaled to that of a mean step. */
path_rows prediction_path_rows(struct pool *pool, const struct prediction *prediction, const struct critical_path *path,
                               unsigned group);

#define NOTHING_TO_REPLAY "The capture holds no timed events on threads or devices, so there is nothing to replay."
