#include "processing/analysis/compare/stalls.h"

enum { OUTLIER_SIGMAS = 3, STALL_SIGMAS = 5 };

#define SIGMAS_PER_MEDIAN_DEVIATION 1.4826
/* A stall resembles a longer one if it loses at least this share of the longer one's time. */
#define LEAST_SIMILAR_SHARE 0.1
/* Steps are slow in the warm-up for reasons of their own, so a stall there must be this close in length to count. */
#define WARMUP_TOLERANCE 1.5

struct typical_step {
    double median_ns;
    double tolerance_ns; /* a step that is further than this from the median is not noise */
};

/* The distances from `center_ns` of the kept steps that take no longer than `most_ns`. */
static struct sample_stats sample_up_to(struct pool *pool, const struct timed_step *first, const struct timed_step *end,
                                        double center_ns, double most_ns)
{
    double *distances_ns = NEW_ARRAY(pool, double, (size_t)(end - first));
    size_t count = 0;
    for (const struct timed_step *step = first; step < end; step++)
        if (step->status == STEP_KEPT && step->wall_ns <= most_ns)
            distances_ns[count++] = fabs(step->wall_ns - center_ns);
    struct sample_stats sample = sample_of(pool, distances_ns, count);
    pool_release(pool, distances_ns);
    return sample;
}

static struct sample_stats sample_kept(struct pool *pool, const struct timed_step *first, const struct timed_step *end)
{
    return sample_up_to(pool, first, end, 0, INFINITY);
}

/* Frequent stalls would widen the tolerance until it hid them, so the slowest steps have no part in it. */
static struct typical_step typical_step_of(struct pool *pool, const struct timed_step *first,
                                           const struct timed_step *end, struct sample_stats kept)
{
    double most_ns = (kept.median + kept.most) / 2;
    double median_ns = sample_up_to(pool, first, end, 0, most_ns).median;
    double sigma_ns = SIGMAS_PER_MEDIAN_DEVIATION * sample_up_to(pool, first, end, median_ns, most_ns).median;
    return (struct typical_step){median_ns, fmax(STALL_SIGMAS * sigma_ns, 0.01 * median_ns)};
}

/* No step follows the last one, so the last lacks whatever the loop does between steps, such as loading a batch. */
static void mark_cut_step(struct pool *pool, struct timed_step *first, struct timed_step *last)
{
    if (last - first < 2)
        return;
    for (const struct timed_step *step = first; step < last; step++)
        if (last->wall_ns >= 0.99 * step->wall_ns)
            return;
    struct typical_step typical = typical_step_of(pool, first, last, sample_kept(pool, first, last));
    if (last->wall_ns < typical.median_ns - typical.tolerance_ns)
        last->status = STEP_CUT;
}

/* Whether a step of the warm-up is a stall of about `stall_ns`. A stretch of slow steps is the warm-up itself. */
static bool is_warmup_stall(const struct step_series *series, const struct timed_step *step, double stall_ns)
{
    double least_ns = stall_ns / WARMUP_TOLERANCE, neighbour_ns = step[1].stall_ns;
    if (step > series->steps.items)
        neighbour_ns = fmax(neighbour_ns, step[-1].stall_ns);
    return step->stall_ns >= least_ns && step->stall_ns <= stall_ns * WARMUP_TOLERANCE && neighbour_ns < least_ns / 4;
}

/* `sign` is 1 to judge the slowest step, and -1 to judge the fastest. */
static void mark_outlier(struct step_series *series, struct sample_stats kept, struct typical_step typical, double sign)
{
    struct timed_step *furthest = NULL;
    VEC_EACH (step, series->steps)
        if (step->status == STEP_KEPT && (!furthest || sign * step->wall_ns > sign * furthest->wall_ns))
            furthest = step;
    if (!furthest || !(sign * (furthest->wall_ns - kept.estimate.mean) > OUTLIER_SIGMAS * kept.stddev))
        return;
    double distance_ns = sign * (furthest->wall_ns - typical.median_ns);
    double similar_ns = fmin(distance_ns / 2, fmax(typical.tolerance_ns, LEAST_SIMILAR_SHARE * distance_ns));
    VEC_EACH (step, series->steps) {
        if (step->status == STEP_KEPT && step != furthest && sign * (step->wall_ns - typical.median_ns) >= similar_ns)
            return;
        if (step->status == STEP_WARMUP && sign > 0 && is_warmup_stall(series, step, distance_ns))
            return;
    }
    furthest->status = STEP_OUTLIER;
}

struct stall_schedule {
    ptrdiff_t period; /* in steps; 0 if the stalls follow no schedule */
    size_t stall_count;
};

/* Looks at the steps from `from` on. Stalls are on a schedule if they are evenly spaced and none is missing from the
 * steps that count, which run from `first` to `last`. */
static struct stall_schedule find_schedule(const struct step_series *series, const struct timed_step *from,
                                           const struct timed_step *first, const struct timed_step *last,
                                           double longest_ns)
{
    struct stall_schedule schedule = {0};
    const struct timed_step *earliest = NULL, *latest = NULL;
    for (const struct timed_step *step = from; step <= last; step++) {
        if (step < first ? !is_warmup_stall(series, step, longest_ns)
                         : step->status != STEP_KEPT || step->stall_ns < longest_ns / 2)
            continue;
        if (schedule.period && step - latest != schedule.period)
            return (struct stall_schedule){0};
        schedule.period = latest ? step - latest : 0;
        schedule.stall_count++;
        earliest = earliest ? earliest : step;
        latest = step;
    }
    bool is_whole = schedule.period > 1 && earliest - first < schedule.period && last - latest < schedule.period;
    return is_whole ? schedule : (struct stall_schedule){0};
}

static void weigh_scheduled_stalls(struct step_series *series, struct timed_step *first, struct timed_step *last)
{
    double longest_ns = 0, kept = 0, stalls = 0;
    for (const struct timed_step *step = first; step <= last; step++)
        longest_ns = step->status == STEP_KEPT ? fmax(longest_ns, step->stall_ns) : longest_ns;
    if (longest_ns == 0)
        return;
    struct stall_schedule schedule = find_schedule(series, series->steps.items, first, last, longest_ns);
    if (!schedule.period)
        schedule = find_schedule(series, first, first, last, longest_ns);
    if (!schedule.period)
        return;
    for (const struct timed_step *step = first; step <= last; step++) {
        kept += step->status == STEP_KEPT;
        stalls += step->status == STEP_KEPT && step->stall_ns >= longest_ns / 2;
    }
    double due = kept / (double)schedule.period;
    for (struct timed_step *step = first; step <= last; step++) {
        bool is_stall = step->status == STEP_KEPT && step->stall_ns >= longest_ns / 2;
        if (step->status == STEP_KEPT)
            step->weight = is_stall ? due / stalls : (kept - due) / (kept - stalls);
        /* Any two stalls are evenly spaced, so it takes a third to trust the schedule with the interval. */
        step->is_scheduled = is_stall && stalls >= 2 && schedule.stall_count >= 3;
    }
    series->stall_period = schedule.period;
}

void stalls_classify(struct pool *pool, struct step_series *series)
{
    if (series->steps.count == 0)
        return;
    struct timed_step *first = series->steps.items, *last = &VEC_LAST(series->steps);
    while (first->status != STEP_KEPT)
        first++;
    if (series->is_last_step_open)
        mark_cut_step(pool, first, last);
    last -= last->status == STEP_CUT;
    struct sample_stats kept = sample_kept(pool, first, last + 1);
    struct typical_step typical = typical_step_of(pool, first, last + 1, kept);
    VEC_EACH (step, series->steps) {
        double excess_ns = step->wall_ns - typical.median_ns;
        step->stall_ns = excess_ns > typical.tolerance_ns ? excess_ns : 0;
        step->weight = 1;
    }
    mark_outlier(series, kept, typical, 1);
    mark_outlier(series, kept, typical, -1);
    weigh_scheduled_stalls(series, first, last);
}

size_t stalls_keep_recurring(struct step_series *series)
{
    const struct timed_step *longest = NULL;
    VEC_EACH (step, series->steps)
        if (step->status != STEP_WARMUP && (!longest || step->stall_ns > longest->stall_ns))
            longest = step;
    if (!longest)
        return 0;
    double elsewhere_ns = 0; /* the longest stall outside the session of `longest` */
    VEC_EACH (step, series->steps)
        if (step->status != STEP_WARMUP && step->repeat != longest->repeat)
            elsewhere_ns = fmax(elsewhere_ns, step->stall_ns);
    size_t count = 0;
    VEC_EACH (step, series->steps)
        if (step->status == STEP_OUTLIER && step->stall_ns > 0 &&
            (step->repeat != longest->repeat || elsewhere_ns >= LEAST_SIMILAR_SHARE * step->stall_ns)) {
            step->status = STEP_KEPT;
            count++;
        }
    return count;
}
