#include "processing/analysis/parallelism/megascale.h"

#include <inttypes.h>
#include <math.h>

#include "processing/aggregate/host_labels.h"
#include "processing/aggregate/reduce.h"
#include "processing/analysis/parallelism/slice_transfers.h"

struct megascale_sum {
    struct slice_transfer_totals totals;
    const struct session_host *worst_member; /* to whose time `totals.worst` refers */
};

struct megascale_merger {
    struct pool *pool;
    const struct selection *selection;
    const char *const *labels;
    struct megascale_report *report;
    VEC(struct megascale_sum) transfers;
    struct map numbers;
    struct megascale_sum total;
};

static void add_messages(struct message_totals *sum, const struct message_totals *more)
{
    sum->count += more->count;
    sum->timed_count += more->timed_count;
    sum->bytes += more->bytes;
    sum->timed_bytes += more->timed_bytes;
    sum->duration_ps += more->duration_ps;
    sum->longest_ps = MAX(sum->longest_ps, more->longest_ps);
    sum->busy_ps += more->busy_ps;
}

static void add_totals(struct megascale_sum *sum, const struct slice_transfer_totals *more,
                       const struct session_host *member)
{
    struct slice_transfer_totals *totals = &sum->totals;
    for (size_t part = 0; part < TRANSFER_PART_COUNT; part++)
        totals->op_ps[part] += more->op_ps[part];
    totals->count += more->count;
    totals->observed_ps += more->observed_ps;
    totals->stall_ps += more->stall_ps;
    totals->slack_ps += more->slack_ps;
    totals->sent_bytes += more->sent_bytes;
    if (more->count && (!sum->worst_member || more->worst_stall_ps > totals->worst_stall_ps)) {
        sum->worst_member = member;
        totals->worst_stall_ps = more->worst_stall_ps;
        totals->worst = more->worst;
    }
    add_messages(&totals->received, &more->received);
    add_messages(&totals->sent, &more->sent);
}

static wide_t stall_sum_ps(const struct slice_transfer_totals *totals)
{
    wide_t sum_ps = 0;
    for (size_t part = 0; part < TRANSFER_PART_COUNT; part++)
        sum_ps += totals->op_ps[part];
    return sum_ps;
}

static bool has_ops(const struct slice_transfer_totals *totals)
{
    return totals->count || stall_sum_ps(totals);
}

static bool is_empty(const struct slice_transfer_totals *totals)
{
    return !has_ops(totals) && !totals->received.count && !totals->sent.count;
}

static wide_t mean_ps(wide_t sum_ps, int64_t count)
{
    return count ? sum_ps / count : TIME_UNKNOWN;
}

static double rate_per_s(double bytes, wide_t time_ps)
{
    return time_ps > 0 ? bytes / (double)time_ps * 1e12 : NAN;
}

static struct megascale_row row_of(const struct megascale_sum *sum)
{
    const struct slice_transfer_totals *totals = &sum->totals;
    const struct message_totals *received = &totals->received, *sent = &totals->sent;
    int64_t once = has_ops(totals); /* A mean over one is the sum, and over none is unknown. */
    const struct session_host *worst = sum->worst_member;
    return (struct megascale_row){
        .name = totals->rendezvous,
        .type = totals->type,
        .group_size = totals->group_size,
        .count = totals->count,
        .total_stall_ps = mean_ps(stall_sum_ps(totals), once),
        .send_ps = mean_ps(totals->op_ps[TRANSFER_SEND], once),
        .send_done_ps = mean_ps(totals->op_ps[TRANSFER_SEND_DONE], once),
        .recv_ps = mean_ps(totals->op_ps[TRANSFER_RECV], once),
        .recv_done_ps = mean_ps(totals->op_ps[TRANSFER_RECV_DONE], once),
        .observed_ps = mean_ps(totals->observed_ps, totals->count),
        .stall_ps = mean_ps(totals->stall_ps, totals->count),
        .slack_ps = mean_ps(totals->slack_ps, totals->count),
        .bytes = totals->count ? round(totals->sent_bytes / (double)totals->count) : NAN,
        .required_bytes_per_s = rate_per_s(totals->sent_bytes, totals->slack_ps),
        .worst_host = worst ? worst->name : NULL,
        .worst_start_ps = worst ? member_session_ps(worst, totals->worst.start_ps) : TIME_UNKNOWN,
        .worst_ps = worst ? interval_length(totals->worst) : TIME_UNKNOWN,
        .message_count = received->count ? (double)received->count : NAN,
        .received_bytes = received->count ? received->bytes : NAN,
        .received_bytes_per_s = rate_per_s(received->timed_bytes, received->busy_ps),
        .sent_bytes = sent->count ? sent->bytes : NAN,
        .sent_bytes_per_s = rate_per_s(sent->timed_bytes, sent->busy_ps),
        .latency_ps = mean_ps(received->duration_ps, received->timed_count),
        .longest_latency_ps = received->timed_count ? received->longest_ps : TIME_UNKNOWN,
    };
}

static bool add_host(void *context, size_t place, const void *aggregate)
{
    struct megascale_merger *merger = context;
    const struct host_slice_transfers *own = aggregate;
    const struct session_host *member = merger->selection->hosts.items[place];
    struct megascale_sum host = {.totals = {.rendezvous = member->name}};
    VEC_EACH (transfer, own->transfers) {
        if (is_empty(transfer))
            continue;
        size_t number = map_number(merger->pool, &merger->numbers, hash_text(transfer->rendezvous, 0));
        if (number >= merger->transfers.count)
            VEC_PUSH(
                merger->pool, merger->transfers,
                (struct megascale_sum){.totals = {.rendezvous = transfer->rendezvous, .type = "", .group_size = NAN}});
        struct megascale_sum *sum = &merger->transfers.items[number];
        sum->totals.type = *sum->totals.type ? sum->totals.type : transfer->type;
        sum->totals.group_size = fmax(sum->totals.group_size, transfer->group_size);
        add_totals(sum, transfer, member);
        add_totals(&host, transfer, member);
    }
    if (is_empty(&host.totals))
        return false;
    /* The messages of different transfers are in flight together. */
    host.totals.received.busy_ps = own->receiving_ps;
    host.totals.sent.busy_ps = own->sending_ps;
    add_totals(&merger->total, &host.totals, member);
    merger->report->device_count += own->device_count;
    VEC_PUSH(merger->pool, merger->report->hosts, row_of(&host));
    VEC_LAST(merger->report->hosts).label = merger->labels[member->number];
    return true;
}

static void add_notes(struct pool *pool, const struct slice_transfer_totals *total, text_list *notes)
{
    int64_t untimed_count = total->received.count - total->received.timed_count;
    if (untimed_count)
        VEC_PUSH(pool, *notes,
                 text_format(pool,
                             "%" PRId64 " of %" PRId64
                             " messages have no duration, which happens if the sender's clock is ahead. "
                             "Rates and latencies leave those out, and the others may be off as well.",
                             untimed_count, total->received.count));
    if (total->count && !total->received.count)
        VEC_PUSH(pool, *notes,
                 "The capture holds none of the network's messages, so the rate that they reached is unknown.");
}

struct megascale_report *measure_megascale(struct pool *pool, const struct selection *selection)
{
    struct megascale_report *report = NEW(pool, struct megascale_report);
    struct megascale_merger merger = {.pool = pool,
                                      .selection = selection,
                                      .labels = session_host_labels(pool, selection->session),
                                      .report = report};
    struct reduction *reduction = reduction_new(pool, selection);
    reduction->has_one_question = true;
    reduce_hosts(reduction, &slice_transfers_aggregate, add_host, &merger);
    VEC_EACH (sum, merger.transfers)
        VEC_PUSH(pool, report->transfers, row_of(sum));
    report->total = row_of(&merger.total);
    add_notes(pool, &merger.total.totals, &report->notes);
    return report;
}
