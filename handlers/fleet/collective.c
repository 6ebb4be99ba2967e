/* collective.c - the `collective` view. */
#include "handlers/reply_fields.h"
#include "handlers/selection_parameters.h"
#include "handlers/table_output.h"
#include "handlers/views.h"
#include "handlers/widening.h"
#include "processing/analysis/fleet/communication.h"
#include "processing/analysis/fleet/instance_rows.h"

static const struct parameter_spec id_parameter = {
    .name = "id",
    .type = PARAMETER_TEXT,
    .meaning = "The `id` of a row of `communication`.",
    .is_required = true,
};

static const struct parameter_spec instance_parameter = {
    .name = "instance",
    .type = PARAMETER_INTEGER,
    .meaning = "The number of one instance. The rows are then its members.",
    .least = 1,
    .most = INT64_MAX,
    .default_note = "the rows are all the instances",
};

const struct view_interface collective_interface = {
    .parameters = PARAMETERS(SELECTION_GROUP, KEYED_TABLE_GROUP, &id_parameter, &instance_parameter),
    .tables = TABLES({TABLE_collective, "rows[]", NULL}, {TABLE_collective_members, "rows[]", "with `instance`"},
                     {TABLE_collective, "", "with `instance`"}),
};

static uint64_t requested_row_key(const struct request *request)
{
    const char *id = parameter_text(request, &id_parameter);
    uint64_t key = row_id_parse(str_of(id));
    if (!key && !text_is(id, "0000000000000000")) /* zeros are well-formed, and name no collective */
        fail(ERR_BAD_REQUEST, "id: \"%.80s\" is not a collective's id. The communication view lists them", id);
    return key;
}

void handle_collective(struct request *request)
{
    struct buffer *out = &request->body;
    struct selection selection = request_selection(request);
    uint64_t key = requested_row_key(request);
    int64_t number = parameter_integer(request, &instance_parameter);
    const struct fleet *fleet = fleet_gather(request->pool, &selection);
    if (!fleet_has_collective_row(fleet, key))
        fail(ERR_NOT_FOUND, "id: there is no collective %s. The communication view lists them",
             parameter_text(request, &id_parameter));
    static const char all_members[] = "An instance covers all of its members, selected or not.";
    if (selection.hosts.count < fleet->hosts.count)
        request_widen(request, "hosts", all_members);
    if (selection_narrows_devices(&selection))
        request_widen_narrowest(request, &selection, all_members);
    instance_rows instances = list_instances(request->pool, fleet, key);
    const struct instance_row *chosen = NULL;
    VEC_EACH (instance, instances)
        if (instance->number == number)
            chosen = instance;
    if (number && !chosen)
        fail(ERR_NOT_FOUND, "instance: there is no instance %s here. Leave it out to list them",
             parameter_text(request, &instance_parameter));
    participant_rows members =
        chosen ? list_participants(request->pool, fleet, chosen->instance) : (participant_rows){0};
    if (!table_begin(request, "collective",
                     chosen ? TABLE_OF(collective_members, members) : TABLE_OF(collective, instances)))
        return;
    if (chosen)
        table_write_cells(out, TABLE_OF_ROW(collective, chosen));
    write_window(out, &selection);
    json_close(out, '}');
}
