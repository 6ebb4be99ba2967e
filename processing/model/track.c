#include "processing/model/track.h"

#include "processing/base/sort.h"

void track_allocate(struct track *track, size_t count)
{
    if (count > MAX_TRACK_EVENTS)
        fail(ERR_LIMIT, "one track holds %zu events; the limit is %zu", count, MAX_TRACK_EVENTS);
    track->starts = NEW_ARRAY(track->pool, int64_t, count);
    if (track->role == ROLE_COUNTER) {
        track->values = NEW_ARRAY(track->pool, double, count);
    } else {
        track->durations = narrow_new(track->pool, count);
        track->labels = NEW_ARRAY(track->pool, uint32_t, count);
    }
    track->count = count;
}

static bool event_precedes(const void *context, uint32_t a, uint32_t b)
{
    const struct track *track = context;
    if (track->starts[a] != track->starts[b])
        return track->starts[a] < track->starts[b];
    return track->role != ROLE_COUNTER && track_duration(track, a) > track_duration(track, b);
}

static struct track_stats survey_track(const struct track *track)
{
    struct track_stats survey = TRACK_STATS_EMPTY;
    for (uint32_t i = 0; i < track->count; i++) {
        if (track->starts[i] == START_DISCARDED) {
            survey.unsorted = true;
            continue;
        }
        survey.unsorted |= i > 0 && event_precedes(track, i, i - 1);
        survey.first_ps = MIN(survey.first_ps, track->starts[i]);
        survey.last_ps = MAX(survey.last_ps, track->role == ROLE_COUNTER ? track->starts[i] : track_end(track, i));
        if (track->labels)
            survey.traits |= track_label(track, i)->traits;
    }
    return survey;
}

/* Moves only the events that are out of place, which is often a handful, so that little fresh memory is touched. */
HOT_INLINE void reorder(const struct track *track, void *column, size_t item_size, char *spare)
{
    char *at = spare;
    for (size_t i = 0; i < track->count; i++)
        if (track->records[i] != i) {
            memcpy(at, (char *)column + track->records[i] * item_size, item_size);
            at += item_size;
        }
    for (size_t i = 0; i < track->count; i++)
        if (track->records[i] != i) {
            memcpy((char *)column + i * item_size, spare, item_size);
            spare += item_size;
        }
}

void track_sort(struct track *track)
{
    if (!track->surveyed)
        track->survey = survey_track(track);
    track->surveyed = true;
    if (!track->survey.unsorted)
        return;
    track->records = sorted_order(track->pool, track->count, event_precedes, track);
    while (track->count > 0 && track->starts[track->records[track->count - 1]] == START_DISCARDED)
        track->count--;
    size_t moved = 0;
    for (size_t i = 0; i < track->count; i++)
        moved += track->records[i] != i;
    char *spare = pool_alloc(track->pool, moved, sizeof *track->starts);
    reorder(track, track->starts, sizeof *track->starts, spare);
    if (track->role == ROLE_COUNTER) {
        reorder(track, track->values, sizeof *track->values, spare);
    } else {
        reorder(track, track->durations.cells, sizeof *track->durations.cells, spare);
        reorder(track, track->labels, sizeof *track->labels, spare);
    }
    pool_release(track->pool, spare);
    track->survey.unsorted = false;
}

struct event_ref track_sample_event(const struct track *counter, size_t index)
{
    if (!counter->origins)
        return (struct event_ref){0};
    struct sample_origin origin = counter->origins[track_record(counter, index)];
    const struct track *track = origin.track;
    if (!track->records)
        return (struct event_ref){track, origin.record};
    /* Of the events that start together, the spans come first, and the instants are in the order of the file. */
    enum { MAX_SPANS_TRIED = 1024 };
    size_t low = lower_bound(track->starts, track->count, counter->starts[index]);
    size_t end = lower_bound(track->starts, track->count, counter->starts[index] + 1), high = end;
    for (size_t tried = 0; low < end && track_duration(track, low) > 0 && tried < MAX_SPANS_TRIED; low++, tried++)
        if (track->records[low] == origin.record)
            return (struct event_ref){track, (uint32_t)low};
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (track_duration(track, middle) > 0 || track->records[middle] < origin.record)
            low = middle + 1;
        else
            high = middle;
    }
    return low < end && track->records[low] == origin.record ? (struct event_ref){track, (uint32_t)low}
                                                             : (struct event_ref){0};
}

const char *role_name(enum role role)
{
    static const char *const names[ROLE_COUNT] = {"thread", "stream", "ops",     "async_ops", "modules",
                                                  "steps",  "notes",  "counter", "outliers"};
    return names[role];
}
