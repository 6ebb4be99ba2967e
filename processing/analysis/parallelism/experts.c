#include "processing/analysis/parallelism/experts.h"

#include <math.h>

#include "processing/aggregate/reduce.h"
#include "processing/analysis/parallelism/expert_runs.h"

enum { NAME_BYTES = 70 };

/* Work is uneven from this ratio to the mean on. */
#define UNEVEN_RATIO 1.1

/* The work that one device did before one of its calls. */
struct expert_turn {
    size_t call;
    wide_t busy_ps;
    double received_bytes;
};

struct expert_device {
    const struct fleet_host *host;
    uint32_t number;
    wide_t expert_ps;
    double received_bytes;
    VEC(struct expert_turn) turns; /* one for each call that may be an exchange, even if no work came before it */
};

struct expert_exchange {
    wide_t sum_ps, most_ps;
    double received_bytes; /* NaN unless it is known for every member that worked */
    uint32_t member_count;
    bool is_counted;
};

struct expert_merger {
    struct pool *pool;
    const struct fleet *fleet;
    VEC(struct expert_device) devices;
    struct expert_exchange *exchanges; /* by instance */
};

static double add_known(double sum, double amount)
{
    return isnan(sum) ? amount : isnan(amount) ? sum : sum + amount;
}

static bool may_be_exchange(enum collective_type type, bool has_all_to_alls)
{
    return has_all_to_alls ? type == COLLECTIVE_ALL_TO_ALL || type == COLLECTIVE_BARRIER
                           : collective_ends_together(type) && !collective_is_between_peers(type);
}

/* The device's calls are the rows from `first` up to `end`. */
static void add_turns(struct expert_merger *merger, struct expert_device *device, const struct device_expert_runs *own,
                      size_t first, size_t end)
{
    const struct fleet_host *host = device->host;
    bool has_all_to_alls = false;
    for (size_t call = first; call < end; call++)
        has_all_to_alls |= call_collective(host, call)->type == COLLECTIVE_ALL_TO_ALL;
    size_t next = 0;
    for (size_t call = first; call < end; call++) {
        if (!may_be_exchange(call_collective(host, call)->type, has_all_to_alls))
            continue;
        struct expert_turn turn = {call, 0, NAN};
        for (; next < own->runs.count && own->runs.items[next].start_ps < host->collectives->calls.starts_ps[call];
             next++) {
            turn.busy_ps += own->runs.items[next].busy_ps;
            turn.received_bytes = add_known(turn.received_bytes, own->runs.items[next].received_bytes);
        }
        /* All members must agree on whether an exchange is selected, so its end decides. */
        int64_t end_ps = call_instance(merger->fleet, host, call)->first_end_ps;
        const struct selection *selection = merger->fleet->selection;
        if (selection->has_window && (end_ps <= selection->window.start_ps || end_ps > selection->window.end_ps))
            continue;
        struct expert_exchange *exchange = &merger->exchanges[host->instance_numbers[call]];
        exchange->member_count++;
        exchange->sum_ps += turn.busy_ps;
        exchange->most_ps = MAX(exchange->most_ps, turn.busy_ps);
        exchange->received_bytes += turn.busy_ps ? turn.received_bytes : 0;
        VEC_PUSH(merger->pool, device->turns, turn);
    }
}

static bool add_host(void *context, size_t place, const void *aggregate)
{
    struct expert_merger *merger = context;
    const host_expert_runs *runs = aggregate;
    const struct fleet_host *host = &merger->fleet->hosts.items[place];
    const struct collective_calls *calls = &host->collectives->calls;
    size_t end = 0;
    for (uint32_t number = 0; number < MIN(runs->count, host->collectives->devices.count); number++) {
        size_t first = end;
        while (end < calls->count && calls->device_numbers[end] == number)
            end++;
        if (runs->items[number].runs.count == 0)
            continue;
        struct expert_device device = {.host = host, .number = number, .received_bytes = NAN};
        VEC_EACH (run, runs->items[number].runs)
            if (interval_touches(host->window, run->start_ps, run->start_ps)) {
                device.expert_ps += run->busy_ps;
                device.received_bytes = add_known(device.received_bytes, run->received_bytes);
            }
        add_turns(merger, &device, &runs->items[number], first, end);
        VEC_PUSH(merger->pool, merger->devices, device);
    }
    return false;
}

/* The sums over the exchanges of the selected devices. */
struct exchange_totals {
    double most_ps, mean_ps;
    int64_t count;
};

static struct expert_row row_of(struct expert_merger *merger, const struct expert_device *device,
                                struct exchange_totals *totals)
{
    const struct fleet_host *host = device->host;
    double own_ps = 0, mean_ps = 0, own_bytes = 0, mean_bytes = 0, count = 0, busiest_count = 0;
    wide_t waiting_ps = 0;
    VEC_EACH (turn, device->turns) {
        struct expert_exchange *exchange = &merger->exchanges[host->instance_numbers[turn->call]];
        if (exchange->member_count < 2 || exchange->sum_ps == 0)
            continue;
        count++;
        busiest_count += turn->busy_ps == exchange->most_ps;
        own_ps += (double)turn->busy_ps;
        mean_ps += (double)exchange->sum_ps / exchange->member_count;
        if (!isnan(exchange->received_bytes)) {
            own_bytes += turn->busy_ps ? turn->received_bytes : 0;
            mean_bytes += exchange->received_bytes / exchange->member_count;
        }
        int64_t wait_ps =
            MIN(call_wait_ps(merger->fleet, host, turn->call), host->collectives->calls.exposed_ps[turn->call]);
        waiting_ps += MIN(wait_ps, exchange->most_ps - turn->busy_ps);
        if (!exchange->is_counted) {
            totals->count++;
            totals->most_ps += (double)exchange->most_ps;
            totals->mean_ps += (double)exchange->sum_ps / exchange->member_count;
        }
        exchange->is_counted = true;
    }
    const char *name = host->collectives->devices.items[device->number].name;
    return (struct expert_row){.id = text_format(merger->pool, "%s %s", host->member->name, name),
                               .host = host->member->name,
                               .label = host->label,
                               .device = name,
                               .expert_ps = device->expert_ps,
                               .load = count ? own_ps / mean_ps : NAN,
                               .busiest_share = count ? busiest_count / count : NAN,
                               .waiting_ps = count ? waiting_ps : TIME_UNKNOWN,
                               .received_bytes = device->received_bytes,
                               .received_load = mean_bytes > 0 ? own_bytes / mean_bytes : NAN};
}

static const char *describe_balance(struct pool *pool, struct expert_report *report)
{
    if (report->exchange_count == 0)
        return "No other member of these exchanges was recorded, so the work cannot be compared. Open the files of all "
               "ranks together.";
    if (report->imbalance < UNEVEN_RATIO)
        return "The experts' work is even: in the mean exchange, no device has a tenth more than the mean one.";
    const struct expert_row *top = NULL;
    VEC_EACH (row, report->rows)
        top = row->load >= UNEVEN_RATIO && (!top || row->load > top->load) ? row : top;
    struct buffer text = {.pool = pool};
    buffer_add_format(&text,
                      "The busiest device of an exchange spends %.2f times as long in its experts as the mean one.",
                      report->imbalance);
    if (!top) {
        buffer_add_text(&text, " None of these devices is busier than the others over the whole time.");
        return buffer_text(&text);
    }
    report->busiest = top->id;
    buffer_add_format(&text, " Over the whole time, %s of %s has %.2f times the mean work.",
                      text_shorten(pool, top->device, NAME_BYTES), text_shorten(pool, top->label, NAME_BYTES),
                      top->load);
    /* The tokens explain the work if they account for half of the excess. */
    if (top->received_load - 1 >= (top->load - 1) / 2)
        buffer_add_format(&text, " It receives %.2f times the mean bytes, so the router favours its experts.",
                          top->received_load);
    else if (!isnan(top->received_load))
        buffer_add_format(&text, " It receives only %.2f times the mean bytes, so the device is slow.",
                          top->received_load);
    return buffer_text(&text);
}

struct expert_report *measure_experts(struct pool *pool, const struct fleet *fleet)
{
    struct expert_merger merger = {pool, fleet, {0}, NEW_ARRAY(pool, struct expert_exchange, fleet->instances.count)};
    struct selection all = {.session = fleet->selection->session};
    VEC_EACH (host, fleet->hosts)
        VEC_PUSH(pool, all.hosts, host->member);
    struct reduction *reduction = reduction_new(pool, &all);
    reduction->has_one_question = true;
    reduce_hosts(reduction, &expert_runs_aggregate, add_host, &merger);

    struct expert_report *report = NEW(pool, struct expert_report);
    struct exchange_totals totals = {0};
    int64_t compared_count = 0;
    VEC_EACH (device, merger.devices) {
        bool is_chosen = fleet_chosen_devices(pool, fleet, device->host)[device->number];
        report->omits_devices |= !is_chosen;
        if (!is_chosen || device->expert_ps == 0)
            continue;
        struct expert_row row = row_of(&merger, device, &totals);
        report->expert_ps += row.expert_ps;
        report->waiting_ps += isnan(row.load) ? 0 : row.waiting_ps;
        compared_count += !isnan(row.load);
        VEC_PUSH(pool, report->rows, row);
    }
    report->expert_ps = report->rows.count ? report->expert_ps / (wide_t)report->rows.count : TIME_UNKNOWN;
    report->waiting_ps = compared_count ? report->waiting_ps / compared_count : TIME_UNKNOWN;
    report->exchange_count = totals.count;
    report->imbalance = totals.count ? totals.most_ps / totals.mean_ps : NAN;
    report->verdict = report->rows.count ? describe_balance(pool, report) : NULL;
    return report;
}
