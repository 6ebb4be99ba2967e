/* roofline.c - the `roofline` view. */
#include "handlers/ceilings/ceiling_inputs.h"
#include "handlers/ceilings/ceiling_output.h"
#include "handlers/reply_fields.h"
#include "handlers/selection_parameters.h"
#include "handlers/table_output.h"
#include "handlers/views.h"
#include "processing/analysis/ops/op_totals.h"
#include "processing/analysis/overview/overview.h"
#include "processing/analysis/roofline/roofline_steps.h"
#include "processing/analysis/roofline/roofline_summary.h"

#define NO_COSTS                                                                                                       \
    "No op that computes has a known cost. In PyTorch, record with record_shapes=True. In JAX, keep the HLO protos "   \
    "in the profile, and open the .xplane.pb rather than its trace JSON. In TensorFlow, record with "                  \
    "host_tracer_level=3."

/* The choices are in the order of enum bound. */
static const struct parameter_spec bound_parameter = {
    .name = "bound",
    .type = PARAMETER_CHOICE,
    .meaning = "Keeps only the rows with this bound. The other fields still cover all ops.",
    .choices = CHOICES("unknown", "compute", "memory", "communication", "host_transfer", "too_small"),
    .default_note = "any bound",
};

static const struct parameter_spec category_parameter = {
    .name = "category",
    .type = PARAMETER_TEXT,
    .meaning = "Keeps only the rows of this category. The other fields still cover all ops.",
};

static const struct parameter_spec kind_parameter = {
    .name = "kind",
    .type = PARAMETER_CHOICE,
    .meaning =
        "Keeps only the rows of this family. `other` is the ops without a cost. The other fields still cover all ops.",
    .choices = CHOICES(ROOFLINE_KINDS),
    .default_note = "any family",
};

/* The choices are in the order of enum roofline_subset. */
static const struct parameter_spec only_parameter = {
    .name = "only",
    .type = PARAMETER_CHOICE,
    .meaning = "`computing` leaves out copies, collectives, waits, and ops whose cost is only an upper bound. "
               "`fp32_products` keeps only the matrix "
               "products and convolutions that the FP32 ceiling bounds.",
    .choices = CHOICES("all", "computing", "fp32_products"),
};

static const struct parameter_spec within_parameter = WITHIN_PARAMETER(
    "Each is the `id` of a row of `ops`, in any `group`. Keeps the rows that have work in all of them.");

const struct view_interface roofline_interface = {
    .parameters = PARAMETERS(SELECTION_GROUP, KEYED_TABLE_GROUP, CEILINGS_GROUP, &bound_parameter, &category_parameter,
                             &kind_parameter, &only_parameter, &within_parameter),
    .tables = TABLES({TABLE_roofline, "rows[]", NULL}, {TABLE_roofline_steps, "steps[]", NULL}),
};

static roofline_rows filter_rows(const struct request *request, roofline_rows all, site_totals totals,
                                 row_groups within)
{
    enum bound bound = (enum bound)parameter_choice(request, &bound_parameter);
    return roofline_filter(
        request->pool, all, totals,
        (struct roofline_filter){parameter_is_given(request, &bound_parameter) ? &bound : NULL,
                                 parameter_text(request, &category_parameter),
                                 parameter_is_given(request, &kind_parameter)
                                     ? kind_parameter.choices[parameter_choice(request, &kind_parameter)]
                                     : NULL,
                                 (enum roofline_subset)parameter_choice(request, &only_parameter), within});
}

/* The unknown bound comes last. */
static void write_bounds(struct buffer *out, roofline_rows rows)
{
    struct bound_totals totals = roofline_sum_by_bound(rows);
    json_open(out, "bounds", '[');
    for (int i = 1; i <= BOUND_COUNT; i++) {
        enum bound bound = (enum bound)(i % BOUND_COUNT);
        json_open(out, NULL, '{');
        json_add_text(out, "bound", bound_parameter.choices[bound]);
        json_add_ns(out, "time_ns", totals.time_ps[bound]);
        json_add_number(out, "share", share_of(totals.time_ps[bound], totals.all_ps));
        json_add_text(out, "remedy", bound_remedy(bound));
        json_close(out, '}');
    }
    json_close(out, ']');
}

void handle_roofline(struct request *request)
{
    struct buffer *out = &request->body;
    struct pool *pool = request->pool;
    struct selection selection = request_selection(request);
    struct reduction *reduction = reduction_new(pool, &selection);
    const struct ceiling_inputs *inputs = request_ceiling_inputs(request);
    site_totals totals = reduce_op_totals(reduction, inputs, SIDE_DEVICE, false).totals;
    row_groups within = request_within(request, &within_parameter);
    roofline_rows all = roofline_ops(pool, totals), rows = filter_rows(request, all, totals, within);
    if (!table_begin(request, "roofline", TABLE_OF(roofline, rows)))
        return;
    const struct time_breakdown *breakdown = reduce_time_breakdown(reduction);
    struct run_rating run = rate_run(reduction, inputs, totals, breakdown);
    bool has_costs = !isnan(run.rating.flops) || !isnan(run.rating.bytes);
    roofline_steps steps = has_costs ? roofline_by_step(reduction, breakdown) : (roofline_steps){0};
    if (run.ceilings)
        write_ceilings(out, run.ceilings, run.main);
    else
        json_add_null(out, "ceilings");
    write_run_rating(out, &run);
    write_bounds(out, all);
    write_texts(out, "kinds", roofline_kinds(pool, all));
    write_texts(out, "categories", roofline_categories(pool, all));
    table_write_rows(out, "steps", TABLE_OF(roofline_steps, steps), SIZE_MAX);
    write_texts(out, "notes", roofline_notes(pool, &run, all));
    write_within(out, within);
    write_window(out, &selection);
    if (!has_costs)
        write_unavailable(out, &selection, all.count ? NO_COSTS : NO_DEVICE_WORK);
    json_close(out, '}');
}
