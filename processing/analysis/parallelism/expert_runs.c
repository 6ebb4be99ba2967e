#include "processing/analysis/parallelism/expert_runs.h"

#include <math.h>

#include "processing/analysis/fleet/collective_op.h"
#include "processing/derive/attribution/attribution.h"
#include "processing/derive/device_work.h"
#include "processing/semantics/ops/expert_ops.h"

/* An all-to-all that is this many times smaller than another carries counts or weights, and no tokens. */
#define SIDE_EXCHANGE_RATIO 16

enum expert_answer { EXPERT_NOT_ASKED, EXPERT_NO, EXPERT_YES };

struct expert_run_finder {
    struct pool *pool;
    const struct attribution *attribution;
    struct collective_op_cache ops;
    struct map by_label; /* each an enum expert_answer, like the items of `by_site` */
    uint8_t *by_site;
};

static bool is_expert_work(struct expert_run_finder *finder, struct event work)
{
    struct map_slot *named = map_claim(finder->ops.scratch, &finder->by_label, work.label->id);
    if (named->value == EXPERT_NOT_ASKED)
        named->value = op_name_is_expert_product(work.label->name) ? EXPERT_YES : EXPERT_NO;
    const struct op_site *site = attribution_site_of_work(finder->attribution, work);
    if (named->value == EXPERT_YES || !site)
        return named->value == EXPERT_YES;
    uint8_t *placed = &finder->by_site[site->number];
    if (*placed == EXPERT_NOT_ASKED)
        *placed = op_name_is_expert_product(site->name) || op_name_is_expert_product(site->framework_op) ||
                          scope_is_in_experts(site->scope)
                      ? EXPERT_YES
                      : EXPERT_NO;
    return *placed == EXPERT_YES;
}

/* Between two runs, tokens go back from the first and then come in for the second. The tokens for a run therefore come
 * with the last large all-to-all before it. */
static struct device_expert_runs find_runs(struct expert_run_finder *finder, const struct device *device)
{
    struct device_expert_runs found = {0};
    double received_bytes = NAN, largest_bytes = 0;
    int64_t busy_until_ps = INT64_MIN;
    bool is_open = false;
    EACH_DEVICE_WORK (work, finder->ops.scratch, device) {
        if (work_kind_of(work.label) == WORK_COMMUNICATION) {
            const struct collective_op *op = collective_op_of(&finder->ops, work.ref);
            is_open = false;
            if (op->collective.type == COLLECTIVE_ALL_TO_ALL &&
                op->collective.bytes * SIDE_EXCHANGE_RATIO > largest_bytes) {
                largest_bytes = fmax(largest_bytes, op->collective.bytes);
                received_bytes = op->received_bytes;
            }
        } else if (work_hides_collectives(work.label) && is_expert_work(finder, work)) {
            if (!is_open)
                VEC_PUSH(finder->pool, found.runs, (struct expert_run){work.start_ps, 0, received_bytes});
            VEC_LAST(found.runs).busy_ps += MAX(work.end_ps - MAX(work.start_ps, busy_until_ps), 0);
            busy_until_ps = MAX(busy_until_ps, work.end_ps);
            is_open = true;
            received_bytes = NAN;
            largest_bytes = 0;
        }
    }
    return found;
}

static void map_runs(struct aggregator *aggregator, void *aggregate)
{
    const struct host *host = aggregator->member->host;
    struct pool *scratch = pool_new(aggregator->pool);
    struct expert_run_finder finder = {.pool = aggregator->pool,
                                       .attribution = host_attribution(host),
                                       .ops = {.pool = scratch, .scratch = scratch, .host = host}};
    finder.by_site = NEW_ARRAY(scratch, uint8_t, finder.attribution->sites.count);
    VEC_EACH (device, host_devices(host)->all)
        VEC_PUSH(aggregator->pool, *(host_expert_runs *)aggregate, find_runs(&finder, device));
    pool_free(scratch);
}

static void code_runs(struct codec *codec, const struct host_info *info, void *aggregate)
{
    (void)info;
    host_expert_runs *devices = aggregate;
    CODE_EACH (codec, device, *devices) {
        CODE_EACH (codec, run, device->runs) {
            code_time(codec, &run->start_ps);
            CODE_BELOW(codec, run->busy_ps, 3 * TIME_LIMIT_PS + 1);
            code_amount(codec, &run->received_bytes);
        }
    }
}

const struct host_aggregate_type expert_runs_aggregate = {
    .name = "expert runs", .size = sizeof(host_expert_runs), .map = map_runs, .code = code_runs, .is_cached = true};
