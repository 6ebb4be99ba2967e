#include "processing/findings/context.h"

const char *judging_time(const struct judging *judging, wide_t ps)
{
    return text_duration(judging->pool, (double)ps);
}

/* A Python file's folders give way first, so that its line and function stay. */
const char *judging_name(const struct judging *judging, const char *name)
{
    name += name[0] == '$';
    const char *suffix = strstr(name, ".py");
    for (const char *slash;
         suffix && strlen(name) > FINDING_NAME_BYTES && (slash = strchr(name, '/')) && slash < suffix;)
        name = slash + 1;
    return text_shorten(judging->pool, name, FINDING_NAME_BYTES);
}

double judging_percent(const struct judging *judging, wide_t ps)
{
    return 100 * share_of(ps, judging->active_ps);
}

bool judging_matters(const struct judging *judging, wide_t ps, double least_percent)
{
    return ps > 0 && judging_percent(judging, ps) >= least_percent;
}

void judging_add(struct judging *judging, struct finding finding)
{
    finding.share = MIN(share_of(finding.at_stake_ps, judging->active_ps), 1);
    VEC_PUSH(judging->pool, judging->overview->findings, finding);
}

const struct finding *judging_found(const struct judging *judging, const char *code)
{
    VEC_EACH (finding, judging->overview->findings)
        if (text_is(finding->code, code))
            return finding;
    return NULL;
}

const char *advice_for_activity(enum activity activity)
{
    switch (activity) {
    case ACTIVITY_INPUT:
        return "Prepare batches ahead of the step: prefetch in the background, add loader workers, or cache the slow "
               "stage.";
    case ACTIVITY_COMPILE:
        return "Warm up before recording. If it compiles again and again, keep shapes and static arguments fixed.";
    case ACTIVITY_SYNC:
        return "Read results back less often, so that the host can queue work ahead of the device.";
    case ACTIVITY_COPY:
        return "Keep the data on the device, or start each transfer earlier, from pinned memory, so that compute hides "
               "it.";
    case ACTIVITY_COMMUNICATION:
        return "Overlap the collective with compute or shard so that less is sent, and check whether it waits for a "
               "slower device.";
    case ACTIVITY_PROFILER:
        return "This is the profiler's own cost. Record fewer details, or leave these steps out.";
    case ACTIVITY_LAUNCH:
    case ACTIVITY_COMPUTE: /* on the host, an operator that prepares its launch */
        return "Launch fewer, larger pieces of work: compile more of the step together, or use a larger batch or CUDA "
               "graphs.";
    default:
        return "Look at what the host does there, and move it off the path between launches.";
    }
}
