/* assembly.h - the state that the steps from chunks to a host share. chrome_json.h lists the steps. */
#pragma once

#include "processing/model/finish/outliers.h"
#include "processing/read/chrome_json/chunk.h"
#include "processing/read/chrome_json/text_store.h"

/* The `reader_data` of the host. */
struct trace_data {
    struct text_store *store;
    struct map ends_by_begin; /* from the offset of a begin to 1 + the offset of its end, if the end has arguments */
};

/* A begin event or an end event, which waits to be paired. */
struct span_edge {
    uint64_t id; /* only edges of one id may pair */
    int64_t time_ps;
    uint64_t offset;
    const struct label *label;
    struct track *track; /* NULL if the edge's time is out of range */
    uint32_t row;        /* the row of a begin */
    bool is_begin, has_args, pairs_by_name;
};

struct trace_assembly {
    struct host *host;
    struct pool *scratch;
    struct trace_data *data;
    chunk_list chunks;

    wide_t origin_ps;                    /* on the clock of "ts" */
    int64_t last_ps;                     /* the latest time of any event */
    wide_t slice_start_ps, slice_end_ps; /* an export's range, on the clock of "ts"; empty for any other file */
    struct span_edge *edges;
    size_t edge_count;
    VEC(struct far_event) far;
    struct map tracks_with_counters; /* the addresses of the tracks on which some event has one of COUNTER_KEYS */
};
