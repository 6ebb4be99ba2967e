/* memory_steps.c - the `memory_steps` view. */
#include "handlers/memory/allocator_reply.h"
#include "handlers/selection_parameters.h"
#include "handlers/table_output.h"
#include "handlers/views.h"

const struct view_interface memory_steps_interface = {
    .parameters = PARAMETERS(SELECTION_GROUP, TABLE_GROUP, &allocator_parameter),
    .tables = TABLES({TABLE_memory_steps, "rows[]", NULL}),
};

void handle_memory_steps(struct request *request)
{
    struct selection selection = request_selection(request);
    const struct allocator_use *use = choose_allocator(request, &selection);
    struct memory_growth growth = allocator_named_steps(request->pool, use);
    if (!table_begin(request, "memory_steps", TABLE_OF(memory_steps, growth.steps)))
        return;
    write_growth(&request->body, &growth);
    finish_allocator_reply(&request->body, &selection, use);
}
