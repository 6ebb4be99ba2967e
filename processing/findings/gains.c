#include "processing/findings/gains.h"

#include "processing/analysis/roofline/roofline.h"

/* No rule can say how much faster an op can be made, so the gain is stated for this factor. */
#define ASSUMED_FACTOR 2

struct gain_plan {
    struct pool *pool;
    const struct overview *overview;
    const struct finding *finding;
    struct replay_changes changes;
    struct buffer query;
    wide_t stated_gain_ps; /* of a mean step, for a change that needs no replay */
};

static void add_parameter(struct gain_plan *plan, const char *key, const char *what, double factor)
{
    buffer_add_format(&plan->query, "%s%s=%s:%.6g", plan->query.size ? "&" : "", key, what, factor);
}

static void speed_up_kind(struct gain_plan *plan, unsigned kind, double factor)
{
    static const char *const names[] = {CHANGEABLE_KINDS};
    VEC_PUSH(plan->pool, plan->changes.all, (struct replay_change){TARGET_KIND, .id = kind, .factor = factor});
    add_parameter(plan, "faster_kind", names[kind], factor);
}

static void speed_up_linked_row(struct gain_plan *plan, double factor)
{
    uint64_t id = plan->finding->link.row;
    VEC_PUSH(plan->pool, plan->changes.all, (struct replay_change){TARGET_ROW, .id = id, .factor = factor});
    add_parameter(plan, "faster_row", row_id_text(plan->pool, id), factor);
}

static struct site_scales *add_site_change(struct gain_plan *plan)
{
    struct site_scales *scales = NEW(plan->pool, struct site_scales);
    scales->pool = plan->pool;
    VEC_PUSH(plan->pool, plan->changes.all, (struct replay_change){TARGET_SITES, .sites = scales});
    return scales;
}

static void speed_up_bound(struct gain_plan *plan, enum bound bound)
{
    struct site_scales *scales = add_site_change(plan);
    VEC_EACH (total, plan->overview->sites)
        if (total->limit.bound == bound && site_total_is_known_computation(total))
            site_scales_add(scales, total, (double)total->costed_ps / ASSUMED_FACTOR);
}

static void plan_idle_host(struct gain_plan *plan)
{
    speed_up_kind(plan, PATH_LAUNCH, INFINITY);
    speed_up_kind(plan, PATH_HOST, INFINITY);
}

static void plan_no_syncs(struct gain_plan *plan)
{
    plan->changes.drops_syncs = true;
    buffer_add_text(&plan->query, "syncs=remove");
}

static void plan_no_straggler(struct gain_plan *plan)
{
    plan->changes.stragglers = STRAGGLERS_REMOVED;
    buffer_add_text(&plan->query, "stragglers=remove");
}

static void plan_stated_gain(struct gain_plan *plan)
{
    plan->stated_gain_ps = plan->finding->at_stake_ps / (wide_t)MAX(plan->overview->breakdown->steps.rows.count, 1);
}

/* Without process groups, a replay cannot tell which ranks meet. */
static void plan_even_work(struct gain_plan *plan)
{
    if (plan->overview->pipeline.is_inferred) {
        plan_stated_gain(plan);
        return;
    }
    plan->changes.stragglers = STRAGGLERS_SPREAD;
    buffer_add_text(&plan->query, "stragglers=spread");
}

static void plan_op_at_roof(struct gain_plan *plan)
{
    VEC_EACH (op, plan->overview->ops.rows)
        if (op->id == plan->finding->link.row)
            speed_up_linked_row(plan, 1 / op->metrics.roof_share);
}

static void plan_hot_op(struct gain_plan *plan)
{
    speed_up_linked_row(plan, ASSUMED_FACTOR);
}

static void plan_memory_bound(struct gain_plan *plan)
{
    speed_up_bound(plan, BOUND_MEMORY);
}

static void plan_small_ops(struct gain_plan *plan)
{
    speed_up_bound(plan, BOUND_SMALL);
}

static void plan_mixed_precision(struct gain_plan *plan)
{
    const struct ceilings *ceilings = plan->overview->run.ceilings;
    double scale =
        ceilings->used[CEILING_FP32].value / ceilings->used[ceilings_compute_kind(ceilings, CEILING_BF16)].value;
    struct site_scales *scales = add_site_change(plan);
    VEC_EACH (total, plan->overview->sites)
        if (site_total_is_fp32_product(total))
            site_scales_add(scales, total, (double)total->costed_ps * scale);
}

/* For a finding on a part of some work that no change can name: all of that work loses the part's share of its time. */
static void shorten_kind(struct gain_plan *plan, unsigned kind, wide_t whole_ps)
{
    double share = share_of(plan->finding->at_stake_ps, whole_ps);
    speed_up_kind(plan, kind, share < 1 ? 1 / (1 - share) : INFINITY);
}

static void plan_full_clock(struct gain_plan *plan)
{
    shorten_kind(plan, PATH_COMPUTE, plan->overview->means.busy_ps);
}

static void plan_no_recompilation(struct gain_plan *plan)
{
    shorten_kind(plan, KIND_OF_COMPILING, plan->overview->means.parts_ps[PART_COMPILE]);
}

static void plan_no_resharding(struct gain_plan *plan)
{
    shorten_kind(plan, PATH_COMMUNICATION, plan->overview->means.parts_ps[PART_COMMUNICATION]);
}

static void plan_no_layout_copies(struct gain_plan *plan)
{
    const wide_t *parts_ps = plan->overview->means.parts_ps;
    shorten_kind(plan, PATH_COMPUTE, parts_ps[PART_COMPUTE] + parts_ps[PART_COPY]);
    shorten_kind(plan, PATH_COPY, parts_ps[PART_COMPUTE] + parts_ps[PART_COPY]);
}

/* A rule with no function removes the work of its kind. */
static const struct gain_rule {
    const char *code, *change;
    void (*plan)(struct gain_plan *);
    unsigned kind;
} rules[] = {
    {"input_wait", "input is never late", .kind = PATH_INPUT},
    {"compiling", "nothing is compiled", .kind = KIND_OF_COMPILING},
    {"recompilation", "compiling takes that much less time", .plan = plan_no_recompilation},
    {"resharding", "collectives take that much less time", .plan = plan_no_resharding},
    {"layout_copies", "the devices have that much less to do", .plan = plan_no_layout_copies},
    {"slow_steps", "the slow steps are as fast as the others", .plan = plan_stated_gain},
    {"exposed_communication", "collectives move their data in no time", .kind = PATH_COMMUNICATION},
    {"exposed_copies", "copies take no time", .kind = PATH_COPY},
    {"profiler_overhead", "the profiler takes no time", .kind = KIND_OF_PROFILING},
    {"graph_capture", "host code and launches take no time", .plan = plan_idle_host},
    {"device_idle", "host code and launches take no time", .plan = plan_idle_host},
    {"scheduler_gaps", "host code and launches take no time", .plan = plan_idle_host},
    {"host_sync", "the host never waits for the device", .plan = plan_no_syncs},
    {"below_roof", "the op reaches its roof", .plan = plan_op_at_roof},
    {"fp32_products", "those ops reach the same share of the 16-bit ceiling", .plan = plan_mixed_precision},
    {"memory_bound", "those ops are twice as fast", .plan = plan_memory_bound},
    {"small_ops", "those ops are twice as fast", .plan = plan_small_ops},
    {"straggler", "no host or device is slower than the median one", .plan = plan_no_straggler},
    {"pipeline_imbalance", "all workers have the mean work", .plan = plan_even_work},
    {"pipeline_bubbles", "no stage waits for another", .plan = plan_stated_gain},
    {"rematerialization", "nothing is computed twice", .kind = KIND_OF_RECOMPUTING},
    {"hot_op", "this work is twice as fast", .plan = plan_hot_op},
    {"throttling", "the devices run at their full clock", .plan = plan_full_clock},
};

static struct gain_row predict_gain(struct gain_plan *plan, const struct gain_rule *rule,
                                    const struct replay_baseline *baseline)
{
    if (rule->plan)
        rule->plan(plan);
    else
        speed_up_kind(plan, rule->kind, INFINITY);
    struct pool *scratch = pool_new(plan->pool);
    struct prediction prediction = prediction_make(scratch, baseline, &plan->changes);
    pool_free(scratch);
    if (plan->stated_gain_ps && !baseline->refusal) {
        prediction.gain_ps = MIN(plan->stated_gain_ps, baseline->replayed_ps);
        prediction.predicted_ps = baseline->replayed_ps - prediction.gain_ps;
        prediction.gain_share = share_of(prediction.gain_ps, baseline->replayed_ps);
    }
    return (struct gain_row){
        rule->code,         rule->change,         buffer_text(&plan->query), baseline->refusal, prediction.predicted_ps,
        prediction.gain_ps, prediction.gain_share};
}

gain_rows gains_predict(struct pool *pool, const struct overview *overview, finding_list findings,
                        const struct replay_baseline *baseline)
{
    gain_rows rows = {0};
    VEC_EACH (finding, findings) {
        struct gain_row row = {.code = finding->code,
                               .reason = finding->at_stake_bytes > 0 ? "This finding saves memory, not time."
                                                                     : "No change to the run stands for this finding.",
                               .predicted_ps = TIME_UNKNOWN,
                               .gain_ps = TIME_UNKNOWN,
                               .gain_share = NAN};
        for (const struct gain_rule *rule = rules; rule < rules + COUNT_OF(rules); rule++)
            if (text_is(rule->code, finding->code))
                row = predict_gain(&(struct gain_plan){pool, overview, finding, .query.pool = pool}, rule, baseline);
        VEC_PUSH(pool, rows, row);
    }
    return rows;
}
