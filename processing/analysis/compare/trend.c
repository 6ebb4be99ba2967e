#include "processing/analysis/compare/trend.h"

#include "processing/analysis/time/step_source.h"
#include "processing/base/sort.h"

enum { NEAR_A_SHIFT = 5 };

enum trend_measure { TREND_STEP_MEAN, TREND_BUSY_SHARE, TREND_PEAK, TREND_PLANNED, TREND_MEASURE_COUNT };

/* These are also the names of the measures' columns. */
static const char *const measure_names[TREND_MEASURE_COUNT] = {"step_mean_ns", "busy_share", "peak_bytes",
                                                               "planned_bytes"};

/* One measure over the whole captures that have it. */
struct measure_history {
    const char *measure;
    VEC(struct trend_point *) points;
    VEC(double) values;
    level_list levels;
};

static double value_of(const struct trend_point *point, enum trend_measure measure)
{
    const struct trend_metrics *metrics = &point->metrics;
    switch (measure) {
    case TREND_STEP_MEAN:
        return metrics->step_mean_ps == TIME_UNKNOWN ? NAN : (double)metrics->step_mean_ps / 1000;
    case TREND_BUSY_SHARE:
        return metrics->busy_share;
    case TREND_PEAK:
        /* Two lower bounds may differ where the peaks do not. */
        return metrics->peak_is_lower_bound > 0 ? NAN : metrics->peak_bytes;
    default:
        return metrics->planned_bytes;
    }
}

/* Returns the capture closest to the level's median among the few at one end of the level. */
static const struct trend_point *typical_of(const struct measure_history *history, const struct trend_level *level,
                                            bool at_end)
{
    size_t best = at_end ? level->to - 1 : level->from;
    for (size_t away = 1; away < MIN(level->to - level->from, NEAR_A_SHIFT); away++) {
        size_t at = at_end ? level->to - 1 - away : level->from + away;
        if (fabs(history->values.items[at] - level->median) < fabs(history->values.items[best] - level->median))
            best = at;
    }
    return history->points.items[best];
}

/* Marked steps and inferred steps may span different work, so a change from one kind to the other shows nothing. */
static bool is_shift(const struct measure_history *history, const struct trend_level *after)
{
    return history->measure != measure_names[TREND_STEP_MEAN] ||
           typical_of(history, after - 1, true)->metrics.step_source ==
               typical_of(history, after, false)->metrics.step_source;
}

static struct measure_history follow_measure(struct pool *pool, trend_points points, enum trend_measure measure,
                                             double min_change)
{
    struct measure_history history = {.measure = measure_names[measure]};
    VEC_EACH (point, points)
        if (point->is_whole && !point->is_misplaced && isfinite(value_of(point, measure))) {
            VEC_PUSH(pool, history.points, point);
            VEC_PUSH(pool, history.values, value_of(point, measure));
        }
    if (history.points.count == 0)
        return history;
    /* A share must also shift by that many points, since going from 1% busy to 2% is a doubling that means nothing. */
    bool is_share = measure == TREND_BUSY_SHARE;
    history.levels = find_levels(pool, history.values.items, history.values.count,
                                 (struct least_change){min_change, is_share ? min_change : 0});
    for (size_t i = 1; i < history.levels.count; i++) {
        if (!is_shift(&history, &history.levels.items[i]))
            continue;
        struct trend_point *first = history.points.items[history.levels.items[i].from];
        first->shifted = first->shifted ? text_format(pool, "%s %s", first->shifted, measure_names[measure])
                                        : measure_names[measure];
    }
    return history;
}

static struct trend_shift shift_to(const struct measure_history *history, const struct trend_level *after)
{
    const struct trend_level *before = after - 1;
    return (struct trend_shift){
        .measure = history->measure,
        .previous = history->points.items[before->to - 1],
        .first = history->points.items[after->from],
        .typical_before = typical_of(history, before, true),
        .typical_after = typical_of(history, after, false),
        .before = before->median,
        .after = after->median,
        .change_share = before->median > 0 ? (after->median - before->median) / before->median : NAN,
        .is_gradual = after->is_gradual,
    };
}

struct trend_result trend_find_shifts(struct pool *pool, trend_points points, double min_change)
{
    struct trend_result result = {0};
    struct measure_history all[TREND_MEASURE_COUNT];
    for (enum trend_measure measure = 0; measure < TREND_MEASURE_COUNT; measure++) {
        all[measure] = follow_measure(pool, points, measure, min_change);
        struct trend_point *const *whole = all[measure].points.items;
        VEC_EACH (level, all[measure].levels)
            VEC_PUSH(pool, result.levels,
                     (struct trend_stretch){measure_names[measure], whole[level->from], whole[level->to - 1],
                                            level->to - level->from, level->median});
    }
    VEC_EACH (point, points)
        for (const struct measure_history *history = all; point->shifted && history < all + TREND_MEASURE_COUNT;
             history++)
            VEC_EACH (level, history->levels)
                if (level->from && history->points.items[level->from] == point && is_shift(history, level))
                    VEC_PUSH(pool, result.shifts, shift_to(history, level));
    return result;
}

void trend_add_notes(struct pool *pool, trend_points points, text_list *notes)
{
    const struct trend_point *first = NULL, *other_size = NULL, *other_source = NULL;
    size_t whole = 0;
    size_t dated = 0;
    bool has_lower_bound = false;
    VEC_EACH (point, points) {
        whole += point->is_whole && !point->is_misplaced;
        dated += !isnan(point->metrics.recorded_s);
        has_lower_bound |= point->metrics.peak_is_lower_bound > 0;
        if (!point->is_whole || !point->metrics.step_count)
            continue;
        first = first ? first : point;
        if (!other_size && (point->host_count != first->host_count || point->device_count != first->device_count))
            other_size = point;
        if (!other_source && point->metrics.step_source != first->metrics.step_source)
            other_source = point;
    }
    if (whole < FEWEST_FOR_A_SHIFT)
        VEC_PUSH(pool, *notes,
                 text_format(pool, "It takes %d whole captures to tell a shift from noise, and this series has %zu.",
                             FEWEST_FOR_A_SHIFT, whole));
    if (points.count > 1 && dated == 0)
        VEC_PUSH(pool, *notes, "No capture's clock gives a date, so the captures are in the order of their names.");
    if (has_lower_bound)
        VEC_PUSH(pool, *notes, "Peaks of memory that are only lower bounds are not used to find shifts.");
    if (other_size)
        VEC_PUSH(pool, *notes,
                 text_format(pool,
                             "Not all captures have the same number of hosts and devices. The first to differ is %s.",
                             other_size->name));
    if (other_source)
        VEC_PUSH(pool, *notes,
                 text_format(pool,
                             "Steps are marked in some captures and inferred in others, and a change between the two "
                             "kinds is no shift. The first to differ is %s.",
                             other_source->name));
}

void trend_point_set_metrics(struct pool *pool, struct trend_point *point, struct trend_metrics metrics)
{
    metrics.flaw = metrics.flaw ? text_clean(pool, str_of(metrics.flaw)) : NULL;
    point->metrics = metrics;
    point->is_whole = !metrics.flaw;
    point->status = metrics.flaw ? "partial" : metrics.step_count ? "ok" : "no_steps";
    point->remark = metrics.flaw || metrics.step_count ? metrics.flaw : "No step was found in it.";
    point->step_source = step_source_name(metrics.step_count ? metrics.step_source : STEPS_NONE);
    point->host_count = (double)metrics.host_count;
    point->device_count = (double)metrics.device_count;
    point->step_count = (double)metrics.step_count;
}

static bool is_earlier(const void *dates, uint32_t a, uint32_t b)
{
    return ((const double *)dates)[a] < ((const double *)dates)[b];
}

/* Whether the captures that have dates are in the order of those dates. */
static bool are_in_order_of_date(trend_points points)
{
    double latest = 0;
    VEC_EACH (point, points) {
        if (point->metrics.recorded_s < latest)
            return false;
        latest = fmax(latest, point->metrics.recorded_s);
    }
    return true;
}

trend_points trend_order_points(struct pool *pool, trend_points points)
{
    double *dates = NEW_ARRAY(pool, double, points.count);
    size_t dated = 0, undated = 0;
    VEC_EACH (point, points)
        *(isnan(point->metrics.recorded_s) ? &undated : &dated) += point->metrics.step_count > 0;
    bool is_by_name = undated > dated || are_in_order_of_date(points);
    for (size_t i = 0; i < points.count; i++) {
        struct trend_point *point = &points.items[i];
        double date = point->metrics.recorded_s;
        dates[i] = !isnan(date) ? date : i ? dates[i - 1] : 0;
        point->is_misplaced = isnan(date) && !is_by_name;
        if (point->is_misplaced && !point->remark) {
            point->status = "undated";
            point->remark = "Its clock gives no date, and the other captures' names do not follow their dates.";
        }
    }
    const uint32_t *order = sorted_order(pool, points.count, is_earlier, dates);
    trend_points sorted = {0};
    for (size_t i = 0; i < points.count; i++) {
        VEC_PUSH(pool, sorted, points.items[is_by_name ? i : order[i]]);
        VEC_LAST(sorted).number = (int64_t)i + 1;
    }
    return sorted;
}
