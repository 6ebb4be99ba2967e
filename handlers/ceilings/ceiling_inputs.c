#include "handlers/ceilings/ceiling_inputs.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "handlers/common.h"
#include "handlers/session_access.h"
#include "processing/base/deadline.h"
#include "processing/store/benchmark_reports.h"
#include "processing/store/catalog_cache.h"

static enum ceiling_kind parse_figure(struct pool *pool, const char *key, const char *where)
{
    struct buffer known = {.pool = pool};
    for (size_t i = 0; i < CEILING_COUNT; i++) {
        if (strcasecmp(key, ceiling_kind_key((enum ceiling_kind)i)) == 0)
            return (enum ceiling_kind)i;
        buffer_add_format(&known, "%s%s", i ? ", " : "", ceiling_kind_key((enum ceiling_kind)i));
    }
    fail(ERR_BAD_REQUEST, "%s: there is no figure \"%.80s\". The figures are %s", where, key, buffer_text(&known));
}

/* Such as "3.1e12", "900T" or "80Gi"; 0 if it is not one. */
static double parse_amount(const char *text)
{
    static const char prefixes[] = "KMGTP";
    char *end;
    double value = strtod(text, &end);
    if (strspn(text, "0123456789.eE+") < (size_t)(end - text))
        return 0;
    const char *prefix = *end ? strchr(prefixes, toupper((unsigned char)*end)) : NULL;
    if (prefix) {
        bool is_binary = *++end == 'i';
        end += is_binary;
        for (const char *at = prefixes; at <= prefix; at++)
            value *= is_binary ? 1024 : 1000;
    }
    return *end ? 0 : value;
}

void parse_peaks(struct pool *pool, struct ceiling_inputs *inputs, const char *text, const char *where)
{
    /* No device is this slow, so a smaller number has lost its unit. */
    const double least = 1e6, most = 1e21;
    for (bool has_more = true; has_more; text += has_more) {
        size_t size = strcspn(text, ",");
        char *key = text_copy(pool, (struct str){text, size}), *value = strpbrk(key, ":=");
        if (!value)
            fail(ERR_BAD_REQUEST, "%s takes pairs such as bf16:900T,hbm:3.1T, not \"%.80s\"", where, key);
        *value++ = '\0';
        enum ceiling_kind kind = parse_figure(pool, key, where);
        double amount = parse_amount(value);
        if (amount < least || amount > most)
            fail(ERR_BAD_REQUEST,
                 "%s: %s must be a number from 1M to 1e21 in %s, such as 3.1e12 or 3.1T, not \"%.80s\"", where, key,
                 ceiling_kind_unit(kind), value);
        inputs->peaks[kind] = amount;
        text += size;
        has_more = *text == ',';
    }
}

void parse_chip(struct pool *pool, struct ceiling_inputs *inputs, const char *text, const char *where)
{
    inputs->chip = chip_by_key(text);
    if (inputs->chip)
        return;
    struct buffer known = {.pool = pool};
    for (size_t i = 0; i < chip_count; i++)
        buffer_add_format(&known, "%s%s", i ? ", " : "", chips[i].key);
    fail(ERR_BAD_REQUEST, "%s: there is no chip \"%.80s\". The chips are %s", where, text, buffer_text(&known));
}

static void add_reports(const struct request *request, report_list *reports)
{
    request->opened->has_read_side_files = true;
    /* A report whose reading ran past the request's time limit would be listed as damaged. */
    struct deadline paused = deadline_pause();
    VEC_EACH (path, request->options->report_paths)
        benchmark_reports_add_given(request->pool, *path, reports);
    const struct catalog *catalog = catalog_cache_current(request->pool);
    benchmark_reports_add_nearest(request->pool, request->opened->version, request->options->roots,
                                  !catalog || catalog->sessions.count <= 1, reports);
    deadline_resume(paused);
}

const struct ceiling_inputs *request_ceiling_inputs(const struct request *request)
{
    static const char *const roofs[] = {"datasheet", "measured", NULL};
    struct ceiling_inputs *inputs = NEW(request->pool, struct ceiling_inputs);
    if (request->options)
        *inputs = *request->options->ceiling_flags;
    const char *chip = request_text(request, "chip"), *peaks = request_text(request, "peak");
    if (chip)
        parse_chip(request->pool, inputs, chip, "chip");
    if (peaks)
        parse_peaks(request->pool, inputs, peaks, "peak");
    inputs->prefers_measured = request_choice(request, "roof", roofs) == 1;
    if (request->opened && request->opened->version)
        add_reports(request, &inputs->reports);
    return inputs;
}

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

static void write_figure(struct buffer *out, const struct ceilings *ceilings, enum ceiling_kind kind)
{
    json_open(out, NULL, '{');
    json_add_text(out, "key", ceiling_kind_key(kind));
    json_add_text(out, "title", ceiling_kind_title(kind));
    json_add_text(out, "unit", ceiling_kind_unit(kind));
    json_add_number(out, "value", ceilings->used[kind].value);
    json_add_text(out, "origin", origin_name(ceilings->used[kind].origin));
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
            write_figure(out, ceilings, (enum ceiling_kind)i);
    json_close(out, ']');
    write_texts(out, "notes", ceilings->notes);
    json_close(out, '}');
}
