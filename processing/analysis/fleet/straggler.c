#include "processing/analysis/fleet/straggler.h"

#include "processing/analysis/fleet/lateness.h"
#include "processing/base/sort.h"
#include "processing/semantics/host/display_names.h"

enum { MAX_CAUSES = 4, NAME_BYTES = 70, FEW_STEPS = 10 };

#define LEAST_LATE_SHARE 0.02

struct lateness_task {
    struct pool *pool;
    const struct fleet *fleet;
    struct host_lateness *by_host;
    const char *device; /* NULL for all */
};

static void measure_lateness(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const struct lateness_task *task = context;
    const struct fleet *fleet = task->fleet;
    const struct fleet_host *host = &fleet->hosts.items[index];
    const struct collective_calls *calls = &host->collectives->calls;
    struct host_lateness *lateness = &task->by_host[index];
    struct pool *pool = pool_new(task->pool);
    struct map numbers = {0};
    late_calls late = {0};
    int64_t *late_times_ps = NEW_ARRAY(pool, int64_t, calls->count); /* by the instances that the host took part in */
    for (uint32_t call = 0; call < calls->count; call++) {
        const struct collective_instance *instance = call_instance(fleet, host, call);
        const char *device = host->collectives->devices.items[calls->device_numbers[call]].name;
        if (!instance->spans_hosts || !call_is_in_window(host, call) ||
            (task->device && !text_is(task->device, device)))
            continue;
        int64_t late_ps = call_late_ps(fleet, host, call);
        int64_t *most_ps = &late_times_ps[map_number(pool, &numbers, host->instance_numbers[call])];
        *most_ps = MAX(*most_ps, late_ps);
        late_calls_add(pool, &late, fleet, host, call);
        lateness->last_count += instance->last.host == index && instance->last.call == call;
        if (late_ps > lateness->worst_ps) {
            lateness->worst_ps = late_ps;
            lateness->worst = (struct collective_participant){(uint32_t)index, call};
        }
    }
    lateness->instance_count = numbers.count;
    lateness->late_ps = late_calls_total(pool, late);
    for (size_t i = 0; i < numbers.count; i++)
        lateness->delayed_count += late_times_ps[i] > 0 && late_times_ps[i] >= lateness->worst_ps / 4;
    pool_free(pool);
}

/* Returns the time from the host's first step or collective to its last, within the selection. */
static int64_t working_span(const struct fleet_host *host)
{
    const struct host_collectives *collectives = host->collectives;
    struct interval span = {INT64_MAX, INT64_MIN};
    if (collectives->steps.count)
        span =
            (struct interval){collectives->steps.items[0].window.start_ps, VEC_LAST(collectives->steps).window.end_ps};
    for (size_t i = 0; i < collectives->calls.count; i++)
        span =
            (struct interval){MIN(span.start_ps, collectives->calls.starts_ps[i]),
                              MAX(span.end_ps, collectives->calls.starts_ps[i] + collectives->calls.durations_ps[i])};
    span = (struct interval){MAX(span.start_ps, host->window.start_ps), MIN(span.end_ps, host->window.end_ps)};
    return span.start_ps < span.end_ps ? collectives_phase_length(collectives, span) : 0;
}

static size_t count_steps(const struct fleet_host *host)
{
    size_t steps = 0;
    VEC_EACH (step, host->collectives->steps)
        steps += interval_touches(host->window, step->window.start_ps, step->window.end_ps) &&
                 collectives_phase_holds(host->collectives, step->window.start_ps);
    return steps;
}

static bool is_late_repeatedly(const struct fleet_host *host, const struct host_lateness *lateness)
{
    return lateness->delayed_count >= MAX(2, count_steps(host) / 3);
}

/* Whether at least half of the call's group was recorded. */
static bool has_quorum(const struct fleet *fleet, struct collective_participant participant)
{
    const struct fleet_host *host = &fleet->hosts.items[participant.host];
    uint32_t group_size = call_collective(host, participant.call)->group_size;
    if (group_size)
        return 2 * (uint64_t)call_instance(fleet, host, participant.call)->count >= group_size;
    return 2 * (int64_t)fleet->hosts.count >= host->collectives->world_size;
}

static bool is_first_of_its_device(const struct fleet_host *host, uint32_t call)
{
    const uint16_t *devices = host->collectives->calls.device_numbers;
    return call == 0 || devices[call - 1] != devices[call];
}

static int compare_times(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

/* Sets the report's suspect, as the header describes. */
static void choose_suspect(const struct fleet *fleet, struct straggler_report *report, int64_t median_ps)
{
    size_t latest = 0;
    for (size_t i = 0; i < fleet->hosts.count; i++)
        latest = report->by_host[i].late_ps > report->by_host[latest].late_ps ? i : latest;
    const struct host_lateness *own = &report->by_host[latest];
    const struct fleet_host *host = &fleet->hosts.items[latest];
    if (own->late_ps > median_ps &&
        (double)(own->late_ps - median_ps) >= LEAST_LATE_SHARE * (double)working_span(host) &&
        own->last_count * 2 > own->instance_count && !own->stands_out && has_quorum(fleet, own->worst))
        report->suspect = host;
}

/* Applies the three steps that the header describes. */
static void choose_straggler(struct pool *pool, const struct fleet *fleet, struct straggler_report *report)
{
    VEC(int64_t) late_times_ps = {0};
    for (size_t i = 0; i < fleet->hosts.count; i++)
        if (report->by_host[i].instance_count)
            VEC_PUSH(pool, late_times_ps, report->by_host[i].late_ps);
    if (late_times_ps.count < 2)
        return;
    VEC_SORT(late_times_ps, compare_times);
    size_t others = late_times_ps.count - 1, standing_out = 0;
    int64_t median_ps = late_times_ps.items[(others - 1) / 2], upper_ps = late_times_ps.items[(3 * others - 1) / 4];
    ptrdiff_t latest = -1, latest_recurring = -1;
    for (size_t i = 0; i < fleet->hosts.count; i++) {
        struct host_lateness *own = &report->by_host[i];
        own->stands_out =
            own->late_ps / 2 > upper_ps &&
            (double)(own->late_ps - median_ps) >= LEAST_LATE_SHARE * (double)working_span(&fleet->hosts.items[i]);
        if (!own->stands_out)
            continue;
        standing_out++;
        latest = (ptrdiff_t)i;
        if (is_late_repeatedly(&fleet->hosts.items[i], own) &&
            (latest_recurring < 0 || own->late_ps > report->by_host[latest_recurring].late_ps))
            latest_recurring = (ptrdiff_t)i;
    }
    bool is_lone =
        standing_out == 1 && !is_first_of_its_device(&fleet->hosts.items[latest], report->by_host[latest].worst.call);
    ptrdiff_t chosen = latest_recurring >= 0 ? latest_recurring : is_lone ? latest : -1;
    report->lacks_quorum = chosen >= 0 && !has_quorum(fleet, report->by_host[chosen].worst);
    if (chosen < 0)
        choose_suspect(fleet, report, median_ps);
    if (chosen < 0 || report->lacks_quorum)
        return;
    report->straggler = &fleet->hosts.items[chosen];
    report->excess_ps = report->by_host[chosen].late_ps - median_ps;
    report->span_ps = working_span(report->straggler);
    report->other_late_count = standing_out - 1;
}

static int64_t idle_cause_total(const struct host_collectives *collectives, const char *name)
{
    VEC_EACH (cause, collectives->idle_causes)
        if (text_is(cause->name, name))
            return cause->total_ps;
    return 0;
}

/* Returns NULL if the host has no device. */
static const struct fleet_device *busiest_device(const struct host_collectives *collectives)
{
    const struct fleet_device *busiest = NULL;
    VEC_EACH (device, collectives->devices)
        if (device->leads && (!busiest || device->whole.work_ps > busiest->whole.work_ps))
            busiest = device;
    return busiest;
}

/* Returns a median over the other hosts that shared any instance: of the idle cause with this name or, if `name` is
 * NULL, of the busiest device's work. */
static int64_t median_of_others(struct pool *pool, const struct fleet *fleet, const struct straggler_report *report,
                                const char *name)
{
    VEC(int64_t) totals = {0};
    for (size_t i = 0; i < fleet->hosts.count; i++) {
        const struct host_collectives *collectives = fleet->hosts.items[i].collectives;
        if (!report->by_host[i].instance_count || &fleet->hosts.items[i] == report->straggler)
            continue;
        const struct fleet_device *busiest = busiest_device(collectives);
        VEC_PUSH(pool, totals, name ? idle_cause_total(collectives, name) : busiest ? busiest->whole.work_ps : 0);
    }
    return totals.count ? quantile(totals.items, totals.count, 0.5) : 0;
}

static int compare_causes(const void *a, const void *b)
{
    const struct straggler_cause *x = a, *y = b;
    return x->excess_ps != y->excess_ps ? COMPARE(y->excess_ps, x->excess_ps)
                                        : strcmp(x->name ? x->name : "", y->name ? y->name : "");
}

static void find_causes(struct pool *pool, const struct fleet *fleet, struct straggler_report *report)
{
    const struct host_collectives *collectives = report->straggler->collectives;
    VEC_EACH (cause, collectives->idle_causes)
        VEC_PUSH(pool, report->causes,
                 (struct straggler_cause){cause->name, NULL, cause->activity,
                                          cause->total_ps - median_of_others(pool, fleet, report, cause->name),
                                          member_session_interval(report->straggler->member, cause->longest)});
    const struct fleet_device *busiest = busiest_device(collectives);
    if (busiest)
        VEC_PUSH(pool, report->causes,
                 (struct straggler_cause){.device = busiest->name,
                                          .activity = ACTIVITY_COMPUTE,
                                          .excess_ps =
                                              busiest->whole.work_ps - median_of_others(pool, fleet, report, NULL)});
    VEC_SORT(report->causes, compare_causes);
    size_t kept = 0;
    while (kept < MIN(report->causes.count, MAX_CAUSES) &&
           report->causes.items[kept].excess_ps > report->excess_ps / 10)
        kept++;
    report->causes.count = kept;
    /* Removing the cause wins back no more than the cause takes. The rest is how hosts differ anyway. */
    bool has_main_cause = kept && report->causes.items[0].excess_ps >= report->excess_ps / 4 * 3;
    report->at_stake_ps =
        has_main_cause ? MIN(report->causes.items[0].excess_ps, report->excess_ps) : report->excess_ps;
}

static const char *describe_straggler(struct pool *pool, const struct fleet *fleet,
                                      const struct straggler_report *report)
{
    const struct host_lateness *lateness = &report->by_host[report->straggler - fleet->hosts.items];
    const struct straggler_cause *top = report->causes.count ? report->causes.items : NULL;
    struct buffer text = {.pool = pool};
    buffer_add_format(&text, "The other hosts wait %s for %s, which holds up %zu of %zu collectives.",
                      text_duration(pool, (double)report->excess_ps),
                      text_shorten(pool, report->straggler->label, NAME_BYTES), lateness->delayed_count,
                      lateness->instance_count);
    const char *longer = top ? text_duration(pool, (double)top->excess_ps) : NULL;
    if (!top)
        buffer_add_text(&text, " No one call accounts for the difference.");
    else if (top->device)
        buffer_add_format(&text, " Its %s computes for %s longer than their devices do.",
                          text_shorten(pool, top->device, NAME_BYTES), longer);
    else if (top->name[0] == '(')
        buffer_add_format(&text, " It is idle for %s longer than they are, and recorded nothing meanwhile.", longer);
    else
        buffer_add_format(&text, " It spends %s more than they do in %s.", longer,
                          text_shorten(pool, name_without_frame_marker(top->name), NAME_BYTES));
    if (report->other_late_count)
        buffer_add_format(&text, " %zu more %s late too.", report->other_late_count,
                          report->other_late_count > 1 ? "hosts are" : "host is");
    return buffer_text(&text);
}

/* Says what is seen of the suspect, and then each reason for doubt. */
static const char *describe_suspect(struct pool *pool, const struct fleet *fleet, const struct straggler_report *report)
{
    const struct fleet_host *host = report->suspect;
    const struct host_lateness *own = &report->by_host[host - fleet->hosts.items];
    size_t next = host == fleet->hosts.items, steps = count_steps(host);
    for (size_t i = 0; i < fleet->hosts.count; i++)
        if (&report->by_host[i] != own && report->by_host[i].late_ps > report->by_host[next].late_ps)
            next = i;
    struct buffer text = {.pool = pool};
    buffer_add_format(&text,
                      "The latest is %s: it arrives %s late in %s of work, and last at %zu of %zu collectives. That "
                      "makes it a suspect and no more, because %s is %s late too.",
                      text_shorten(pool, host->label, NAME_BYTES), text_duration(pool, (double)own->late_ps),
                      text_duration(pool, (double)working_span(host)), own->last_count, own->instance_count,
                      text_shorten(pool, fleet->hosts.items[next].label, NAME_BYTES),
                      text_duration(pool, (double)report->by_host[next].late_ps));
    if (is_first_of_its_device(host, own->worst.call) && own->worst_ps * 2 > own->late_ps)
        buffer_add_text(&text, " Most of its lateness is at its first collective, as happens when profilers start at "
                               "different times.");
    if (steps > 0 && steps < FEW_STEPS)
        buffer_add_format(&text, " With only %zu step%s, this may be chance: record %d or more.", steps,
                          steps > 1 ? "s" : "", FEW_STEPS);
    return buffer_text(&text);
}

struct straggler_report *find_straggler(struct pool *pool, const struct fleet *fleet)
{
    struct straggler_report *report = NEW(pool, struct straggler_report);
    report->by_host = NEW_ARRAY(pool, struct host_lateness, fleet->hosts.count);
    parallel_for(fleet->hosts.count, measure_lateness,
                 &(struct lateness_task){pool, fleet, report->by_host, fleet_compared_device(fleet)});
    choose_straggler(pool, fleet, report);
    if (report->straggler) {
        find_causes(pool, fleet, report);
        report->text = describe_straggler(pool, fleet, report);
    } else if (report->suspect) {
        report->text = describe_suspect(pool, fleet, report);
    }
    return report;
}
