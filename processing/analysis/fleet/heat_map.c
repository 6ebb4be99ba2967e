#include "processing/analysis/fleet/heat_map.h"

static void add_columns(struct pool *pool, const struct fleet *fleet, const struct step_matrix *grid,
                        struct heat_map *map)
{
    if (grid->columns.count == 0)
        VEC_PUSH(pool, map->columns, (struct step_matrix_column){"No steps", NULL, fleet->selection->window});
    for (size_t i = 0; i < grid->columns.count; i += map->steps_per_column) {
        const struct step_matrix_column *first = &grid->columns.items[i];
        const struct step_matrix_column *last =
            &grid->columns.items[MIN(i + map->steps_per_column, grid->columns.count) - 1];
        const char *name = first == last ? first->name : text_format(pool, "%s to %s", first->name, last->name);
        const char *id = first == last ? first->id : NULL;
        VEC_PUSH(pool, map->columns,
                 (struct step_matrix_column){name, id, {first->window.start_ps, last->window.end_ps}});
    }
}

/* Raises the values of the map's last row to those of one device. */
static void add_device(const struct fleet *fleet, const struct step_matrix *grid, const struct step_matrix_row *device,
                       enum step_measure measure, struct heat_map *map)
{
    const ptrdiff_t *column_of = grid->column_numbers[device->host - fleet->hosts.items];
    int64_t *values_ps = VEC_LAST(map->rows).values_ps;
    if (grid->columns.count == 0 && measure != MEASURE_STEP)
        values_ps[0] = MAX(values_ps[0], device->whole.ps[measure]);
    for (size_t i = 0; i < device->host->collectives->steps.count; i++)
        if (column_of[i] >= 0 && device->steps[i].ps[MEASURE_STEP] > 0) {
            int64_t *value_ps = &values_ps[(size_t)column_of[i] / map->steps_per_column];
            *value_ps = MAX(*value_ps, device->steps[i].ps[measure]);
        }
}

struct heat_map heat_map_build(struct pool *pool, const struct fleet *fleet, const struct step_matrix *grid,
                               enum step_measure measure, bool by_device)
{
    size_t step_count = MAX(grid->columns.count, 1);
    struct heat_map map = {.steps_per_column = (step_count + HEAT_MAP_MOST_COLUMNS - 1) / HEAT_MAP_MOST_COLUMNS};
    add_columns(pool, fleet, grid, &map);
    bool is_known = measure > MEASURE_WAITING || grid->knows_waits;
    VEC_EACH (device, grid->devices) {
        const struct fleet_host *host = device->host;
        if (by_device ? device->leads : device == grid->devices.items || device[-1].host != host) {
            struct heat_map_row row = {host->member->name,
                                       by_device ? host->collectives->devices.items[device->number].name : NULL,
                                       NEW_ARRAY(pool, int64_t, map.columns.count)};
            memset(row.values_ps, -1, map.columns.count * sizeof *row.values_ps);
            VEC_PUSH(pool, map.rows, row);
        }
        if (is_known && device->leads)
            add_device(fleet, grid, device, measure, &map);
    }
    return map;
}
