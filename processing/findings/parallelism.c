#include "processing/findings/parallelism.h"

bool check_pipeline_imbalance(struct finding_context *context, struct finding *finding)
{
    const struct overview_pipeline *pipeline = &context->overview->pipeline;
    if (!pipeline->imbalance || !context_matters(context, pipeline->excess_ps, 2))
        return false;
    *finding = (struct finding){
        .text = pipeline->imbalance,
        .next_step =
            pipeline->has_slow_stage
                ? "Move layers from that stage to the others. The first stage also embeds the tokens, and the last "
                  "computes the loss."
                : "Check that its batches are no longer than the others', and that the device is neither throttled "
                  "nor shared.",
        .at_stake_ps = pipeline->excess_ps,
        .link = {.view = "pipeline"}};
    return true;
}

bool check_pipeline_bubbles(struct finding_context *context, struct finding *finding)
{
    const struct overview_pipeline *pipeline = &context->overview->pipeline;
    if (!context_matters(context, pipeline->bubble_ps, 5))
        return false;
    const struct finding *imbalance = context_found(context, "pipeline_imbalance");
    *finding = (struct finding){
        .text = text_format(
            context->pool,
            "%.0f%% of the time (%s) goes to bubbles, in which one of the pipeline's %d stages waits for another.",
            100 * pipeline->bubble_share, context_time_text(context, pipeline->bubble_ps), pipeline->stage_count),
        .next_step =
            "Run more microbatches in a step, use fewer stages, or use an interleaved or zero-bubble schedule.",
        .at_stake_ps = pipeline->bubble_ps,
        .follows = imbalance ? imbalance->code : NULL,
        .link = {.view = "pipeline"}};
    return true;
}
