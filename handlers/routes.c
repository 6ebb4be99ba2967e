#include "handlers/routes.h"

#include "handlers/ceilings/ceiling_inputs.h"
#include "handlers/views.h"
#include "processing/model/run_settings.h"

#define SCOPE "host device start_ns end_ns"
#define TABLE SCOPE " sort q limit offset format"
#define MODULE " module stage"
#define RUN_PARAMETERS CEILING_PARAMETERS " " RUN_SETTING_NAMES

bool route_covers_whole_hosts(const struct request *request)
{
    return !request_text(request, "device") && !request_text(request, "start_ns") && !request_text(request, "end_ns");
}

/* The percentiles of single ops are exact, which takes their every run. */
static bool covers_groups_of_ops(const struct request *request)
{
    const char *group = request_text(request, "group");
    return route_covers_whole_hosts(request) && group && !text_is(group, "op");
}

const struct route routes[] = {
#define VIEW(view, ...) {.name = #view, .handle = handle_##view, __VA_ARGS__},
#include "handlers/views.def"
#undef VIEW
};

const size_t route_count = COUNT_OF(routes);

const struct route *route_find(struct pool *pool, const char *name)
{
    struct buffer known = {.pool = pool};
    for (size_t i = 0; i < route_count; i++)
        if (text_is(routes[i].name, name))
            return &routes[i];
    for (size_t i = 0; i < route_count; i++)
        buffer_add_format(&known, "%s%s", i ? ", " : "", routes[i].name);
    fail(ERR_NOT_FOUND, "there is no view \"%.80s\". The views are %s", name, buffer_text(&known));
}

static bool has_word(const char *words, const char *word)
{
    while (*words) {
        size_t size = strcspn(words, " ");
        if (str_is((struct str){words, size}, word))
            return true;
        words += size + (words[size] == ' ');
    }
    return false;
}

bool route_takes(const struct route *route, const char *key)
{
    return has_word(route->parameters, key);
}

text_list route_parameter_names(struct pool *pool, const struct route *route)
{
    text_list names = {0};
    for (char *rest = text_copy(pool, str_of(route->parameters)); rest && *rest;)
        VEC_PUSH(pool, names, strsep(&rest, " "));
    return names;
}

void route_check(const struct route *route, const struct request *request)
{
    for (size_t i = 0; i < request->parameter_count; i++) {
        const char *key = request->parameters[i].key;
        if (!route_takes(route, key) && (!route_has_session(route) || !has_word("session version clocks", key)))
            fail(ERR_BAD_REQUEST, "%s has no parameter \"%.80s\". It takes %s", route->name, key,
                 *route->parameters ? route->parameters : "none of its own");
        for (size_t j = 0; j < i; j++)
            if (text_is(request->parameters[j].key, key))
                fail(ERR_BAD_REQUEST, "the parameter %s is given twice", key);
    }
}
