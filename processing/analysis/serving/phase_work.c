#include "processing/analysis/serving/phase_work.h"

#include "processing/analysis/ops/site_totals.h"
#include "processing/derive/steps/iterations.h"

/* Below this share of the compute time with known bytes, their rate says too little. */
#define LEAST_COVERAGE 0.8

struct phase_sums {
    double work_ps[MODEL_WORK_COUNT];
    double bytes, compute_ps, covered_ps; /* `covered_ps` is the time of the ops whose bytes are known */
    double device_ps;                     /* the phase's windows, summed over the devices */
};

struct host_phase_work {
    size_t device; /* 1 + the number of the first device that counts, or 0 */
    struct phase_sums by_phase[SERVING_PHASE_COUNT];
};

static void add_site(struct phase_sums *sums, const struct site_total *total)
{
    const struct op_site *site = total->site;
    if (!total->device || total->device->process->is_auxiliary)
        return;
    /* The kernels of an operator that is part of another, such as the products inside attention, are the outer one's.
     */
    const struct op_site *whole = site->part_of ? site->part_of : site;
    double communication_ps = (double)total->activity_ps[ACTIVITY_COMMUNICATION];
    enum model_work work = model_work_of(
        (struct model_op){whole->name, whole->category, whole->scope, whole->module, whole->cost->matrix_flops > 0});
    sums->work_ps[MODEL_WORK_COMMUNICATION] += communication_ps;
    sums->work_ps[total->holds_ops ? MODEL_WORK_OTHER : work] += fmax((double)total->self_ps - communication_ps, 0);
    if (total->holds_ops)
        return;
    sums->compute_ps += (double)total->activity_ps[ACTIVITY_COMPUTE];
    if (!isnan(whole->cost->level_bytes[LEVEL_MAIN]))
        sums->covered_ps += (double)total->activity_ps[ACTIVITY_COMPUTE];
    double bytes = total->working_runs * site->cost->level_bytes[LEVEL_MAIN];
    if (!isnan(bytes) && site->cost->phase != ASYNC_START && total->costed_ps > 0)
        sums->bytes += bytes;
}

static void map_phase_work(struct aggregator *aggregator, void *aggregate)
{
    struct host_phase_work *own = aggregate;
    const struct host *host = aggregator->member->host;
    if (host_serving_loops(host)->count == 0)
        return;
    struct selection selection = aggregator->selection;
    struct interval window = selection_host_window(&selection, aggregator->member);
    for (selection.phase = SERVING_PREFILL; selection.phase < SERVING_IDLE; selection.phase++) {
        struct phase_sums *sums = &own->by_phase[selection.phase];
        if (aggregator->selection.phase && aggregator->selection.phase != selection.phase)
            continue;
        VEC_EACH (device, host_devices(host)->all)
            if (selection_has_device(&selection, device) && !device->process->is_auxiliary) {
                own->device = own->device ? own->device : device->number + 1;
                sums->device_ps +=
                    (double)intervals_length_within(host_phase_windows(host, device, selection.phase), window);
            }
        if (sums->device_ps == 0)
            continue;
        struct pool *scratch = pool_new(aggregator->pool);
        site_totals totals = total_by_site(scratch, &selection, SIDE_DEVICE, false);
        VEC_EACH (total, totals)
            add_site(sums, total);
        pool_free(scratch);
    }
}

static void code_phase_work(struct codec *codec, const struct host_info *info, void *aggregate)
{
    struct host_phase_work *own = aggregate;
    CODE_BELOW(codec, own->device, info->devices->all.count + 1);
    for (enum serving_phase phase = SERVING_PREFILL; own->device && phase < SERVING_IDLE; phase++) {
        struct phase_sums *sums = &own->by_phase[phase];
        double *amounts[] = {&sums->bytes, &sums->compute_ps, &sums->covered_ps, &sums->device_ps};
        for (size_t i = 0; i < COUNT_OF(amounts); i++)
            code_amount(codec, amounts[i]);
        for (int work = 0; work < MODEL_WORK_COUNT; work++)
            code_amount(codec, &sums->work_ps[work]);
    }
}

const struct host_aggregate_type phase_work_aggregate = {.name = "phase work",
                                                         .size = sizeof(struct host_phase_work),
                                                         .map = map_phase_work,
                                                         .code = code_phase_work,
                                                         .is_cached = true};

struct phase_work_merger {
    struct reduction *reduction;
    const struct ceiling_inputs *inputs;
    struct phase_sums by_phase[SERVING_PHASE_COUNT];
    double most_bytes[SERVING_PHASE_COUNT]; /* what the devices could have moved in the phase */
};

static bool add_host(void *context, size_t place, const void *aggregate)
{
    struct phase_work_merger *merger = context;
    const struct host_phase_work *own = aggregate;
    if (!own->device)
        return false;
    const struct devices *devices = member_info(reduction_member(merger->reduction, place))->devices;
    const struct ceilings *ceilings =
        device_ceilings(merger->reduction->pool, merger->inputs, devices, &devices->all.items[own->device - 1]);
    for (int phase = 0; phase < SERVING_PHASE_COUNT; phase++) {
        struct phase_sums *sum = &merger->by_phase[phase];
        const struct phase_sums *part = &own->by_phase[phase];
        for (int work = 0; work < MODEL_WORK_COUNT; work++)
            sum->work_ps[work] += part->work_ps[work];
        sum->bytes += part->bytes;
        sum->compute_ps += part->compute_ps;
        sum->covered_ps += part->covered_ps;
        sum->device_ps += part->device_ps;
        merger->most_bytes[phase] += ceilings->used[CEILING_HBM].value * part->device_ps / 1e12;
    }
    return false;
}

static void rate_bandwidth(struct pool *pool, const struct phase_sums *sums, double most_bytes, struct phase_row *row)
{
    double coverage = sums->covered_ps / sums->compute_ps;
    if (!(sums->compute_ps > 0)) {
        row->bandwidth_note = "No device recorded any compute in this phase.";
    } else if (coverage < LEAST_COVERAGE) {
        row->bandwidth_note = text_format(
            pool,
            "The bytes are known for only %.0f%% of the compute time. Kernels that a graph replays and custom kernels "
            "state none. Record with shapes and without graphs, or give their costs in ridgeline.ini.",
            floor(100 * coverage));
    } else {
        row->bytes_per_s = sums->bytes / sums->device_ps * 1e12;
        row->bandwidth_share = most_bytes > 0 ? fmin(sums->bytes / most_bytes, 1) : NAN;
        row->bandwidth_note =
            most_bytes > 0 ? NULL : "The device's memory bandwidth is unknown. Give its chip or its peaks.";
    }
}

void phase_work_measure(struct reduction *reduction, const struct ceiling_inputs *inputs, phase_rows rows)
{
    struct phase_work_merger merger = {.reduction = reduction, .inputs = inputs};
    if (rows.count)
        reduce_hosts(reduction, &phase_work_aggregate, add_host, &merger);
    VEC_EACH (row, rows) {
        const struct phase_sums *sums = &merger.by_phase[row->phase];
        double all_ps = 0;
        for (int work = 0; work < MODEL_WORK_COUNT; work++)
            all_ps += sums->work_ps[work];
        for (int work = 0; work < MODEL_WORK_COUNT; work++)
            row->work_shares[work] = all_ps > 0 ? sums->work_ps[work] / all_ps : NAN;
        rate_bandwidth(reduction->pool, sums, merger.most_bytes[row->phase], row);
    }
}
