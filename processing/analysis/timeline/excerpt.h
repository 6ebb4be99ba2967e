/* excerpt.h - the events of a range of time, lane by lane, in a bounded number of rows.
 *
 * While the events fit, each is a row. Beyond that, the events of a lane that start in one bucket of time share a row,
 * as they do in a tile, and the buckets double in width until the rows fit. So no time that was busy looks idle, and
 * one pass over the range is enough. An excerpt points into no host. */
#pragma once

#include "processing/model/selection.h"

/* Times are the session's. A row of a counter has a time, a count and values. */
struct excerpt_row {
    int64_t start_ps, duration_ps; /* of the longest event */
    int64_t others_ps;             /* the sum of the durations of the other events */
    uint32_t index, name;          /* of the longest event: its place on the track, and in the excerpt's `names` */
    uint32_t count;
    double least, greatest, last;
};

typedef VEC(struct excerpt_row) excerpt_lane;

struct excerpt_track {
    const char *id;
    bool is_counter;
    double value_before; /* a counter's value when the range begins, or NaN */
    VEC(excerpt_lane) lanes;
};

struct excerpt_name {
    const char *text;
    enum kind kind;
    enum activity activity;
};

/* Set `pool`, `range` and `most_rows`, and zero the rest. */
struct excerpt {
    struct pool *pool;
    struct interval range;
    size_t most_rows;

    int64_t bucket_ps; /* a power of two, or 0 while each event is a row */
    size_t row_count, lane_count;
    int64_t omitted_count; /* of the events on lanes beyond the most that an excerpt holds */
    VEC(struct excerpt_track) tracks;
    VEC(struct excerpt_name) names;
    struct map name_numbers;
};

/* Adds the events of a track that touch the range. The track's host must be loaded. */
void excerpt_add_track(struct excerpt *excerpt, struct pool *scratch, struct session_track where);

/* Widens the buckets until there are at most `most_rows` rows. Returns false if no width would do. */
bool excerpt_shrink(struct excerpt *excerpt, size_t most_rows);
