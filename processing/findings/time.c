#include "processing/findings/time.h"

#include "processing/analysis/time/gaps.h"
#include "processing/analysis/time/slow_steps.h"
#include "processing/analysis/time/sync_stalls.h"
#include "processing/semantics/host/runtime_call.h"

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

static const char *advice_for_slow_steps(const struct finding_context *context, struct slow_cause why)
{
    if (why.name && why.activity == ACTIVITY_INPUT && context_found(context, "input_wait"))
        return "This is part of the wait for input, not time on top of it. See what is special about these batches.";
    if (why.name && why.activity == ACTIVITY_COMPILE && context_found(context, "compiling"))
        return "This is part of the compiling, not time on top of it. See which shape or static argument is new there.";
    bool is_specific =
        why.activity != ACTIVITY_COMPUTE && why.activity != ACTIVITY_SYNC && why.activity != ACTIVITY_OTHER;
    return why.name && is_specific ? advice_for_activity(why.activity)
                                   : "Compare the slowest step with its neighbours on the timeline.";
}

bool check_slow_steps(struct finding_context *context, struct finding *finding)
{
    const struct step_summary *steps = &context->overview->breakdown->steps;
    struct slow_steps slow = find_slow_steps(context->overview->breakdown);
    if (!context_matters(context, slow.excess_ps, 2))
        return false;
    struct slow_cause why = find_slow_cause(context->overview->reduction);
    /* Where one step loses nearly all of the time, a mean would describe none of the slow steps. */
    bool is_lopsided = slow.count > 1 && (slow.slowest->duration_ps - steps->p50_ps) * 3 > slow.excess_ps * 2;
    const char *where = is_lopsided ? "them together" : slow.count > 1 ? "them on average" : "it";
    const char *cause =
        !why.name
            ? explain_by_gap(context, slow.slowest)
            : text_format(context->pool, "%s runs %s longer in %s, on the %s.", context_name_text(context, why.name),
                          context_time_text(context, why.excess_ps * (is_lopsided ? (wide_t)slow.count : 1)), where,
                          why.on_device ? "device" : "host");
    *finding = (struct finding){
        .text = text_format(context->pool, "%zu of %zu steps %s slow%s: %s against the usual %s. %s", slow.count,
                            steps->rows.count, slow.count > 1 ? "are" : "is", is_lopsided ? ", and one above all" : "",
                            context_time_text(context, is_lopsided ? slow.slowest->duration_ps : slow.mean_ps),
                            context_time_text(context, steps->p50_ps), cause),
        .next_step = advice_for_slow_steps(context, why),
        .at_stake_ps = slow.excess_ps,
        .link = {
            .view = "timeline",
            .range = {(int64_t)slow.slowest->start_ps, (int64_t)(slow.slowest->start_ps + slow.slowest->duration_ps)}}};
    return true;
}

/* Returns the costliest cause of gaps that has this activity, or NULL. */
static const struct idle_time_by_cause *top_cause(struct finding_context *context, enum activity activity)
{
    VEC_EACH (cause, context_idleness(context)->causes)
        if (cause->activity == activity)
            return cause;
    return NULL;
}

/* Returns the costliest cause of PART_OTHER_IDLE, or NULL. Waits for input, for the compiler and for collectives have
 * findings of their own. */
static const struct idle_time_by_cause *top_other_cause(struct finding_context *context)
{
    const struct idle_time_by_cause *top = NULL;
    VEC_EACH (cause, context_idleness(context)->causes)
        if (cause->activity != ACTIVITY_INPUT && cause->activity != ACTIVITY_COMPILE &&
            cause->other_ps > (top ? top->other_ps : 0))
            top = cause;
    return top;
}

static bool check_wait(struct finding_context *context, struct finding *finding, enum time_part part,
                       enum activity activity, const char *what)
{
    wide_t time_ps = context->means->parts_ps[part];
    if (!context_matters(context, time_ps, 2))
        return false;
    const struct idle_time_by_cause *cause = top_cause(context, activity);
    const char *where =
        cause ? text_format(context->pool, ", in %s (%s)", context_name_text(context, cause->name), cause->recurrence)
              : "";
    *finding = (struct finding){.text = text_format(context->pool, "%.0f%% of the time (%s) goes to %s%s.",
                                                    context_percent(context, time_ps),
                                                    context_time_text(context, time_ps), what, where),
                                .next_step = advice_for_activity(activity),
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

/* A launch takes microseconds, so a runtime call that stalls the device for long is doing something else. */
static const char *advice_for_cause(const struct idle_time_by_cause *cause)
{
    const wide_t long_launch_ps = 5000000000;
    if (cause->activity != ACTIVITY_LAUNCH)
        return advice_for_activity(cause->activity);
    enum runtime_call call = runtime_call_from_name(cause->name);
    if (call == RUNTIME_CALL_MEMORY)
        return "Memory goes to and from the driver. Warm up first, keep tensor sizes fixed, and do not empty the "
               "allocator's cache in the loop.";
    if (cause->longest_ps >= long_launch_ps && cause->recurrence_kind != RECURRENCE_PERIODIC &&
        (call == RUNTIME_CALL_KERNEL_LAUNCH || call == RUNTIME_CALL_CODE_LOAD))
        return "A launch this slow is probably loading its kernel on first use. Warm up before recording.";
    return advice_for_activity(ACTIVITY_LAUNCH);
}

/* Returns a host's mean idle time just before and after its waits for input or for compiling: the gaps that have this
 * activity as their cause, less the wait itself. */
static wide_t idle_around(struct finding_context *context, enum activity activity, enum time_part part)
{
    wide_t time_ps = 0;
    VEC_EACH (cause, context_idleness(context)->causes)
        time_ps += cause->activity == activity ? cause->total_ps : 0;
    return time_ps / (wide_t)context->overview->breakdown->hosts.count - context->means->parts_ps[part];
}

bool check_device_idle(struct finding_context *context, struct finding *finding)
{
    size_t host_count = context->overview->breakdown->hosts.count;
    wide_t time_ps = context->means->parts_ps[PART_OTHER_IDLE];
    if (!context->overview->breakdown->device_count || !context_matters(context, time_ps, 10))
        return false;
    const struct idle_summary *idle_summary = context_idleness(context);
    wide_t all_idle_ps = idle_summary->other_ps / host_count, short_ps = idle_summary->short_ps / host_count;
    size_t short_count = (size_t)idle_summary->short_count;
    const struct idle_time_by_cause *cause = top_other_cause(context);
    /* Causes are summed by host and idle time by device, over windows that may differ a little. */
    wide_t cause_ps = cause ? MIN(cause->other_ps / (wide_t)host_count, time_ps) : 0;
    *finding = (struct finding){
        .at_stake_ps = time_ps, .link = {.view = "idle"}, .next_step = advice_for_activity(ACTIVITY_OTHER)};
    const char *why = "";
    if (idle_around(context, ACTIVITY_COMPILE, PART_COMPILE) * 2 > time_ps) {
        why = " Most of it is just before or after compiling, and is probably spent tracing and lowering.";
        finding->next_step = "It goes away when the compiling does.";
    } else if (idle_around(context, ACTIVITY_INPUT, PART_INPUT) * 2 > time_ps) {
        why = " Most of it is just before or after the waits for input.";
        finding->next_step = "Look at what the host does with each batch, and move that into the loader.";
    } else if (all_idle_ps * 2 < time_ps && context->means->device_count > host_count) {
        why = text_format(context->pool,
                          " For most of that, other devices of the same host are at work. The least busy is %s.",
                          context_name_text(context, context->means->least_busy->device->name));
        finding->next_step =
            "Spread the work evenly over the devices, or leave out those that are not meant to take part.";
        finding->link.view = "timeline";
    } else if (short_ps * 2 > all_idle_ps && short_count >= 10) {
        bool queued = idle_summary->queued_balance_ps > 0;
        why = text_format(context->pool, " Most of it is in %zu gaps under 100 µs: %s.", short_count,
                          queued ? "the work was already queued, so this is the device's own pause between kernels"
                                 : "the host probably cannot hand out work fast enough");
        finding->next_step = queued ? "Fuse small kernels or use a larger batch, and check for waits between streams."
                                    : advice_for_activity(ACTIVITY_LAUNCH);
    } else if (cause && !cause->is_recorded) {
        why = text_format(context->pool, " For %s of that, the host recorded nothing.",
                          cause_ps * 2 > time_ps ? "most" : context_time_text(context, cause_ps));
        finding->next_step = "Record Python frames, or annotate the code between launches, to see what it does.";
    } else if (cause && cause->other_ps * 4 < idle_summary->other_ps &&
               (cause->activity == ACTIVITY_COMPUTE || cause->activity == ACTIVITY_LAUNCH)) {
        why = text_format(context->pool,
                          " It is spread over many calls, of which %s is the largest: the host probably cannot hand "
                          "out work fast enough.",
                          context_name_text(context, cause->name));
        finding->next_step = advice_for_activity(ACTIVITY_LAUNCH);
    } else if (cause) {
        why = text_format(context->pool, " The largest cause is %s, with %s of gaps (%s).",
                          context_name_text(context, cause->name), context_time_text(context, cause_ps),
                          cause->recurrence);
        bool is_single =
            cause->longest_ps * 2 > cause->total_ps / (wide_t)host_count && cause->longest_ps * 3 > time_ps &&
            (cause->recurrence_kind == RECURRENCE_ONCE || cause->recurrence_kind == RECURRENCE_MOSTLY_ONCE);
        finding->next_step = is_single && cause->activity != ACTIVITY_PROFILER
                                 ? "This is one stall. If it is work of a first call, such as loading kernels, warm up "
                                   "before recording. Otherwise look at it on the timeline."
                                 : advice_for_cause(cause);
        finding->link.cause = cause->name;
    }
    bool has_other_waits =
        context->means->parts_ps[PART_INPUT] + context->means->parts_ps[PART_COMPILE] > context->means->active_ps / 100;
    finding->text = text_format(context->pool, "The device is idle for %.0f%% of the time (%s)%s.%s",
                                context_percent(context, time_ps), context_time_text(context, time_ps),
                                has_other_waits ? ", input and compiling aside" : "", why);
    return true;
}

bool check_host_sync(struct finding_context *context, struct finding *finding)
{
    enum { LEAST_PERCENT = 5, LEAST_WAITS = 3 };
    if (!context_matters(context, context->means->parts_ps[PART_OTHER_IDLE], LEAST_PERCENT))
        return false;
    size_t host_count = context->overview->breakdown->hosts.count;
    struct sync_stalls syncs = reduce_sync_stalls(context->overview->reduction);
    wide_t time_ps = MIN(syncs.stall_ps / (wide_t)host_count, context->means->parts_ps[PART_OTHER_IDLE]);
    int64_t count = syncs.count / (int64_t)host_count;
    if (!syncs.call || count < LEAST_WAITS || !context_matters(context, time_ps, LEAST_PERCENT))
        return false;
    const char *text = text_format(
        context->pool,
        "The host waits for the device %lld times, above all in %s%s%s. The device then runs out of work, for %.0f%% "
        "of the time (%s).",
        (long long)count, context_name_text(context, syncs.call), *syncs.source ? " at " : "",
        context_name_text(context, syncs.source), context_percent(context, time_ps),
        context_time_text(context, time_ps));
    *finding = (struct finding){.text = text,
                                .next_step = advice_for_activity(ACTIVITY_SYNC),
                                .at_stake_ps = time_ps,
                                .link = {.view = "timeline", .search = syncs.call}};
    return true;
}

bool check_dropped_events(struct finding_context *context, struct finding *finding)
{
    wide_t time_ps = 0;
    VEC_EACH (device, context->overview->breakdown->devices)
        time_ps = MAX(time_ps, device->whole.parts_ps[PART_UNRECORDED]);
    if (!context_matters(context, time_ps, 1))
        return false;
    *finding = (struct finding){
        .text = text_format(
            context->pool,
            "Events are missing for %s, dropped by the collector or cut from the file, so the totals are too low.",
            context_time_text(context, time_ps)),
        .next_step = "Record fewer steps or raise the collector's buffer size, and check that the file is whole.",
        .at_stake_ps = time_ps,
        .link = {.view = "timeline"}};
    return true;
}
