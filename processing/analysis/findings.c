/* findings.c - the rules that turn figures into sentences. docs/analysis.md lists them with their thresholds. */
#include "processing/analysis/fleet/findings.h"
#include "processing/analysis/exposed.h"
#include "processing/analysis/gaps.h"
#include "processing/analysis/idleness.h"
#include "processing/analysis/memory_findings.h"
#include "processing/analysis/overview.h"
#include "processing/analysis/plan_findings.h"
#include "processing/analysis/roof_findings.h"
#include "processing/analysis/slow_steps.h"
#include "processing/analysis/syncs.h"
#include "processing/base/sort.h"

enum { MAX_FINDINGS = 6, NAME_BYTES = 70 };

struct judging {
    struct pool *pool;
    struct overview *overview;
    const struct idleness *idleness; /* through idleness_of() */
    /* Means over the devices that set the pace, while the run was at work. */
    wide_t active_ps, busy_ps, parts_ps[PART_COUNT];
    const struct device_usage *least_busy;
    size_t host_count, device_count;
};

static const char *time_text(const struct judging *judging, wide_t ps)
{
    return text_duration(judging->pool, (double)ps);
}

/* A Python file's folders give way first, so that its line and function stay. */
static const char *name_text(const struct judging *judging, const char *name)
{
    name += name[0] == '$';
    const char *suffix = strstr(name, ".py");
    for (const char *slash; suffix && strlen(name) > NAME_BYTES && (slash = strchr(name, '/')) && slash < suffix;)
        name = slash + 1;
    return text_shorten(judging->pool, name, NAME_BYTES);
}

static double percent(const struct judging *judging, wide_t ps)
{
    return 100 * share_of(ps, judging->active_ps);
}

static bool matters(const struct judging *judging, wide_t ps, double least_percent)
{
    return ps > 0 && percent(judging, ps) >= least_percent;
}

static void add(struct judging *judging, struct finding finding)
{
    finding.share = MIN(share_of(finding.at_stake_ps, judging->active_ps), 1);
    VEC_PUSH(judging->pool, judging->overview->findings, finding);
}

static const struct finding *found(const struct judging *judging, const char *code)
{
    VEC_EACH (finding, judging->overview->findings)
        if (text_is(finding->code, code))
            return finding;
    return NULL;
}

static struct finding_link link_to_op(const struct op_row *op)
{
    return (struct finding_link){
        .view = "op_profile", .op = op ? op->name : NULL, .program_id = op && *op->program_id ? op->program_id : NULL};
}

static const char *advice_for(enum activity activity)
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
                       time_text(judging, longest.duration_ps), name_text(judging, longest.cause));
}

static const char *advice_for_slow_steps(const struct judging *judging, struct slow_cause why)
{
    if (why.name && why.activity == ACTIVITY_INPUT && found(judging, "input_wait"))
        return "This is part of the wait for input, not time on top of it. See what is special about these batches.";
    if (why.name && why.activity == ACTIVITY_COMPILE && found(judging, "compiling"))
        return "This is part of the compiling, not time on top of it. See which shape or static argument is new there.";
    bool tells = why.activity != ACTIVITY_COMPUTE && why.activity != ACTIVITY_SYNC && why.activity != ACTIVITY_OTHER;
    return why.name && tells ? advice_for(why.activity)
                             : "Compare the slowest step with its neighbours on the timeline.";
}

static void judge_slow_steps(struct judging *judging)
{
    const struct step_summary *steps = &judging->overview->usage->steps;
    struct slow_steps slow = find_slow_steps(judging->overview->usage);
    if (!matters(judging, slow.excess_ps, 2))
        return;
    struct slow_cause why = find_slow_cause(judging->overview->reduction);
    /* Where one step loses nearly all of the time, a mean would describe none of them. */
    bool is_lopsided = slow.count > 1 && (slow.slowest->duration_ps - steps->p50_ps) * 5 > slow.excess_ps * 4;
    const char *where = is_lopsided ? "them together" : slow.count > 1 ? "them" : "it";
    const char *cause =
        !why.name ? explain_by_gap(judging, slow.slowest)
                  : text_format(judging->pool, "%s runs %s longer in %s, on the %s.", name_text(judging, why.name),
                                time_text(judging, why.excess_ps * (is_lopsided ? (wide_t)slow.count : 1)), where,
                                why.on_device ? "device" : "host");
    add(judging,
        (struct finding){.code = "slow_steps",
                         .text = text_format(judging->pool, "%zu of %zu steps %s slow%s: %s against the usual %s. %s",
                                             slow.count, steps->rows.count, slow.count > 1 ? "are" : "is",
                                             is_lopsided ? ", and one above all" : "",
                                             time_text(judging, is_lopsided ? slow.slowest->duration_ps : slow.mean_ps),
                                             time_text(judging, steps->p50_ps), cause),
                         .next_step = advice_for_slow_steps(judging, why),
                         .at_stake_ps = slow.excess_ps,
                         .link = {.view = "timeline",
                                  .range = {(int64_t)slow.slowest->start_ps,
                                            (int64_t)(slow.slowest->start_ps + slow.slowest->duration_ps)}}});
}

/* The costliest cause of gaps with this activity; for ACTIVITY_OTHER, with any that has no part of its own. */
static const struct idle_cause *top_cause(struct judging *judging, enum activity activity)
{
    VEC_EACH (cause, idleness_of(judging)->causes) {
        bool has_own_part = cause->activity == ACTIVITY_INPUT || cause->activity == ACTIVITY_COMPILE;
        if (activity == ACTIVITY_OTHER ? !has_own_part : cause->activity == activity)
            return cause;
    }
    return NULL;
}

static void judge_wait(struct judging *judging, enum part part, enum activity activity, const char *code,
                       const char *what)
{
    wide_t ps = judging->parts_ps[part];
    if (!matters(judging, ps, 2))
        return;
    const struct idle_cause *cause = top_cause(judging, activity);
    const char *where =
        cause ? text_format(judging->pool, ", in %s (%s)", name_text(judging, cause->name), cause->recurrence) : "";
    add(judging,
        (struct finding){code,
                         text_format(judging->pool, "%.0f%% of the time (%s) goes to %s%s.", percent(judging, ps),
                                     time_text(judging, ps), what, where),
                         advice_for(activity), ps, 0, .link = {.view = "idle", .cause = cause ? cause->name : NULL}});
}

/* "copy-done.4" is one of the family "copy-done". */
static struct str family_of(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot && is_digit(dot[1]) ? str_between(name, dot) : str_of(name);
}

/* The family with the most time among the ops of an activity, and its costliest op. */
static const struct op_row *top_family(const struct judging *judging, enum activity activity)
{
    struct map numbers = {0};
    struct family {
        const struct op_row *first;
        wide_t self_ps;
    } best = {0};
    VEC(struct family) families = {0};
    VEC_EACH (op, judging->overview->ops.rows) {
        if (op->activity != activity)
            continue;
        struct str name = family_of(op->name);
        size_t number = map_number(judging->pool, &numbers, hash_bytes(name.data, name.size, 0));
        if (number >= families.count)
            VEC_PUSH(judging->pool, families, (struct family){op, 0});
        families.items[number].self_ps += op->self_ps;
        best = families.items[number].self_ps > best.self_ps ? families.items[number] : best;
    }
    return best.first;
}

/* A compiled program's op says more than its kernel; a framework's operator, such as record_param_comms, says less. */
static void judge_exposed(struct judging *judging, enum part part, enum activity activity, const char *code,
                          const char *what)
{
    wide_t ps = judging->parts_ps[part];
    if (!matters(judging, ps, 5))
        return;
    const struct op_row *op = top_family(judging, activity);
    const char *name = op && op->costliest->site->origin == SITE_HLO && !op->costliest->site->in_graph
                           ? NULL
                           : costliest_transfer(judging->overview->reduction, activity);
    struct finding_link link = name ? (struct finding_link){.view = "timeline", .search = name} : link_to_op(op);
    if (activity == ACTIVITY_COMMUNICATION)
        link = (struct finding_link){.view = "communication"};
    if (!name && op)
        name = text_copy(judging->pool, family_of(op->name));
    const char *where = name ? text_format(judging->pool, ", above all %s %s",
                                           strstr(name, "-done") ? "waiting in" : "in", name_text(judging, name))
                             : "";
    const char *text = text_format(judging->pool, "%.0f%% of the time (%s) goes to %s that no compute hides%s.",
                                   percent(judging, ps), time_text(judging, ps), what, where);
    add(judging, (struct finding){code, text, advice_for(activity), ps, 0, .link = link});
}

/* A launch takes microseconds, so one that now and then stalls the device for long is doing something else. */
static const char *advice_for_cause(const struct idle_cause *cause)
{
    const wide_t long_launch_ps = 5000000000;
    if (cause->activity != ACTIVITY_LAUNCH)
        return advice_for(cause->activity);
    if (text_has_one_of(cause->name, (const char *const[]){"Malloc", "Free", "MemAlloc", "HostAlloc", NULL}))
        return "Memory goes to and from the driver. Warm up first, keep tensor sizes fixed, and do not empty the "
               "allocator's cache in the loop.";
    if (cause->longest_ps >= long_launch_ps && !strstr(cause->recurrence, "every") &&
        text_has_one_of(cause->name, (const char *const[]){"LaunchKernel", "ModuleLoad", "LibraryLoad", NULL}))
        return "A launch this slow is probably loading its kernel on first use. Warm up before recording.";
    return advice_for(ACTIVITY_LAUNCH);
}

static void judge_idle(struct judging *judging)
{
    wide_t ps = judging->parts_ps[PART_OTHER_IDLE];
    if (!matters(judging, ps, 10))
        return;
    const struct idleness *idleness = idleness_of(judging);
    wide_t all_idle_ps = idleness->other_ps / judging->host_count, short_ps = idleness->short_ps / judging->host_count;
    size_t short_count = (size_t)idleness->short_count;
    const struct idle_cause *cause = top_cause(judging, ACTIVITY_OTHER);
    struct finding finding = {
        .code = "device_idle", .at_stake_ps = ps, .link = {.view = "idle"}, .next_step = advice_for(ACTIVITY_OTHER)};
    const char *why = "";
    if (all_idle_ps * 2 < ps && judging->device_count > judging->host_count) {
        why = text_format(judging->pool,
                          " For most of that, other devices of the same host are at work. The least busy is %s.",
                          name_text(judging, judging->least_busy->device->name));
        finding.next_step =
            "Spread the work evenly over the devices, or leave out those that are not meant to take part.";
        finding.link.view = "timeline";
    } else if (short_ps * 2 > all_idle_ps && short_count >= 10) {
        bool queued = idleness->queued_balance_ps > 0;
        why = text_format(judging->pool, " Most of it is in %zu gaps under 100 µs: %s.", short_count,
                          queued ? "the work was already queued, so this is the device's own pause between kernels"
                                 : "the host probably cannot hand out work fast enough");
        finding.next_step = queued ? "Fuse small kernels or use a larger batch, and check for waits between streams."
                                   : advice_for(ACTIVITY_LAUNCH);
    } else if (cause && !cause->is_recorded) {
        why = " For most of that, the host recorded nothing.";
        finding.next_step = "Record Python frames, or annotate the code between launches, to see what it does.";
    } else if (cause && cause->total_ps * 4 < idleness->other_ps &&
               (cause->activity == ACTIVITY_COMPUTE || cause->activity == ACTIVITY_LAUNCH)) {
        why = text_format(judging->pool,
                          " It is spread over many calls, of which %s is the largest: the host probably cannot hand "
                          "out work fast enough.",
                          name_text(judging, cause->name));
        finding.next_step = advice_for(ACTIVITY_LAUNCH);
    } else if (cause) {
        why = text_format(judging->pool, " The largest cause is %s, with %s (%s).", name_text(judging, cause->name),
                          time_text(judging, cause->total_ps / judging->host_count), cause->recurrence);
        bool is_single = cause->longest_ps * 2 > cause->total_ps / (wide_t)judging->host_count &&
                         (text_is(cause->recurrence, RECURS_NEVER) || text_is(cause->recurrence, RECURS_BRIEFLY));
        finding.next_step = is_single && cause->activity != ACTIVITY_PROFILER
                                ? "This is one stall. If it is work of a first call, such as loading kernels, warm up "
                                  "before recording. Otherwise look at it on the timeline."
                                : advice_for_cause(cause);
        finding.link.cause = cause->name;
    }
    bool has_other_waits = judging->parts_ps[PART_INPUT] + judging->parts_ps[PART_COMPILE] > judging->active_ps / 100;
    finding.text =
        text_format(judging->pool, "The device is idle for %.0f%% of the time (%s)%s.%s", percent(judging, ps),
                    time_text(judging, ps), has_other_waits ? ", input and compiling aside" : "", why);
    add(judging, finding);
}

static void judge_syncs(struct judging *judging)
{
    enum { LEAST_PERCENT = 5, LEAST_WAITS = 3 };
    if (!matters(judging, judging->parts_ps[PART_OTHER_IDLE], LEAST_PERCENT))
        return;
    struct syncs syncs = reduce_syncs(judging->overview->reduction);
    wide_t ps = MIN(syncs.stall_ps / (wide_t)judging->host_count, judging->parts_ps[PART_OTHER_IDLE]);
    int64_t count = syncs.count / (int64_t)judging->host_count;
    if (!syncs.call || count < LEAST_WAITS || !matters(judging, ps, LEAST_PERCENT))
        return;
    const char *text = text_format(
        judging->pool,
        "The host waits for the device %lld times, above all in %s%s%s. The device then runs out of work, for %.0f%% "
        "of the time (%s).",
        (long long)count, name_text(judging, syncs.call), *syncs.source ? " at " : "", name_text(judging, syncs.source),
        percent(judging, ps), time_text(judging, ps));
    add(judging, (struct finding){"host_sync", text, advice_for(ACTIVITY_SYNC), ps, 0,
                                  .link = {.view = "timeline", .search = syncs.call}});
}

/* Streams and threads overlap, so an op's share of all op time is taken of the busy time. */
static wide_t wall_time(const struct judging *judging, wide_t op_ps)
{
    return judging->overview->ops.self_ps > 0
               ? (wide_t)(share_of(op_ps, judging->overview->ops.self_ps) * (double)judging->busy_ps)
               : 0;
}

static const char *advice_for_hot_op(const struct judging *judging, const struct op_row *op)
{
    enum bound bound = rating_bound(&op->rating);
    if (bound == BOUND_UNKNOWN || !(op->grade.roof_share <= 1))
        return "Any speed-up has to start here. Check whether smaller shapes, a narrower type or a cheaper op would "
               "do.";
    return text_format(judging->pool, "It is %s, at %.0f%% of its roof. %s", bound_phrase(bound),
                       100 * op->grade.roof_share, bound_remedy(bound));
}

/* In an unrolled model each layer has ops of its own, so that no one op is hot although their scope is. */
static bool judge_hot_scope(struct judging *judging)
{
    const struct op_row *top = NULL;
    struct op_table scopes = ops_group(judging->pool, judging->overview->sites, GROUP_SCOPE);
    VEC_EACH (row, scopes.rows)
        if (!top && row->activity == ACTIVITY_COMPUTE && strchr(row->scope, '/'))
            top = row;
    wide_t ps = top ? wall_time(judging, top->self_ps) : 0;
    if (!top || !matters(judging, ps, 20))
        return false;
    const char *name = top->scope;
    while (strlen(name) > NAME_BYTES && strchr(name, '/'))
        name = strchr(name, '/') + 1;
    const struct site *site = top->costliest->site;
    const char *text = text_format(
        judging->pool, "The ops under %s are the costliest computation: %.0f%% of all op time, in %lld runs.",
        name_text(judging, name), 100 * top->share, (long long)top->count);
    add(judging,
        (struct finding){"hot_op", text, advice_for_hot_op(judging, top), ps, 0,
                         .link = link_to_op(&(struct op_row){.name = site->name, .program_id = site->program_id})});
    return true;
}

static void judge_ops(struct judging *judging)
{
    const struct op_row *hottest = NULL;
    wide_t rematerialized_ps = 0;
    VEC_EACH (op, judging->overview->ops.rows) {
        rematerialized_ps += op->rematerialized_ps;
        if (!hottest && op->activity == ACTIVITY_COMPUTE && op->name[0] != '(')
            hottest = op;
    }
    wide_t ps = wall_time(judging, rematerialized_ps);
    if (matters(judging, ps, 5))
        add(judging,
            (struct finding){"rematerialization",
                             text_format(judging->pool,
                                         "%.0f%% of the time (%s) goes to computing values again to save memory.",
                                         percent(judging, ps), time_text(judging, ps)),
                             "If memory allows, checkpoint fewer layers or keep more activations.", ps, 0,
                             .link = {.view = "op_profile"}});
    ps = hottest ? wall_time(judging, hottest->self_ps) : 0;
    const struct finding *below_roof = found(judging, "below_roof");
    if (hottest && below_roof && text_is(below_roof->link.op, hottest->name) &&
        text_is(below_roof->link.program_id ? below_roof->link.program_id : "", hottest->program_id))
        return;
    if (ps > 0 && !matters(judging, ps, 10) && judge_hot_scope(judging))
        return;
    if (ps > 0 && (matters(judging, ps, 10) || judging->overview->findings.count == 0))
        add(judging, (struct finding){"hot_op",
                                      text_format(judging->pool,
                                                  "%s is the costliest computation: %.0f%% of all op time, in %lld %s.",
                                                  op_row_title(judging->pool, hottest), 100 * hottest->share,
                                                  (long long)hottest->count, hottest->count == 1 ? "run" : "runs"),
                                      advice_for_hot_op(judging, hottest), ps, 0, .link = link_to_op(hottest)});
}

static void judge_unrecorded(struct judging *judging)
{
    wide_t ps = 0;
    VEC_EACH (device, judging->overview->usage->devices)
        ps = MAX(ps, device->whole.parts_ps[PART_UNRECORDED]);
    if (matters(judging, ps, 1))
        add(judging, (struct finding){
                         "dropped_events",
                         text_format(judging->pool,
                                     "Events are missing for %s, dropped by the collector or cut from the file, so the "
                                     "totals are too low.",
                                     time_text(judging, ps)),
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
        add(&judging, *finding);
    fleet_findings across_hosts = find_fleet_findings(pool, overview->scope, &overview->notes);
    VEC_EACH (finding, across_hosts)
        add(&judging, *finding);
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
