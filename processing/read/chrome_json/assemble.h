/* assemble.h - the steps from chunks to a host, in their order. */
#pragma once

#include "processing/model/track_builder.h"
#include "processing/read/chrome_json/chunk.h"
#include "processing/read/chrome_json/text_store.h"

/* What the reader leaves in the host. */
struct trace_data {
    struct store *store;
    struct map ends_by_begin; /* from the place of a begin to that of its end, where the end has arguments */
};

/* The begin or the end of a span. */
struct mark {
    uint64_t id; /* of the marks that may pair */
    int64_t time_ps;
    uint64_t place;
    const struct label *label;
    struct track *track; /* NULL if it cannot be placed */
    uint32_t row;        /* of a begin */
    bool is_begin, has_args, pairs_by_name;
};

struct assembly {
    struct host *host;
    struct pool *scratch;
    struct trace_data *data;
    chunk_list chunks;

    wide_t origin_ps; /* on the clock of "ts" */
    int64_t last_ps;  /* the latest time of any event */
    struct mark *marks;
    size_t mark_count;
    VEC(struct far_event) far;
    struct map tracks_with_counters; /* by address: those on which some event has one of COUNTER_KEYS */
};

/* Adds the processes and the tracks, and gives each source its rows. */
void layout_tracks(struct assembly *assembly);

/* Reads the members of the top-level object: the base time, properties, and the collector's messages. */
void header_read(struct assembly *assembly);

/* Moves the records into tracks, flow points, marks and far events, and frees the chunks. */
void place_records(struct assembly *assembly);

/* Gives each begin the duration up to its end. */
void pair_marks(struct assembly *assembly);

/* Adds the counters that are in the arguments of events. */
void arguments_add_counters(struct assembly *assembly);

extern const struct reader trace_reader;
