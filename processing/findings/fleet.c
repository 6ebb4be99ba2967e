#include "processing/findings/fleet.h"

static const char *advice_for_straggler(const struct overview_straggler *straggler)
{
    if (straggler->computes_longer)
        return "Check that its share of the work is no larger than the others', and that the device is not throttled.";
    if (straggler->waits_for_input)
        return "Check that host's storage and its shard of the data, and prefetch batches ahead of the step.";
    return "Compare it with another host on the timeline, just before the collective to which it comes latest.";
}

bool check_straggler(struct finding_context *context, struct finding *finding)
{
    const struct overview_straggler *straggler = &context->overview->straggler;
    if (!straggler->text)
        return false;
    *finding = (struct finding){.text = straggler->text,
                                .next_step = advice_for_straggler(straggler),
                                .at_stake_ps = straggler->at_stake_ps,
                                .link = {.view = "hosts"}};
    return true;
}
