/* heat_map.c - the `heat_map` view. */
#include "processing/analysis/fleet/heat_map.h"

#include "handlers/reply_fields.h"
#include "handlers/selection_parameters.h"
#include "handlers/views.h"
#include "processing/analysis/overview/overview.h"

enum heat_map_rows_by { ROWS_BY_AUTO, ROWS_BY_HOST, ROWS_BY_DEVICE };

static const struct parameter_spec by_parameter = {
    .name = "by",
    .type = PARAMETER_CHOICE,
    .meaning = "What each row stands for. `auto` is by device for a single host, and otherwise by host.",
    .choices = CHOICES("auto", "host", "device"),
};

/* The choices are in the order of enum step_measure. */
static const struct parameter_spec measure_parameter = {
    .name = "measure",
    .type = PARAMETER_CHOICE,
    .meaning = "The time that each cell holds. The columns of `hosts` define them.",
    .choices = CHOICES("late", "waiting", "work", "exposed", "communication", "step"),
    .default_note = "`late`, or `work` where waiting is unknown",
};

const struct view_interface heat_map_interface = {
    .parameters = PARAMETERS(SELECTION_GROUP, &by_parameter, &measure_parameter),
};

static void write_columns(struct buffer *out, const struct heat_map *map)
{
    json_open(out, "columns", '[');
    VEC_EACH (column, map->columns) {
        json_open(out, NULL, '{');
        json_add_text(out, "name", column->name);
        json_add_text(out, "id", column->id);
        json_add_ns(out, "start_ns", column->window.start_ps);
        json_add_ns(out, "duration_ns", column->window.end_ps - column->window.start_ps);
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void write_rows(struct buffer *out, const struct heat_map *map)
{
    json_open(out, "rows", '[');
    VEC_EACH (row, map->rows) {
        json_open(out, NULL, '{');
        json_add_text(out, "host", row->host);
        json_add_text(out, "device", row->device);
        json_open(out, "values_ns", '[');
        for (size_t i = 0; i < map->columns.count; i++)
            json_add_ns(out, NULL, row->values_ps[i] < 0 ? TIME_UNKNOWN : row->values_ps[i]);
        json_close(out, ']');
        json_close(out, '}');
    }
    json_close(out, ']');
}

void handle_heat_map(struct request *request)
{
    struct buffer *out = &request->body;
    struct selection selection = request_selection(request);
    size_t by = parameter_choice(request, &by_parameter);
    bool by_device = by == ROWS_BY_AUTO ? selection.hosts.count == 1 : by == ROWS_BY_DEVICE;
    enum step_measure measure = (enum step_measure)parameter_choice(request, &measure_parameter);
    const struct fleet *fleet = fleet_gather(request->pool, &selection);
    const struct step_matrix *grid = step_matrix_build(request->pool, fleet);
    if (!parameter_is_given(request, &measure_parameter) && !grid->knows_waits)
        measure = MEASURE_WORK;
    struct heat_map map = heat_map_build(request->pool, fleet, grid, measure, by_device);

    json_open(out, NULL, '{');
    json_add_text(out, "by", by_device ? "device" : "host");
    json_add_text(out, "measure", measure_parameter.choices[measure]);
    json_add_integer(out, "steps_per_column", (int64_t)map.steps_per_column);
    write_columns(out, &map);
    write_rows(out, &map);
    write_window(out, &selection);
    if (grid->devices.count == 0)
        json_add_text(out, "unavailable", NO_DEVICE_WORK);
    json_close(out, '}');
}
