#include "processing/findings/idle.h"

#include "processing/analysis/time/gap_explainer.h"
#include "processing/analysis/time/sync_stalls.h"
#include "processing/semantics/host/runtime_call.h"

enum { LEAST_OVERHEAD_PERCENT = 2, LEAST_IDLE_PERCENT = 10, MANY_GAPS = 10 };

/* Converts a sum over hosts to their mean. Gaps are summed by host and idle time by device, over windows that may
 * differ a little, so the result is capped at the idle time. */
static wide_t mean_idle_time(const struct finding_context *context, wide_t sum_ps)
{
    return MIN(sum_ps / (wide_t)context->overview->breakdown->hosts.count, context->means->parts_ps[PART_OTHER_IDLE]);
}

/* Only a device with streams has such overhead. The test spares the others a pass over their gaps. */
static bool may_have_overhead(const struct finding_context *context)
{
    enum process_kind kind = context_device_kind(context);
    return (kind == PROCESS_GPU || kind == PROCESS_OTHER_DEVICE) &&
           context_matters(context, context->means->parts_ps[PART_OTHER_IDLE], LEAST_OVERHEAD_PERCENT);
}

/* Overhead that is spread over gaps with other causes is no cause itself, and the link then lists all gaps. */
static struct finding_link link_to_cause(struct finding_context *context, const char *name)
{
    VEC_EACH (cause, context_idleness(context)->causes)
        if (name && text_is(cause->name, name))
            return (struct finding_link){.view = "idle", .cause = name};
    return (struct finding_link){.view = "idle"};
}

bool check_profiler_overhead(struct finding_context *context, struct finding *finding)
{
    if (!may_have_overhead(context))
        return false;
    wide_t time_ps = mean_idle_time(context, context_idleness(context)->profiler_ps);
    if (!context_matters(context, time_ps, LEAST_OVERHEAD_PERCENT))
        return false;
    const struct idle_time_by_cause *cause = context_top_cause(context, ACTIVITY_PROFILER);
    *finding = (struct finding){
        .text =
            text_format(context->pool, "The profiler's own work leaves the device idle for %.0f%% of the time (%s).",
                        context_percent(context, time_ps), context_time_text(context, time_ps)),
        .next_step = "The program does not lose this time when it is not profiled. Give the profiler warm-up steps, or "
                     "record fewer details.",
        .at_stake_ps = time_ps,
        .link = link_to_cause(context, cause ? cause->name : NULL)};
    return true;
}

bool check_graph_capture(struct finding_context *context, struct finding *finding)
{
    if (!may_have_overhead(context))
        return false;
    wide_t time_ps = mean_idle_time(context, context_idleness(context)->capture_ps);
    if (!context_matters(context, time_ps, LEAST_OVERHEAD_PERCENT))
        return false;
    *finding = (struct finding){
        .text = text_format(context->pool,
                            "%.0f%% of the time (%s) goes to graph capture, in which kernels are recorded but not run.",
                            context_percent(context, time_ps), context_time_text(context, time_ps)),
        .next_step = "A graph is normally captured once, so record after that to see the replays. If it is captured "
                     "again and again, keep shapes fixed.",
        .at_stake_ps = time_ps,
        .link = link_to_cause(context, GRAPH_CAPTURE_CAUSE)};
    return true;
}

/* Returns the idle time that is left without the profiler's overhead, graph captures and the holes of missing kernels.
 */
static wide_t program_idle_time(struct finding_context *context)
{
    const struct idle_summary *idle = context_idleness(context);
    return context->means->parts_ps[PART_OTHER_IDLE] - mean_idle_time(context, idle->profiler_ps + idle->capture_ps) -
           context_lost_time(context, PART_OTHER_IDLE);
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

/* Returns a host's mean idle time just before and after its waits for input or for compiling: the gaps that have this
 * activity as their cause, less the wait itself. */
static wide_t idle_around(struct finding_context *context, enum activity activity, enum time_part part)
{
    wide_t time_ps = 0;
    VEC_EACH (cause, context_idleness(context)->causes)
        time_ps += cause->activity == activity ? cause->total_ps : 0;
    return time_ps / (wide_t)context->overview->breakdown->hosts.count - context->means->parts_ps[part];
}

/* The next step for many short gaps in which the host was late. */
static const char *advice_for_dispatch(struct finding_context *context)
{
    const struct idle_summary *idle = context_idleness(context);
    if (context_device_kind(context) == PROCESS_CPU_DEVICE)
        return "The time goes to Python and to the framework between ops. Compile more of the step together, or give "
               "each op more work.";
    if (context_device_kind(context) != PROCESS_GPU)
        return "Compile more of the step into one program, or give each call more work.";
    if (idle->has_graphs_disabled)
        return "XLA turned its command buffers off for the profiler, so the run may not have these gaps otherwise. "
               "Record with XLA_FLAGS=--xla_enable_command_buffers_during_profiling=true before changing the program.";
    if (idle->before_graph_ps * 2 > idle->other_ps)
        return "The work is already in graphs. Put more of the step into each graph, or do less on the host between "
               "them.";
    return "Launch fewer, larger pieces of work: compile more of the step together, or use a larger batch or CUDA "
           "graphs.";
}

static const char *advice_for_cause(struct finding_context *context, const struct idle_time_by_cause *cause,
                                    wide_t idle_ps)
{
    const wide_t long_launch_ps = 5000000000;
    bool is_once = cause->recurrence_kind == RECURRENCE_ONCE || cause->recurrence_kind == RECURRENCE_MOSTLY_ONCE;
    bool is_periodic = cause->recurrence_kind == RECURRENCE_PERIODIC;
    enum runtime_call call =
        cause->activity == ACTIVITY_LAUNCH ? runtime_call_from_name(cause->name) : RUNTIME_CALL_OTHER;
    if (cause->activity == ACTIVITY_PROFILER)
        return advice_for_activity(ACTIVITY_PROFILER);
    if (is_once && cause->longest_ps * 2 > cause->total_ps / (wide_t)context->overview->breakdown->hosts.count &&
        cause->longest_ps * 3 > idle_ps)
        return "This is one stall. If it is work of a first call, such as loading kernels, warm up before recording. "
               "Otherwise look at it on the timeline.";
    if (call == RUNTIME_CALL_MEMORY)
        return "Memory goes to and from the driver. Warm up first, keep tensor sizes fixed, and do not empty the "
               "allocator's cache in the loop.";
    if (call == RUNTIME_CALL_CODE_LOAD ||
        (call == RUNTIME_CALL_KERNEL_LAUNCH && cause->longest_ps >= long_launch_ps && !is_periodic))
        return "A launch this slow is probably loading its kernel on first use. Warm up before recording.";
    if (cause->activity == ACTIVITY_LAUNCH && (cause->kind == GAP_SLOW_LAUNCH || call == RUNTIME_CALL_KERNEL_LAUNCH))
        return "The call itself is slow. On the timeline, look for another thread that is in the driver at that time, "
               "and check that the CPU is not oversubscribed.";
    if (cause->activity == ACTIVITY_LAUNCH)
        return "The time goes to starting each call. Pass fewer and larger arrays, keep them on the device, or do more "
               "work in each call.";
    if (cause->activity == ACTIVITY_COMPUTE && !is_periodic && cause->longest_ps * 4 > idle_ps)
        return "These are a few long stalls on the host. If they are work of the first calls, such as compiling or "
               "tuning kernels, warm up for longer before recording. Otherwise look at them on the timeline.";
    return advice_for_activity(cause->activity);
}

/* Each explain_ function returns a sentence on the reason for the idle time and sets the finding's next step, or
 * returns NULL if its explanation does not fit. */

static const char *explain_by_waits(struct finding_context *context, struct finding *finding)
{
    if (idle_around(context, ACTIVITY_COMPILE, PART_COMPILE) * 2 > finding->at_stake_ps) {
        finding->next_step = "It goes away when the compiling does.";
        return " Most of it is just before or after compiling, and is probably spent tracing and lowering.";
    }
    if (idle_around(context, ACTIVITY_INPUT, PART_INPUT) * 2 <= finding->at_stake_ps)
        return NULL;
    finding->next_step = "Look at what the host does with each batch, and move that into the loader.";
    return " Most of it is just before or after the waits for input.";
}

static const char *explain_by_other_devices(struct finding_context *context, struct finding *finding)
{
    if (mean_idle_time(context, context_idleness(context)->other_ps) * 2 >= finding->at_stake_ps ||
        context->means->device_count <= context->overview->breakdown->hosts.count)
        return NULL;
    finding->next_step = "Spread the work evenly over the devices, or leave out those that are not meant to take part.";
    finding->link =
        (struct finding_link){.view = "timeline", .host = context_host_of(context, context->means->least_busy)};
    return text_format(context->pool,
                       " For most of that, other devices of the same host are at work. The least busy is %s.",
                       context_name_text(context, context->means->least_busy->device->name));
}

static const char *explain_by_device(struct finding_context *context, struct finding *finding)
{
    const struct idle_summary *idle = context_idleness(context);
    if ((idle->kind_ps[GAP_QUEUED_WAIT] + idle->kind_ps[GAP_DEVICE_PAUSE]) * 2 <= idle->other_ps)
        return NULL;
    if (idle->kind_ps[GAP_QUEUED_WAIT] > idle->kind_ps[GAP_DEVICE_PAUSE]) {
        finding->next_step = "Faster launches would not help. See what the stream waits for: another stream, another "
                             "device, or another process on this device.";
        return " For most of that, the work was already queued, and waited for an event or for another stream.";
    }
    finding->next_step =
        "Faster launches would not help. Fuse small ops or use a larger batch, so that there are fewer pauses.";
    if (idle->before_graph_ps * 2 > idle->other_ps)
        return " Most of it is the device's own pauses inside graphs.";
    return context_device_kind(context) == PROCESS_GPU
               ? " For most of that, the work was already queued, so this is the device's own pause between kernels."
               : " Most of it is pauses between ops that were already started as one program, or already queued.";
}

static const char *explain_by_short_gaps(struct finding_context *context, struct finding *finding)
{
    const struct idle_summary *idle = context_idleness(context);
    if (idle->short_ps * 2 <= idle->other_ps ||
        idle->short_count / (int64_t)context->overview->breakdown->hosts.count < MANY_GAPS)
        return NULL;
    wide_t slow_launch_ps = idle->kind_ps[GAP_SLOW_LAUNCH];
    bool is_launch_bound = (idle->dispatch_ps + slow_launch_ps) * 2 > idle->other_ps;
    if (!is_launch_bound && idle->kind_ps[GAP_KIND_UNKNOWN] * 2 <= idle->short_ps)
        return NULL;
    const char *reason = !is_launch_bound                     ? "the capture does not show when their work was launched"
                         : slow_launch_ps > idle->dispatch_ps ? "the calls that launch the work are slow"
                                                              : "the host cannot hand out work fast enough";
    finding->next_step = is_launch_bound ? advice_for_dispatch(context)
                                         : "Fuse small ops or use a larger batch, so that there are fewer gaps.";
    return text_format(context->pool, " Most of it is in %lld gaps under 100 µs: %s.",
                       (long long)(idle->short_count / (int64_t)context->overview->breakdown->hosts.count), reason);
}

static const char *explain_by_cause(struct finding_context *context, struct finding *finding)
{
    const struct idle_summary *idle = context_idleness(context);
    const struct idle_time_by_cause *cause = top_other_cause(context);
    if (!cause)
        return NULL;
    wide_t cause_ps = MIN(mean_idle_time(context, cause->other_ps), finding->at_stake_ps);
    const char *time = text_format(context->pool, "%s%s", idle->has_unexplained ? "at least " : "",
                                   context_time_text(context, cause_ps));
    if (!cause->is_recorded) {
        finding->next_step = "Record Python frames, or annotate the code between launches, to see what it does.";
        return text_format(context->pool, " For %s of that, the host recorded nothing.",
                           cause_ps * 2 > finding->at_stake_ps ? "most" : time);
    }
    if (cause->other_ps * 4 < idle->other_ps && idle->dispatch_ps * 2 > idle->other_ps &&
        idle->dispatch_count >= MANY_GAPS) {
        finding->next_step = advice_for_dispatch(context);
        return text_format(
            context->pool,
            " It is spread over many calls, of which %s is the largest: the host cannot hand out work fast enough.",
            context_name_text(context, cause->name));
    }
    finding->next_step = advice_for_cause(context, cause, finding->at_stake_ps);
    finding->link.cause = cause->name;
    return text_format(context->pool, " The largest cause is %s, with %s of gaps (%s).",
                       context_name_text(context, cause->name), time, cause->recurrence);
}

bool check_device_idle(struct finding_context *context, struct finding *finding)
{
    static const char *(*const explanations[])(struct finding_context *, struct finding *) = {
        explain_by_waits, explain_by_other_devices, explain_by_device, explain_by_short_gaps, explain_by_cause};
    const wide_t *parts_ps = context->means->parts_ps;
    if (!context->overview->breakdown->device_count ||
        !context_matters(context, parts_ps[PART_OTHER_IDLE], LEAST_IDLE_PERCENT))
        return false;
    wide_t time_ps = program_idle_time(context);
    if (!context_matters(context, time_ps, LEAST_IDLE_PERCENT))
        return false;
    *finding = (struct finding){
        .at_stake_ps = time_ps, .link = {.view = "idle"}, .next_step = advice_for_activity(ACTIVITY_OTHER)};
    const char *why = NULL;
    for (size_t i = 0; !why && i < COUNT_OF(explanations); i++)
        why = explanations[i](context, finding);
    const char *aside = context_found(context, "profiler_overhead") || context_found(context, "graph_capture")
                            ? ", the causes in other findings aside"
                        : parts_ps[PART_INPUT] + parts_ps[PART_COMPILE] > context->means->active_ps / 100
                            ? ", input and compiling aside"
                            : "";
    finding->text =
        text_format(context->pool, "The device is idle for %s%.0f%% of the time (%s)%s.%s",
                    context_matters(context, context_lost_time(context, PART_OTHER_IDLE), 1) ? "at least " : "",
                    context_percent(context, time_ps), context_time_text(context, time_ps), aside, why ? why : "");
    return true;
}

bool check_host_sync(struct finding_context *context, struct finding *finding)
{
    enum { LEAST_PERCENT = 5, LEAST_WAITS = 3 };
    if (!context_matters(context, context->means->parts_ps[PART_OTHER_IDLE], LEAST_PERCENT))
        return false;
    size_t host_count = context->overview->breakdown->hosts.count;
    struct sync_stalls syncs = reduce_sync_stalls(context->overview->reduction);
    wide_t time_ps = MIN(syncs.stall_ps / (wide_t)host_count, program_idle_time(context));
    int64_t count = syncs.count / (int64_t)host_count;
    if (!syncs.call || count < LEAST_WAITS || !context_matters(context, time_ps, LEAST_PERCENT))
        return false;
    int64_t wait_count = syncs.wait_count / (int64_t)host_count;
    const char *when = count < wait_count
                           ? text_format(context->pool, "After %lld of those waits the device", (long long)count)
                           : "The device then";
    const char *text = text_format(
        context->pool,
        "%s waits for the device %lld times%s, above all in %s%s%s. %s runs out of work, for %.0f%% "
        "of the time (%s).",
        host_count > 1 ? "A host" : "The host", (long long)wait_count, host_count > 1 ? " on average" : "",
        context_name_text(context, syncs.call), *syncs.source ? " at " : "", context_name_text(context, syncs.source),
        when, context_percent(context, time_ps), context_time_text(context, time_ps));
    *finding = (struct finding){.text = text,
                                .next_step = advice_for_activity(ACTIVITY_SYNC),
                                .at_stake_ps = time_ps,
                                .link = {.view = "timeline", .search = syncs.call, .match = "exact"}};
    return true;
}
