/* status.c - the `status` view. */
#include <math.h>

#include "handlers/views.h"

const struct view_interface status_interface = {0};

void handle_status(struct request *request)
{
    static const char *const states[] = {
        [LOAD_UNLOADED] = "unloaded", [LOAD_LOADING] = "loading", [LOAD_READY] = "ready", [LOAD_FAILED] = "failed"};
    struct buffer *out = &request->body;
    json_open(out, NULL, '{');
    json_add_text(out, "state", states[request->status.state]);
    json_add_number(out, "progress", floor(request->status.progress * 1000) / 1000);
    json_add_text(out, "message", request->status.failure);
    json_close(out, '}');
}
