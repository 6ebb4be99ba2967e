/* gaps.c - the `gaps` view. */
#include "processing/analysis/time/gaps.h"

#include "handlers/common.h"
#include "handlers/table.h"
#include "handlers/views.h"
#include "processing/analysis/overview/overview.h"

enum { GAPS_EXPLAINED = 100000, CAUSES_BESIDE_ROWS = 1000 };

static const struct column gap_columns[] = {
    {"host", CELL_TEXT, offsetof(struct gap, host)},
    {"start_ns", CELL_TIME, offsetof(struct gap, start_ps)},
    {"duration_ns", CELL_TIME, offsetof(struct gap, duration_ps)},
    {"cause", CELL_TEXT, offsetof(struct gap, cause)},
    {"activity", CELL_ACTIVITY, offsetof(struct gap, activity)},
    {"doing", CELL_NAMES, offsetof(struct gap, doing)},
    {"event", CELL_EVENT, offsetof(struct gap, event)},
    {"step", CELL_TEXT, offsetof(struct gap, step)},
};

static const struct column cause_columns[] = {
    {"name", CELL_NAME, offsetof(struct gap_cause, name)},
    {"activity", CELL_ACTIVITY, offsetof(struct gap_cause, activity)},
    {"count", CELL_COUNT, offsetof(struct gap_cause, count)},
    {"total_ns", CELL_TIME, offsetof(struct gap_cause, total_ps)},
    {"share", CELL_NUMBER, offsetof(struct gap_cause, share)},
    {"longest_ns", CELL_TIME, offsetof(struct gap_cause, longest_ps)},
    {"longest_start_ns", CELL_TIME, offsetof(struct gap_cause, longest_start_ps)},
    {"recurrence", CELL_TEXT, offsetof(struct gap_cause, recurrence)},
    {"period_ns", CELL_TIME, offsetof(struct gap_cause, period_ps)},
};

static void keep_cause(struct gap_table *table, const char *cause)
{
    size_t kept = 0;
    VEC_EACH (gap, table->rows)
        if (text_is(gap->cause ? gap->cause : UNEXPLAINED_GAPS, cause))
            table->rows.items[kept++] = *gap;
    table->rows.count = kept;
}

void handle_gaps(struct request *request)
{
    struct buffer *out = &request->body;
    struct selection selection = request_selection(request);
    bool by_cause = request_choice(request, "group", (const char *const[]){"gap", "cause", NULL}) == 1;
    struct gap_query query = {.min_ps = request_time(request, "min_ns", 0), .most_explained = GAPS_EXPLAINED};
    const struct usage *usage = measure_usage(request->pool, &selection);
    struct gap_table table = find_gaps(request->pool, usage, query);
    if (request_text(request, "cause"))
        keep_cause(&table, request_text(request, "cause"));
    if (!table_begin(request, "gaps",
                     by_cause ? TABLE_OF(cause_columns, table.causes, NULL)
                              : TABLE_OF(gap_columns, table.rows, "-duration_ns")))
        return;
    text_list notes = {0};
    if (table.unexplained)
        VEC_PUSH(
            request->pool, notes,
            text_format(request->pool,
                        "The %d longest gaps were examined. Choose a shorter range to see the causes of the other %zu.",
                        GAPS_EXPLAINED, table.unexplained));
    json_add_ns(out, "total_ns", table.total_ps);
    table_write_rows(out, "causes", TABLE_OF(cause_columns, table.causes, NULL), CAUSES_BESIDE_ROWS);
    write_texts(out, "notes", notes);
    write_window(out, &selection);
    if (usage->device_count == 0)
        json_add_text(out, "unavailable", NO_DEVICE_WORK);
    json_close(out, '}');
}
