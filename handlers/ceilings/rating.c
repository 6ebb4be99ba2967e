#include "handlers/ceilings/rating.h"

void write_grade(struct buffer *out, const struct rating *rating)
{
    struct grade grade = rating_grade(rating);
    json_add_ns(out, "ideal_ns", grade.ideal_ps);
    json_add_ns(out, "lost_ns", grade.lost_ps);
    json_add_number(out, "roof_share", grade.roof_share);
    json_add_text(out, "bound", grade.bound);
    json_add_text(out, "above_roof", grade.above_roof);
}

void write_cost_sources(struct buffer *out, const struct cost *cost)
{
    json_add_text(out, "flops_source", cost_source_name(cost->flops_source));
    json_add_text(out, "bytes_source", cost_source_name(cost->bytes_source));
    json_add_text_or_null(out, "data_type", cost->data_type);
    json_add_text_or_null(out, "basis", cost->basis);
}

void write_run_rating(struct buffer *out, const struct run_rating *run)
{
    const struct rating *rating = &run->rating;
    const struct coverage *coverage = &run->coverage;
    json_open(out, "utilization", '{');
    json_add_number(out, "flops_share", run->flops_share);
    json_add_number(out, "bandwidth_share", run->bandwidth_share);
    json_add_number(out, "busy_share", run->busy_share);
    json_add_number(out, "flops_per_s", run->flops_per_s);
    json_add_number(out, "hbm_bytes_per_s", run->main_bytes_per_s);
    json_add_number(out, "flops", rating->flops);
    json_add_number(out, "matrix_flops", rating->matrix_flops);
    json_add_number(out, "hbm_bytes", rating->level_bytes[LEVEL_MAIN]);
    json_add_number(out, "intensity", run->flops_per_s / run->main_bytes_per_s);
    write_grade(out, rating);
    json_add_text(out, "remedy", bound_remedy(rating_bound(rating)));
    json_close(out, '}');
    json_open(out, "coverage", '{');
    json_add_ns(out, "compute_ns", coverage->compute_ps);
    json_add_ns(out, "known_ns", coverage->known_ps);
    json_add_ns(out, "early_ns", coverage->early_ps);
    json_add_ns(out, "handwritten_ns", coverage->opaque_ps);
    json_add_number(out, "share", coverage->share);
    json_add_number(out, "eligible_share", coverage->fair_share);
    json_close(out, '}');
}
