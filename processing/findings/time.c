/* time.c - findings on time in which the devices waited, and on slow steps. */
#include "processing/analysis/time/gaps.h"
#include "processing/analysis/time/slow_steps.h"
#include "processing/analysis/time/syncs.h"
#include "processing/findings/context.h"

static const struct idleness *idleness_of(struct judging *judging)
{
    if (!judging->idleness)
        judging->idleness = reduce_idleness(judging->overview->reduction);
    return judging->idleness;
}

/* For when no one name ran longer: the longest gap in the slowest step, if it is a good part of the difference. */
static const char *explain_by_gap(struct judging *judging, const struct step_row *step)
{
    struct long_gap longest =
        longest_gap_within(judging->overview->reduction, step->start_ps, step->start_ps + step->duration_ps);
    if (!longest.cause || longest.duration_ps * 4 < step->duration_ps - judging->overview->usage->steps.p50_ps)
        return "No single op or call accounts for the difference.";
    return text_format(judging->pool, "In the slowest, the device idles for %s while the host is in %s.",
                       judging_time(judging, longest.duration_ps), judging_name(judging, longest.cause));
}

static const char *advice_for_slow_steps(const struct judging *judging, struct slow_cause why)
{
    if (why.name && why.activity == ACTIVITY_INPUT && judging_found(judging, "input_wait"))
        return "This is part of the wait for input, not time on top of it. See what is special about these batches.";
    if (why.name && why.activity == ACTIVITY_COMPILE && judging_found(judging, "compiling"))
        return "This is part of the compiling, not time on top of it. See which shape or static argument is new there.";
    bool tells = why.activity != ACTIVITY_COMPUTE && why.activity != ACTIVITY_SYNC && why.activity != ACTIVITY_OTHER;
    return why.name && tells ? advice_for_activity(why.activity)
                             : "Compare the slowest step with its neighbours on the timeline.";
}

void judge_slow_steps(struct judging *judging)
{
    const struct step_summary *steps = &judging->overview->usage->steps;
    struct slow_steps slow = find_slow_steps(judging->overview->usage);
    if (!judging_matters(judging, slow.excess_ps, 2))
        return;
    struct slow_cause why = find_slow_cause(judging->overview->reduction);
    /* Where one step loses nearly all of the time, a mean would describe none of them. */
    bool is_lopsided = slow.count > 1 && (slow.slowest->duration_ps - steps->p50_ps) * 3 > slow.excess_ps * 2;
    const char *where = is_lopsided ? "them together" : slow.count > 1 ? "them on average" : "it";
    const char *cause =
        !why.name ? explain_by_gap(judging, slow.slowest)
                  : text_format(judging->pool, "%s runs %s longer in %s, on the %s.", judging_name(judging, why.name),
                                judging_time(judging, why.excess_ps * (is_lopsided ? (wide_t)slow.count : 1)), where,
                                why.on_device ? "device" : "host");
    judging_add(judging,
                (struct finding){
                    .code = "slow_steps",
                    .text = text_format(judging->pool, "%zu of %zu steps %s slow%s: %s against the usual %s. %s",
                                        slow.count, steps->rows.count, slow.count > 1 ? "are" : "is",
                                        is_lopsided ? ", and one above all" : "",
                                        judging_time(judging, is_lopsided ? slow.slowest->duration_ps : slow.mean_ps),
                                        judging_time(judging, steps->p50_ps), cause),
                    .next_step = advice_for_slow_steps(judging, why),
                    .at_stake_ps = slow.excess_ps,
                    .link = {.view = "timeline",
                             .range = {(int64_t)slow.slowest->start_ps,
                                       (int64_t)(slow.slowest->start_ps + slow.slowest->duration_ps)}}});
}

/* The costliest cause of gaps with this activity; for ACTIVITY_OTHER, with any that has no part of its own. */
static const struct idle_time_by_cause *top_cause(struct judging *judging, enum activity activity)
{
    VEC_EACH (cause, idleness_of(judging)->causes) {
        bool has_own_part = cause->activity == ACTIVITY_INPUT || cause->activity == ACTIVITY_COMPILE;
        if (activity == ACTIVITY_OTHER ? !has_own_part : cause->activity == activity)
            return cause;
    }
    return NULL;
}

void judge_wait(struct judging *judging, enum part part, enum activity activity, const char *code, const char *what)
{
    wide_t ps = judging->parts_ps[part];
    if (!judging_matters(judging, ps, 2))
        return;
    const struct idle_time_by_cause *cause = top_cause(judging, activity);
    const char *where =
        cause ? text_format(judging->pool, ", in %s (%s)", judging_name(judging, cause->name), cause->recurrence) : "";
    judging_add(judging,
                (struct finding){code,
                                 text_format(judging->pool, "%.0f%% of the time (%s) goes to %s%s.",
                                             judging_percent(judging, ps), judging_time(judging, ps), what, where),
                                 advice_for_activity(activity), ps, 0,
                                 .link = {.view = "idle", .cause = cause ? cause->name : NULL}});
}

/* A launch takes microseconds, so one that now and then stalls the device for long is doing something else. */
static const char *advice_for_cause(const struct idle_time_by_cause *cause)
{
    const wide_t long_launch_ps = 5000000000;
    if (cause->activity != ACTIVITY_LAUNCH)
        return advice_for_activity(cause->activity);
    if (text_has_one_of(cause->name, (const char *const[]){"Malloc", "Free", "MemAlloc", "HostAlloc", NULL}))
        return "Memory goes to and from the driver. Warm up first, keep tensor sizes fixed, and do not empty the "
               "allocator's cache in the loop.";
    if (cause->longest_ps >= long_launch_ps && !strstr(cause->recurrence, "every") &&
        text_has_one_of(cause->name, (const char *const[]){"LaunchKernel", "ModuleLoad", "LibraryLoad", NULL}))
        return "A launch this slow is probably loading its kernel on first use. Warm up before recording.";
    return advice_for_activity(ACTIVITY_LAUNCH);
}

/* The idle time in gaps that are put down to input or compiling, less that wait itself. */
static wide_t idle_around(struct judging *judging, enum activity activity, enum part part)
{
    wide_t ps = 0;
    VEC_EACH (cause, idleness_of(judging)->causes)
        ps += cause->activity == activity ? cause->total_ps : 0;
    return ps / (wide_t)judging->host_count - judging->parts_ps[part];
}

void judge_idle(struct judging *judging)
{
    wide_t ps = judging->parts_ps[PART_OTHER_IDLE];
    if (!judging_matters(judging, ps, 10))
        return;
    const struct idleness *idleness = idleness_of(judging);
    wide_t all_idle_ps = idleness->other_ps / judging->host_count, short_ps = idleness->short_ps / judging->host_count;
    size_t short_count = (size_t)idleness->short_count;
    const struct idle_time_by_cause *cause = top_cause(judging, ACTIVITY_OTHER);
    struct finding finding = {.code = "device_idle",
                              .at_stake_ps = ps,
                              .link = {.view = "idle"},
                              .next_step = advice_for_activity(ACTIVITY_OTHER)};
    const char *why = "";
    if (idle_around(judging, ACTIVITY_COMPILE, PART_COMPILE) * 2 > ps) {
        why = " Most of it is just before or after compiling, and is probably spent tracing and lowering.";
        finding.next_step = "It goes away when the compiling does.";
    } else if (idle_around(judging, ACTIVITY_INPUT, PART_INPUT) * 2 > ps) {
        why = " Most of it is just before or after the waits for input.";
        finding.next_step = "Look at what the host does with each batch, and move that into the loader.";
    } else if (all_idle_ps * 2 < ps && judging->device_count > judging->host_count) {
        why = text_format(judging->pool,
                          " For most of that, other devices of the same host are at work. The least busy is %s.",
                          judging_name(judging, judging->least_busy->device->name));
        finding.next_step =
            "Spread the work evenly over the devices, or leave out those that are not meant to take part.";
        finding.link.view = "timeline";
    } else if (short_ps * 2 > all_idle_ps && short_count >= 10) {
        bool queued = idleness->queued_balance_ps > 0;
        why = text_format(judging->pool, " Most of it is in %zu gaps under 100 µs: %s.", short_count,
                          queued ? "the work was already queued, so this is the device's own pause between kernels"
                                 : "the host probably cannot hand out work fast enough");
        finding.next_step = queued ? "Fuse small kernels or use a larger batch, and check for waits between streams."
                                   : advice_for_activity(ACTIVITY_LAUNCH);
    } else if (cause && !cause->is_recorded) {
        wide_t silent_ps = cause->total_ps / judging->host_count;
        why = text_format(judging->pool, " For %s of that, the host recorded nothing.",
                          silent_ps * 2 > ps ? "most" : judging_time(judging, silent_ps));
        finding.next_step = "Record Python frames, or annotate the code between launches, to see what it does.";
    } else if (cause && cause->total_ps * 4 < idleness->other_ps &&
               (cause->activity == ACTIVITY_COMPUTE || cause->activity == ACTIVITY_LAUNCH)) {
        why = text_format(judging->pool,
                          " It is spread over many calls, of which %s is the largest: the host probably cannot hand "
                          "out work fast enough.",
                          judging_name(judging, cause->name));
        finding.next_step = advice_for_activity(ACTIVITY_LAUNCH);
    } else if (cause) {
        why = text_format(judging->pool, " The largest cause is %s, with %s of gaps (%s).",
                          judging_name(judging, cause->name),
                          judging_time(judging, cause->total_ps / judging->host_count), cause->recurrence);
        bool is_single = cause->longest_ps * 2 > cause->total_ps / (wide_t)judging->host_count &&
                         cause->longest_ps * 3 > ps &&
                         (text_is(cause->recurrence, RECURS_NEVER) || text_is(cause->recurrence, RECURS_BRIEFLY));
        finding.next_step = is_single && cause->activity != ACTIVITY_PROFILER
                                ? "This is one stall. If it is work of a first call, such as loading kernels, warm up "
                                  "before recording. Otherwise look at it on the timeline."
                                : advice_for_cause(cause);
        finding.link.cause = cause->name;
    }
    bool has_other_waits = judging->parts_ps[PART_INPUT] + judging->parts_ps[PART_COMPILE] > judging->active_ps / 100;
    finding.text =
        text_format(judging->pool, "The device is idle for %.0f%% of the time (%s)%s.%s", judging_percent(judging, ps),
                    judging_time(judging, ps), has_other_waits ? ", input and compiling aside" : "", why);
    judging_add(judging, finding);
}

void judge_syncs(struct judging *judging)
{
    enum { LEAST_PERCENT = 5, LEAST_WAITS = 3 };
    if (!judging_matters(judging, judging->parts_ps[PART_OTHER_IDLE], LEAST_PERCENT))
        return;
    struct syncs syncs = reduce_syncs(judging->overview->reduction);
    wide_t ps = MIN(syncs.stall_ps / (wide_t)judging->host_count, judging->parts_ps[PART_OTHER_IDLE]);
    int64_t count = syncs.count / (int64_t)judging->host_count;
    if (!syncs.call || count < LEAST_WAITS || !judging_matters(judging, ps, LEAST_PERCENT))
        return;
    const char *text = text_format(
        judging->pool,
        "The host waits for the device %lld times, above all in %s%s%s. The device then runs out of work, for %.0f%% "
        "of the time (%s).",
        (long long)count, judging_name(judging, syncs.call), *syncs.source ? " at " : "",
        judging_name(judging, syncs.source), judging_percent(judging, ps), judging_time(judging, ps));
    judging_add(judging, (struct finding){"host_sync", text, advice_for_activity(ACTIVITY_SYNC), ps, 0,
                                          .link = {.view = "timeline", .search = syncs.call}});
}
