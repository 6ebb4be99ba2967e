#include "processing/findings/serving.h"

#include "processing/analysis/serving/serving_summary.h"

#define LEAST_SHARE 0.1

static struct serving_totals measure_serving(const struct finding_context *context)
{
    struct iteration_table iterations = reduce_iterations(context->overview->reduction);
    return serving_summarise(context->pool, &iterations).totals;
}

static wide_t whole_ps(double time_ns)
{
    return (wide_t)(time_ns * 1e3);
}

bool check_scheduler_gaps(struct finding_context *context, struct finding *finding)
{
    struct serving_totals totals = measure_serving(context);
    if (!totals.engine || !(totals.gap_share >= LEAST_SHARE))
        return false;
    *finding = (struct finding){
        .text = text_format(context->pool,
                            "The devices wait for the scheduler between iterations for %s, %.0f%% of the time, while "
                            "requests are generating.",
                            context_time_text(context, whole_ps(totals.gap_ns)), 100 * totals.gap_share),
        .next_step = "Let the engine prepare the next batch while the last one runs (asynchronous or overlap "
                     "scheduling). Recording Python stacks lengthens these gaps, so check without them first.",
        .at_stake_ps = whole_ps(totals.gap_ns),
        .follows = context_found(context, "device_idle") ? "device_idle" : NULL,
        .link = {.view = "serving", .sort = "-gap_ns"}};
    return true;
}

/* Prompts have to run some time, so stalls matter only if they also make the tokens come unevenly. */
bool check_decode_stalled(struct finding_context *context, struct finding *finding)
{
    enum { LEAST_RATIO = 3 };
    struct serving_totals totals = measure_serving(context);
    if (!(totals.stalled_share >= LEAST_SHARE && totals.token_gap.p99_ns >= LEAST_RATIO * totals.token_gap.p50_ns))
        return false;
    *finding = (struct finding){
        .text = text_format(context->pool,
                            "Decoding stalls behind prefill for %s, %.0f%% of the time. The usual wait for a token is "
                            "%s, and the 99th percentile is %s.",
                            context_time_text(context, whole_ps(totals.stalled_ns)), 100 * totals.stalled_share,
                            context_time_text(context, whole_ps(totals.token_gap.p50_ns)),
                            context_time_text(context, whole_ps(totals.token_gap.p99_ns))),
        .next_step = "If the time between tokens matters, split prompts into smaller chunks, or run prefill on devices "
                     "of its own.",
        .at_stake_ps = whole_ps(totals.stalled_ns),
        .link = {.view = "serving", .sort = "-stall_ns"}};
    return true;
}
