#include "processing/model/finish/late_ends.h"

/* A kernel may really overlap the next one or two, as with programmatic dependent launch, but not this many. */
enum { COVERED_EVENTS = 8 };

static bool is_kernel_or_copy(const struct track *stream, size_t index)
{
    return track_label(stream, index)->traits & (KIND_BIT(KIND_KERNEL) | KIND_BIT(KIND_COPY));
}

static bool ends_late(const struct track *stream, size_t index)
{
    size_t later = index + COVERED_EVENTS;
    if (stream->columns.starts[later] >= track_end(stream, index))
        return false;
    /* The branches of one launched graph run side by side, although a collector may list them on one stream. */
    bool is_same_launch = track_tag(stream, index) && track_tag(stream, index) == track_tag(stream, later);
    return !is_same_launch && stream->columns.starts[later] > stream->columns.starts[index] &&
           is_kernel_or_copy(stream, index) && is_kernel_or_copy(stream, later);
}

/* Some collectors put several streams on one track. Overlaps of every length are common there, whereas on a true stream
 * the few late ends stand alone. */
static bool runs_in_order(const struct track *stream)
{
    size_t short_overlaps = 0;
    for (size_t i = 0; i + COVERED_EVENTS < stream->count; i++) {
        int64_t end_ps = track_end(stream, i);
        short_overlaps +=
            stream->columns.starts[i + 3] < end_ps && stream->columns.starts[i + COVERED_EVENTS] >= end_ps;
    }
    return short_overlaps <= stream->count / 100;
}

/* The event stays at least as long as the others that start with it, which keeps the track sorted. */
static int64_t latest_possible_end(const struct track *stream, size_t index)
{
    const int64_t *starts = stream->columns.starts;
    size_t next = index + 1;
    int64_t end_ps = starts[next] == starts[index] ? track_end(stream, next) : starts[next];
    while (starts[next] == starts[index])
        next++;
    return MAX(end_ps, starts[next]);
}

void late_ends_repair(struct host *host, struct track *stream)
{
    bool has_repairs = false;
    /* Going backwards repairs the shorter of two late events with one start before the longer is measured against it.
     */
    for (size_t i = stream->count > COVERED_EVENTS ? stream->count - COVERED_EVENTS : 0; i-- > 0;) {
        if (!ends_late(stream, i))
            continue;
        if (!has_repairs && !runs_in_order(stream))
            return;
        host_diagnose_event(host, DIAG_LATE_END, (struct event_ref){stream, (uint32_t)i});
        narrow_set(&stream->columns.durations, i, latest_possible_end(stream, i) - stream->columns.starts[i]);
        has_repairs = true;
    }
    if (!has_repairs)
        return;
    stream->stats.last_ps = INT64_MIN;
    for (size_t i = 0; i < stream->count; i++)
        stream->stats.last_ps = MAX(stream->stats.last_ps, track_end(stream, i));
}
