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

static bool is_over(double share, double limit)
{
    return share > limit + ROUNDING;
}

static bool judges_one_host(const struct run_difference *difference, double limit)
{
    return difference->host.run && is_over(difference->host.change.share, limit) &&
           !is_over(difference->wall.share_low, limit);
}

static struct change judged_change(const struct run_difference *difference, double limit)
{
    return judges_one_host(difference, limit) ? difference->host.change : difference->wall;
}

enum gate gate_of(const struct run_difference *difference, double limit)
{
    struct change change = judged_change(difference, limit);
    if (difference->faults.count || isnan(change.share) || is_over(change.share_low, limit))
        return GATE_FAILED;
    return is_decided(change, limit) ? GATE_PASSED : GATE_UNDECIDED;
}

bool gate_stops_build(const struct run_difference *difference, double limit)
{
    return gate_of(difference, limit) == GATE_FAILED || is_over(judged_change(difference, limit).share, limit);
}

static struct estimate estimate_with_more_steps(const struct run_stats *run, const struct host_pace *host, double more)
{
    struct estimate now = host ? host->step : run->steps.wall.estimate;
    if (isnan(now.error))
        now = (struct estimate){now.mean, ASSUMED_VARIATION * now.mean, 0};
    double growth = 1 + more / (double)run->steps.counts[STEP_KEPT];
    return (struct estimate){now.mean, now.error / sqrt(growth), (now.freedom + 1) * growth - 1};
}

static bool is_decided_with_more_steps(const struct run_difference *difference, double limit, int more)
{
    struct host_change host = judges_one_host(difference, limit) ? difference->host : (struct host_change){0};
    return is_decided(change_between(estimate_with_more_steps(difference->baseline, host.baseline, more),
                                     estimate_with_more_steps(difference->run, host.run, more)),
                      limit);
}

double gate_more_steps(const struct run_difference *difference, double limit)
{
    if (difference->faults.count || isnan(difference->wall.share))
        return NAN;
    if (is_decided(judged_change(difference, limit), limit))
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

static const char *judged_name(struct pool *pool, const struct run_difference *difference, double limit)
{
    return judges_one_host(difference, limit) ? text_format(pool, "the change of %s", difference->host.run->label)
                                              : "the change";
}

static void add_estimate(struct buffer *out, const struct run_difference *difference, double limit)
{
    struct change change = judged_change(difference, limit);
    bool stops_build = gate_stops_build(difference, limit);
    buffer_add_format(out, "is undecided%s: the best estimate of %s, %s, is %s the limit, but ",
                      stops_build ? ", and stops the build" : "", judged_name(out->pool, difference, limit),
                      share_text(out->pool, change.share), stops_build ? "over" : "within");
    if (isnan(change.share_low))
        buffer_add_text(out, "one step gives no interval.");
    else
        buffer_add_format(out, "the interval is %s.", share_interval_text(out->pool, change));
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
    else if (gate != GATE_UNDECIDED)
        buffer_add_format(&out, "%s: %s is %s.", gate_name(gate), judged_name(pool, difference, limit),
                          share_interval_text(pool, judged_change(difference, limit)));
    else
        add_estimate(&out, difference, limit);
    double share = difference->run->steps.mean_of_all_ns / difference->baseline->steps.mean_of_all_ns - 1;
    if (!gate_stops_build(difference, limit) && is_over(share, limit))
        buffer_add_format(&out, " With the warm-up and the outliers, which do not count, the change is %s.",
                          share_text(pool, share));
    return buffer_text(&out);
}
