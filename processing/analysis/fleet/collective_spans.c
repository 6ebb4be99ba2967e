#include "processing/analysis/fleet/collective_spans.h"

#include "processing/derive/device_work.h"
#include "processing/semantics/ops/collective_names.h"

enum { MAX_IN_FLIGHT = 256 };

/* An op that waits for a transfer takes less than this if the transfer is already over. */
#define NO_WAIT_PS ((int64_t)2000000)

struct open_transfer {
    size_t span;           /* a position in the device's spans */
    const char *latest_op; /* the name of its start, or of its latest update */
};

struct span_finder {
    struct collective_op_cache *ops;
    struct device_spans *device;
    size_t in_flight_count;
    struct open_transfer in_flight[MAX_IN_FLIGHT]; /* oldest first */
};

static void remove_in_flight(struct span_finder *finder, size_t position)
{
    memmove(finder->in_flight + position, finder->in_flight + position + 1,
            (--finder->in_flight_count - position) * sizeof *finder->in_flight);
}

static const char *number_in_name(const char *op_name)
{
    const char *dot = strrchr(op_name, '.');
    return dot ? dot : "";
}

/* Returns the position in `in_flight` of the transfer that an update or a done belongs to, or -1. That is the transfer
 * which its operand names. A loop or a tuple may pass a transfer on under another name, so failing that it is one with
 * the same stem or type: one with the same number in its name, or else the oldest. */
static ptrdiff_t find_started_transfer(const struct span_finder *finder, const struct collective_op *later)
{
    ptrdiff_t best = -1;
    int best_score = 0;
    for (size_t i = 0; i < finder->in_flight_count; i++) {
        const struct collective_op *start = finder->device->spans.items[finder->in_flight[i].span].op;
        if (!text_is(start->collective.program_id, later->collective.program_id))
            continue;
        if (text_is(finder->in_flight[i].latest_op, later->earlier_op))
            return (ptrdiff_t)i;
        int score = start->stem_hash == later->stem_hash ? 2 : start->collective.type == later->collective.type;
        if (score && text_is(number_in_name(start->collective.name), number_in_name(later->collective.name)))
            score += 2;
        best = score > best_score ? (ptrdiff_t)i : best;
        best_score = MAX(best_score, score);
    }
    /* If the operand is a start that is not in flight, the transfer began before the recording. */
    return op_name_starts_transfer(later->earlier_op) ? -1 : best;
}

static void add_event(struct span_finder *finder, struct event event)
{
    struct collective_op *op = collective_op_of(finder->ops, event.ref);
    int64_t own_ps = event_duration(event);
    ptrdiff_t started = op->phase == ASYNC_UPDATE || op->phase == ASYNC_DONE ? find_started_transfer(finder, op) : -1;
    if (started >= 0) {
        struct collective_span *call = &finder->device->spans.items[finder->in_flight[started].span];
        call->end_ps = MAX(call->end_ps, event.end_ps);
        call->own_ps = MIN(call->own_ps + own_ps, call->end_ps - call->start_ps);
        call->op->collective.flags |= COLLECTIVE_ASYNC;
        op->start = call->op->phase == ASYNC_START ? call->op : op->start;
        finder->in_flight[started].latest_op = op->collective.name;
        if (op->phase == ASYNC_DONE) {
            call->ends_late = own_ps < NO_WAIT_PS || call->op->phase != ASYNC_START;
            remove_in_flight(finder, (size_t)started);
        }
        return;
    }
    if (op->phase == ASYNC_START || op->phase == ASYNC_UPDATE) {
        if (finder->in_flight_count == MAX_IN_FLIGHT)
            remove_in_flight(finder, 0);
        finder->in_flight[finder->in_flight_count++] =
            (struct open_transfer){finder->device->spans.count, op->collective.name};
    }
    VEC_PUSH(finder->ops->scratch, finder->device->spans,
             (struct collective_span){.start_ps = event.start_ps,
                                      .end_ps = event.end_ps,
                                      .own_ps = own_ps,
                                      .op = op,
                                      .track = event.ref.track,
                                      .ends_late = op->phase != ASYNC_WHOLE});
}

/* If the CPU stands in as the device, its collectives are the ranges on the communication library's threads. */
static void add_cpu_calls(struct span_finder *finder)
{
    struct pool *scratch = finder->ops->scratch;
    struct device threads = {.traits = ACTIVITY_BIT(ACTIVITY_COMMUNICATION)};
    VEC_EACH (track, finder->ops->host->tracks)
        if ((*track)->role == ROLE_THREAD && (*track)->stats.traits & threads.traits)
            VEC_PUSH(scratch, threads.tracks, *track);
    EACH_DEVICE_EVENT (event, scratch, &threads)
        if (annotation_is_cpu_collective(event.label->name))
            add_event(finder, event);
}

static void add_device_calls(struct span_finder *finder, const struct device *device)
{
    struct pool *scratch = finder->ops->scratch;
    struct device communicating = *device;
    communicating.tracks = (track_vec){0};
    VEC_EACH (track, device->tracks)
        if ((*track)->stats.traits & ACTIVITY_BIT(ACTIVITY_COMMUNICATION))
            VEC_PUSH(scratch, communicating.tracks, *track);
    EACH_DEVICE_WORK (event, scratch, &communicating)
        if (event.label->activity == ACTIVITY_COMMUNICATION)
            add_event(finder, event);
    /* A transfer that began before the recording belongs in the row of the start that its op awaits at other times. */
    VEC_EACH (call, finder->device->spans)
        call->op = call->op->start ? call->op->start : call->op;
}

/* Returns the TensorCore's call that a SparseCore's op carries out, or NULL. That call is in flight at the op's middle,
 * and is named after the op. Failing that, it is the oldest one of the op's type that no earlier op has carried out. */
static struct collective_span *find_offloading_call(struct device_spans *tensor_core, size_t started_count,
                                                    const struct collective_span *offloaded)
{
    struct collective_span *same_type = NULL;
    int64_t middle_ps = offloaded->start_ps + (offloaded->end_ps - offloaded->start_ps) / 2;
    for (size_t i = started_count - MIN(started_count, MAX_IN_FLIGHT); i < started_count; i++) {
        struct collective_span *call = &tensor_core->spans.items[i];
        if (call->end_ps < middle_ps || call->start_ps > middle_ps)
            continue;
        if (op_name_offloads(call->op->collective.name, offloaded->op->collective.name))
            return call;
        bool is_free = interval_length(call->offloaded) == 0 || call->offloaded.end_ps > middle_ps;
        if (!same_type && is_free && call->op->collective.type == offloaded->op->collective.type)
            same_type = call;
    }
    return same_type;
}

/* Moves a SparseCore's calls into the TensorCore's calls that they carry out. Only the SparseCore's op states the
 * groups. Both SparseCores of a chip may work on one call. */
static void merge_offloaded(struct device_spans *sparse_core, struct device_spans *tensor_core)
{
    size_t kept = 0, started_count = 0;
    VEC_EACH (own, sparse_core->spans) {
        while (started_count < tensor_core->spans.count &&
               tensor_core->spans.items[started_count].start_ps <= own->end_ps)
            started_count++;
        struct collective_span *call = find_offloading_call(tensor_core, started_count, own);
        if (!call) {
            sparse_core->spans.items[kept++] = *own;
            continue;
        }
        struct interval before =
            interval_length(call->offloaded) ? call->offloaded : (struct interval){INT64_MAX, INT64_MIN};
        call->offloaded = (struct interval){MAX(MIN(before.start_ps, own->start_ps), call->start_ps),
                                            MIN(MAX(before.end_ps, own->end_ps), call->end_ps)};
        collective_complete(&call->op->collective, &own->op->collective);
    }
    sparse_core->spans.count = kept;
}

struct device_spans *find_collective_spans(struct collective_op_cache *ops, size_t device_count)
{
    const struct devices *devices = host_devices(ops->host);
    struct device_spans *all = NEW_ARRAY(ops->scratch, struct device_spans, device_count);
    struct span_finder *finder = NEW(ops->scratch, struct span_finder);
    finder->ops = ops;
    for (size_t i = 0; i < device_count; i++) {
        const struct device *device = &devices->all.items[i];
        finder->device = &all[i];
        finder->in_flight_count = 0;
        if (devices->runs_operators)
            add_cpu_calls(finder);
        else
            add_device_calls(finder, device);
    }
    for (size_t i = 0; i < device_count; i++) {
        const struct device *tensor_core = device_tensor_core(ops->host, &devices->all.items[i]);
        if (tensor_core && tensor_core->number < device_count)
            merge_offloaded(&all[i], &all[tensor_core->number]);
    }
    return all;
}
