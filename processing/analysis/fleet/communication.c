#include "processing/analysis/fleet/communication.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>

#include "processing/aggregate/host_info.h"
#include "processing/analysis/fleet/collective_axes.h"
#include "processing/analysis/fleet/group_reach.h"
#include "processing/analysis/fleet/step_matrix.h"
#include "processing/base/sort.h"

static void complete_times(struct communication_times *times, bool knows_waits)
{
    times->hidden_ps = times->total_ps - times->exposed_ps;
    times->moving_ps = knows_waits ? times->total_ps - times->waiting_ps : TIME_UNKNOWN;
    times->waiting_ps = knows_waits ? times->waiting_ps : TIME_UNKNOWN;
}

/* The wait for a member that was not recorded counts as moving data. */
static void mark_bounds(struct communication_times *times, bool hides_waits)
{
    static const char *none[] = {NULL};
    static const char *waiting[] = {"waiting_ns", NULL};
    static const char *moving[] = {"moving_ns", NULL};
    bool is_bound = hides_waits && times->waiting_ps != TIME_UNKNOWN;
    times->at_least = is_bound ? waiting : none;
    times->at_most = is_bound ? moving : none;
}

static void add_cell(struct communication_times *times, const struct step_matrix_cell *cell)
{
    times->total_ps += cell->ps[MEASURE_TOTAL];
    times->exposed_ps += cell->ps[MEASURE_EXPOSED];
    times->waiting_ps += cell->ps[MEASURE_WAITING];
}

static void sum_devices(struct pool *pool, const struct fleet *fleet, struct communication *out)
{
    const struct step_matrix *grid = step_matrix_build(pool, fleet);
    struct communication_step *steps = NEW_ARRAY(pool, struct communication_step, grid->columns.count);
    VEC_EACH (device, grid->devices) {
        add_cell(&out->times, &device->whole);
        out->device_count += device->whole.ps[MEASURE_TOTAL] > 0;
        const ptrdiff_t *column_of = grid->column_numbers[device->host - fleet->hosts.items];
        for (size_t i = 0; device->leads && i < device->host->collectives->steps.count; i++) {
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
        step.id = grid->columns.items[i].id;
        step.start_ps = grid->columns.items[i].window.start_ps;
        wide_t *sums[] = {&step.duration_ps, &step.times.total_ps, &step.times.exposed_ps, &step.times.waiting_ps};
        for (size_t j = 0; j < COUNT_OF(sums); j++)
            *sums[j] /= step.device_count;
        complete_times(&step.times, grid->knows_waits);
        VEC_PUSH(pool, out->steps, step);
    }
}

bool fleet_has_collective_row(const struct fleet *fleet, uint64_t row_key)
{
    VEC_EACH (host, fleet->hosts)
        VEC_EACH (collective, host->collectives->calls.collectives)
            if (collective_row_key(collective) == row_key)
                return true;
    return false;
}

/* The running totals of one row. */
struct collective_totals {
    const struct fleet_host *host; /* of the row's first call, like `device` and `collective` */
    uint32_t device;
    const struct collective *collective;
    const struct collective_instance *fullest; /* the instance with the most participants */
    struct communication_times times;
    VEC(int64_t) durations;
    int64_t longest_wait_ps;
    size_t matched, sized, incomplete; /* calls with other participants, with a size, and with participants missing */
    uint32_t group_size;
    double bytes, link_bytes, link_ps; /* the last two cover only calls for which both are known */
};

/* If the file states no group size but every rank took part, the group is all ranks. Returns 0 if the size is unknown.
 */
static uint32_t group_size_of(const struct fleet_host *host, const struct collective *collective,
                              const struct collective_instance *instance)
{
    if (collective->group_size)
        return collective->group_size;
    return instance->count > 1 && instance->count == host->collectives->world_size ? instance->count : 0;
}

/* Returns the call's size, or NaN. Where the file gives only one member's part and no group size, the group is the
 * participants if every rank has a file, and otherwise all ranks, unless the job is known to have smaller groups. */
static double call_bytes(const struct fleet *fleet, const struct fleet_host *host, size_t call, uint32_t *group_size)
{
    const struct collective *collective = call_collective(host, call);
    if (!(collective->flags & COLLECTIVE_SIZED_BY_MEMBER))
        return collective->bytes;
    int64_t world_size = host->collectives->world_size;
    uint32_t count = call_instance(fleet, host, call)->count;
    if (!*group_size && world_size > 0 && !host->collectives->has_subgroups)
        *group_size = (uint32_t)world_size;
    if (count > 1 && (int64_t)fleet->hosts.count >= world_size && (!*group_size || world_size % count == 0))
        *group_size = count;
    return *group_size ? collective->bytes * *group_size : NAN;
}

static void add_call(struct pool *pool, const struct fleet *fleet, const struct fleet_host *host, size_t call,
                     struct collective_totals *totals)
{
    const struct collective_calls *calls = &host->collectives->calls;
    const struct collective *collective = call_collective(host, call);
    const struct collective_instance *instance = call_instance(fleet, host, call);
    if (!totals->collective)
        *totals =
            (struct collective_totals){.host = host, .device = calls->device_numbers[call], .collective = collective};
    totals->fullest = totals->fullest && totals->fullest->count >= instance->count ? totals->fullest : instance;
    int64_t wait_ps = call_wait_ps(fleet, host, call);
    VEC_PUSH(pool, totals->durations, calls->durations_ps[call]);
    int64_t start_ps = calls->starts_ps[call];
    totals->times.total_ps += interval_overlap(host->window, start_ps, start_ps + calls->durations_ps[call]);
    totals->times.exposed_ps += (calls->exposed_in_window_ps ? calls->exposed_in_window_ps : calls->exposed_ps)[call];
    totals->times.waiting_ps += interval_overlap(host->window, start_ps, start_ps + wait_ps);
    totals->longest_wait_ps = MAX(totals->longest_wait_ps, wait_ps);
    totals->matched += instance->count > 1;
    uint32_t size = group_size_of(host, collective, instance);
    double bytes = call_bytes(fleet, host, call, &size);
    totals->group_size = MAX(totals->group_size, size);
    int64_t members = collective->flags & COLLECTIVE_PAIRED ? 2 : size ? size : MAX(host->collectives->world_size, 2);
    totals->incomplete += !instance->has_whole_group && instance->count < members;
    if (isnan(bytes))
        return;
    totals->sized++;
    totals->bytes += bytes;
    /* How much of NCCL's send-and-receive kernel stays on the device is not recorded. */
    if (collective->type == COLLECTIVE_SEND_RECV)
        return;
    double sent_per_byte = collective_sent_bytes(collective->type, 1, 1, size ? (double)size : NAN);
    /* A SparseCore records when a transfer really ends. Elsewhere that is known only if the device waited for it. */
    int64_t transfer_ps = calls->offloaded_ps[call] ? calls->offloaded_ps[call]
                          : calls->ends_late[call]  ? 0
                                                    : calls->durations_ps[call];
    if (sent_per_byte > 0 && transfer_ps > wait_ps) {
        totals->link_bytes += sent_per_byte * bytes;
        totals->link_ps += (double)(transfer_ps - wait_ps);
    }
}

struct link_ceilings_cache {
    const struct ceiling_inputs *inputs;
    struct map by_device;
};

static const struct ceilings *ceilings_of(struct pool *pool, struct link_ceilings_cache *cache,
                                          const struct collective_totals *totals)
{
    const struct ceilings *ceilings = map_get_pointer(&cache->by_device, totals->host->first_device + totals->device);
    if (ceilings)
        return ceilings;
    const struct host_info *info = member_info(totals->host->member);
    ceilings = device_ceilings(pool, cache->inputs, info->devices, &info->devices->all.items[totals->device]);
    map_claim(pool, &cache->by_device, totals->host->first_device + totals->device)->pointer = (void *)ceilings;
    return ceilings;
}

static bool lacks_members(const struct collective_totals *totals)
{
    return totals->incomplete * 4 > totals->durations.count;
}

static const char **list_lower_bounds(struct pool *pool, const struct collective_totals *totals, double rate,
                                      const struct ceiling *ceiling)
{
    bool hides_waits = lacks_members(totals);
    text_list names = {0};
    if (hides_waits && totals->matched) {
        VEC_PUSH(pool, names, "waiting_ns");
        VEC_PUSH(pool, names, "longest_wait_ns");
    }
    if (hides_waits && !isnan(rate))
        VEC_PUSH(pool, names, "bus_bytes_per_s");
    if ((hides_waits || ceiling->is_upper_bound) && !isnan(rate / ceiling->value))
        VEC_PUSH(pool, names, "ceiling_share");
    VEC_PUSH(pool, names, NULL);
    return names.items;
}

static struct collective_row row_of(struct pool *pool, const struct fleet *fleet, struct link_ceilings_cache *cache,
                                    struct collective_totals *totals)
{
    const struct collective *collective = totals->collective;
    const struct ceilings *ceilings = ceilings_of(pool, cache, totals);
    enum link_reach reach = collective->flags & COLLECTIVE_CROSS_SLICE
                                ? REACH_SEVERAL_NODES
                                : instance_reach(fleet, totals->fullest, totals->group_size, ceilings);
    struct ceiling ceiling = ceilings_link(ceilings, reach);
    double rate = totals->link_ps > 0 ? totals->link_bytes / totals->link_ps * 1e12 : NAN;
    complete_times(&totals->times, totals->matched > 0);
    mark_bounds(&totals->times, lacks_members(totals));
    totals->times.at_least = list_lower_bounds(pool, totals, rate, &ceiling);
    return (struct collective_row){
        .id = text_format(pool, "%016" PRIx64, collective_row_key(collective)),
        .name = collective->name,
        .type = collective_type_name(collective->type),
        .program_id = collective->program_id,
        .group = collective->group,
        .group_shape = collective->group_shape,
        .link = reach == REACH_UNKNOWN ? NULL
                                       : ceiling_kind_key(reach == REACH_ONE_NODE ? CEILING_INTERCONNECT : CEILING_DCN),
        .ceiling_source = ceiling.source,
        .group_size = totals->group_size ? (double)totals->group_size : NAN,
        .bytes = totals->sized ? round(totals->bytes / (double)totals->sized) : NAN,
        .count = (int64_t)totals->durations.count,
        .times = totals->times,
        .p50_ps = quantile(totals->durations.items, totals->durations.count, 0.5),
        .p99_ps = quantile(totals->durations.items, totals->durations.count, 0.99),
        .longest_wait_ps = totals->matched ? totals->longest_wait_ps : TIME_UNKNOWN,
        .bus_bytes_per_s = rate,
        .ceiling_bytes_per_s = ceiling.value,
        .ceiling_share = rate / ceiling.value,
    };
}

/* The running totals of one row of the table by axis. */
struct axis_totals {
    struct axis_row row;
    uint32_t types; /* a bit for each enum collective_type */
    bool knows_waits, hides_waits;
};

static void add_to_axis(struct axis_totals *axis, const struct collective_row *row,
                        const struct collective_totals *totals)
{
    const char *shape = axis->row.collective_count++ ? axis->row.group_shape : row->group_shape;
    axis->row.group_shape = text_is(shape, row->group_shape) ? shape : "";
    axis->row.count += row->count;
    axis->row.times.total_ps += row->times.total_ps;
    axis->row.times.exposed_ps += row->times.exposed_ps;
    axis->row.times.waiting_ps += totals->matched ? row->times.waiting_ps : 0;
    enum collective_type type = totals->collective->type;
    axis->types |= 1U << (type == COLLECTIVE_PLANNING ? COLLECTIVE_UNKNOWN : type);
    axis->knows_waits |= totals->matched > 0;
    axis->hides_waits |= lacks_members(totals);
}

/* `all_totals` has an item for each of the rows of `out`. */
static void sum_axes(struct pool *pool, const struct collective_totals *all_totals, struct communication *out)
{
    struct map numbers = {0};
    VEC(struct axis_totals) axes = {0};
    assert(all_totals || out->rows.count == 0);
    for (size_t i = 0; i < out->rows.count; i++) {
        const struct collective_row *row = &out->rows.items[i];
        const char *name = row->axis                                                  ? row->axis
                           : *row->group_shape                                        ? row->group_shape
                           : all_totals[i].collective->flags & COLLECTIVE_CROSS_SLICE ? "(between slices)"
                                                                                      : "(group not recorded)";
        size_t number = map_number(pool, &numbers, hash_text(name, 0));
        if (number >= axes.count)
            VEC_PUSH(pool, axes, (struct axis_totals){.row = {.name = name, .axis = row->axis}});
        add_to_axis(&axes.items[number], row, &all_totals[i]);
    }
    VEC_EACH (axis, axes) {
        text_list types = {0};
        for (enum collective_type type = 0; type < COLLECTIVE_TYPE_COUNT; type++)
            if (axis->types >> type & 1)
                VEC_PUSH(pool, types, collective_type_name(type));
        VEC_PUSH(pool, types, NULL);
        axis->row.types = types.items;
        complete_times(&axis->row.times, axis->knows_waits);
        mark_bounds(&axis->row.times, axis->hides_waits);
        VEC_PUSH(pool, out->axes, axis->row);
    }
}

static void add_notes(struct pool *pool, struct communication *out, size_t calls, size_t matched, bool hides_waits)
{
    if (calls && matched == 0)
        VEC_PUSH(pool, out->notes,
                 "No other member of these collectives was recorded, so waiting cannot be told from moving data, and "
                 "bandwidths are lower bounds. Open the files of all ranks together.");
    else if (hides_waits)
        VEC_PUSH(pool, out->notes,
                 "Some members of these collectives may be missing from the files. Waiting for those counts as moving "
                 "data, so waiting and bandwidths are lower bounds. Open the files of all ranks together.");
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
    VEC(struct collective_totals) all_totals = {0};
    VEC_EACH (host, fleet->hosts) {
        const struct collective_calls *calls = &host->collectives->calls;
        const bool *chosen = fleet_chosen_devices(pool, fleet, host);
        size_t *row_numbers = NEW_ARRAY(pool, size_t, calls->collectives.count); /* from 1; 0 until it is looked up */
        for (size_t call = 0; call < calls->count; call++) {
            if (!chosen[calls->device_numbers[call]] || !call_touches_window(host, call))
                continue;
            size_t *row_number = &row_numbers[calls->collective_numbers[call]];
            if (!*row_number)
                *row_number = 1 + map_number(pool, &numbers, collective_row_key(call_collective(host, call)));
            if (*row_number > all_totals.count)
                VEC_PUSH(pool, all_totals, (struct collective_totals){0});
            assert(all_totals.items && *row_number <= all_totals.count);
            add_call(pool, fleet, host, call, &all_totals.items[*row_number - 1]);
        }
        pool_release(pool, row_numbers);
    }
    struct link_ceilings_cache cache = {.inputs = inputs};
    struct collective_axis_cache axes = {.pool = pool};
    size_t calls = 0, matched = 0;
    bool hides_waits = false;
    VEC_EACH (totals, all_totals) {
        calls += totals->durations.count;
        matched += totals->matched;
        hides_waits |= lacks_members(totals);
        VEC_PUSH(pool, out->rows, row_of(pool, fleet, &cache, totals));
        VEC_LAST(out->rows).axis =
            collective_axis(&axes, fleet->selection->session, totals->host->member, totals->collective);
    }
    sum_axes(pool, all_totals.items, out);
    mark_bounds(&out->times, hides_waits);
    VEC_EACH (step, out->steps)
        mark_bounds(&step->times, hides_waits);
    add_notes(pool, out, calls, matched, hides_waits);
    return out;
}
