#include "processing/analysis/compare/gate.h"

#include "processing/analysis/compare/difference.h"

enum { LISTED_FAULTS = 5, MOST_MORE_STEPS = 1 << 20 };

/* If all steps are alike, the interval has no width to absorb a rounding error. */
#define ROUNDING 1e-12
/* One step shows no variation, so the steps that it needs are worked out for this one. */
#define ASSUMED_VARIATION 0.05

static bool is_decided(struct change change, double limit)
{
    return change.share_low > limit + ROUNDING || change.share_high <= limit + ROUNDING;
}

enum gate gate_of(const struct run_difference *difference, double limit)
{
    if (difference->faults.count || !(difference->wall.share <= limit + ROUNDING))
        return GATE_FAILED;
    return is_decided(difference->wall, limit) ? GATE_PASSED : GATE_UNDECIDED;
}

static struct estimate estimate_with_more_steps(const struct step_series *series, double more)
{
    struct estimate now = series->wall.estimate;
    if (isnan(now.error))
        now = (struct estimate){now.mean, ASSUMED_VARIATION * now.mean, 0};
    double growth = 1 + more / (double)series->counts[STEP_KEPT];
    return (struct estimate){now.mean, now.error / sqrt(growth), (now.freedom + 1) * growth - 1};
}

static bool is_decided_with_more_steps(const struct run_difference *difference, double limit, int more)
{
    return is_decided(change_between(estimate_with_more_steps(&difference->baseline->steps, more),
                                     estimate_with_more_steps(&difference->run->steps, more)),
                      limit);
}

double gate_more_steps(const struct run_difference *difference, double limit)
{
    if (difference->faults.count || isnan(difference->wall.share))
        return NAN;
    if (is_decided(difference->wall, limit))
        return 0;
    int too_few = 0, enough = MOST_MORE_STEPS;
    if (!is_decided_with_more_steps(difference, limit, enough))
        return NAN;
    for (int half; (half = (enough - too_few) / 2);)
        *(is_decided_with_more_steps(difference, limit, too_few + half) ? &enough : &too_few) = too_few + half;
    return enough;
}

const char *gate_name(enum gate gate)
{
    return gate == GATE_FAILED ? "failed" : gate == GATE_PASSED ? "passed" : "undecided";
}

static void add_faults(struct buffer *out, text_list faults)
{
    buffer_add_text(out, "failed, because it cannot see all of both runs.");
    for (size_t i = 0; i < MIN(faults.count, LISTED_FAULTS); i++)
        buffer_add_format(out, " %s", faults.items[i]);
    if (faults.count > LISTED_FAULTS)
        buffer_add_format(out, " And %zu more.", faults.count - LISTED_FAULTS);
}

static void add_estimate(struct buffer *out, const struct run_difference *difference, double limit)
{
    struct change wall = difference->wall;
    bool has_failed = gate_of(difference, limit) == GATE_FAILED;
    buffer_add_format(out, "%s: the best estimate of the change, %s, is %s the limit, but ",
                      has_failed ? "failed" : "is undecided", share_text(out->pool, wall.share),
                      has_failed ? "over" : "within");
    if (isnan(wall.share_low))
        buffer_add_text(out, "one step gives no interval.");
    else
        buffer_add_format(out, "the interval is %s.", share_interval_text(out->pool, wall));
    double more = gate_more_steps(difference, limit);
    bool has_repeats = difference->baseline->repeats.count > 1 || difference->run->repeats.count > 1;
    if (isnan(more))
        buffer_add_text(out, " That is too close to the limit for more steps to decide.");
    else
        buffer_add_format(out, " To decide, each run needs about %.0f more step%s after the warm-up%s.", more,
                          more == 1 ? "" : "s", has_repeats ? ", in further repeats" : "");
}

const char *gate_sentence(struct pool *pool, const struct run_difference *difference, double limit)
{
    struct buffer out = {.pool = pool};
    enum gate gate = gate_of(difference, limit);
    buffer_add_format(&out, "The %g%% gate ", 100 * limit);
    if (difference->faults.count)
        add_faults(&out, difference->faults);
    else if (isnan(difference->wall.share))
        buffer_add_text(&out, "failed: the baseline's steps take no time.");
    else if (is_decided(difference->wall, limit))
        buffer_add_format(&out, "%s: the change is %s.", gate_name(gate), share_interval_text(pool, difference->wall));
    else
        add_estimate(&out, difference, limit);
    double share = difference->run->steps.mean_of_all_ns / difference->baseline->steps.mean_of_all_ns - 1;
    if (gate != GATE_FAILED && share > limit + ROUNDING)
        buffer_add_format(&out, " With the warm-up and the outliers, which do not count, the change is %s.",
                          share_text(pool, share));
    return buffer_text(&out);
}
