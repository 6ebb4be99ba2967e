#include "processing/findings/time.h"

#include "processing/analysis/time/gaps.h"
#include "processing/analysis/time/slow_steps.h"
#include "processing/analysis/timeline/ids.h"
#include "processing/semantics/host/handoff_frames.h"

/* Explains the slowest step by its longest gap, if that gap is a good part of the step's excess. This serves when no
 * single op or call ran longer. */
static const char *explain_by_gap(struct finding_context *context, const struct step_row *step)
{
    struct long_gap longest =
        longest_gap_within(context->overview->reduction, step->start_ps, step->start_ps + step->duration_ps);
    if (!longest.cause || longest.duration_ps * 4 < step->duration_ps - context->overview->breakdown->steps.p50_ps)
        return "No single op or call accounts for the difference.";
    return text_format(context->pool, "In the slowest, the device idles for %s while the host is in %s.",
                       context_time_text(context, longest.duration_ps), context_name_text(context, longest.cause));
}

/* Returns the code of the finding that already holds the time of this cause, or NULL. */
static const char *find_holder(const struct finding_context *context, struct slow_cause why)
{
    const char *code = why.activity == ACTIVITY_INPUT     ? "input_wait"
                       : why.activity == ACTIVITY_COMPILE ? "compiling"
                                                          : NULL;
    return why.name && code && context_found(context, code) ? code : NULL;
}

static const char *advice_for_slow_steps(const struct finding_context *context, struct slow_cause why)
{
    if (find_holder(context, why) && why.activity == ACTIVITY_INPUT)
        return text_format(context->pool,
                           "The extra time in %s is part of the wait for input, not time on top of it. See what is "
                           "special about these batches.",
                           context_name_text(context, why.name));
    if (find_holder(context, why))
        return text_format(context->pool,
                           "The extra time in %s is part of the compiling, not time on top of it. See which shape or "
                           "static argument is new there.",
                           context_name_text(context, why.name));
    bool is_specific = why.activity != ACTIVITY_COMPUTE && why.activity != ACTIVITY_SYNC &&
                       why.activity != ACTIVITY_OTHER && why.activity != ACTIVITY_LAUNCH &&
                       !(why.activity == ACTIVITY_COPY && why.on_device);
    return why.name && is_specific ? advice_for_activity(why.activity)
                                   : "Compare the slowest step with its neighbours on the timeline.";
}

static const char *describe_slow_cause(struct finding_context *context, const struct slow_group *group)
{
    const struct slow_cause *why = &group->cause;
    const char *cause =
        !why->name ? explain_by_gap(context, group->slowest)
                   : text_format(context->pool, "%s runs %s longer in %s, on the %s.",
                                 context_name_text(context, why->name), context_time_text(context, why->excess_ps),
                                 group->count > 1 ? "them on average" : "it", why->on_device ? "device" : "host");
    if (why->overhead_ps * 20 < group->mean_ps)
        return cause;
    return text_format(context->pool, "%s Another %s goes to the profiler or to graph capture, and is not counted.",
                       cause, context_time_text(context, why->overhead_ps));
}

static const char *describe_period(struct pool *pool, const struct slow_group *group)
{
    return group->period > 1 ? text_format(pool, ", every %zu steps", group->period)
           : group->period   ? ", in a row"
                             : "";
}

static const char *describe_slow_steps(struct finding_context *context, const struct slow_steps *slow)
{
    const struct step_summary *steps = &context->overview->breakdown->steps;
    const char *usual = context_time_text(context, steps->p50_ps);
    if (slow->group_count == 1)
        return text_format(
            context->pool, "%zu of %zu steps %s slow%s: %s against the usual %s. %s", slow->count, steps->rows.count,
            slow->count > 1 ? "are" : "is", describe_period(context->pool, slow->groups),
            context_time_text(context, slow->groups[0].mean_ps), usual, describe_slow_cause(context, slow->groups));
    struct buffer text = {.pool = context->pool};
    buffer_add_format(&text, "%zu of %zu steps are slower than the usual %s, in %zu groups.", slow->count,
                      steps->rows.count, usual, slow->group_count);
    for (const struct slow_group *group = slow->groups; group < slow->groups + slow->group_count; group++)
        buffer_add_format(&text, " %zu %s %s%s. %s", group->count, group->count > 1 ? "steps take" : "step takes",
                          context_time_text(context, group->mean_ps), describe_period(context->pool, group),
                          describe_slow_cause(context, group));
    return buffer_text(&text);
}

/* The advice and the link are those of the group that loses the most time. */
bool check_slow_steps(struct finding_context *context, struct finding *finding)
{
    enum { LEAST_PERCENT = 2 };
    /* An iteration with prompts takes as long as its tokens need, so only decodes can be held to one length. */
    if (context->overview->breakdown->steps.are_iterations && context->overview->selection->phase != SERVING_DECODE)
        return false;
    struct slow_steps slow = find_slow_steps(context->pool, context->overview->breakdown);
    if (!context_matters(context, slow.excess_ps, LEAST_PERCENT))
        return false;
    slow_steps_explain(&slow, context->overview->reduction, context->overview->breakdown->steps.p50_ps);
    if (!context_matters(context, slow.excess_ps, LEAST_PERCENT))
        return false;
    const struct slow_group *top = slow.groups;
    for (size_t i = 1; i < slow.group_count; i++)
        top = slow.groups[i].excess_ps > top->excess_ps ? &slow.groups[i] : top;
    *finding = (struct finding){.text = describe_slow_steps(context, &slow),
                                .next_step = advice_for_slow_steps(context, top->cause),
                                .at_stake_ps = slow.excess_ps,
                                .follows = find_holder(context, top->cause),
                                .link = {.view = "timeline",
                                         .step = step_id(context->pool, top->slowest->host->member, top->slowest->mark),
                                         .range = {(int64_t)top->slowest->start_ps,
                                                   (int64_t)(top->slowest->start_ps + top->slowest->duration_ps)}}};
    return true;
}

static bool check_wait(struct finding_context *context, struct finding *finding, enum time_part part,
                       enum activity activity, const char *what)
{
    wide_t lost_ps = context_lost_time(context, part), time_ps = context->means->parts_ps[part] - lost_ps;
    if (!context_matters(context, time_ps, 2))
        return false;
    const struct idle_time_by_cause *cause = context_top_cause(context, activity);
    const char *where =
        cause ? text_format(context->pool, ", in %s (%s)", context_name_text(context, cause->name), cause->recurrence)
              : "";
    bool is_prefetched = cause && handoff_role_of_frame(cause->name) == HANDOFF_QUEUE_GET;
    *finding = (struct finding){.text = text_format(context->pool, "%s%.0f%% of the time (%s) goes to %s%s.",
                                                    context_matters(context, lost_ps, 1) ? "At least " : "",
                                                    context_percent(context, time_ps),
                                                    context_time_text(context, time_ps), what, where),
                                .next_step = is_prefetched ? "The queue is filled more slowly than the steps empty it. "
                                                             "Add loader workers, or make each batch cheaper."
                                                           : advice_for_activity(activity),
                                .at_stake_ps = time_ps,
                                .link = {.view = "idle", .cause = cause ? cause->name : NULL}};
    return true;
}

bool check_input_wait(struct finding_context *context, struct finding *finding)
{
    return check_wait(context, finding, PART_INPUT, ACTIVITY_INPUT, "waiting for input");
}

bool check_compiling(struct finding_context *context, struct finding *finding)
{
    return check_wait(context, finding, PART_COMPILE, ACTIVITY_COMPILE, "compiling");
}

/* Returns the idle time that kernels which were launched but not recorded may fill, or 0 if it is too little to matter.
 */
static wide_t missing_kernel_time(struct finding_context *context)
{
    wide_t time_ps = context_lost_time(context, PART_OTHER_IDLE) + context_lost_time(context, PART_INPUT) +
                     context_lost_time(context, PART_COMPILE);
    return context_matters(context, time_ps, 2) ? time_ps : 0;
}

/* The collector reported no loss, but launches have no kernels. */
static bool check_missing_kernels(struct finding_context *context, struct finding *finding)
{
    wide_t time_ps = missing_kernel_time(context);
    if (!time_ps)
        return false;
    *finding = (struct finding){
        .text = text_format(context->pool,
                            "Some kernels were launched but are not in the trace. They may fill up to %s of the gaps, "
                            "so the busy time is a lower bound and the idle time an upper bound.",
                            context_time_text(context, time_ps)),
        .next_step = "Record fewer steps or raise the collector's buffer size.",
        .at_stake_ps = time_ps,
        .link = {.view = "idle"}};
    return true;
}

/* Returns the device with the most unrecorded time, or NULL if that time is too little to matter. */
static const struct device_time_breakdown *find_least_recorded(const struct finding_context *context)
{
    wide_t time_ps = 0;
    const struct device_time_breakdown *worst = NULL;
    VEC_EACH (device, context->overview->breakdown->devices)
        if (device->whole.parts_ps[PART_UNRECORDED] > time_ps) {
            time_ps = device->whole.parts_ps[PART_UNRECORDED];
            worst = device;
        }
    return context_matters(context, time_ps, 1) ? worst : NULL;
}

struct missing_events missing_events_find(struct reduction *reduction, struct time_breakdown *breakdown)
{
    struct overview overview = {.reduction = reduction, .breakdown = breakdown, .means = active_means_of(breakdown)};
    struct finding_context context = {.pool = reduction->pool, .overview = &overview, .means = &overview.means};
    if (!overview.means.device_count)
        return (struct missing_events){0};
    return (struct missing_events){find_least_recorded(&context) != NULL, missing_kernel_time(&context) > 0};
}

bool check_dropped_events(struct finding_context *context, struct finding *finding)
{
    const struct device_time_breakdown *worst = find_least_recorded(context);
    if (!worst)
        return check_missing_kernels(context, finding);
    wide_t time_ps = worst->whole.parts_ps[PART_UNRECORDED];
    *finding = (struct finding){
        .text = text_format(
            context->pool,
            "Events are missing for %s%s, dropped by the collector or cut from the file, so the totals are too low.",
            worst->has_untimed_loss ? "up to " : "", context_time_text(context, time_ps)),
        .next_step = "Record fewer steps or raise the collector's buffer size, and check that the file is whole.",
        .at_stake_ps = time_ps,
        .link = {.view = "timeline",
                 .host = context_host_of(context, worst),
                 .range = worst->has_untimed_loss ? (struct interval){0, 0}
                                                  : member_session_interval(worst->host->member, worst->longest_loss)}};
    return true;
}
