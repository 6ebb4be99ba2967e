#include "processing/analysis/compare/step_series.h"

enum { DEFAULT_WARMUP = 10, QUOTABLE_STEPS = 30 };

#define QUOTABLE_MARGIN 0.03
#define QUOTABLE_VARIATION 0.05

#define STEP_FIELD(member) offsetof(struct timed_step, member)

static double field_of(const struct timed_step *step, size_t offset)
{
    return *(const double *)((const char *)step + offset);
}

/* Returns one field of each kept step. */
static double *kept_values(struct pool *pool, const struct step_series *series, size_t offset, size_t *count)
{
    double *values = NEW_ARRAY(pool, double, series->steps.count);
    *count = 0;
    VEC_EACH (step, series->steps)
        if (step->status == STEP_KEPT)
            values[(*count)++] = field_of(step, offset);
    return values;
}

/* The weighted mean of a stratified sample. The stalls on a schedule are one stratum and the other steps another, so
 * the difference between the two adds nothing to the error. */
static struct estimate stratified_estimate(const struct step_series *series, size_t offset)
{
    double sums[2] = {0}, weights[2] = {0}, counts[2] = {0}, squares[2] = {0};
    VEC_EACH (step, series->steps)
        if (step->status == STEP_KEPT) {
            sums[step->is_scheduled] += step->weight * field_of(step, offset);
            weights[step->is_scheduled] += step->weight;
            counts[step->is_scheduled]++;
        }
    VEC_EACH (step, series->steps)
        if (step->status == STEP_KEPT) {
            double residual = field_of(step, offset) - sums[step->is_scheduled] / weights[step->is_scheduled];
            squares[step->is_scheduled] += step->weight * step->weight * residual * residual;
        }
    double weight = weights[0] + weights[1], variance = 0, spread = 0;
    for (size_t i = 0; i < 2; i++)
        if (counts[i] > 1) {
            double part = squares[i] * counts[i] / (counts[i] - 1) / (weight * weight);
            variance += part;
            spread += part * part / (counts[i] - 1);
        }
    double freedom = spread > 0 ? fmax(variance * variance / spread, 1) : counts[0] + counts[1] - 1;
    return (struct estimate){(sums[0] + sums[1]) / weight, sqrt(variance), freedom};
}

/* Widens the estimate if the steps depend on their neighbours. The differences between repeats and the stalls on a
 * schedule have their own part in the error, so they are left out here. */
static struct estimate allow_for_drift(struct pool *scratch, const struct step_series *series, size_t offset,
                                       size_t repeat_count, struct estimate estimate)
{
    double *sums = NEW_ARRAY(scratch, double, repeat_count), *counts = NEW_ARRAY(scratch, double, repeat_count);
    double *residuals = NEW_ARRAY(scratch, double, series->steps.count);
    size_t count = 0;
    VEC_EACH (step, series->steps)
        if (step->status == STEP_KEPT && !step->is_scheduled) {
            sums[step->repeat] += field_of(step, offset);
            counts[step->repeat]++;
        }
    VEC_EACH (step, series->steps)
        if (step->status == STEP_KEPT && !step->is_scheduled)
            residuals[count++] = field_of(step, offset) - sums[step->repeat] / counts[step->repeat];
    return estimate_with_correlation(estimate, residuals, count);
}

/* The steps of one session share a machine and a moment, so they understate the noise. The interval is therefore
 * widened to that between the repeats' means, if that is wider. `drifts` may be NULL. It receives whether the steps'
 * dependence on their neighbours sets the interval. */
static struct sample_stats sample_field(struct pool *pool, const struct step_series *series, size_t offset,
                                        size_t repeat_count, bool *drifts)
{
    struct pool *scratch = pool_new(pool);
    size_t count;
    const double *values = kept_values(scratch, series, offset, &count);
    struct sample_stats sample = sample_of(scratch, values, count);
    double *sums = NEW_ARRAY(scratch, double, repeat_count), *weights = NEW_ARRAY(scratch, double, repeat_count);
    bool is_weighted = false;
    VEC_EACH (step, series->steps)
        if (step->status == STEP_KEPT) {
            sums[step->repeat] += step->weight * field_of(step, offset);
            weights[step->repeat] += step->weight;
            is_weighted |= step->weight != 1 || step->is_scheduled;
        }
    struct estimate independent = is_weighted ? stratified_estimate(series, offset) : sample.estimate;
    struct estimate within = allow_for_drift(scratch, series, offset, repeat_count, independent);
    sample_set_estimate(
        &sample, repeat_count > 1 ? estimate_wider(within, estimate_of_groups(sums, weights, repeat_count)) : within);
    if (drifts)
        *drifts = within.freedom < independent.freedom && sample.estimate.error == within.error;
    pool_free(scratch);
    return sample;
}

struct estimate step_series_estimate(struct pool *pool, const struct step_series *series, const double *values,
                                     size_t repeat_count)
{
    struct pool *scratch = pool_new(pool);
    struct step_series other = {0};
    VEC_RESERVE(scratch, other.steps, series->steps.count);
    for (size_t i = 0; i < series->steps.count; i++) {
        VEC_PUSH(scratch, other.steps, series->steps.items[i]);
        VEC_LAST(other.steps).wall_ns = values[i];
    }
    struct estimate estimate = sample_field(scratch, &other, STEP_FIELD(wall_ns), repeat_count, NULL).estimate;
    pool_free(scratch);
    return estimate;
}

ptrdiff_t step_series_find(const struct step_series *series, double time_ns)
{
    const timed_steps *steps = &series->steps;
    size_t low = 0;
    for (size_t high = steps->count, half; (half = (high - low) / 2);)
        *(steps->items[low + half].start_ns <= time_ns ? &low : &high) = low + half;
    bool is_inside = steps->count && time_ns >= steps->items[low].start_ns &&
                     time_ns <= steps->items[low].start_ns + steps->items[low].wall_ns;
    return is_inside ? (ptrdiff_t)low : -1;
}

void step_series_mark_warmup(struct step_series *series, double warmup)
{
    size_t count = series->steps.count;
    if (count == 0)
        return;
    size_t dropped = isnan(warmup) ? MIN(DEFAULT_WARMUP, count / 4) : (size_t)fmin(warmup, (double)(count - 1));
    for (size_t i = 0; i < dropped; i++)
        series->steps.items[i].status = STEP_WARMUP;
}

static double spread_of_repeats(struct pool *pool, const struct step_series *series, size_t repeat_count)
{
    double *means = NEW_ARRAY(pool, double, repeat_count), *weights = NEW_ARRAY(pool, double, repeat_count);
    VEC_EACH (step, series->steps)
        if (step->status == STEP_KEPT) {
            means[step->repeat] += step->weight * step->wall_ns;
            weights[step->repeat] += step->weight;
        }
    size_t count = 0;
    for (size_t i = 0; i < repeat_count; i++)
        if (weights[i] > 0)
            means[count++] = means[i] / weights[i];
    return sample_of(pool, means, count).stddev;
}

/* Returns the fewest steps that would be quotable with this coefficient of variation. */
static double steps_needed(double variation)
{
    double count = fmax(QUOTABLE_STEPS, floor(pow(1.96 * variation / QUOTABLE_MARGIN, 2)));
    for (int tries = 0; tries < 8 && student_t(count - 1) * variation / sqrt(count) > QUOTABLE_MARGIN; tries++)
        count++;
    return count;
}

static void assess_precision(struct pool *pool, struct step_series *series, size_t repeat_count)
{
    double count = (double)series->counts[STEP_KEPT];
    bool varies = series->variation >= QUOTABLE_VARIATION, is_wide = series->margin_share > QUOTABLE_MARGIN;
    double more =
        count >= QUOTABLE_STEPS && !is_wide ? 0 : fmax(steps_needed(count > 1 ? series->variation : 0) - count, 0);
    series->is_quotable = count >= QUOTABLE_STEPS && series->variation < QUOTABLE_VARIATION && !is_wide;
    bool repeats_differ = is_wide && repeat_count > 1 && series->wall.estimate.freedom < (double)repeat_count;
    series->more_steps = series->is_quotable ? 0 : more > 0 ? more : NAN;
    struct buffer out = {.pool = pool};
    buffer_add_format(&out, "%s to quote: %.0f step%s", series->is_quotable ? "Good enough" : "Not good enough", count,
                      count == 1 ? "" : "s");
    if (count < QUOTABLE_STEPS)
        buffer_add_format(&out, " (%d needed)", QUOTABLE_STEPS);
    if (!isnan(series->variation))
        buffer_add_format(&out, ", an interval of ±%.1f%%%s, variation of %.1f%%%s", 100 * series->margin_share,
                          is_wide ? " (3% at most)" : "", 100 * series->variation, varies ? " (under 5% needed)" : "");
    buffer_add_char(&out, '.');
    if (more > 0)
        buffer_add_format(&out, " It needs about %.0f more step%s%s.", more, more == 1 ? "" : "s",
                          varies ? " for the interval" : "");
    if (is_wide && series->drifts)
        buffer_add_text(&out, " Step times drift, which widens the interval: record longer, or discard more warm-up.");
    else if (repeats_differ)
        buffer_add_text(&out, " The repeats differ, so it takes more repeats to narrow the interval.");
    else if (varies)
        buffer_add_text(&out, " No number of steps lessens the variation: find what makes them differ.");
    series->verdict = buffer_text(&out);
}

void step_series_summarise(struct pool *pool, struct step_series *series, size_t repeat_count)
{
    double sum_ns = 0, warmup_ns = 0;
    memset(series->counts, 0, sizeof series->counts);
    VEC_EACH (step, series->steps) {
        series->counts[step->status]++;
        sum_ns += step->status == STEP_KEPT || step->status == STEP_OUTLIER ? step->weight * step->wall_ns : 0;
        warmup_ns += step->status == STEP_WARMUP ? step->wall_ns : 0;
    }
    int64_t after_warmup = series->counts[STEP_KEPT] + series->counts[STEP_OUTLIER];
    series->mean_with_outliers_ns = after_warmup ? sum_ns / (double)after_warmup : NAN;
    series->mean_of_all_ns =
        after_warmup ? (sum_ns + warmup_ns) / (double)(after_warmup + series->counts[STEP_WARMUP]) : NAN;
    series->wall = sample_field(pool, series, STEP_FIELD(wall_ns), repeat_count, &series->drifts);
    series->device = sample_field(pool, series, STEP_FIELD(device_ns), repeat_count, NULL);
    for (size_t i = 0; i < SPLIT_COUNT; i++)
        series->split[i] =
            sample_field(pool, series, STEP_FIELD(split_ns) + i * sizeof(double), repeat_count, NULL).estimate;
    double mean_ns = series->wall.estimate.mean > 0 ? series->wall.estimate.mean : NAN;
    series->variation = series->wall.stddev / mean_ns;
    series->margin_share = estimate_margin(series->wall.estimate) / mean_ns;
    series->between_ns = spread_of_repeats(pool, series, repeat_count);
    assess_precision(pool, series, repeat_count);
}

void step_series_note_outliers(struct pool *pool, const struct step_series *series, text_list *notes)
{
    int64_t outliers = series->counts[STEP_OUTLIER];
    if (outliers)
        VEC_PUSH(pool, *notes,
                 text_format(pool, "%zu %s more than 3σ from the mean and left out. With %s the mean is %s.",
                             (size_t)outliers, outliers == 1 ? "step is" : "steps are", outliers == 1 ? "it" : "them",
                             text_duration(pool, 1000 * series->mean_with_outliers_ns)));
}

void step_series_add_notes(struct pool *pool, const struct step_series *series, double warmup, text_list *notes)
{
    int64_t dropped = series->counts[STEP_WARMUP];
    size_t all = series->steps.count;
    double wanted = isnan(warmup) ? DEFAULT_WARMUP : warmup;
    if (all > 1 && (double)dropped < wanted)
        VEC_PUSH(pool, *notes,
                 text_format(pool, "With only %zu steps, %d %s discarded as warm-up instead of %.0f.", all,
                             (int)MIN(dropped, INT32_MAX), dropped == 1 ? "is" : "are", wanted));
    if (series->counts[STEP_CUT])
        VEC_PUSH(pool, *notes, "The last step is left out: it ended before a whole turn of the loop.");
    if (series->stall_period)
        VEC_PUSH(pool, *notes,
                 text_format(pool, "One step in every %zu stalls. The means count the stalls at that rate.",
                             (size_t)series->stall_period));
}
