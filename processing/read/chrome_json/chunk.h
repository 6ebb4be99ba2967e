/* chunk.h - the records that were read from one stretch of a trace's text.
 *
 * Chunks are read in parallel, each from a guess at where an event begins. The chunk of a wrong guess is thrown away,
 * so reading a chunk must change nothing outside that chunk except the table of labels. */
#pragma once

#include "processing/model/allocations.h"
#include "processing/model/host.h"
#include "processing/read/chrome_json/record_writer.h"
#include "processing/read/chrome_json/templates.h"

struct trace_thread;

/* The thread or counter to which some of a chunk's records belong. */
struct record_source {
    enum source_type type;
    const char *pid, *tid; /* `tid` holds the category of async events, and the name of a counter */
    size_t row_count;      /* how many of the records take a row of a track */
    unsigned role_bits;    /* a bit for each role that the records' categories imply */
    bool has_counters;     /* some record has one of COUNTER_KEYS */

    /* layout_tracks() sets the rest. If several sources of one chunk share a track, all take their rows from the first,
     * which is their `filler`, so that the rows stay in the order of the file. */
    struct trace_thread *thread;
    struct track *track; /* NULL if the track would be empty */
    struct record_source *filler;
    size_t next_row;
    uint64_t id_offset; /* added to tags and flow ids, to keep apart those of ranks that were merged into one file */
};

/* One argument of a metadata event. `subject` joins the event's name and the key, as in "thread_name.name". */
struct trace_metadata {
    const char *pid, *tid, *subject, *value;
};

/* A member of the top-level object, copied and padded. */
struct header_member {
    const char *key;
    struct json_scanner scanner;
    struct json_token value;
};

enum parse_stage {
    STAGE_START,
    STAGE_MEMBERS,  /* between members of the top-level object */
    STAGE_SKIPPING, /* in a member too large to keep */
    STAGE_EVENTS,   /* between events */
    STAGE_CLOSED,   /* after the top-level value */
    STAGE_RESYNC,   /* after damage, looking for an event */
    STAGE_FAILED
};

/* The state of the reader between two chunks. Reading depends only on this state and on the text that follows. */
struct parse_state {
    uint64_t offset;
    enum parse_stage stage;
    uint64_t damage_offset; /* STAGE_RESYNC */
    bool ran_out;           /* STAGE_RESYNC: nothing was wrong but the end of the text */
    unsigned depth;         /* STAGE_SKIPPING */
    bool in_string;         /* STAGE_SKIPPING */
    enum parse_failure { FAILURE_NOT_JSON, FAILURE_NESTING, FAILURE_SIZE } failure;
};

struct trace_chunk {
    struct pool *pool;
    uint64_t first_offset;
    struct parse_state state; /* the state at the end of the chunk */

    record_runs records;
    size_t record_count;
    wide_t first_time_ps;  /* of the first record, as in the file */
    VEC(wide_t) far_times; /* of the records that lie too far from the first */
    VEC(const struct label *) labels;
    size_t flow_count, edge_count;   /* edges are begin and end events */
    size_t event_count;              /* metadata included */
    VEC(uint64_t) wide_tags;         /* the tags that do not fit a record, in order */
    VEC(uint64_t) device_durations;  /* of the records that have one, in order */
    VEC(struct memory_event) memory; /* of the samples of allocators, in order */
    VEC(struct record_source) sources;
    VEC(struct trace_metadata) metadata;
    VEC(struct header_member) members;
    struct diagnostics *diagnostics; /* or NULL */
    bool opens_object, has_events_key;
};

typedef VEC(struct trace_chunk *) chunk_list;

/* The caches and buffers that one thread keeps from chunk to chunk. */
struct trace_parser {
    struct pool *pool;
    struct key_cache keys;
    struct identity_cache identities;
    struct template_table templates;
    struct record_writer records;

    struct trace_chunk *chunk;
    uint32_t chunks_begun;
};

/* The time of a record as in the file. Nearly always it fits in 64 bits when counted from the chunk's first. */
HOT_INLINE wide_t record_time_ps(const struct trace_chunk *chunk, const struct trace_record *record)
{
    return UNLIKELY(record->has_far_time) ? chunk->far_times.items[record->time] : chunk->first_time_ps + record->time;
}

static inline struct diagnostics *chunk_diagnostics(struct trace_chunk *chunk)
{
    if (!chunk->diagnostics)
        chunk->diagnostics = NEW(chunk->pool, struct diagnostics);
    return chunk->diagnostics;
}
