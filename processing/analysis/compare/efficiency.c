#include "processing/analysis/compare/efficiency.h"

#include "processing/analysis/time/busy_share.h"

/* Devices that mostly wait are bound by what they wait for, whatever bounds their ops. */
static const char *bound_of(const struct run_stats *run)
{
    const struct step_series *steps = &run->steps;
    double idle_ns = steps->split[SPLIT_INPUT].mean + steps->split[SPLIT_COMPILE].mean + steps->split[SPLIT_IDLE].mean;
    if (idle_ns > steps->device.estimate.mean)
        return steps->split[SPLIT_INPUT].mean > idle_ns / 2 ? "input" : "idle";
    return run->op_bound;
}

struct run_efficiency run_efficiency_of(const struct run_stats *run)
{
    const double *given = run->settings.numbers, measured_watts = run->figures[RUN_MEASURED_WATTS];
    double step_ns = run->steps.wall.estimate.mean, step_s = step_ns / 1e9;
    double decode_s = run->decode.wall.estimate.mean / 1e9, dollars_per_s = given[RUN_PRICE_PER_HOUR] / 3600;
    double prefill_tokens =
        isnan(given[RUN_PREFILL_TOKENS]) ? run->figures[RUN_TOKENS_IN_PREFILL] : given[RUN_PREFILL_TOKENS];
    double decode_tokens =
        isnan(given[RUN_DECODE_TOKENS]) ? run->figures[RUN_TOKENS_IN_DECODE] : given[RUN_DECODE_TOKENS];
    struct run_efficiency efficiency = {
        .busy_share =
            busy_share_of_step(run->steps.device.estimate.mean, step_ns, run->steps.split[SPLIT_UNRECORDED].mean),
        .watts = isnan(given[RUN_WATTS]) ? measured_watts : given[RUN_WATTS],
        .dollars_per_step = dollars_per_s * step_s,
        .tokens_per_s = given[RUN_TOKENS_PER_STEP] / step_s,
        .samples_per_s = given[RUN_SAMPLES_PER_STEP] / step_s,
        .target_ns = given[RUN_TARGET_STEPS] * step_ns,
        .target_dollars = given[RUN_TARGET_STEPS] * step_s * dollars_per_s,
        .prefill_tokens_per_s = prefill_tokens / run->prefill.wall.estimate.mean * 1e9,
        .decode_tokens_per_s = decode_tokens / decode_s,
        .sequence_tokens_per_s = 1 / decode_s,
        .bound = bound_of(run),
    };
    if (isnan(given[RUN_TOKENS_PER_STEP]))
        efficiency.tokens_per_s = isnan(given[RUN_DECODE_TOKENS]) && !isnan(run->figures[RUN_SERVED_TOKENS_PER_S])
                                      ? run->figures[RUN_SERVED_TOKENS_PER_S]
                                      : efficiency.decode_tokens_per_s;
    efficiency.joules_per_step = efficiency.watts * step_s;
    efficiency.tokens_per_joule = efficiency.tokens_per_s / efficiency.watts;
    efficiency.tokens_per_dollar = efficiency.tokens_per_s / dollars_per_s;
    efficiency.samples_per_joule = efficiency.samples_per_s / efficiency.watts;
    efficiency.samples_per_dollar = efficiency.samples_per_s / dollars_per_s;
    return efficiency;
}
