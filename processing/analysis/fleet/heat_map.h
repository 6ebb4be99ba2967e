/* heat_map.h - one measure for each host or device and each step.
 *
 * Where a cell covers several devices or steps, it holds their largest value, so that no outlier is averaged away. */
#pragma once

#include "processing/analysis/fleet/step_matrix.h"

enum { HEAT_MAP_MOST_COLUMNS = 256 };

struct heat_map_row {
    const char *host;
    const char *device; /* NULL in a map by host */
    int64_t *values_ps; /* by column; -1 where unknown */
};

struct heat_map {
    size_t steps_per_column;
    VEC(struct step_matrix_column) columns; /* a run without steps has one */
    VEC(struct heat_map_row) rows;
};

struct heat_map heat_map_build(struct pool *pool, const struct fleet *fleet, const struct step_matrix *grid,
                               enum step_measure measure, bool by_device);
