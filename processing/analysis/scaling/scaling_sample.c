#include "processing/analysis/scaling/scaling_sample.h"

#include "processing/analysis/ops/op_totals.h"
#include "processing/analysis/roofline/run_rating.h"
#include "processing/semantics/ops/replica_groups.h"

/* Below this share of the compute time, the ops with a known cost need not grow as the whole work does. */
#define LEAST_COST_COVERAGE 0.25

/* Returns the most devices that the groups of any collective name, or 0. */
static int64_t devices_in_groups(struct pool *scratch, const struct fleet *fleet)
{
    struct map seen = {0};
    int64_t most = 0;
    VEC_EACH (host, fleet->hosts) {
        const struct collective_calls *calls = &host->collectives->calls;
        VEC_EACH (collective, calls->collectives)
            most = MAX(most, (int64_t)collective->group_size);
        VEC_EACH (text, calls->group_texts) {
            if (map_claim(scratch, &seen, hash_text(*text, 0))->value++)
                continue;
            struct replica_groups groups = replica_groups_parse(scratch, *text, false);
            most = MAX(most, (int64_t)groups.device_count);
            pool_release(scratch, groups.group_numbers);
        }
    }
    return most;
}

/* Often only the first host of a job is profiled, and the others show only in the number of ranks or in the groups. */
static void count_devices(struct pool *scratch, const struct fleet *fleet, struct scaling_sample *sample)
{
    const struct run_stats *stats = sample->stats;
    const struct coverage *coverage = &stats->repeats.items[0].coverage;
    int64_t present = coverage->world_size - coverage->absent_count;
    int64_t by_ranks = present > 0 ? stats->device_count * coverage->world_size / present : 0;
    int64_t by_groups = devices_in_groups(scratch, fleet);
    sample->device_count = MAX(stats->device_count, MAX(by_ranks, by_groups));
    sample->device_source = sample->device_count == stats->device_count ? DEVICES_RECORDED
                            : sample->device_count == by_ranks          ? DEVICES_BY_RANKS
                                                                        : DEVICES_BY_GROUPS;
}

struct scaling_sample *scaling_sample_measure(struct pool *pool, struct pool *scratch,
                                              const struct run_stats_inputs *inputs)
{
    struct scaling_sample *sample = NEW(pool, struct scaling_sample);
    struct run_stats *stats = sample->stats = run_stats_measure_steps(pool, scratch, inputs);
    struct reduction *reduction = reduction_new(scratch, inputs->selection);
    const struct time_breakdown *breakdown = reduce_time_breakdown(reduction);
    site_totals totals = reduce_op_totals(reduction, inputs->ceilings, SIDE_DEVICE, false).totals;
    struct run_rating run = rate_run(reduction, inputs->ceilings, totals, breakdown);
    const char *stated = stats->settings.texts[RUN_HARDWARE];
    stats->hardware = *stated || !run.ceilings ? stated : text_copy(pool, str_of(run.ceilings->name));
    stats->device_count = (int64_t)run.device_count;
    sample->has_steps = breakdown->steps.rows.count > 0;
    bool has_flops = sample->has_steps && run.coverage.share >= LEAST_COST_COVERAGE && run.flops_per_s > 0;
    sample->device_flops = has_flops ? run.flops_per_s * (double)breakdown->steps.mean_ps / 1e12 : NAN;
    sample->shares_cores = run.ceilings && run.ceilings->is_cpu && stats->device_count > stats->host_count;
    sample->identity = job_identity_of(pool, stats->settings.texts[RUN_WORKLOAD], stats->hardware, totals);

    const struct fleet *fleet = fleet_gather(scratch, inputs->selection);
    sample->exposed = exposed_split_measure(pool, fleet, &stats->steps);
    count_devices(scratch, fleet, sample);
    return sample;
}

const char *scaling_sample_flaw(const struct scaling_sample *sample)
{
    const struct run_stats *stats = sample->stats;
    if (stats->device_count == 0 || isnan(stats->steps.device.estimate.mean))
        return "It holds no work on a device. Its overview says what to record.";
    if (!sample->has_steps || !(stats->steps.wall.estimate.mean > 0))
        return "It has no steps. Its overview says how to mark them.";
    return NULL;
}
