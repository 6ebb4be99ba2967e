/* roofline.c - the `roofline` view. */
#include "handlers/ceilings/ceiling_inputs.h"
#include "handlers/ceilings/rating.h"
#include "handlers/common.h"
#include "handlers/table.h"
#include "handlers/views.h"
#include "processing/analysis/ops/op_totals.h"
#include "processing/analysis/overview/overview.h"

#define NO_COSTS                                                                                                       \
    "No op that computes has a known cost. In PyTorch, record with record_shapes=True. In JAX, keep the HLO protos "   \
    "in the profile, and open the .xplane.pb rather than its trace JSON. TensorFlow has costs only for what XLA "      \
    "compiled."

#define ROW(member) offsetof(struct roofline_row, member)

static const struct column row_columns[] = {
    {"name", CELL_NAME, ROW(name)},
    {"program_id", CELL_TEXT, ROW(program_id)},
    {"module", CELL_TEXT, ROW(module)},
    {"category", CELL_TEXT, ROW(category)},
    {"activity", CELL_ACTIVITY, ROW(activity)},
    {"shapes", CELL_TEXT, ROW(shapes)},
    {"data_type", CELL_TEXT, ROW(data_type)},
    {"count", CELL_COUNT, ROW(count)},
    {"time_ns", CELL_TIME, ROW(time_ps)},
    {"share", CELL_NUMBER, ROW(share)},
    GRADE_COLUMNS(struct roofline_row),
    {"intensity", CELL_NUMBER, ROW(grade.intensity)},
    {"flops_per_s", CELL_NUMBER, ROW(grade.flops_per_s)},
    {"hbm_bytes_per_s", CELL_NUMBER, ROW(grade.main_bytes_per_s)},
    {"flops", CELL_NUMBER, ROW(rating.flops)},
    {"matrix_flops", CELL_NUMBER, ROW(rating.matrix_flops)},
    {"bytes", CELL_NUMBER, ROW(rating.bytes)},
    {"hbm_bytes", CELL_NUMBER, ROW(rating.level_bytes[LEVEL_MAIN])},
    {"vmem_bytes", CELL_NUMBER, ROW(rating.level_bytes[LEVEL_VMEM])},
    {"cmem_bytes", CELL_NUMBER, ROW(rating.level_bytes[LEVEL_CMEM])},
    {"host_bytes", CELL_NUMBER, ROW(rating.level_bytes[LEVEL_HOST])},
    {"link_bytes", CELL_NUMBER, ROW(rating.link_bytes)},
    {"roof", CELL_TEXT, ROW(roof)},
    {"roof_flops_per_s", CELL_NUMBER, ROW(roof_flops_per_s)},
    {"flops_source", CELL_TEXT, ROW(flops_source)},
    {"bytes_source", CELL_TEXT, ROW(bytes_source)},
    {"basis", CELL_TEXT, ROW(basis)},
};

#define STEP(member) offsetof(struct roofline_step, member)

static const struct column step_columns[] = {
    {"name", CELL_NAME, STEP(name)},
    {"host", CELL_NAME, STEP(host)},
    {"start_ns", CELL_TIME, STEP(start_ps)},
    {"duration_ns", CELL_TIME, STEP(duration_ps)},
    {"flops", CELL_NUMBER, STEP(flops)},
    {"hbm_bytes", CELL_NUMBER, STEP(main_bytes)},
    {"intensity", CELL_NUMBER, STEP(intensity)},
    {"flops_per_s", CELL_NUMBER, STEP(flops_per_s)},
    {"hbm_bytes_per_s", CELL_NUMBER, STEP(main_bytes_per_s)},
};

static const char *bound_key(enum bound bound)
{
    return bound ? bound_name(bound) : "unknown";
}

static roofline_rows filter_rows(const struct request *request, roofline_rows all)
{
    const char *choices[BOUND_COUNT + 1] = {0}, *category = request_text(request, "category");
    for (enum bound bound = BOUND_UNKNOWN; bound < BOUND_COUNT; bound++)
        choices[bound] = bound_key(bound);
    size_t bound = request_choice(request, "bound", choices);
    bool any_bound = !request_text(request, "bound");
    if (any_bound && !category)
        return all;
    roofline_rows rows = {0};
    VEC_EACH (row, all)
        if ((any_bound || rating_bound(&row->rating) == bound) && (!category || text_is(row->category, category)))
            VEC_PUSH(request->pool, rows, *row);
    return rows;
}

static void write_bounds(struct buffer *out, roofline_rows rows)
{
    wide_t time_ps[BOUND_COUNT] = {0}, all_ps = 0;
    VEC_EACH (row, rows) {
        time_ps[rating_bound(&row->rating)] += row->time_ps;
        all_ps += row->time_ps;
    }
    json_open(out, "bounds", '[');
    for (int i = 1; i <= BOUND_COUNT; i++) {
        enum bound bound = (enum bound)(i % BOUND_COUNT);
        json_open(out, NULL, '{');
        json_add_text(out, "bound", bound_key(bound));
        json_add_ns(out, "time_ns", time_ps[bound]);
        json_add_number(out, "share", share_of(time_ps[bound], all_ps));
        json_add_text(out, "remedy", bound_remedy(bound));
        json_close(out, '}');
    }
    json_close(out, ']');
}

static text_list list_notes(struct pool *pool, const struct run_rating *run, roofline_rows rows)
{
    text_list notes = {0};
    size_t above = 0;
    VEC_EACH (row, rows)
        above += row->grade.above_roof && text_is(row->grade.above_roof, "ceiling");
    if (above)
        VEC_PUSH(pool, notes,
                 text_format(pool,
                             "%zu %s above the roof. Either a ceiling is too low, or less work is done than the "
                             "shapes say.",
                             above, above == 1 ? "op is" : "ops are"));
    if (run->has_other_ceilings)
        VEC_PUSH(pool, notes,
                 "The devices are not all alike. Each op is rated against its own device, but the roofs shown are "
                 "those of the busiest kind.");
    if (run->ceilings && run->ceilings->sharers > 1)
        VEC_PUSH(pool, notes,
                 text_format(pool,
                             "%u CPU devices share one machine. Each op is rated against the whole machine, although "
                             "others ran beside it.",
                             run->ceilings->sharers));
    return notes;
}

void handle_roofline(struct request *request)
{
    struct buffer *out = &request->body;
    struct pool *pool = request->pool;
    struct selection selection = request_selection(request);
    struct reduction *reduction = reduction_new(pool, &selection);
    const struct ceiling_inputs *inputs = request_ceiling_inputs(request);
    site_totals totals = reduce_totals(reduction, inputs, SIDE_DEVICE, false).totals;
    roofline_rows all = roofline_ops(pool, totals), rows = filter_rows(request, all);
    if (!table_begin(request, "roofline", TABLE_OF(row_columns, rows, "-lost_ns")))
        return;
    const struct usage *usage = reduce_usage(reduction);
    struct run_rating run = rate_run(reduction, inputs, totals, usage);
    bool has_costs = !isnan(run.rating.flops) || !isnan(run.rating.bytes);
    roofline_steps steps = has_costs ? roofline_by_step(reduction, usage) : (roofline_steps){0};
    if (run.ceilings)
        write_ceilings(out, run.ceilings, run.main);
    else
        json_add_null(out, "ceilings");
    write_run_rating(out, &run);
    write_bounds(out, all);
    table_write_rows(out, "steps", TABLE_OF(step_columns, steps, NULL), SIZE_MAX);
    write_texts(out, "notes", list_notes(pool, &run, all));
    write_window(out, &selection);
    if (!has_costs)
        write_unavailable(out, &selection, all.count ? NO_COSTS : NO_DEVICE_WORK);
    json_close(out, '}');
}
