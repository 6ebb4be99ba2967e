/* communication.c - the `communication` and `collective` views. */
#include "processing/analysis/fleet/communication.h"

#include <stdlib.h>

#include "handlers/ceilings/ceiling_inputs.h"
#include "handlers/common.h"
#include "handlers/table.h"
#include "handlers/views.h"

enum { STEPS_BESIDE_ROWS = 2000, ID_DIGITS = 16 };

#define TIME_COLUMN(key, row, member)                                                                                  \
    {                                                                                                                  \
        key, CELL_TIME, offsetof(struct row, member)                                                                   \
    }
#define TIMES_COLUMNS(row)                                                                                             \
    TIME_COLUMN("total_ns", row, times.total_ps), TIME_COLUMN("hidden_ns", row, times.hidden_ps),                      \
        TIME_COLUMN("exposed_ns", row, times.exposed_ps), TIME_COLUMN("waiting_ns", row, times.waiting_ps),            \
        TIME_COLUMN("moving_ns", row, times.moving_ps)

static const struct column total_columns[] = {
    TIMES_COLUMNS(communication),
    {"device_count", CELL_COUNT, offsetof(struct communication, device_count)},
};

static const struct column collective_columns[] = {
    {"id", CELL_TEXT, offsetof(struct collective_row, id)},
    {"name", CELL_NAME, offsetof(struct collective_row, name)},
    {"type", CELL_SEARCHED, offsetof(struct collective_row, type)},
    {"program_id", CELL_TEXT, offsetof(struct collective_row, program_id)},
    {"group", CELL_SEARCHED, offsetof(struct collective_row, group)},
    {"group_size", CELL_NUMBER, offsetof(struct collective_row, group_size)},
    {"size_bytes", CELL_NUMBER, offsetof(struct collective_row, bytes)},
    {"count", CELL_COUNT, offsetof(struct collective_row, count)},
    TIMES_COLUMNS(collective_row),
    TIME_COLUMN("p50_ns", collective_row, p50_ps),
    TIME_COLUMN("p99_ns", collective_row, p99_ps),
    TIME_COLUMN("longest_wait_ns", collective_row, longest_wait_ps),
    {"bus_bytes_per_s", CELL_NUMBER, offsetof(struct collective_row, bus_bytes_per_s)},
    {"link", CELL_TEXT, offsetof(struct collective_row, link)},
    {"ceiling_bytes_per_s", CELL_NUMBER, offsetof(struct collective_row, ceiling_bytes_per_s)},
    {"ceiling_share", CELL_NUMBER, offsetof(struct collective_row, ceiling_share)},
    {"ceiling_source", CELL_TEXT, offsetof(struct collective_row, ceiling_source)},
};

static const struct column step_columns[] = {
    {"name", CELL_NAME, offsetof(struct communication_step, name)},
    TIME_COLUMN("start_ns", communication_step, start_ps),
    TIME_COLUMN("duration_ns", communication_step, duration_ps),
    TIMES_COLUMNS(communication_step),
    {"device_count", CELL_COUNT, offsetof(struct communication_step, device_count)},
};

static const struct column instance_columns[] = {
    {"instance", CELL_COUNT, offsetof(struct instance_row, number)},
    {"step", CELL_SEARCHED, offsetof(struct instance_row, step)},
    TIME_COLUMN("start_ns", instance_row, start_ps),
    TIME_COLUMN("duration_ns", instance_row, duration_ps),
    TIME_COLUMN("waiting_ns", instance_row, wait_ps),
    TIME_COLUMN("moving_ns", instance_row, moving_ps),
    {"members", CELL_COUNT, offsetof(struct instance_row, members)},
    {"first_host", CELL_TEXT, offsetof(struct instance_row, first_host)},
    {"last_host", CELL_NAME, offsetof(struct instance_row, last_host)},
    {"last_device", CELL_TEXT, offsetof(struct instance_row, last_device)},
};

static const struct column member_columns[] = {
    {"host", CELL_NAME, offsetof(struct member_row, host)}, {"device", CELL_NAME, offsetof(struct member_row, device)},
    TIME_COLUMN("start_ns", member_row, start_ps),          TIME_COLUMN("duration_ns", member_row, duration_ps),
    TIME_COLUMN("waiting_ns", member_row, wait_ps),         TIME_COLUMN("exposed_ns", member_row, exposed_ps),
};

void handle_communication(struct request *request)
{
    struct buffer *out = &request->body;
    struct selection selection = request_selection(request);
    bool by_step = request_choice(request, "group", (const char *const[]){"collective", "step", NULL}) == 1;
    const struct ceiling_inputs *inputs = request_ceiling_inputs(request);
    const struct fleet *fleet = fleet_gather(request->pool, &selection);
    struct communication *found = measure_communication(request->pool, fleet, inputs);
    if (!table_begin(request, "communication",
                     by_step ? TABLE_OF(step_columns, found->steps, NULL)
                             : TABLE_OF(collective_columns, found->rows, "-exposed_ns")))
        return;
    if (fleet->device_count == 0)
        found->times.total_ps = found->times.hidden_ps = found->times.exposed_ps = TIME_UNKNOWN;
    table_write_cells(out, total_columns, COUNT_OF(total_columns), found);
    json_add_integer(out, "step_count", (int64_t)found->steps.count);
    table_write_rows(out, "steps", TABLE_OF(step_columns, found->steps, NULL), STEPS_BESIDE_ROWS);
    write_texts(out, "notes", found->notes);
    write_window(out, &selection);
    if (found->rows.count == 0 && found->times.total_ps <= 0)
        write_unavailable(out, &selection, NO_COLLECTIVES);
    json_close(out, '}');
}

static uint64_t requested_row_key(const struct request *request)
{
    const char *id = request_required(request, "id");
    if (strlen(id) != ID_DIGITS || strspn(id, "0123456789abcdef") != ID_DIGITS)
        fail(ERR_BAD_REQUEST, "id: \"%.80s\" is not a collective's id. The communication view lists them", id);
    return strtoull(id, NULL, 16);
}

static bool fleet_has_row(const struct fleet *fleet, uint64_t key)
{
    VEC_EACH (host, fleet->hosts)
        VEC_EACH (collective, host->part->log.collectives)
            if (collective_row_key(collective) == key)
                return true;
    return false;
}

void handle_collective(struct request *request)
{
    struct buffer *out = &request->body;
    struct selection selection = request_selection(request);
    uint64_t key = requested_row_key(request);
    int64_t number = request_integer(request, "instance", 0, 1, INT64_MAX);
    const struct fleet *fleet = fleet_gather(request->pool, &selection);
    if (!fleet_has_row(fleet, key))
        fail(ERR_NOT_FOUND, "id: there is no collective %s. The communication view lists them",
             request_text(request, "id"));
    instance_rows instances = list_instances(request->pool, fleet, key);
    const struct instance_row *chosen = NULL;
    VEC_EACH (instance, instances)
        chosen = instance->number == number ? instance : chosen;
    if (number && !chosen)
        fail(ERR_NOT_FOUND, "instance: there is no instance %s here. Leave it out to list them",
             request_text(request, "instance"));
    member_rows members = chosen ? list_members(request->pool, fleet, chosen->instance) : (member_rows){0};
    if (!table_begin(request, "collective",
                     chosen ? TABLE_OF(member_columns, members, NULL) : TABLE_OF(instance_columns, instances, NULL)))
        return;
    if (chosen)
        table_write_cells(out, instance_columns, COUNT_OF(instance_columns), chosen);
    write_window(out, &selection);
    json_close(out, '}');
}
