#include "handlers/request.h"

const char *request_text(const struct request *request, const char *key)
{
    for (size_t i = 0; i < request->parameter_count; i++)
        if (text_is(request->parameters[i].key, key))
            return request->parameters[i].value;
    return NULL;
}

const char *request_required(const struct request *request, const char *key)
{
    const char *value = request_text(request, key);
    if (!value)
        fail(ERR_BAD_REQUEST, "the parameter %s is missing", key);
    return value;
}
