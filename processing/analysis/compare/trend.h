/* trend.h - a few measures over a series of captures, and where each measure shifts to a new level. */
#pragma once

#include "processing/analysis/compare/change_points.h"
#include "processing/analysis/compare/trend_metrics.h"

struct catalog_session;

/* One capture of a series: a row of the table `trend`. */
struct trend_point {
    const struct catalog_session *source; /* NULL if the capture left nothing to open */
    int64_t number;                       /* from 1 */
    const char *name, *session, *status, *remark, *step_source;
    const char *shifted; /* the measures that shift here, separated by spaces */
    double modified_s, host_count, device_count, step_count;
    struct trend_metrics metrics;
    bool is_whole; /* nothing of the capture was lost, so it counts towards the levels */
    bool lacks_memory;
    bool is_misplaced; /* nothing tells its place in the series, so it does not count towards the levels */
};

typedef VEC(struct trend_point) trend_points;

/* Fills in a point from its session's metrics, whose text it copies into `pool`. */
void trend_point_set_metrics(struct pool *pool, struct trend_point *point, struct trend_metrics metrics);

/* Orders and numbers points that are sorted by name. The order is by date, and a capture without one stays behind its
 * predecessor by name. If the names do not follow the dates, that place is a guess. If most captures have no date, the
 * order stays that of the names. The files' times are not used, since copying resets them. */
trend_points trend_order_points(struct pool *pool, trend_points points);

/* A folder that holds a series: a row of the table `trend_choices`. */
struct series_choice {
    const char *name;
    int64_t count;
};

/* A stretch of captures over which a measure is steady. */
struct trend_stretch {
    const char *measure;
    const struct trend_point *first, *last;
    size_t count;
    double median;
};

struct trend_shift {
    const char *measure;
    const struct trend_point *previous, *first; /* the last capture of the old level, and the first of the new one */
    /* The captures to compare. One right beside a shift may straddle it or be an outlier, so these are the most typical
     * of the few nearest on each side. */
    const struct trend_point *typical_before, *typical_after;
    double before, after, change_share; /* of the levels' medians */
    bool is_gradual;                    /* the measure drifted there, so `first` is not where anything changed */
};

struct trend_result {
    VEC(struct trend_stretch) levels; /* by measure */
    VEC(struct trend_shift) shifts;   /* by capture */
};

/* Finds the levels of every measure, and sets each point's `shifted`. `min_change` is the least shift, as a share. */
struct trend_result trend_find_shifts(struct pool *pool, trend_points points, double min_change);

/* Adds sentences on what makes the captures hard to compare. */
void trend_add_notes(struct pool *pool, trend_points points, text_list *notes);
