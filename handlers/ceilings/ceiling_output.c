#include "handlers/ceilings/ceiling_output.h"

#include "handlers/reply_fields.h"

static void write_roof(struct buffer *out, const char *key, const struct ceiling *roof, enum ceiling_kind compute)
{
    if (!roof[compute].origin && !roof[CEILING_HBM].origin) {
        json_add_null(out, key);
        return;
    }
    json_open(out, key, '{');
    json_add_number(out, "flops_per_s", roof[compute].value);
    json_add_number(out, "bytes_per_s", roof[CEILING_HBM].value);
    json_close(out, '}');
}

static const char *brief_source(const struct ceiling *ceiling)
{
    return ceiling->origin == ORIGIN_MEASURED ? "Measured by microbenchmarks" : ceiling->source;
}

static const char *describe_sources(struct pool *pool, const struct ceilings *ceilings, enum ceiling_kind compute)
{
    const char *flops = brief_source(&ceilings->used[compute]), *bytes = brief_source(&ceilings->used[CEILING_HBM]);
    if (!flops || !bytes || text_is(flops, bytes))
        return flops ? flops : bytes;
    return text_format(pool, "%s: %s. Memory: %s", ceiling_kind_title(compute), flops, bytes);
}

static void write_ceiling(struct buffer *out, const struct ceilings *ceilings, enum ceiling_kind kind)
{
    json_open(out, NULL, '{');
    json_add_text(out, "key", ceiling_kind_key(kind));
    json_add_text(out, "title", ceiling_kind_title(kind));
    json_add_text(out, "unit", ceiling_kind_unit(kind));
    json_add_number(out, "value", ceilings->used[kind].value);
    json_add_text(out, "origin", origin_name(ceilings->used[kind].origin));
    json_add_bool(out, "is_upper_bound", ceilings->used[kind].is_upper_bound);
    json_add_number(out, "datasheet", ceilings->datasheet[kind].value);
    json_add_text(out, "datasheet_source", ceilings->datasheet[kind].source);
    json_add_number(out, "measured", ceilings->measured[kind].value);
    json_add_text(out, "measured_source", ceilings->measured[kind].source);
    json_close(out, '}');
}

void write_ceilings(struct buffer *out, const struct ceilings *ceilings, enum ceiling_kind main)
{
    enum ceiling_kind compute = ceilings_compute_kind(ceilings, main);
    json_open(out, "ceilings", '{');
    json_add_number(out, "flops_per_s", ceilings->used[compute].value);
    json_add_number(out, "bytes_per_s", ceilings->used[CEILING_HBM].value);
    json_add_text(out, "source", describe_sources(out->pool, ceilings, compute));
    json_add_text(out, "data_type", ceiling_kind_key(compute));
    json_add_text(out, "name", ceilings->name);
    json_add_text(out, "chip", ceilings->chip ? ceilings->chip->key : NULL);
    write_roof(out, "datasheet", ceilings->datasheet, compute);
    write_roof(out, "measured", ceilings->measured, compute);
    json_open(out, "figures", '[');
    for (size_t i = 0; i < CEILING_COUNT; i++)
        if (ceilings->used[i].origin)
            write_ceiling(out, ceilings, (enum ceiling_kind)i);
    json_close(out, ']');
    write_texts(out, "notes", ceilings->notes);
    json_close(out, '}');
}

void write_roof_metrics(struct buffer *out, const struct rating *rating)
{
    struct roof_metrics metrics = rating_metrics(rating);
    json_add_ns(out, "ideal_ns", metrics.ideal_ps);
    json_add_ns(out, "lost_ns", metrics.lost_ps);
    json_add_number(out, "roof_share", metrics.roof_share);
    json_add_text(out, "bound", metrics.bound);
    json_add_text(out, "above_roof", metrics.above_roof);
    json_add_text(out, "upper_bound", metrics.upper_bound);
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
    const struct cost_coverage *coverage = &run->coverage;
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
    write_texts(out, "at_most", run->bounded.at_most);
    write_texts(out, "at_least", run->bounded.at_least);
    write_roof_metrics(out, rating);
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
