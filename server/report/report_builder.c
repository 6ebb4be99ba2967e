#include "server/report/report_builder.h"

#include "handlers/common_parameters.h"
#include "processing/base/deadline.h"
#include "server/dispatch.h"

void report_builder_run(const struct report_builder *builder, const struct route *route, parameter_list own,
                        struct request *request)
{
    const struct request own_request = {.parameters = own.items, .parameter_count = own.count};
    parameter_list all = {0};
    VEC_EACH (parameter, own)
        VEC_PUSH(request->pool, all, *parameter);
    VEC_EACH (parameter, builder->description.parameters)
        if (!request_text(&own_request, parameter->key) &&
            (route_takes(route, parameter->key) || parameter_specs_include(PARAMETERS(SESSION_GROUP), parameter->key)))
            VEC_PUSH(request->pool, all, *parameter);
    request->parameters = all.items;
    request->parameter_count = all.count;
    request->default_session = builder->session;
    dispatch_run(route, request);
}

struct report_request {
    const struct report_builder *builder;
    const struct route *route;
    parameter_list own;
    struct request request;
};

static void run_request(void *context)
{
    struct report_request *task = context;
    report_builder_run(task->builder, task->route, task->own, &task->request);
}

struct str report_builder_ask(const struct report_builder *builder, struct pool *pool, const char *view,
                              parameter_list own, struct error *err)
{
    struct report_request task = {builder, route_find(pool, view), own, {.pool = pool_new(pool)}};
    bool is_done = guard_run(run_request, &task, err);
    deadline_check_client();
    if (!is_done && (err->code == ERR_NO_MEMORY || err->code == ERR_CHANGED || err->code == ERR_IO))
        fail_with(err);
    struct str reply = is_done ? str_of(text_copy(pool, buffer_str(&task.request.body))) : str_of("");
    pool_free(task.request.pool);
    return reply;
}

bool report_builder_is_new(struct report_builder *builder, const char *view, parameter_list own)
{
    uint64_t key = hash_text(view, 0);
    VEC_EACH (parameter, own)
        if (!text_is(parameter->key, limit_parameter.name))
            key += hash_text(parameter->value, hash_text(parameter->key, 0));
    return map_claim(builder->pool, &builder->asked, key)->value++ == 0;
}

const json_t *reply_member(const json_t *value, struct str path)
{
    for (const char *at = path.data, *end = at + path.size; at < end;) {
        const char *dot = memchr(at, '.', (size_t)(end - at));
        value = json_object_getn(value, at, (size_t)((dot ? dot : end) - at));
        at = dot ? dot + 1 : end;
    }
    return value;
}

const char *reply_text(const json_t *value, const char *path)
{
    const char *text = json_string_value(reply_member(value, str_of(path)));
    return text && !text_is(text, "null") ? text : NULL;
}
