#include "processing/findings/roofline.h"

struct judging {
    struct pool *pool;
    const struct overview *overview;
    const struct run_rating *run;
    double wall_share; /* of op time, which is summed over devices and streams, and may begin before the steps */
    roof_findings findings;
};

static double percent(const struct judging *judging, double op_ps)
{
    return 100 * op_ps * judging->wall_share / judging->run->active_ps;
}

static const char *time_text(const struct judging *judging, double op_ps)
{
    return text_duration(judging->pool, op_ps * judging->wall_share);
}

static void add(struct judging *judging, const char *code, const char *text, const char *next_step, double op_ps,
                const struct op_row *op)
{
    struct finding finding = {.code = code, .text = text, .next_step = next_step, .link = {.view = "roofline"}};
    finding.at_stake_ps = (wide_t)fmin(op_ps * judging->wall_share, judging->run->active_ps);
    finding.link.op = op ? op->name : NULL;
    finding.link.program_id = op && *op->program_id ? op->program_id : NULL;
    VEC_PUSH(judging->pool, judging->findings, finding);
}

static void judge_worst_op(struct judging *judging)
{
    const struct op_row *worst = NULL;
    VEC_EACH (op, judging->overview->ops.rows) {
        enum bound bound = rating_bound(&op->rating);
        if ((bound == BOUND_COMPUTE || bound == BOUND_MEMORY) && op->grade.roof_share < 0.5 &&
            op->activity == ACTIVITY_COMPUTE && (!worst || op->rating.lost_ps > worst->rating.lost_ps))
            worst = op;
    }
    if (!worst || percent(judging, worst->rating.lost_ps) < 10)
        return;
    enum bound bound = rating_bound(&worst->rating);
    add(judging, "below_roof",
        text_format(judging->pool, "%s is %s and reaches %.*f%% of its roof: it takes %s where %s would do.",
                    op_row_title(judging->pool, worst), bound_phrase(bound), worst->grade.roof_share < 0.1,
                    100 * worst->grade.roof_share, time_text(judging, worst->rating.rated_ps),
                    time_text(judging, worst->rating.ideal_ps)),
        bound == BOUND_COMPUTE ? "Its kernel is slow for these shapes. Pad dimensions to multiples of the matrix "
                                 "unit's tile, give each run "
                                 "more work, or try another kernel or layout."
                               : "Its kernel is slow for these shapes. Make its reads and writes contiguous, or fuse "
                                 "it with its neighbours.",
        worst->rating.lost_ps, worst);
}

/* Waits for copies have a finding of their own. */
static void judge_bound(struct judging *judging, enum bound bound, const char *code, double least_percent)
{
    double time_ps = 0;
    VEC_EACH (total, judging->overview->sites)
        if (total->verdict.bound == bound && total->site->cost->phase == PHASE_WHOLE &&
            main_activity(total->activity_ps) == ACTIVITY_COMPUTE)
            time_ps += (double)total->costed_ps;
    if (percent(judging, time_ps) < least_percent)
        return;
    const struct op_row *top = NULL;
    VEC_EACH (op, judging->overview->ops.rows)
        if (op->activity == ACTIVITY_COMPUTE && (!top || op->rating.bound_ps[bound] > top->rating.bound_ps[bound]))
            top = op;
    const char *where = top ? text_format(judging->pool, ", above all %s", op_row_title(judging->pool, top)) : "";
    add(judging, code,
        text_format(judging->pool, "%.0f%% of the time (%s) goes to ops that are %s%s.", percent(judging, time_ps),
                    time_text(judging, time_ps), bound_phrase(bound), where),
        bound_remedy(bound), time_ps, NULL);
}

static void judge_wide_products(struct judging *judging)
{
    const struct ceilings *ceilings = judging->run->ceilings;
    enum ceiling_kind narrow = ceilings_compute_kind(ceilings, CEILING_BF16);
    double gain = ceilings->used[narrow].value / ceilings->used[CEILING_FP32].value, time_ps = 0;
    VEC_EACH (total, judging->overview->sites)
        if (total->verdict.bound == BOUND_COMPUTE && total->verdict.kind == CEILING_FP32 &&
            total->site->cost->matrix_flops > 0)
            time_ps += (double)total->costed_ps;
    if (!ceilings->is_cpu && gain >= 2 && percent(judging, time_ps) >= 10)
        add(judging, "fp32_products",
            text_format(judging->pool,
                        "%.0f%% of the time (%s) goes to matrix products and convolutions in FP32. The device's "
                        "ceiling for %s is %.0f times as high.",
                        percent(judging, time_ps), time_text(judging, time_ps), ceiling_kind_title(narrow), gain),
            "If the model's accuracy allows, use mixed precision.", time_ps * (1 - 1 / gain), NULL);
}

roof_findings roofline_findings(struct pool *pool, const struct overview *overview)
{
    const struct run_rating *run = &overview->run;
    struct judging judging = {.pool = pool, .overview = overview, .run = run};
    wide_t op_ps = 0;
    VEC_EACH (total, overview->sites)
        op_ps += total->costed_ps;
    if (!run->ceilings || !(run->active_ps > 0) || op_ps <= 0)
        return judging.findings;
    judging.wall_share = fmin(run->busy_share * run->active_ps / (double)op_ps, 1 / (double)run->device_count);
    judge_worst_op(&judging);
    judge_wide_products(&judging);
    judge_bound(&judging, BOUND_MEMORY, "memory_bound", 40);
    judge_bound(&judging, BOUND_SMALL, "small_ops", 20);
    return judging.findings;
}
