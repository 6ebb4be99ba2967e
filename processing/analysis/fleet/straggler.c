#include "processing/analysis/fleet/straggler.h"

#include "processing/base/sort.h"

enum { MAX_DOING = 4, NAME_BYTES = 70 };

#define LEAST_SHARE 0.02

struct weighing {
    struct pool *pool;
    const struct fleet *fleet;
    struct lateness *by_host;
};

static void weigh_host(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const struct weighing *weighing = context;
    const struct fleet *fleet = weighing->fleet;
    const struct fleet_host *host = &fleet->hosts.items[index];
    const struct collective_log *log = &host->part->log;
    struct lateness *lateness = &weighing->by_host[index];
    struct pool *pool = pool_new(weighing->pool);
    struct map numbers = {0};
    int64_t *lates = NEW_ARRAY(pool, int64_t, log->count); /* by the meetings that it was in */
    for (uint32_t call = 0; call < log->count; call++) {
        const struct collective_instance *instance = call_meeting(fleet, host, call);
        const char *device = host->part->devices.items[log->device_numbers[call]].name;
        if (!instance->spans_hosts || !call_is_in_window(host, call) ||
            (fleet->selection->device && !text_is(fleet->selection->device, device)))
            continue;
        int64_t late_ps = call_late_ps(fleet, host, call);
        int64_t *most_ps = &lates[map_number(pool, &numbers, host->meeting_numbers[call])];
        *most_ps = MAX(*most_ps, late_ps);
        lateness->last_count += instance->last.host == index && instance->last.call == call;
        if (late_ps > lateness->worst_ps) {
            lateness->worst_ps = late_ps;
            lateness->worst = (struct attendee){(uint32_t)index, call};
        }
    }
    lateness->meetings = numbers.count;
    for (size_t i = 0; i < numbers.count; i++) {
        lateness->late_ps = saturating_add(lateness->late_ps, lates[i]);
        lateness->notable += lates[i] > 0 && lates[i] >= lateness->worst_ps / 4;
    }
    pool_free(pool);
}

/* From its first step or collective to its last, within the scope. */
static int64_t working_span(const struct fleet_host *host)
{
    const struct fleet_part *part = host->part;
    struct interval span = {INT64_MAX, INT64_MIN};
    if (part->steps.count)
        span = (struct interval){part->steps.items[0].window.start_ps, VEC_LAST(part->steps).window.end_ps};
    for (size_t i = 0; i < part->log.count; i++)
        span = (struct interval){MIN(span.start_ps, part->log.starts[i]),
                                 MAX(span.end_ps, part->log.starts[i] + part->log.durations[i])};
    return span.start_ps < span.end_ps ? interval_overlap(host->window, span.start_ps, span.end_ps) : 0;
}

static bool recurs(const struct fleet_host *host, const struct lateness *lateness)
{
    size_t steps = 0;
    VEC_EACH (step, host->part->steps)
        steps += interval_touches(host->window, step->window.start_ps, step->window.end_ps);
    return lateness->notable >= MAX(2, steps / 3);
}

/* With most members unrecorded, the one that the others wait for is probably among those. */
static bool has_quorum(const struct fleet *fleet, struct attendee attendee)
{
    const struct fleet_host *host = &fleet->hosts.items[attendee.host];
    uint32_t group_size = call_collective(host, attendee.call)->group_size;
    if (group_size)
        return 2 * (uint64_t)call_meeting(fleet, host, attendee.call)->count >= group_size;
    return 2 * (int64_t)fleet->hosts.count >= host->part->world_size;
}

/* Profilers do not start at the same moment, and the first collective pays for that. */
static bool is_first_of_its_device(const struct fleet_host *host, uint32_t call)
{
    const uint16_t *devices = host->part->log.device_numbers;
    return call == 0 || devices[call - 1] != devices[call];
}

static int compare_times(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

/* A host stands out if it is more than twice as late as three quarters of the others are, by a share that matters. The
 * latest is named if it is late again and again or, failing that, if it is the only one. */
static void choose_straggler(struct pool *pool, const struct fleet *fleet, struct straggling *out)
{
    VEC(int64_t) lates = {0};
    for (size_t i = 0; i < fleet->hosts.count; i++)
        if (out->by_host[i].meetings)
            VEC_PUSH(pool, lates, out->by_host[i].late_ps);
    if (lates.count < 2)
        return;
    VEC_SORT(lates, compare_times);
    size_t others = lates.count - 1, standing = 0;
    int64_t median_ps = lates.items[(others - 1) / 2], upper_ps = lates.items[(3 * others - 1) / 4];
    ptrdiff_t latest = -1, latest_recurring = -1;
    for (size_t i = 0; i < fleet->hosts.count; i++) {
        struct lateness *own = &out->by_host[i];
        own->stands_out = own->late_ps / 2 > upper_ps && (double)(own->late_ps - median_ps) >=
                                                             LEAST_SHARE * (double)working_span(&fleet->hosts.items[i]);
        if (!own->stands_out)
            continue;
        standing++;
        latest = (ptrdiff_t)i;
        if (recurs(&fleet->hosts.items[i], own) &&
            (latest_recurring < 0 || own->late_ps > out->by_host[latest_recurring].late_ps))
            latest_recurring = (ptrdiff_t)i;
    }
    bool is_lone =
        standing == 1 && !is_first_of_its_device(&fleet->hosts.items[latest], out->by_host[latest].worst.call);
    ptrdiff_t chosen = latest_recurring >= 0 ? latest_recurring : is_lone ? latest : -1;
    out->lacks_quorum = chosen >= 0 && !has_quorum(fleet, out->by_host[chosen].worst);
    if (chosen < 0 || out->lacks_quorum)
        return;
    out->straggler = &fleet->hosts.items[chosen];
    out->excess_ps = out->by_host[chosen].late_ps - median_ps;
    out->span_ps = working_span(out->straggler);
    out->others = standing - 1;
}

static int64_t idle_cause_total(const struct fleet_part *part, const char *name)
{
    VEC_EACH (idle_cause, part->idle_causes)
        if (text_is(idle_cause->name, name))
            return idle_cause->total_ps;
    return 0;
}

/* NULL if it has none. */
static const struct fleet_device *busiest_device(const struct fleet_part *part)
{
    const struct fleet_device *busiest = NULL;
    VEC_EACH (device, part->devices)
        if (device->leads && (!busiest || device->whole.work_ps > busiest->whole.work_ps))
            busiest = device;
    return busiest;
}

/* Over the hosts other than the straggler that met any: of a pastime or, without a name, of the busiest device's work.
 */
static int64_t median_of_others(struct pool *pool, const struct fleet *fleet, const struct straggling *found,
                                const char *name)
{
    VEC(int64_t) totals = {0};
    for (size_t i = 0; i < fleet->hosts.count; i++) {
        const struct fleet_part *part = fleet->hosts.items[i].part;
        if (!found->by_host[i].meetings || &fleet->hosts.items[i] == found->straggler)
            continue;
        const struct fleet_device *busiest = busiest_device(part);
        VEC_PUSH(pool, totals, name ? idle_cause_total(part, name) : busiest ? busiest->whole.work_ps : 0);
    }
    return totals.count ? quantile(totals.items, totals.count, 0.5) : 0;
}

static int compare_surpluses(const void *a, const void *b)
{
    const struct surplus *x = a, *y = b;
    return x->excess_ps != y->excess_ps ? COMPARE(y->excess_ps, x->excess_ps)
                                        : strcmp(x->name ? x->name : "", y->name ? y->name : "");
}

static void find_doing(struct pool *pool, const struct fleet *fleet, struct straggling *out)
{
    const struct fleet_part *part = out->straggler->part;
    int64_t offset_ps = out->straggler->member->offset_ps;
    VEC_EACH (idle_cause, part->idle_causes)
        VEC_PUSH(pool, out->doing,
                 (struct surplus){idle_cause->name,
                                  NULL,
                                  idle_cause->activity,
                                  idle_cause->total_ps - median_of_others(pool, fleet, out, idle_cause->name),
                                  {idle_cause->longest.start_ps + offset_ps, idle_cause->longest.end_ps + offset_ps}});
    const struct fleet_device *busiest = busiest_device(part);
    if (busiest)
        VEC_PUSH(pool, out->doing,
                 (struct surplus){.device = busiest->name,
                                  .activity = ACTIVITY_COMPUTE,
                                  .excess_ps = busiest->whole.work_ps - median_of_others(pool, fleet, out, NULL)});
    VEC_SORT(out->doing, compare_surpluses);
    size_t kept = 0;
    while (kept < MIN(out->doing.count, MAX_DOING) && out->doing.items[kept].excess_ps > out->excess_ps / 10)
        kept++;
    out->doing.count = kept;
}

static const char *describe(struct pool *pool, const struct fleet *fleet, const struct straggling *found)
{
    const struct lateness *lateness = &found->by_host[found->straggler - fleet->hosts.items];
    const struct surplus *top = found->doing.count ? found->doing.items : NULL;
    struct buffer text = {.pool = pool};
    buffer_add_format(&text, "The other hosts wait %s for %s, which holds up %zu of %zu collectives.",
                      text_duration(pool, (double)found->excess_ps),
                      text_shorten(pool, found->straggler->member->name, NAME_BYTES), lateness->notable,
                      lateness->meetings);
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
                          text_shorten(pool, top->name + (top->name[0] == '$'), NAME_BYTES));
    if (found->others)
        buffer_add_format(&text, " %zu more %s late too.", found->others, found->others > 1 ? "hosts are" : "host is");
    return buffer_text(&text);
}

struct straggling *find_straggler(struct pool *pool, const struct fleet *fleet)
{
    struct straggling *out = NEW(pool, struct straggling);
    out->by_host = NEW_ARRAY(pool, struct lateness, fleet->hosts.count);
    parallel_for(fleet->hosts.count, weigh_host, &(struct weighing){pool, fleet, out->by_host});
    choose_straggler(pool, fleet, out);
    if (out->straggler) {
        find_doing(pool, fleet, out);
        out->text = describe(pool, fleet, out);
    }
    return out;
}
