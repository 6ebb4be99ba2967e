#include "processing/model/cursor.h"

/* The first position from `from` on that holds `value` or more. The cost is the logarithm of the distance. */
static size_t gallop(const int64_t *values, size_t from, size_t count, int64_t value)
{
    size_t step = 1;
    for (; from + step < count && values[from + step] < value; step *= 2)
        from += step;
    return from + lower_bound(values + from, MIN(step, count - from), value);
}

/* `blocks_before` is the number of blocks whose first event starts before `time_ps`. */
static size_t count_before_in_blocks(const struct track *track, size_t blocks_before, int64_t time_ps)
{
    if (blocks_before == 0)
        return 0;
    size_t first = (blocks_before - 1) * BLOCK_EVENTS, count = MIN(BLOCK_EVENTS, track->count - first);
    if (track->reach.levels[0][blocks_before - 1] < time_ps)
        return first + count;
    return first + lower_bound(track_block_of(track, first)->starts, count, time_ps);
}

size_t track_count_before(const struct track *track, int64_t time_ps)
{
    if (!track_is_in_blocks(track))
        return lower_bound(track->columns.starts, track->count, time_ps);
    size_t blocks_before = lower_bound(track->blocks.first_starts, blocks_for(track->count), time_ps);
    return count_before_in_blocks(track, blocks_before, time_ps);
}

void event_cursor_seek(struct event_cursor *cursor, int64_t time_ps)
{
    const struct track *track = cursor->track;
    if (cursor->next >= cursor->end)
        return;
    if (!track_is_in_blocks(track)) {
        cursor->next = gallop(track->columns.starts, cursor->next, cursor->end, time_ps);
        return;
    }
    size_t block = cursor->next / BLOCK_EVENTS;
    size_t blocks_before = gallop(track->blocks.first_starts, block, blocks_for(track->count), time_ps);
    if (blocks_before > block) {
        size_t index = count_before_in_blocks(track, blocks_before, time_ps);
        cursor->next = MIN(MAX(index, cursor->next), cursor->end);
    }
}

/* Both searches of the reach tree climb while they pass over whole nodes, and descend into the first that reaches. */

static size_t skip_ended_blocks(const struct track *track, size_t index, int64_t time_ps)
{
    const struct track_reach *reach = &track->reach;
    if (reach->level_count == 0)
        return index;
    unsigned level = 0;
    for (size_t at = index / BLOCK_EVENTS; at < reach->sizes[level];) {
        if (reach->levels[level][at] < time_ps) {
            for (at++; at % (1 << REACH_BITS) == 0 && level + 1 < reach->level_count; level++)
                at >>= REACH_BITS;
        } else if (level > 0) {
            at <<= REACH_BITS;
            level--;
        } else {
            return MAX(index, at * BLOCK_EVENTS);
        }
    }
    return track->count;
}

size_t track_skip_ended(const struct track *track, size_t index, int64_t time_ps)
{
    while ((index = skip_ended_blocks(track, index, time_ps)) < track->count) {
        size_t end = MIN((index | (BLOCK_EVENTS - 1)) + 1, track->count);
        if (track_is_in_blocks(track)) {
            for (const int64_t *ends = track_block_of(track, index)->ends; index < end; index++)
                if (ends[index % BLOCK_EVENTS] >= time_ps)
                    return index;
        } else {
            const struct track_columns *columns = &track->columns;
            for (; index < end; index++)
                if (columns->starts[index] + narrow_get(&columns->durations, index) >= time_ps)
                    return index;
        }
    }
    return track->count;
}

/* The end of the last of the first `blocks` blocks that may hold an event that ends at `time_ps` or later, or 0. */
static size_t skip_ended_backwards(const struct track_reach *reach, size_t blocks, int64_t time_ps)
{
    unsigned level = 0;
    for (size_t end = blocks; end > 0;) {
        if (reach->levels[level][end - 1] < time_ps) {
            for (end--; end % (1 << REACH_BITS) == 0 && level + 1 < reach->level_count; level++)
                end >>= REACH_BITS;
        } else if (level > 0) {
            end <<= REACH_BITS;
            level--;
        } else {
            return end * BLOCK_EVENTS;
        }
    }
    return 0;
}

struct event_ref event_parent(struct event_ref event)
{
    const struct track *track = event.track;
    int64_t least_end_ps = MAX(track_end(track, event.index), track_start(track, event.index) + 1);
    for (size_t end = event.index; end > 0; end--) {
        if (end % BLOCK_EVENTS == 0 && !(end = skip_ended_backwards(&track->reach, end / BLOCK_EVENTS, least_end_ps)))
            break;
        if (track_end(track, end - 1) >= least_end_ps)
            return (struct event_ref){track, (uint32_t)end - 1};
    }
    return (struct event_ref){0};
}

size_t track_skip_blocks_without(const struct track *track, size_t index, size_t end, uint32_t traits)
{
    while (index < end && track->blocks.traits && !(track->blocks.traits[index / BLOCK_EVENTS] & traits))
        index += BLOCK_EVENTS;
    return MIN(index, end);
}

void event_cursor_skip_labels(struct event_cursor *cursor, const bool *unwanted)
{
    const struct track *track = cursor->track;
    for (size_t index = cursor->next; index < cursor->end; cursor->next = index) {
        size_t first = index / BLOCK_EVENTS * BLOCK_EVENTS, end = MIN(first + BLOCK_EVENTS, cursor->end);
        const uint32_t *labels =
            track_is_in_blocks(track) ? track_block_of(track, index)->labels : track->columns.labels + first;
        for (; index < end; index++)
            if (!unwanted[labels[index - first]]) {
                cursor->next = index;
                return;
            }
    }
}
