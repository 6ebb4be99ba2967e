/* heat_map.c - the `heat_map` view. */
#include "handlers/ceilings/ceiling_inputs.h"
#include "handlers/common.h"
#include "handlers/views.h"
#include "processing/analysis/fleet/grid.h"
#include "processing/analysis/overview/overview.h"

enum { MAX_COLUMNS = 256 };

static const char *const measures[] = {"late", "waiting", "work", "exposed", "communication", "step", NULL};

struct drawing {
    struct buffer *out;
    const struct fleet *fleet;
    const struct grid *grid;
    enum measure measure;
    size_t steps_per_column, column_count;
};

static void write_columns(const struct drawing *drawing)
{
    struct buffer *out = drawing->out;
    const struct grid *grid = drawing->grid;
    json_open(out, "columns", '[');
    for (size_t i = 0; i < drawing->column_count; i++) {
        struct grid_column column = {"No steps", drawing->fleet->selection->window};
        if (grid->columns.count) {
            const struct grid_column *first = &grid->columns.items[i * drawing->steps_per_column];
            const struct grid_column *last = MIN(first + drawing->steps_per_column - 1, &VEC_LAST(grid->columns));
            column.name = first == last ? first->name : text_format(out->pool, "%s to %s", first->name, last->name);
            column.window = (struct interval){first->window.start_ps, last->window.end_ps};
        }
        json_open(out, NULL, '{');
        json_add_text(out, "name", column.name);
        json_add_ns(out, "start_ns", column.window.start_ps);
        json_add_ns(out, "duration_ns", column.window.end_ps - column.window.start_ps);
        json_close(out, '}');
    }
    json_close(out, ']');
}

/* The largest value among the devices from `first` up to `end`, and among a column's steps, so that none is hidden. */
static void write_row(const struct drawing *drawing, const struct grid_device *first, const struct grid_device *end,
                      bool names_device)
{
    struct buffer *out = drawing->out;
    const struct fleet_host *host = first->host;
    const ptrdiff_t *column_of = drawing->grid->column_numbers[host - drawing->fleet->hosts.items];
    int64_t values[MAX_COLUMNS];
    memset(values, -1, sizeof values);
    bool is_known = drawing->measure > MEASURE_WAITING || drawing->grid->knows_waits;
    for (const struct grid_device *device = first; is_known && device < end; device++) {
        if (device->leads && drawing->grid->columns.count == 0 && drawing->measure != MEASURE_STEP)
            values[0] = MAX(values[0], device->whole.ps[drawing->measure]);
        for (size_t i = 0; device->leads && i < host->part->steps.count; i++)
            if (column_of[i] >= 0 && device->steps[i].ps[MEASURE_STEP] > 0) {
                int64_t *value = &values[(size_t)column_of[i] / drawing->steps_per_column];
                *value = MAX(*value, device->steps[i].ps[drawing->measure]);
            }
    }
    json_open(out, NULL, '{');
    json_add_text(out, "host", host->member->name);
    json_add_text(out, "device", names_device ? host->part->devices.items[first->number].name : NULL);
    json_open(out, "values_ns", '[');
    for (size_t i = 0; i < drawing->column_count; i++)
        json_add_ns(out, NULL, values[i] < 0 ? TIME_UNKNOWN : values[i]);
    json_close(out, ']');
    json_close(out, '}');
}

void handle_heat_map(struct request *request)
{
    struct buffer *out = &request->body;
    struct selection selection = request_selection(request);
    size_t by = request_choice(request, "by", (const char *const[]){"auto", "host", "device", NULL});
    bool by_device = by ? by == 2 : selection.hosts.count == 1;
    struct drawing drawing = {.out = out, .measure = (enum measure)request_choice(request, "measure", measures)};
    drawing.fleet = fleet_gather(request->pool, &selection);
    const struct grid *grid = drawing.grid = grid_build(request->pool, drawing.fleet);
    if (!request_text(request, "measure") && !grid->knows_waits)
        drawing.measure = MEASURE_WORK;
    size_t steps = MAX(grid->columns.count, 1);
    drawing.steps_per_column = (steps + MAX_COLUMNS - 1) / MAX_COLUMNS;
    drawing.column_count = (steps + drawing.steps_per_column - 1) / drawing.steps_per_column;

    json_open(out, NULL, '{');
    json_add_text(out, "by", by_device ? "device" : "host");
    json_add_text(out, "measure", measures[drawing.measure]);
    json_add_integer(out, "steps_per_column", (int64_t)drawing.steps_per_column);
    write_columns(&drawing);
    json_open(out, "rows", '[');
    for (size_t from = 0, to = 0; from < grid->devices.count; from = to) {
        const struct grid_device *first = &grid->devices.items[from];
        for (to = from + 1; !by_device && to < grid->devices.count && grid->devices.items[to].host == first->host;)
            to++;
        if (!by_device || first->leads)
            write_row(&drawing, first, grid->devices.items + to, by_device);
    }
    json_close(out, ']');
    write_window(out, &selection);
    if (grid->devices.count == 0)
        json_add_text(out, "unavailable", NO_DEVICE_WORK);
    json_close(out, '}');
}
