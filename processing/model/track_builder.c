#include "processing/model/track_builder.h"

#include "processing/model/allocations.h"
#include "processing/model/row_order.h"

struct track *track_new(struct pool *pool, struct label_table *labels, const struct process *process, const char *name,
                        enum role role)
{
    struct track *track = NEW(pool, struct track);
    track->name = name;
    track->process = (struct process *)process;
    track->label_table = labels;
    track->role = role;
    track->derived = true;
    track->pool = pool;
    return track;
}

static void require_within_limit(size_t count)
{
    if (count > MAX_TRACK_EVENTS)
        fail(ERR_LIMIT, "one track holds %zu events; the limit is %zu", count, MAX_TRACK_EVENTS);
}

void track_allocate(struct track *track, size_t count, unsigned optional)
{
    require_within_limit(count);
    struct pool *pool = track->pool;
    struct track_columns *columns = &track->columns;
    columns->starts = NEW_ARRAY(pool, int64_t, count);
    if (track->role == ROLE_COUNTER) {
        columns->values = optional & TRACK_MEMORY_IDS ? NULL : NEW_ARRAY(pool, double, count);
    } else {
        columns->durations = narrow_new(pool, count);
        columns->labels = NEW_ARRAY(pool, uint32_t, count);
    }
    if (optional & TRACK_TAGS)
        columns->tags = narrow_new(pool, count);
    if (optional & TRACK_FILE_OFFSETS)
        columns->file_offsets = narrow_new(pool, count);
    if (optional & TRACK_DRIFTS)
        columns->drifts = narrow_new(pool, count);
    if (optional & TRACK_ORIGINS)
        columns->origins = NEW_ARRAY(pool, struct sample_origin, count);
    if (optional & TRACK_MEMORY_EVENTS)
        columns->memory = NEW_ARRAY(pool, struct memory_event, count);
    if (optional & TRACK_MEMORY_IDS)
        columns->memory_ids = NEW_ARRAY(pool, uint32_t, count);
    columns->optional = optional;
    track->count = columns->capacity = count;
}

/* An appended row may never set an optional column, so the added part of such a column must be zeroed. */
static void *grow_optional_column(const struct track *track, void *column, size_t capacity, size_t item_size)
{
    char *grown = pool_resize(track->pool, column, capacity, item_size);
    memset(grown + track->count * item_size, 0, (capacity - track->count) * item_size);
    return grown;
}

void track_grow(struct track *track)
{
    require_within_limit(track->count + 1);
    struct pool *pool = track->pool;
    struct track_columns *columns = &track->columns;
    size_t capacity = MIN(track->count + track->count / 2 + 16, MAX_TRACK_EVENTS);
    columns->starts = pool_resize(pool, columns->starts, capacity, sizeof *columns->starts);
    if (track->role == ROLE_COUNTER) {
        columns->values = pool_resize(pool, columns->values, capacity, sizeof *columns->values);
    } else {
        if (!columns->durations.overflow)
            columns->durations = narrow_new(pool, 0);
        columns->durations.cells = pool_resize(pool, columns->durations.cells, capacity, sizeof(struct narrow_cell));
        columns->labels = pool_resize(pool, columns->labels, capacity, sizeof *columns->labels);
    }
    struct narrow *narrow_columns[] = {&columns->tags, &columns->file_offsets, &columns->drifts};
    for (size_t i = 0; i < COUNT_OF(narrow_columns); i++) {
        struct narrow *column = narrow_columns[i];
        if (column->overflow)
            column->cells = grow_optional_column(track, column->cells, capacity, sizeof *column->cells);
    }
    if (columns->optional & TRACK_ORIGINS)
        columns->origins = grow_optional_column(track, columns->origins, capacity, sizeof *columns->origins);
    if (columns->optional & TRACK_MEMORY_EVENTS)
        columns->memory = grow_optional_column(track, columns->memory, capacity, sizeof *columns->memory);
    columns->capacity = capacity;
}

void track_set_memory_event(struct track *counter, size_t row, const struct memory_event *event)
{
    counter->columns.memory[row] = *event;
}

void track_set_blocks(struct track *track, struct block_index index)
{
    require_within_limit(index.count);
    track->count = index.count;
    track->stats = index.stats;
    track->columns.has_stats = true;
    track->blocks = (struct track_blocks){.source = {index.decode, block_cache_new_key()},
                                          .first_starts = index.first_starts,
                                          .traits = index.traits,
                                          .has_tags = index.has_tags,
                                          .has_drifts = index.has_drifts};
    track->reach.levels[0] = index.latest_ends;
}

/* The ranges of parallel_for_ranges() begin at multiples of BLOCK_EVENTS. */
static void copy_block(void *context, size_t first, size_t end)
{
    struct track *track = context;
    struct event_block block = {0};
    for (size_t row = first; row < end; row++) {
        size_t at = row % BLOCK_EVENTS;
        if (at == 0)
            track->blocks.source.decode(track, row / BLOCK_EVENTS, &block);
        track_set_span(track, row, block.labels[at], block.starts[at], block.ends[at] - block.starts[at]);
        if (block.tagged >> at & 1)
            track_set_tag(track, row, block.tags[at]);
        if (block.drifted >> at & 1)
            track_set_drift(track, row, block.drifts[at]);
    }
}

static void copy_into_columns(struct track *track)
{
    track_allocate(track, track->count,
                   (track->blocks.has_tags ? TRACK_TAGS : 0) | (track->blocks.has_drifts ? TRACK_DRIFTS : 0));
    parallel_for_ranges(track->count, copy_block, track);
    pool_release(track->pool, track->blocks.first_starts);
    pool_release(track->pool, track->blocks.traits);
    pool_release(track->pool, track->blocks.packed.items);
    pool_release(track->pool, track->blocks.packed_at);
    pool_release(track->pool, track->reach.levels[0]);
    track->blocks = (struct track_blocks){0};
    track->reach.levels[0] = NULL;
}

static void build_reach(struct track *track)
{
    struct track_reach *reach = &track->reach;
    size_t size = reach->sizes[0] = blocks_for(track->count);
    if (!track_is_in_blocks(track)) {
        reach->levels[0] = NEW_ARRAY(track->pool, int64_t, size);
        for (size_t block = 0, i = 0; block < size; block++) {
            int64_t latest_ps = INT64_MIN;
            for (size_t end = MIN(i + BLOCK_EVENTS, track->count); i < end; i++)
                latest_ps = MAX(latest_ps, track_end(track, i));
            reach->levels[0][block] = latest_ps;
        }
    }
    unsigned level = 1;
    for (; size > 1 << REACH_BITS; size = reach->sizes[level++]) {
        reach->sizes[level] = ((size - 1) >> REACH_BITS) + 1;
        int64_t *above = reach->levels[level] = NEW_ARRAY(track->pool, int64_t, reach->sizes[level]);
        const int64_t *below = reach->levels[level - 1];
        for (size_t i = 0; i < size; i++)
            if (i % (1 << REACH_BITS) == 0 || below[i] > above[i >> REACH_BITS])
                above[i >> REACH_BITS] = below[i];
    }
    reach->level_count = level;
}

struct track *track_finish(struct track *track)
{
    if (track_is_in_blocks(track) &&
        (track->count < MIN_EVENTS_IN_BLOCKS || track->stats.unsorted || track->role == ROLE_STREAM))
        copy_into_columns(track);
    if (!track->columns.has_stats)
        track->stats = rows_compute_stats(track);
    track->columns.has_stats = true;
    if (track->stats.unsorted)
        rows_sort(track);
    track->stats.unsorted = false;
    if (track->role != ROLE_COUNTER && track->count > BLOCK_EVENTS)
        build_reach(track);
    return track->count ? track : NULL;
}

struct track *track_with_values(struct pool *pool, const struct track *counter, double *values)
{
    struct track *track = track_new(pool, NULL, counter->process, "", ROLE_COUNTER);
    track->count = counter->count;
    track->stats = counter->stats;
    track->columns.starts = counter->columns.starts;
    track->columns.values = values;
    return track;
}

const struct label *track_intern_label(struct track *track, struct str name, enum kind kind, enum activity activity)
{
    return label_intern(track->label_table, &(struct label_draft){.name = name, .kind = kind, .activity = activity});
}
