#include "processing/model/counters.h"

#include <math.h>

#include "processing/base/sort.h"
#include "processing/base/threads/parallel.h"
#include "processing/model/track_builder.h"

static uint64_t series_key(const struct process *process, struct str name)
{
    return hash_bytes(name.data, name.size, (uintptr_t)process);
}

struct counter_series *counter_find(struct counter_set *set, struct process *process, struct str name)
{
    struct map_slot *slot = map_claim(set->pool, &set->by_key, series_key(process, name));
    if (!slot->pointer)
        slot->pointer = counter_add_series(set, process, text_clean(set->pool, name));
    return slot->pointer;
}

struct counter_series *counter_add_series(struct counter_set *set, struct process *process, const char *name)
{
    struct counter_series *series = NEW(set->pool, struct counter_series);
    *series = (struct counter_series){.pool = pool_new(set->pool), .process = process, .name = name};
    VEC_PUSH(set->pool, set->series, series);
    return series;
}

static uint32_t intern_memory(struct pool *pool, struct memory_events *events, const struct memory_event *event,
                              double value)
{
    struct {
        double bytes, reserved_bytes, value;
        uint64_t address;
        float fragmentation;
        uint32_t flags;
    } key = {event->bytes,
             event->reserved_bytes,
             value,
             event->address,
             event->fragmentation,
             (uint32_t)event->action << 2 | (uint32_t)event->is_xla << 1 | event->has_total};
    size_t number = map_number(pool, &events->numbers, hash_bytes(&key, sizeof key, 0));
    if (number == events->distinct.count) {
        VEC_PUSH(pool, events->distinct, *event);
        VEC_PUSH(pool, events->values, value);
    }
    return (uint32_t)number;
}

uint32_t counter_intern_event(struct counter_series *series, const struct memory_event *event, double in_use_bytes)
{
    return intern_memory(series->pool, &series->memory, event, in_use_bytes);
}

void counter_intern_memory(struct track *counter)
{
    struct track_columns *columns = &counter->columns;
    struct pool *pool = counter->pool;
    struct memory_events events = {0};
    uint32_t *ids = NEW_ARRAY(pool, uint32_t, columns->capacity);
    size_t row = 0;
    for (; row < columns->capacity && events.distinct.count <= columns->capacity / 4; row++)
        ids[row] = intern_memory(pool, &events, &columns->memory[row], 0);
    pool_release(pool, events.numbers.slots);
    pool_release(pool, events.values.items);
    if (row < columns->capacity) {
        pool_release(pool, ids);
        pool_release(pool, events.distinct.items);
        return;
    }
    pool_release(pool, columns->memory);
    columns->memory = events.distinct.items;
    columns->memory_count = events.distinct.count;
    columns->memory_ids = ids;
}

static int compare_series(const struct counter_series *a, const struct counter_series *b)
{
    if (a->process != b->process)
        return COMPARE(a->process->number, b->process->number);
    int order = text_compare_natural(a->name, b->name);
    return order ? order : COMPARE(a->memory_samples.count > 0, b->memory_samples.count > 0);
}

static bool series_precedes(const void *context, uint32_t a, uint32_t b)
{
    const struct counter_series *const *all = context;
    return compare_series(all[a], all[b]) < 0;
}

/* One track, and the series that go into it. */
struct counter_fill_task {
    struct track *track;
    const struct counter_series *const *all;
    const uint32_t *parts;
    size_t count;
};

/* The samples of one series that are not on the track yet. */
struct series_cursor {
    const struct counter_series *series;
    size_t next;
    int64_t next_ps;
    uint32_t *memory_ids; /* on the track, by the series' own */
};

HOT_INLINE size_t series_size(const struct counter_series *series)
{
    return series->samples.count + series->memory_samples.count;
}

HOT_INLINE int64_t series_time_ps(const struct counter_series *series, size_t position)
{
    return series->samples.count ? series->samples.items[position].time_ps
                                 : series->memory_samples.items[position].time_ps;
}

HOT_INLINE bool cursor_precedes(const void *context, uint32_t a, uint32_t b)
{
    const struct series_cursor *cursors = context;
    return cursors[a].next_ps != cursors[b].next_ps ? cursors[a].next_ps < cursors[b].next_ps : a < b;
}

static bool series_is_sorted(const struct counter_series *series)
{
    bool is_sorted = true;
    for (size_t i = 1; i < series_size(series); i++)
        is_sorted &= series_time_ps(series, i - 1) <= series_time_ps(series, i);
    return is_sorted;
}

/* Moves a cursor's next sample to the end of the track. Returns false, and frees the series, if that was the last. */
HOT_INLINE bool take_sample(struct track *track, struct series_cursor *cursor)
{
    const struct counter_series *series = cursor->series;
    if (series->memory_samples.count) {
        const struct memory_sample *sample = &series->memory_samples.items[cursor->next];
        track->columns.starts[track->count] = sample->time_ps;
        track->columns.memory_ids[track->count] = cursor->memory_ids[sample->id];
        track_set_origin(track, track->count++, sample->origin);
    } else if (isfinite(series->samples.items[cursor->next].value)) {
        const struct counter_sample *sample = &series->samples.items[cursor->next];
        track_set_sample(track, track->count, sample->time_ps, sample->value);
        track_set_origin(track, track->count++, sample->origin);
    }
    if (++cursor->next == series_size(series)) {
        pool_free(series->pool);
        return false;
    }
    cursor->next_ps = series_time_ps(series, cursor->next);
    return true;
}

static void merge_series(struct pool *scratch, struct track *track, struct series_cursor *cursors, size_t count)
{
    uint32_t *heap = NEW_ARRAY(scratch, uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        heap[i] = i;
        heap_raise(heap, i, cursor_precedes, cursors);
    }
    while (count > 0) {
        if (!take_sample(track, &cursors[heap[0]]))
            heap[0] = heap[--count];
        if (count > 1)
            heap_sink(heap, count, 0, cursor_precedes, cursors);
    }
}

/* Series that are each in order are merged, which takes less memory than sorting the track would. */
static void fill_track(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const struct counter_fill_task *task = (const struct counter_fill_task *)context + index;
    struct track *track = task->track;
    struct pool *scratch = pool_new(track->pool);
    VEC(struct series_cursor) cursors = {0};
    struct memory_events memory = {0};
    size_t total = 0;
    bool are_sorted = true;
    for (size_t i = 0; i < task->count; i++) {
        const struct counter_series *series = task->all[task->parts[i]];
        if (series_size(series) == 0)
            continue;
        uint32_t *numbers = NEW_ARRAY(series->pool, uint32_t, series->memory.distinct.count);
        for (size_t at = 0; at < series->memory.distinct.count; at++)
            numbers[at] = intern_memory(track->pool, &memory, &series->memory.distinct.items[at],
                                        series->memory.values.items[at]);
        VEC_PUSH(scratch, cursors, (struct series_cursor){series, 0, series_time_ps(series, 0), numbers});
        total += series_size(series);
        are_sorted = are_sorted && series_is_sorted(series);
    }
    pool_release(track->pool, memory.numbers.slots);
    track_allocate(track, total, TRACK_ORIGINS | (memory.distinct.count ? TRACK_MEMORY_IDS : 0));
    track->derived = true;
    track->count = 0;
    track->columns.memory = memory.distinct.items;
    track->columns.memory_count = memory.distinct.count;
    track->columns.memory_values = memory.values.items;
    if (are_sorted)
        merge_series(scratch, track, cursors.items, cursors.count);
    else
        VEC_EACH (cursor, cursors)
            while (take_sample(track, cursor))
                continue;
    pool_free(scratch);
}

void counters_to_tracks(struct host *host, struct counter_set *const *sets, size_t count)
{
    struct pool *scratch = pool_new(host->pool);
    VEC(const struct counter_series *) all = {0};
    for (size_t i = 0; i < count; i++)
        VEC_EACH (series, sets[i]->series)
            VEC_PUSH(scratch, all, *series);
    const uint32_t *order = sorted_order(scratch, all.count, series_precedes, all.items);
    VEC(struct counter_fill_task) tasks = {0};
    for (size_t from = 0, to = 0; from < all.count; from = to) {
        while (to < all.count && compare_series(all.items[order[from]], all.items[order[to]]) == 0)
            to++;
        const struct counter_series *first = all.items[order[from]];
        struct track *track = host_add_track(host, first->process, str_of(first->name), ROLE_COUNTER);
        VEC_PUSH(scratch, tasks, (struct counter_fill_task){track, all.items, order + from, to - from});
    }
    parallel_for(tasks.count, fill_track, tasks.items);
    pool_free(scratch);
}
