/* host_rows.h - the rows that stand for whole hosts on the timeline of a fleet, in the views `timeline` and `tile`.
 *
 * A row is drawn like a counter whose value is the busy share of the host's devices. No host is loaded for it. */
#pragma once

#include "handlers/request.h"
#include "processing/model/selection.h"
#include "processing/model/tiles/tile_query.h"

/* The id of the row that is the mean of all hosts. */
#define FLEET_ROW_ID "all-h"

/* Whether the timeline has a row for each host, in place of the hosts' tracks. */
bool request_folds_hosts(const struct request *request);

const char *host_row_id(struct pool *pool, const struct session_host *member);

/* Writes an item of the timeline's `tracks` for each selected host. */
void write_host_rows(struct buffer *out, const struct selection *selection);

/* A list of track ids, sorted into rows and ordinary tracks. */
struct host_row_choice {
    struct selection hosts; /* whose rows are listed */
    bool has_fleet_row;
    const char *other_ids; /* separated by commas; NULL if there are none */
};

/* With `ids` NULL, the result has the row of every host. */
struct host_row_choice choose_host_rows(const struct request *request, const char *ids);

/* Writes an item of a tile's `tracks` for each chosen row. */
void write_host_row_tiles(struct buffer *out, const struct host_row_choice *choice, const struct tile_grid *grid);
