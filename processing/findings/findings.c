/* findings.c - runs the rules for findings, and ranks what they find. */
#include "processing/base/sort.h"
#include "processing/findings/context.h"
#include "processing/findings/fleet.h"
#include "processing/findings/memory.h"
#include "processing/findings/memory_plan.h"
#include "processing/findings/roofline.h"

enum { MAX_FINDINGS = 6 };

static void judge_unrecorded(struct judging *judging)
{
    wide_t ps = 0;
    VEC_EACH (device, judging->overview->usage->devices)
        ps = MAX(ps, device->whole.parts_ps[PART_UNRECORDED]);
    if (judging_matters(judging, ps, 1))
        judging_add(judging,
                    (struct finding){
                        "dropped_events",
                        text_format(judging->pool,
                                    "Events are missing for %s, dropped by the collector or cut from the file, so the "
                                    "totals are too low.",
                                    judging_time(judging, ps)),
                        "Record fewer steps or raise the collector's buffer size, and check that the file is whole.",
                        ps, 0, .link = {.view = "timeline"}});
}

static int compare_findings(const void *a, const void *b)
{
    const struct finding *x = a, *y = b;
    /* A hot op is useful work, so any waste comes before it. */
    if (text_is(x->code, "hot_op") != text_is(y->code, "hot_op"))
        return text_is(x->code, "hot_op") ? 1 : -1;
    return x->at_stake_ps != y->at_stake_ps ? COMPARE(y->at_stake_ps, x->at_stake_ps) : strcmp(x->code, y->code);
}

/* A device that only took a copy or two is not part of the run. */
static bool takes_part(const struct device_usage *device, bool any_computes)
{
    return device_usage_leads(device) && (!any_computes || device->whole.parts_ps[PART_COMPUTE] > 0);
}

/* Sets the means of `judging`. False if nothing was at work. */
static bool average_devices(struct judging *judging, const struct usage *usage)
{
    size_t devices = 0;
    bool any_computes = false;
    VEC_EACH (device, usage->devices)
        any_computes |= device->whole.parts_ps[PART_COMPUTE] > 0;
    VEC_EACH (device, usage->devices)
        if (takes_part(device, any_computes)) {
            devices++;
            if (!judging->least_busy || device->active.busy_ps < judging->least_busy->active.busy_ps)
                judging->least_busy = device;
            judging->active_ps += device->active_ps;
            judging->busy_ps += device->active.busy_ps;
            for (int part = 0; part < PART_COUNT; part++)
                judging->parts_ps[part] += device->active.parts_ps[part];
        }
    if (devices == 0 || judging->active_ps < (wide_t)devices)
        return false;
    judging->device_count = devices;
    judging->active_ps /= devices;
    judging->busy_ps /= devices;
    for (int part = 0; part < PART_COUNT; part++)
        judging->parts_ps[part] /= devices;
    return true;
}

double active_busy_share(const struct usage *usage)
{
    struct judging means = {0};
    if (!usage->device_count || !average_devices(&means, usage))
        return NAN;
    return share_of(means.busy_ps, means.active_ps - means.parts_ps[PART_UNRECORDED]);
}

static void add_time_findings(struct pool *pool, struct overview *overview)
{
    const struct usage *usage = overview->usage;
    struct judging judging = {.pool = pool, .overview = overview, .host_count = usage->hosts.count};
    overview->active_busy_share = active_busy_share(usage);
    if (!average_devices(&judging, usage))
        return;
    judge_wait(&judging, PART_INPUT, ACTIVITY_INPUT, "input_wait", "waiting for input");
    judge_wait(&judging, PART_COMPILE, ACTIVITY_COMPILE, "compiling", "compiling");
    judge_slow_steps(&judging);
    judge_exposed(&judging, PART_COMMUNICATION, ACTIVITY_COMMUNICATION, "exposed_communication", "communication");
    judge_exposed(&judging, PART_COPY, ACTIVITY_COPY, "exposed_copies", "copies");
    if (usage->device_count)
        judge_idle(&judging);
    judge_syncs(&judging);
    judge_unrecorded(&judging);
    roof_findings below_roof = roofline_findings(pool, overview);
    VEC_EACH (finding, below_roof)
        judging_add(&judging, *finding);
    fleet_findings across_hosts = find_fleet_findings(pool, overview->selection, &overview->notes);
    VEC_EACH (finding, across_hosts)
        judging_add(&judging, *finding);
    judge_ops(&judging);
    VEC_SORT(overview->findings, compare_findings);
    overview->findings.count = MIN(overview->findings.count, MAX_FINDINGS);
}

void overview_add_findings(struct pool *pool, struct overview *overview, const struct ceiling_inputs *inputs)
{
    add_time_findings(pool, overview);
    overview_add_memory_findings(pool, overview);
    overview_add_plan_findings(pool, overview, inputs);
}
