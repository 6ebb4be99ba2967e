#include "handlers/ceilings/ceiling_inputs.h"

#include <stdlib.h>
#include <strings.h>

#include "handlers/common_parameters.h"
#include "handlers/session_access.h"
#include "processing/base/deadline.h"
#include "processing/semantics/cost/amount.h"
#include "processing/store/benchmark_reports.h"

static enum ceiling_kind parse_ceiling_kind(struct pool *pool, const char *key, const char *where)
{
    struct buffer known = {.pool = pool};
    for (size_t i = 0; i < CEILING_COUNT; i++) {
        if (strcasecmp(key, ceiling_kind_key((enum ceiling_kind)i)) == 0)
            return (enum ceiling_kind)i;
        buffer_add_format(&known, "%s%s", i ? ", " : "", ceiling_kind_key((enum ceiling_kind)i));
    }
    fail(ERR_BAD_REQUEST, "%s: there is no figure \"%.80s\". The figures are %s", where, key, buffer_text(&known));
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
        enum ceiling_kind kind = parse_ceiling_kind(pool, key, where);
        double amount = amount_parse(value);
        if (!(amount >= least && amount <= most))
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
    benchmark_reports_add_nearest(request->pool, request->opened->version, request->options->roots, reports);
    deadline_resume(paused);
}

const struct ceiling_inputs *request_ceiling_inputs(const struct request *request)
{
    struct ceiling_inputs *inputs = NEW(request->pool, struct ceiling_inputs);
    *inputs = *request->options->ceiling_flags;
    const char *chip = parameter_text(request, &chip_parameter), *peaks = parameter_text(request, &peak_parameter);
    if (chip)
        parse_chip(request->pool, inputs, chip, "chip");
    if (peaks)
        parse_peaks(request->pool, inputs, peaks, "peak");
    inputs->prefers_measured = parameter_choice(request, &roof_parameter) == 1;
    if (request->opened && request->opened->version)
        add_reports(request, &inputs->reports);
    return inputs;
}
