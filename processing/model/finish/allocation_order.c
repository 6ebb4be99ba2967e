#include "processing/model/finish/allocation_order.h"

#include <math.h>

#include "processing/model/allocations.h"

/* The search is quadratic. Only a clock far coarser than any real one gives longer runs, and those keep their order. */
enum { MAX_TIED_EVENTS = 64 };

/* NaN unless the event states both its change and the total. */
static double total_before(const struct track *track, size_t index)
{
    const struct memory_event *event = track_memory_event(track, index);
    return event->has_total && !isnan(event->bytes) ? track_sample_value(track, index) - memory_event_change(event)
                                                    : NAN;
}

/* The events from `first` up to `end` are the edges of a graph, each from the total before it to the total after it. A
 * chain is a path that uses every edge once, which Hierholzer's algorithm finds. Edges are tried in the file's order,
 * so an order that is already a chain stays. Returns false if there is no chain from `total`. */
static bool find_chain(const struct track *track, size_t first, size_t end, double total, size_t *order)
{
    size_t path[MAX_TIED_EVENTS], depth = 0, unplaced = end - first;
    bool is_used[MAX_TIED_EVENTS] = {0};
    for (;;) {
        double level = depth ? track_sample_value(track, path[depth - 1]) : total;
        size_t next = first;
        while (next < end && (is_used[next - first] || total_before(track, next) != level))
            next++;
        if (next < end) {
            is_used[next - first] = true;
            path[depth++] = next;
        } else if (depth) {
            order[--unplaced] = path[--depth];
        } else {
            break;
        }
    }
    if (unplaced)
        return false;
    for (size_t i = 0; i < end - first; total = track_sample_value(track, order[i++]))
        if (total_before(track, order[i]) != total)
            return false;
    return true;
}

static void apply_order(struct track *track, size_t first, size_t count, const size_t *order)
{
    struct track_columns *columns = &track->columns;
    if (!columns->rows) {
        columns->row_count = track->count;
        columns->rows = NEW_ARRAY(track->pool, uint32_t, track->count);
        for (uint32_t i = 0; i < track->count; i++)
            columns->rows[i] = i;
    }
    uint32_t rows[MAX_TIED_EVENTS];
    double values[MAX_TIED_EVENTS];
    for (size_t i = 0; i < count; i++) {
        rows[i] = columns->rows[order[i]];
        values[i] = track_sample_value(track, order[i]);
    }
    memcpy(columns->rows + first, rows, count * sizeof *rows);
    if (columns->values)
        memcpy(columns->values + first, values, count * sizeof *values);
}

static void order_tied_events(struct track *track, size_t first, size_t end)
{
    size_t order[MAX_TIED_EVENTS];
    bool has_chain = first > 0 && find_chain(track, first, end, track_sample_value(track, first - 1), order);
    /* At the start of the capture no total is known, so the chain may begin with any of the events. */
    for (size_t start = first; first == 0 && !has_chain && start < end; start++)
        has_chain = find_chain(track, first, end, total_before(track, start), order);
    for (size_t i = 0; has_chain && i < end - first; i++)
        if (order[i] != first + i) {
            apply_order(track, first, end - first, order);
            return;
        }
}

void allocation_order_repair(struct track *allocator)
{
    const int64_t *times = allocator->columns.starts;
    for (size_t first = 0, end = 1; first < allocator->count; first = end++) {
        while (end < allocator->count && times[end] == times[first])
            end++;
        if (end - first > 1 && end - first <= MAX_TIED_EVENTS)
            order_tied_events(allocator, first, end);
    }
}
