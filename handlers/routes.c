#include "handlers/routes.h"

#include "handlers/replay/replay_reply.h"
#include "handlers/views.h"

/* Summaries hold aggregates over whole hosts, so they cannot answer for one device, a window, a step or a phase. */
static bool covers_whole_hosts(const struct request *request)
{
    return !parameter_is_given(request, &device_parameter) && !parameter_is_given(request, &start_parameter) &&
           !parameter_is_given(request, &end_parameter) && !parameter_is_given(request, &step_parameter) &&
           !parameter_is_given(request, &phase_parameter);
}

/* The percentiles of single ops and the critical path need every run, which summaries do not hold. */
static bool covers_groups_of_ops(const struct request *request)
{
    const char *group = request_text(request, "group");
    return covers_whole_hosts(request) && group && !text_is(group, "op") && !request_asks_for_path(request);
}

const struct route routes[] = {
#define VIEW(view, ...) {.name = #view, .handle = handle_##view, .interface = &view##_interface, __VA_ARGS__},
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

bool route_takes(const struct route *route, const char *key)
{
    return parameter_specs_include(route->interface->parameters, key);
}

text_list route_parameter_names(struct pool *pool, const struct route *route)
{
    text_list names = {0};
    for (const struct parameter_spec *const *spec = route->interface->parameters; spec && *spec; spec++)
        VEC_PUSH(pool, names, (*spec)->name);
    return names;
}

static bool route_repeats(const struct route *route, const char *key)
{
    for (const struct parameter_spec *const *spec = route->interface->parameters; spec && *spec; spec++)
        if (text_is((*spec)->name, key))
            return (*spec)->is_repeatable;
    return false;
}

void route_check(const struct route *route, const struct request *request)
{
    for (size_t i = 0; i < request->parameter_count; i++) {
        const char *key = request->parameters[i].key;
        if (!route_takes(route, key) &&
            (!route_has_session(route) || !parameter_specs_include(PARAMETERS(SESSION_GROUP), key)))
            fail(ERR_BAD_REQUEST, "%s has no parameter \"%.80s\". It takes %s", route->name, key,
                 route->interface->parameters ? parameter_specs_join(request->pool, route->interface->parameters)
                                              : "none of its own");
        for (size_t j = 0; j < i; j++)
            if (text_is(request->parameters[j].key, key) && !route_repeats(route, key))
                fail(ERR_BAD_REQUEST, "the parameter %s is given twice", key);
    }
}
