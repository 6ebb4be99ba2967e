#include "processing/model/row_order.h"

#include "processing/base/sort.h"

enum { MAX_PARTS = 16, LEAST_PART_ROWS = 1 << 16, MAX_PENDING_RUNS = 34 };

/* Equal stretches of a track's rows, one for each task. */
struct row_parts {
    size_t row_count, count;
};

static struct row_parts divide_rows(size_t row_count)
{
    return (struct row_parts){row_count, MAX(MIN(row_count / LEAST_PART_ROWS, MAX_PARTS), 1)};
}

static size_t part_start(struct row_parts parts, size_t part)
{
    return parts.row_count * MIN(part, parts.count) / parts.count;
}

HOT_INLINE bool row_precedes(const void *context, uint32_t a, uint32_t b)
{
    const struct track_columns *columns = context;
    if (UNLIKELY(columns->starts[a] == columns->starts[b]))
        return columns->labels && narrow_get(&columns->durations, a) > narrow_get(&columns->durations, b);
    return columns->starts[a] < columns->starts[b];
}

struct row_stats_task {
    const struct track *track;
    struct row_parts parts;
    struct track_stats stats[MAX_PARTS];
};

static void compute_part_stats(void *context, size_t part, unsigned worker)
{
    (void)worker;
    struct row_stats_task *task = context;
    const struct track_columns *columns = &task->track->columns;
    struct track_stats stats = TRACK_STATS_EMPTY;
    for (size_t row = part_start(task->parts, part), end = part_start(task->parts, part + 1); row < end; row++) {
        int64_t start_ps = columns->starts[row];
        if (UNLIKELY(start_ps == START_DISCARDED)) {
            stats.unsorted = true;
            continue;
        }
        stats.unsorted = stats.unsorted || (row > 0 && row_precedes(columns, (uint32_t)row, (uint32_t)row - 1));
        stats.first_ps = MIN(stats.first_ps, start_ps);
        stats.last_ps = MAX(stats.last_ps, start_ps + (columns->labels ? narrow_get(&columns->durations, row) : 0));
        if (columns->labels)
            stats.traits |= task->track->label_table->all.items[columns->labels[row]]->traits;
    }
    task->stats[part] = stats;
}

struct track_stats rows_compute_stats(const struct track *track)
{
    struct row_stats_task task = {.track = track, .parts = divide_rows(track->count)};
    parallel_for(task.parts.count, compute_part_stats, &task);
    struct track_stats all = TRACK_STATS_EMPTY;
    for (const struct track_stats *part = task.stats; part < task.stats + task.parts.count; part++)
        track_stats_add(&all, *part);
    return all;
}

struct row_sort_task {
    const struct track_columns *columns;
    struct row_parts parts;
    uint32_t *order, *spare;
    size_t merged_parts; /* how many parts each sorted stretch has */
};

static void merge_rows(const struct row_sort_task *task, uint32_t *spare, size_t first, size_t middle, size_t end)
{
    struct track_columns columns = *task->columns; /* a copy, which no store to `order` can change */
    if (middle < end)
        merge_halves(task->order + first, spare, middle - first, end - first, row_precedes, &columns);
}

/* Each pending run is more than twice as long as the next, which keeps the merges balanced. */
static void sort_part(void *context, size_t part, unsigned worker)
{
    (void)worker;
    const struct row_sort_task *task = context;
    size_t first = part_start(task->parts, part), end = part_start(task->parts, part + 1);
    size_t run_starts[MAX_PENDING_RUNS], runs = 0;
    for (size_t row = first; row < end;) {
        run_starts[runs++] = row;
        do
            task->order[row] = (uint32_t)row;
        while (++row < end && !row_precedes(task->columns, (uint32_t)row, (uint32_t)row - 1));
        for (; runs > 1; runs--) {
            size_t left = run_starts[runs - 2], right = run_starts[runs - 1];
            if (row < end && right - left > 2 * (row - right))
                break;
            merge_rows(task, task->spare + first, left, right, row);
        }
    }
}

static void merge_parts(void *context, size_t pair, unsigned worker)
{
    (void)worker;
    const struct row_sort_task *task = context;
    size_t width = task->merged_parts, first = part_start(task->parts, 2 * pair * width);
    merge_rows(task, task->spare + first, first, part_start(task->parts, (2 * pair + 1) * width),
               part_start(task->parts, (2 * pair + 2) * width));
}

static uint32_t *find_order(const struct track *track)
{
    struct row_sort_task task = {.columns = &track->columns,
                                 .parts = divide_rows(track->count),
                                 .order = NEW_ARRAY(track->pool, uint32_t, track->count),
                                 .spare = pool_alloc_sparse(track->pool, track->count, sizeof(uint32_t))};
    parallel_for_runs(task.parts.count, sort_part, &task);
    for (task.merged_parts = 1; task.merged_parts < task.parts.count; task.merged_parts *= 2)
        parallel_for((task.parts.count - 1) / (2 * task.merged_parts) + 1, merge_parts, &task);
    pool_release(track->pool, task.spare);
    return task.order;
}

/* Only the events that are out of place are moved, which is often a handful, so that little fresh memory is touched.
 * Those of one column are first gathered in `spare`, and then put back. */
struct row_move_task {
    const uint32_t *rows;
    struct row_parts parts;
    size_t moved_before[MAX_PARTS + 1]; /* by part */
    char *column, *spare;
    size_t item_size;
    bool puts_back;
};

HOT_INLINE void move_items(const struct row_move_task *task, size_t part, size_t item_size)
{
    const uint32_t *rows = task->rows;
    char *column = task->column, *spare = task->spare + task->moved_before[part] * item_size;
    bool puts_back = task->puts_back;
    for (size_t i = part_start(task->parts, part), end = part_start(task->parts, part + 1); i < end; i++) {
        if (rows[i] == i)
            continue;
        if (puts_back)
            memcpy(column + i * item_size, spare, item_size);
        else
            memcpy(spare, column + rows[i] * item_size, item_size);
        spare += item_size;
    }
}

static void move_part(void *context, size_t part, unsigned worker)
{
    (void)worker;
    const struct row_move_task *task = context;
    if (task->item_size == sizeof(int64_t))
        move_items(task, part, sizeof(int64_t));
    else if (task->item_size == sizeof(uint32_t))
        move_items(task, part, sizeof(uint32_t));
    else
        move_items(task, part, sizeof(struct narrow_cell));
}

static void reorder_column(struct row_move_task *task, void *column, size_t item_size)
{
    task->column = column;
    task->item_size = item_size;
    for (int step = 0; column && step < 2; step++) {
        task->puts_back = step;
        parallel_for_runs(task->parts.count, move_part, task);
    }
}

void rows_sort(struct track *track)
{
    struct track_columns *columns = &track->columns;
    columns->row_count = track->count;
    const uint32_t *rows = columns->rows = find_order(track);
    while (track->count > 0 && columns->starts[rows[track->count - 1]] == START_DISCARDED)
        track->count--;
    struct row_move_task task = {.rows = rows, .parts = divide_rows(track->count)};
    uint32_t moved = 0;
    for (size_t part = 0; part < task.parts.count; task.moved_before[++part] = moved)
        for (uint32_t i = (uint32_t)part_start(task.parts, part), end = (uint32_t)part_start(task.parts, part + 1);
             i < end; i++)
            moved += rows[i] != i;
    task.spare = pool_alloc(track->pool, moved, sizeof *columns->starts);
    reorder_column(&task, columns->starts, sizeof *columns->starts);
    reorder_column(&task, columns->values, sizeof *columns->values);
    reorder_column(&task, columns->durations.cells, sizeof *columns->durations.cells);
    reorder_column(&task, columns->labels, sizeof *columns->labels);
    pool_release(track->pool, task.spare);
}
