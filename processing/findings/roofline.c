#include "processing/findings/roofline.h"

#include <math.h>

#include "processing/analysis/roofline/roofline.h"

/* Returns NaN if the run has no rated ops, so that no threshold is met. */
static double percent(struct finding_context *context, double op_ps)
{
    return 100 * op_ps * context_op_wall_share(context) / (double)context->means->active_ps;
}

/* The run must have rated ops. */
static wide_t wall_time(struct finding_context *context, double op_ps)
{
    return (wide_t)(op_ps * context_op_wall_share(context));
}

static struct finding roofline_finding(const char *text, const char *next_step, wide_t at_stake_ps,
                                       struct finding_link link)
{
    return (struct finding){.text = text, .next_step = next_step, .at_stake_ps = at_stake_ps, .link = link};
}

/* A link to the rows of a class of ops, costliest first. `only` and `bound` are values of the roofline's filters. */
static struct finding_link link_to_rows(const char *only, const char *bound)
{
    return (struct finding_link){.view = "roofline", .only = only, .bound = bound, .sort = "-time_ns"};
}

bool check_below_roof(struct finding_context *context, struct finding *finding)
{
    const struct op_row *worst = NULL;
    VEC_EACH (op, context->overview->ops.rows) {
        enum bound bound = rating_bound(&op->rating);
        if ((bound == BOUND_COMPUTE || bound == BOUND_MEMORY) && op->metrics.roof_share < 0.5 &&
            !op->rating.upper_bounds && op->activity == ACTIVITY_COMPUTE &&
            (!worst || op->rating.lost_ps > worst->rating.lost_ps))
            worst = op;
    }
    const struct active_means *means = context->means;
    wide_t time_ps = worst ? MIN((wide_t)worst->rating.lost_ps / (wide_t)means->device_count, means->busy_ps) : 0;
    if (!worst || !context_matters(context, time_ps, 10))
        return false;
    const char *devices =
        means->device_count > 1 ? text_format(context->pool, " over %zu devices", means->device_count) : "";
    enum bound bound = rating_bound(&worst->rating);
    *finding = roofline_finding(
        text_format(context->pool, "%s is %s and reaches %.*f%% of its roof: it takes %s%s where %s would do.",
                    op_row_title(context->pool, worst), bound_phrase(bound), worst->metrics.roof_share < 0.1,
                    100 * worst->metrics.roof_share, text_duration(context->pool, worst->rating.rated_ps), devices,
                    text_duration(context->pool, worst->rating.ideal_ps)),
        advice_for_slow_kernel(context, bound, worst), time_ps, finding_link_to_op("roofline", worst));
    return true;
}

/* Only ops that compute count here, because waits for copies have a finding of their own. */
static bool check_bound(struct finding_context *context, struct finding *finding, enum bound bound,
                        double least_percent)
{
    double time_ps = 0;
    VEC_EACH (total, context->overview->sites)
        if (total->limit.bound == bound && site_total_is_known_computation(total))
            time_ps += (double)total->costed_ps;
    if (!(percent(context, time_ps) >= least_percent))
        return false;
    const struct op_row *top = NULL;
    VEC_EACH (op, context->overview->ops.rows)
        if (op->activity == ACTIVITY_COMPUTE && (!top || op->rating.bound_ps[bound] > top->rating.bound_ps[bound]))
            top = op;
    const char *where = top ? text_format(context->pool, ", above all %s", op_row_title(context->pool, top)) : "";
    *finding = roofline_finding(
        text_format(context->pool, "%.0f%% of the time (%s) goes to ops that are %s%s.", percent(context, time_ps),
                    context_time_text(context, wall_time(context, time_ps)), bound_phrase(bound), where),
        bound_remedy(bound), wall_time(context, time_ps), link_to_rows("computing", bound_name(bound)));
    return true;
}

bool check_memory_bound(struct finding_context *context, struct finding *finding)
{
    return check_bound(context, finding, BOUND_MEMORY, 40);
}

bool check_small_ops(struct finding_context *context, struct finding *finding)
{
    return check_bound(context, finding, BOUND_SMALL, 20);
}

bool check_fp32_products(struct finding_context *context, struct finding *finding)
{
    const struct ceilings *ceilings = context->overview->run.ceilings;
    if (!ceilings)
        return false;
    enum ceiling_kind narrow = ceilings_compute_kind(ceilings, CEILING_BF16);
    double gain = ceilings->used[narrow].value / ceilings->used[CEILING_FP32].value, time_ps = 0;
    VEC_EACH (total, context->overview->sites)
        if (site_total_is_fp32_product(total))
            time_ps += (double)total->costed_ps;
    if (ceilings->is_cpu || ceilings->used[narrow].is_upper_bound || !(gain >= 2) || !(percent(context, time_ps) >= 10))
        return false;
    *finding = roofline_finding(
        text_format(context->pool,
                    "%.0f%% of the time (%s) goes to matrix products and convolutions in FP32. The device's "
                    "ceiling for %s is %.0f times as high.",
                    percent(context, time_ps), context_time_text(context, wall_time(context, time_ps)),
                    ceiling_kind_title(narrow), gain),
        "If the model's accuracy allows, use mixed precision.", wall_time(context, time_ps * (1 - 1 / gain)),
        link_to_rows("fp32_products", NULL));
    return true;
}
