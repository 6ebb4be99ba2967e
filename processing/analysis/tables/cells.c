#include "processing/analysis/tables/cells.h"

#include "processing/analysis/timeline/ids.h"
#include "processing/analysis/timeline/session_event.h"
#include "processing/model/row_id.h"

const char *cell_text(struct pool *pool, const struct column *column, const void *row)
{
    if (column->type == CELL_ACTIVITY)
        return activity_name(CELL(enum activity, row, column));
    if (column->type == CELL_ID)
        return row_id_text(pool, CELL(uint64_t, row, column));
    if (column->type == CELL_EVENT) {
        struct session_event cell = CELL(struct session_event, row, column);
        return event_id(pool, cell.member, cell.event);
    }
    if (column->type == CELL_NAMES) {
        struct buffer joined = {.pool = pool};
        for (const char *const *name = CELL(const char *const *, row, column); name && *name; name++)
            buffer_add_format(&joined, "%s%s", joined.size ? " > " : "", *name);
        return buffer_text(&joined);
    }
    const char *text = CELL(const char *, row, column);
    return column->type == CELL_NAME || (text && *text) ? text : NULL;
}
