#include "processing/analysis/fleet/communication.h"

#include <assert.h>
#include <inttypes.h>

#include "processing/aggregate/host_info.h"
#include "processing/base/sort.h"
#include "processing/derive/cost/cost.h"

static void complete_times(struct communication_times *times, bool knows_waits)
{
    times->hidden_ps = times->total_ps - times->exposed_ps;
    times->moving_ps = knows_waits ? times->total_ps - times->waiting_ps : TIME_UNKNOWN;
    times->waiting_ps = knows_waits ? times->waiting_ps : TIME_UNKNOWN;
}

static void add_cell(struct communication_times *times, const struct grid_cell *cell)
{
    times->total_ps += cell->ps[MEASURE_TOTAL];
    times->exposed_ps += cell->ps[MEASURE_EXPOSED];
    times->waiting_ps += cell->ps[MEASURE_WAITING];
}

static void sum_devices(struct pool *pool, const struct fleet *fleet, struct communication *out)
{
    const struct grid *grid = grid_build(pool, fleet);
    struct communication_step *steps = NEW_ARRAY(pool, struct communication_step, grid->columns.count);
    VEC_EACH (device, grid->devices) {
        add_cell(&out->times, &device->whole);
        out->device_count += device->whole.ps[MEASURE_TOTAL] > 0;
        const ptrdiff_t *column_of = grid->column_numbers[device->host - fleet->hosts.items];
        for (size_t i = 0; device->leads && i < device->host->part->steps.count; i++) {
            if (column_of[i] < 0 || device->steps[i].ps[MEASURE_STEP] == 0)
                continue;
            struct communication_step *step = &steps[column_of[i]];
            add_cell(&step->times, &device->steps[i]);
            step->duration_ps += device->steps[i].ps[MEASURE_STEP];
            step->device_count++;
        }
    }
    complete_times(&out->times, grid->knows_waits);
    for (size_t i = 0; i < grid->columns.count; i++) {
        struct communication_step step = steps[i];
        if (step.device_count == 0)
            continue;
        step.name = grid->columns.items[i].name;
        step.start_ps = grid->columns.items[i].window.start_ps;
        wide_t *sums[] = {&step.duration_ps, &step.times.total_ps, &step.times.exposed_ps, &step.times.waiting_ps};
        for (size_t j = 0; j < COUNT_OF(sums); j++)
            *sums[j] /= step.device_count;
        complete_times(&step.times, grid->knows_waits);
        VEC_PUSH(pool, out->steps, step);
    }
}

/* The sizes of an all-to-all or a send change from call to call, and would give each a row. */
uint64_t collective_row_key(const struct collective *collective)
{
    bool varies = text_is(collective->type, "all-to-all") || text_is(collective->type, "send-recv");
    uint64_t bytes = varies || isnan(collective->bytes) ? 0 : (uint64_t)collective->bytes;
    uint64_t key = *collective->program_id ? collective->key : hash_text(collective->name, 0);
    return hash_text(collective->group,
                     hash_text(collective->type, hash_pair(hash_pair(key, bytes), collective->group_size)));
}

struct tally {
    const struct fleet_host *host; /* of its first call */
    uint32_t device;
    const struct collective *collective;
    struct communication_times times;
    VEC(int64_t) durations;
    int64_t longest_wait_ps;
    size_t matched, sized, short_of_members;
    uint32_t group_size;
    double bytes, link_bytes, link_ps; /* the last two over the calls of which both are known */
};

/* A group that the file does not name is all ranks if they all took part. */
static uint32_t group_size_of(const struct fleet_host *host, const struct collective *collective,
                              const struct collective_instance *instance)
{
    if (collective->group_size)
        return collective->group_size;
    return instance->count > 1 && instance->count == host->part->world_size ? instance->count : 0;
}

/* What a member sends for each byte of a collective's size, which costs a few string searches. */
struct link_factor {
    uint32_t group_size;
    bool is_set;
    double value;
};

static void add_call(struct pool *pool, const struct fleet *fleet, const struct fleet_host *host, size_t call,
                     struct tally *tally, struct link_factor *factor)
{
    const struct collective_log *log = &host->part->log;
    const struct collective *collective = call_collective(host, call);
    const struct collective_instance *instance = call_meeting(fleet, host, call);
    if (!tally->collective)
        *tally = (struct tally){.host = host, .device = log->device_numbers[call], .collective = collective};
    int64_t wait_ps = call_wait_ps(fleet, host, call);
    VEC_PUSH(pool, tally->durations, log->durations[call]);
    tally->times.total_ps += log->durations[call];
    tally->times.exposed_ps += log->exposed[call];
    tally->times.waiting_ps += wait_ps;
    tally->longest_wait_ps = MAX(tally->longest_wait_ps, wait_ps);
    tally->matched += instance->count > 1;
    uint32_t size = group_size_of(host, collective, instance);
    tally->group_size = MAX(tally->group_size, size);
    tally->short_of_members += instance->count < (size ? size : MAX(host->part->world_size, 2));
    if (isnan(collective->bytes))
        return;
    tally->sized++;
    tally->bytes += collective->bytes;
    if (!factor->is_set || factor->group_size != size) {
        /* How much of NCCL's send-and-receive kernel stays on the device is not recorded. */
        const char *type = text_is(collective->type, "send-recv") ? "" : collective->type;
        *factor = (struct link_factor){size, true, collective_link_bytes(type, 1, 1, size ? (double)size : NAN)};
    }
    if (factor->value > 0 && !log->ends_late[call] && log->durations[call] > wait_ps) {
        tally->link_bytes += factor->value * collective->bytes;
        tally->link_ps += (double)(log->durations[call] - wait_ps);
    }
}

struct link_ceilings {
    const struct ceiling_inputs *inputs;
    struct map by_device;
};

static const struct ceilings *ceilings_of(struct pool *pool, struct link_ceilings *known, const struct tally *tally)
{
    const struct ceilings *ceilings = map_get_pointer(&known->by_device, tally->host->first_device + tally->device);
    if (ceilings)
        return ceilings;
    const struct host_info *info = member_info(tally->host->member);
    ceilings = device_ceilings(pool, known->inputs, info->devices, &info->devices->all.items[tally->device]);
    map_claim(pool, &known->by_device, tally->host->first_device + tally->device)->pointer = (void *)ceilings;
    return ceilings;
}

static struct collective_row row_of(struct pool *pool, struct link_ceilings *known, struct tally *tally)
{
    const struct collective *collective = tally->collective;
    enum ceiling_kind kind = collective->flags & COLLECTIVE_CROSS_SLICE ? CEILING_DCN : CEILING_INTERCONNECT;
    struct ceiling ceiling = ceilings_of(pool, known, tally)->used[kind];
    double rate = tally->link_ps > 0 ? tally->link_bytes / tally->link_ps * 1e12 : NAN;
    complete_times(&tally->times, tally->matched > 0);
    return (struct collective_row){
        .id = text_format(pool, "%016" PRIx64, collective_row_key(collective)),
        .name = collective->name,
        .type = collective->type,
        .program_id = collective->program_id,
        .group = collective->group,
        .link = ceiling_kind_key(kind),
        .ceiling_source = ceiling.source,
        .group_size = tally->group_size ? (double)tally->group_size : NAN,
        .bytes = tally->sized ? round(tally->bytes / (double)tally->sized) : NAN,
        .count = (int64_t)tally->durations.count,
        .times = tally->times,
        .p50_ps = quantile(tally->durations.items, tally->durations.count, 0.5),
        .p99_ps = quantile(tally->durations.items, tally->durations.count, 0.99),
        .longest_wait_ps = tally->matched ? tally->longest_wait_ps : TIME_UNKNOWN,
        .bus_bytes_per_s = rate,
        .ceiling_bytes_per_s = ceiling.value,
        .ceiling_share = rate / ceiling.value,
    };
}

static void add_notes(struct pool *pool, struct communication *out, size_t calls, size_t matched,
                      size_t short_of_members)
{
    if (calls && matched == 0)
        VEC_PUSH(pool, out->notes,
                 "No other member of these collectives was recorded, so waiting cannot be told from moving data, and "
                 "bandwidths are lower bounds. Open the files of all ranks together.");
    else if (short_of_members * 4 > calls)
        VEC_PUSH(pool, out->notes,
                 "Some members of these collectives may be missing from the files. Waiting for those counts as moving "
                 "data, so waiting and bandwidths are lower bounds.");
    bool any_size = false;
    wide_t rows_ps = 0;
    VEC_EACH (row, out->rows) {
        any_size |= !isnan(row->bytes);
        rows_ps += row->times.total_ps;
    }
    if (rows_ps - out->times.total_ps > out->times.total_ps / 50)
        VEC_PUSH(pool, out->notes,
                 text_format(pool,
                             "Some collectives run at the same time. The totals count that time once, and the table "
                             "for each of them, so its rows add up to %s.",
                             text_duration(pool, (double)rows_ps)));
    if (calls && !any_size)
        VEC_PUSH(pool, out->notes,
                 "The capture gives no sizes. PyTorch records them with record_shapes=True, and JAX with "
                 "ProfileOptions.enable_hlo_proto.");
}

struct communication *measure_communication(struct pool *pool, const struct fleet *fleet,
                                            const struct ceiling_inputs *inputs)
{
    struct communication *out = NEW(pool, struct communication);
    sum_devices(pool, fleet, out);
    struct map numbers = {0};
    VEC(struct tally) tallies = {0};
    VEC_EACH (host, fleet->hosts) {
        const struct collective_log *log = &host->part->log;
        const bool *chosen = fleet_chosen_devices(pool, fleet, host);
        struct place {
            size_t tally; /* 1 + its number, once it has one */
            struct link_factor factor;
        } *places = NEW_ARRAY(pool, struct place, log->collectives.count);
        for (size_t call = 0; call < log->count; call++) {
            if (!chosen[log->device_numbers[call]] || !call_is_in_window(host, call))
                continue;
            struct place *place = &places[log->collective_numbers[call]];
            if (!place->tally)
                place->tally = 1 + map_number(pool, &numbers, collective_row_key(call_collective(host, call)));
            if (place->tally > tallies.count)
                VEC_PUSH(pool, tallies, (struct tally){0});
            assert(tallies.items && place->tally <= tallies.count);
            add_call(pool, fleet, host, call, &tallies.items[place->tally - 1], &place->factor);
        }
        pool_release(pool, places);
    }
    struct link_ceilings known = {.inputs = inputs};
    size_t calls = 0, matched = 0, short_of_members = 0;
    VEC_EACH (tally, tallies) {
        calls += tally->durations.count;
        matched += tally->matched;
        short_of_members += tally->short_of_members;
        VEC_PUSH(pool, out->rows, row_of(pool, &known, tally));
    }
    add_notes(pool, out, calls, matched, short_of_members);
    return out;
}
