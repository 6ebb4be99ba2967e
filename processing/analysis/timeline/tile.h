/* tile.h - some tracks summarised over one tile of the timeline.
 *
 * Level L cuts the session into 2^L tiles of TILE_BUCKETS buckets. For each bucket of each lane, a tile keeps the
 * longest event that starts there, so its size follows the pixels and not the events. The summaries come from the
 * lanes' indexes (model/tiles/tile_query.h). Tracks are summarised on all cores, each with its own numbering of labels,
 * and one serial pass then maps those numbers to one list of names. Everything lives in the pool that is passed. */
#pragma once

#include "processing/analysis/timeline/search.h"
#include "processing/model/selection.h"
#include "processing/model/tiles/tile_query.h"

enum {
    TILE_BAND_LANES = 64,  /* a band is this many lanes of a track */
    TILE_NAME_BYTES = 200, /* names that agree in this many bytes share an entry */
    TILE_FULL_BUCKET = 255,
};

/* One bucket of one lane. Positions are those of tile_position(). */
struct tile_row {
    int64_t duration_ps;    /* of the longest event */
    uint32_t index;         /* of the longest event, on the track */
    uint32_t name;          /* an index into the track's `names` */
    uint32_t count;         /* of the events that start in the bucket */
    uint32_t position : 24; /* of the longest event, in the tile */
    uint32_t fill : 8;      /* how much of the bucket is busy, up to TILE_FULL_BUCKET */
};

struct tile_lane {
    size_t number, first_row, row_count;
    bool has_before; /* the first row is an event that began before the tile, and has the position of its end */
};

/* One bucket of a counter. */
struct tile_sample {
    uint32_t position; /* of the first sample */
    double least, greatest, last;
};

struct tile_track {
    struct session_track where;
    const bool *wanted; /* by label id; NULL keeps all events */

    VEC(struct tile_lane) lanes; /* only those with a row */
    VEC(struct tile_row) rows;
    VEC(const struct label *) labels;
    uint32_t *names; /* by label number: an index into the tile's `labels` */

    /* A counter has these instead. */
    VEC(struct tile_sample) samples;
    bool has_value_before;
    double value_before;
};

struct tile {
    struct tile_grid grid;
    struct tile_track *tracks;
    size_t track_count;
    VEC(const struct label *) labels; /* one for each distinct name, kind and activity */
};

struct tile_query {
    unsigned level;
    uint64_t index;
    int64_t band;                /* -1 for all lanes */
    struct name_pattern pattern; /* if it has a text, it keeps the events that match, and no counters */
};

const struct tile *tile_build(struct pool *pool, const struct session *session, track_list tracks,
                              struct tile_query query);

/* The deepest level at which a bucket is still a picosecond or more wide. */
int64_t tile_deepest_level(const struct session *session);
