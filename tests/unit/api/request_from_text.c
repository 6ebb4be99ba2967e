#include "tests/unit/api/request_from_text.h"

#include "tests/fuzz/asking.h"
#include "tests/fuzz/no_flags.h"
#include "tests/unit/unit.h"

struct request *request_from_text(const char *parameters)
{
    struct query query = query_parse(test_pool, str_of(text_format(test_pool, *parameters ? "?%s" : "%s", parameters)));
    struct request *request = NEW(test_pool, struct request);
    *request = (struct request){.pool = test_pool,
                                .parameters = query.parameters.items,
                                .parameter_count = query.parameters.count,
                                .options = view_options_without_flags(),
                                .body = {.pool = test_pool}};
    return request;
}

struct handler_call {
    void (*handle)(struct request *);
    struct request *request;
};

static void call_handler(void *context)
{
    const struct handler_call *call = context;
    call->handle(call->request);
}

const char *request_error(void (*handle)(struct request *), const char *parameters)
{
    struct error err;
    ck_assert_msg(!guard_run(call_handler, &(struct handler_call){handle, request_from_text(parameters)}, &err),
                  "\"%s\" was accepted", parameters);
    ck_assert_int_eq(err.code, ERR_BAD_REQUEST);
    return text_copy(test_pool, str_of(err.message));
}
