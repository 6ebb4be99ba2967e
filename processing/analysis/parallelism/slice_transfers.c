#include "processing/analysis/parallelism/slice_transfers.h"

#include <math.h>

#include "processing/derive/arguments.h"
#include "processing/derive/attribution/attribution.h"
#include "processing/derive/device_work.h"

enum { NAME_BYTES = 200 };

/* One run of a transfer on the device that is being read. */
struct open_slice_transfer {
    uint32_t device; /* 1 + the number of the device that the other members describe */
    bool has_send;
    bool awaits_send_done; /* the transfer was counted before its send-done ran */
    int64_t send_start_ps;
    wide_t ops_before_ps; /* the device's time in the ops of all transfers, up to the send */
    wide_t stall_ps;
};

struct slice_transfer_state {
    struct slice_transfer_totals totals;
    struct str type; /* as the HLO spells it */
    struct open_slice_transfer open;
    struct message_totals messages[MESSAGE_KIND_COUNT];
    interval_list in_flight[MESSAGE_KIND_COUNT];
};

struct transfer_op {
    struct megascale_op parsed;
    uint64_t keys[2];                      /* that link a done op to its start: by channel, and by operand */
    struct slice_transfer_state *transfer; /* NULL for a done op whose start has not been met */
};

struct slice_transfer_finder {
    struct pool *scratch;
    const struct host *host;
    struct interval window;
    VEC(struct slice_transfer_state *) transfers;
    struct map by_rendezvous, by_start, ops_by_label;
    bool has_kind[MESSAGE_KIND_COUNT];
};

static bool window_holds_end(struct interval window, int64_t end_ps)
{
    return end_ps > window.start_ps && end_ps <= window.end_ps;
}

static struct slice_transfer_state *transfer_named(struct slice_transfer_finder *finder, struct str rendezvous)
{
    size_t number =
        map_number(finder->scratch, &finder->by_rendezvous, hash_bytes(rendezvous.data, rendezvous.size, 0));
    if (number == finder->transfers.count) {
        struct slice_transfer_state *transfer = NEW(finder->scratch, struct slice_transfer_state);
        transfer->totals =
            (struct slice_transfer_totals){.rendezvous = text_clean(finder->scratch, rendezvous), .group_size = NAN};
        transfer->type = str_of("");
        VEC_PUSH(finder->scratch, finder->transfers, transfer);
    }
    return finder->transfers.items[number];
}

static void describe_transfer(struct slice_transfer_finder *finder, const struct transfer_op *op,
                              struct event_ref event)
{
    static const char *const keys[] = {MEGASCALE_GROUPS_KEY};
    const char *groups;
    event_arguments(finder->scratch, finder->host, event, keys, 1, &groups);
    struct slice_transfer_state *transfer = op->transfer;
    transfer->type = transfer->type.size ? transfer->type : op->parsed.type;
    const double sizes[] = {op->parsed.group_size, megascale_group_size(groups)};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        transfer->totals.group_size = isnan(sizes[i]) ? transfer->totals.group_size : sizes[i];
}

/* Returns false if the event is none of the four ops. */
static bool parse_op(struct slice_transfer_finder *finder, struct event event, struct transfer_op *op)
{
    if (event.label->kind != KIND_OP ||
        !op_may_be_transfer_part(event.label->name, event.label->facts[FACT_HLO_CATEGORY]))
        return false;
    const struct op_site *site = attribution_site_of_work(host_attribution(finder->host), event);
    const char *line = site ? site_hlo(finder->scratch, finder->host, site) : NULL;
    if (!line || !megascale_op_parse(line, &op->parsed))
        return false;
    /* The line that a capture stores with an op may lack the attributes. */
    const struct instruction *instruction = op->parsed.rendezvous.size ? NULL : site_instruction(finder->host, site);
    if (instruction)
        megascale_op_parse(instruction_text(finder->scratch, instruction), &op->parsed);
    bool starts = op->parsed.part == TRANSFER_SEND || op->parsed.part == TRANSFER_RECV;
    uint64_t program = hash_text(site->program_id, 0);
    struct str channel = op->parsed.channel, start = starts ? str_of(site->name) : op->parsed.operand;
    op->keys[1] = hash_bytes(start.data, start.size, program);
    op->keys[0] = channel.size ? hash_bytes(channel.data, channel.size, program + 1) : op->keys[1];
    if (op->parsed.rendezvous.size == 0)
        return !starts;
    op->transfer = transfer_named(finder, op->parsed.rendezvous);
    describe_transfer(finder, op, event.ref);
    for (size_t i = 0; starts && i < COUNT_OF(op->keys); i++)
        map_claim(finder->scratch, &finder->by_start, op->keys[i])->pointer = op->transfer;
    return true;
}

/* Returns NULL unless the event is a part of a transfer between slices. */
static const struct transfer_op *transfer_op_of(struct slice_transfer_finder *finder, struct event event)
{
    static struct transfer_op other_op;
    struct transfer_op *op = map_get_pointer(&finder->ops_by_label, event.label->id);
    if (!op) {
        struct transfer_op parsed = {0};
        op = &other_op;
        if (parse_op(finder, event, &parsed))
            *(op = NEW(finder->scratch, struct transfer_op)) = parsed;
        map_claim(finder->scratch, &finder->ops_by_label, event.label->id)->pointer = op;
    }
    for (size_t i = 0; op != &other_op && !op->transfer && i < COUNT_OF(op->keys); i++)
        op->transfer = map_get_pointer(&finder->by_start, op->keys[i]);
    return op->transfer ? op : NULL;
}

static void count_transfer(const struct transfer_op *op, struct event recv_done, wide_t ops_ps)
{
    struct slice_transfer_totals *totals = &op->transfer->totals;
    const struct open_slice_transfer *open = &op->transfer->open;
    totals->observed_ps += recv_done.end_ps - open->send_start_ps;
    totals->stall_ps += open->stall_ps;
    totals->slack_ps += MAX(recv_done.start_ps - open->send_start_ps - (ops_ps - open->ops_before_ps), 0);
    double received_bytes =
        op->parsed.result_bytes > 0 && op->parsed.result_bytes < 0x1p62 ? op->parsed.result_bytes : NAN;
    totals->sent_bytes += megascale_sent_bytes(op->transfer->type, received_bytes, totals->group_size);
    if (totals->count++ == 0 || open->stall_ps > totals->worst_stall_ps) {
        totals->worst_stall_ps = open->stall_ps;
        totals->worst = (struct interval){open->send_start_ps, recv_done.end_ps};
    }
}

/* `ops_ps` is the device's time in the ops of all transfers before this op. */
static void add_op(struct slice_transfer_finder *finder, const struct transfer_op *op, struct event event,
                   wide_t ops_ps)
{
    struct open_slice_transfer *open = &op->transfer->open;
    enum transfer_part part = op->parsed.part;
    op->transfer->totals.op_ps[part] += interval_overlap(finder->window, event.start_ps, event.end_ps);
    if (part == TRANSFER_SEND_DONE && !open->has_send) {
        op->transfer->totals.stall_ps += open->awaits_send_done ? event_duration(event) : 0;
        open->awaits_send_done = false;
        return;
    }
    if (part == TRANSFER_SEND) {
        /* The collector lost the recv-done of a send that is still open. */
        open->stall_ps = open->has_send ? 0 : open->stall_ps;
        open->has_send = true;
        open->send_start_ps = event.start_ps;
        open->ops_before_ps = ops_ps;
    }
    open->stall_ps += event_duration(event);
    if (part != TRANSFER_RECV_DONE)
        return;
    bool is_counted = open->has_send && window_holds_end(finder->window, event.end_ps);
    if (is_counted)
        count_transfer(op, event, ops_ps);
    *open = (struct open_slice_transfer){.device = open->device, .awaits_send_done = is_counted};
}

/* Returns whether the device ran any of the ops within the window. */
static bool add_device(struct slice_transfer_finder *finder, const struct device *device)
{
    wide_t ops_ps = 0;
    bool has_ops = false;
    EACH_DEVICE_WORK (event, finder->scratch, device) {
        /* A done op that does not name its rendezvous is classified as a copy to or from the host. */
        if (!(event.label->traits & (ACTIVITY_BIT(ACTIVITY_COMMUNICATION) | ACTIVITY_BIT(ACTIVITY_COPY))))
            continue;
        const struct transfer_op *op = transfer_op_of(finder, event);
        if (!op)
            continue;
        if (op->transfer->open.device != device->number + 1)
            op->transfer->open = (struct open_slice_transfer){.device = device->number + 1};
        add_op(finder, op, event, ops_ps);
        ops_ps += event_duration(event);
        has_ops |= interval_touches(finder->window, event.start_ps, event.end_ps);
    }
    return has_ops;
}

static void add_message(struct slice_transfer_finder *finder, enum message_kind kind, struct event event,
                        const struct megascale_message *message)
{
    int64_t end_ps = message->ends_at_start ? event.start_ps : event.end_ps;
    finder->has_kind[kind] = true;
    if (!window_holds_end(finder->window, end_ps))
        return;
    struct slice_transfer_state *transfer = transfer_named(finder, message->rendezvous);
    struct message_totals *totals = &transfer->messages[kind];
    totals->count++;
    totals->bytes += message->bytes;
    if (isnan(message->duration_ps))
        return;
    int64_t duration_ps = (int64_t)message->duration_ps;
    totals->timed_count++;
    totals->timed_bytes += message->bytes;
    totals->duration_ps += duration_ps;
    totals->longest_ps = MAX(totals->longest_ps, duration_ps);
    VEC_PUSH(finder->scratch, transfer->in_flight[kind], (struct interval){end_ps - duration_ps, end_ps});
}

static void add_thread(struct slice_transfer_finder *finder, const struct track *track)
{
    EACH_EVENT (event, events_of(track, ANY_TRAITS)) {
        enum message_kind kind = megascale_message_kind(event.label->name);
        if (kind == MESSAGE_NONE)
            continue;
        struct pool *pool = pool_new(finder->scratch);
        const char *values[MEGASCALE_MESSAGE_KEY_COUNT];
        event_arguments(pool, finder->host, event.ref, megascale_message_keys, MEGASCALE_MESSAGE_KEY_COUNT, values);
        struct megascale_message message;
        if (megascale_message_parse(kind, values, &message))
            add_message(finder, kind, event, &message);
        pool_free(pool);
    }
}

static wide_t union_length_ps(interval_list *intervals)
{
    wide_t length_ps = 0;
    intervals_merge(intervals);
    VEC_EACH (interval, *intervals)
        length_ps += interval_length(*interval);
    return length_ps;
}

/* Sets each transfer's time with messages of this kind in flight, and returns that time for the whole host. */
static wide_t measure_busy_time(struct slice_transfer_finder *finder, enum message_kind kind)
{
    interval_list all = {0};
    VEC_EACH (transfer, finder->transfers) {
        (*transfer)->messages[kind].busy_ps = union_length_ps(&(*transfer)->in_flight[kind]);
        VEC_EACH (interval, (*transfer)->in_flight[kind])
            VEC_PUSH(finder->scratch, all, *interval);
    }
    return union_length_ps(&all);
}

static void map_transfers(struct aggregator *aggregator, void *aggregate)
{
    struct host_slice_transfers *out = aggregate;
    const struct host *host = aggregator->member->host;
    struct slice_transfer_finder finder = {.scratch = pool_new(aggregator->pool),
                                           .host = host,
                                           .window =
                                               selection_chosen_window(&aggregator->selection, aggregator->member)};
    VEC_EACH (device, host_devices(host)->all)
        if (device->process->kind == PROCESS_TENSOR_CORE && selection_has_device(&aggregator->selection, device))
            out->device_count += add_device(&finder, device);
    VEC_EACH (track, host->tracks)
        if ((*track)->role == ROLE_THREAD && host_info_of(host)->parallelism_signs & SIGN_SLICES)
            add_thread(&finder, *track);
    /* A capture may record each message in both ways. */
    enum message_kind receives = finder.has_kind[MESSAGE_TRACE_RECEIVE] ? MESSAGE_TRACE_RECEIVE : MESSAGE_HOST_RECEIVE;
    out->receiving_ps = measure_busy_time(&finder, receives);
    out->sending_ps = measure_busy_time(&finder, MESSAGE_TRACE_SEND);
    VEC_EACH (transfer, finder.transfers) {
        struct slice_transfer_totals totals = (*transfer)->totals;
        totals.rendezvous =
            text_copy(aggregator->pool, str_of(text_shorten(finder.scratch, totals.rendezvous, NAME_BYTES)));
        totals.type = megascale_type_name(aggregator->pool, (*transfer)->type);
        totals.received = (*transfer)->messages[receives];
        totals.sent = (*transfer)->messages[MESSAGE_TRACE_SEND];
        VEC_PUSH(aggregator->pool, out->transfers, totals);
    }
    pool_free(finder.scratch);
}

static void code_messages(struct codec *codec, struct message_totals *totals)
{
    code_tally(codec, &totals->count);
    code_tally(codec, &totals->timed_count);
    code_amount(codec, &totals->bytes);
    code_amount(codec, &totals->timed_bytes);
    code_wide(codec, &totals->duration_ps);
    code_wide(codec, &totals->longest_ps);
    code_wide(codec, &totals->busy_ps);
}

static void code_transfers(struct codec *codec, const struct host_info *info, void *aggregate)
{
    (void)info;
    struct host_slice_transfers *own = aggregate;
    CODE_EACH (codec, totals, own->transfers) {
        code_text(codec, &totals->rendezvous);
        code_text(codec, &totals->type);
        code_amount(codec, &totals->group_size);
        for (size_t part = 0; part < TRANSFER_PART_COUNT; part++)
            code_wide(codec, &totals->op_ps[part]);
        code_tally(codec, &totals->count);
        code_wide(codec, &totals->observed_ps);
        code_wide(codec, &totals->stall_ps);
        code_wide(codec, &totals->slack_ps);
        code_amount(codec, &totals->sent_bytes);
        code_wide(codec, &totals->worst_stall_ps);
        code_interval(codec, &totals->worst);
        code_messages(codec, &totals->received);
        code_messages(codec, &totals->sent);
    }
    code_wide(codec, &own->receiving_ps);
    code_wide(codec, &own->sending_ps);
    code_tally(codec, &own->device_count);
}

const struct host_aggregate_type slice_transfers_aggregate = {.name = "slice transfers",
                                                              .size = sizeof(struct host_slice_transfers),
                                                              .map = map_transfers,
                                                              .code = code_transfers,
                                                              .is_cached = true};
