#include "handlers/parameters.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

bool parameter_specs_include(const struct parameter_spec *const *specs, const char *name)
{
    for (; specs && *specs; specs++)
        if (text_is((*specs)->name, name))
            return true;
    return false;
}

const char *parameter_specs_join(struct pool *pool, const struct parameter_spec *const *specs)
{
    struct buffer names = {.pool = pool};
    for (; specs && *specs; specs++)
        buffer_add_format(&names, "%s%s", names.size ? " " : "", (*specs)->name);
    return buffer_text(&names);
}

const char *parameter_type_name(enum parameter_type type)
{
    static const char *const names[] = {
        [PARAMETER_TEXT] = "text",     [PARAMETER_LIST] = "list", [PARAMETER_INTEGER] = "integer",
        [PARAMETER_NUMBER] = "number", [PARAMETER_TIME] = "time", [PARAMETER_PERCENTAGE] = "percentage",
        [PARAMETER_CHOICE] = "choice",
    };
    return names[type];
}

bool parameter_is_given(const struct request *request, const struct parameter_spec *spec)
{
    return request_text(request, spec->name) != NULL;
}

const char *parameter_text(const struct request *request, const struct parameter_spec *spec)
{
    return spec->is_required ? request_required(request, spec->name) : request_text(request, spec->name);
}

int64_t parameter_integer(const struct request *request, const struct parameter_spec *spec)
{
    return parameter_integer_within(request, spec, spec->fallback, spec->least, spec->most);
}

int64_t parameter_integer_within(const struct request *request, const struct parameter_spec *spec, int64_t fallback,
                                 int64_t least, int64_t most)
{
    const char *text = parameter_text(request, spec);
    wide_t value = 0;
    if (!text)
        return fallback;
    if (strpbrk(text, ".eE") || !decimal_parse(str_of(text), 0, &value) || value < least || value > most)
        fail(ERR_BAD_REQUEST, "%s must be a whole number from %" PRId64 " to %" PRId64 ", not \"%.80s\"", spec->name,
             least, most, text);
    return (int64_t)value;
}

int64_t parameter_time_ps(const struct request *request, const struct parameter_spec *spec, int64_t fallback_ps)
{
    const char *text = parameter_text(request, spec);
    wide_t ps = 0;
    if (!text)
        return fallback_ps;
    if (!decimal_parse(str_of(text), 3, &ps))
        fail(ERR_BAD_REQUEST, "%s must be a number of nanoseconds, not \"%.80s\"", spec->name, text);
    return (int64_t)MAX(-TIME_LIMIT_PS, MIN(ps, 3 * TIME_LIMIT_PS + 1));
}

size_t parameter_choice(const struct request *request, const struct parameter_spec *spec)
{
    const char *const *choices = spec->choices;
    const char *text = parameter_text(request, spec);
    struct buffer known = {.pool = request->pool};
    for (size_t i = 0; choices[i]; i++) {
        if (!text || text_is(text, choices[i]))
            return i;
        buffer_add_format(&known, "%s%s", i ? ", " : "", choices[i]);
    }
    fail(ERR_BAD_REQUEST, "%s must be one of %s, not \"%.80s\"", spec->name, buffer_text(&known), text);
}

double parameter_share(const struct request *request, const struct parameter_spec *spec)
{
    return parse_percentage(parameter_text(request, spec), spec->name);
}

double parse_percentage(const char *text, const char *where)
{
    if (!text)
        return NAN;
    size_t size = strspn(text, "0123456789.");
    char *end;
    double percent = strtod(text, &end);
    /* Without the percent sign, 0.05 could mean 5% or 0.05%. */
    bool is_clear = text_is(end, "%") || (!*end && (percent == 0 || percent >= 1));
    if (!size || end != text + size || !is_clear || percent > 1e6)
        fail(ERR_BAD_REQUEST, "%s takes a percentage such as 5%% or 0.5%%, not \"%.80s\"", where, text);
    return percent / 100;
}
