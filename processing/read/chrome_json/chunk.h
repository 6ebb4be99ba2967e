/* chunk.h - what one stretch of a trace's text holds.
 *
 * Chunks are read side by side, each from a guess at where an event begins. A wrong guess is thrown away, so reading a
 * chunk changes nothing outside it except the table of labels. */
#pragma once

#include "processing/model/allocations.h"
#include "processing/read/chrome_json/event.h"

enum record_type {
    RECORD_SPAN, /* or an instant */
    RECORD_BEGIN,
    RECORD_END,
    RECORD_SAMPLE,
    RECORD_FLOW
};

enum record_flag {
    RECORD_HAS_CORRELATION = 1,
    RECORD_HAS_ARGS = 2,
    RECORD_IS_SOURCE = 4,
    RECORD_IS_SINK = 8,
    RECORD_BINDS_TO_NEXT = 16,
    RECORD_HAS_DEVICE_DURATION = 32
};

struct record {
    wide_t time_ps; /* as in the file */
    union {
        int64_t duration_ps; /* TIME_LIMIT_PS + 1 for any that is longer */
        uint64_t id;         /* of a flow, or of the begins and ends that may pair */
        double value;
    };
    uint64_t tag;
    const struct label *label;
    uint32_t place; /* from the chunk's `first_offset` */
    uint32_t source : 23, type : 3, flags : 6;
};

enum source_type {
    SOURCE_THREAD,
    SOURCE_HOST_WORK, /* a thread's events that no device runs. Kineto may give a process and a GPU the same pid. */
    SOURCE_ASYNC,
    SOURCE_COUNTER,
    SOURCE_MEMORY
};

struct thread;

/* Where some of a chunk's records belong. */
struct source {
    enum source_type type;
    const char *pid, *tid; /* in place of a tid: an async event's category, or a counter's name */
    size_t row_count;      /* records that take a row of a track */
    unsigned role_bits;    /* what classify_category() said of them */
    bool has_counters;     /* some have one of COUNTER_KEYS */

    /* Set by the layout. Sources of one chunk that share a track fill it through the first of them. */
    struct thread *thread;
    struct track *track; /* NULL if it would be empty */
    struct source *filler;
    size_t next_row;
};

/* A metadata event's argument, such as "thread_name.name". */
struct note {
    const char *pid, *tid, *subject, *value;
};

/* A member of the top-level object, copied and padded. */
struct header_member {
    const char *key;
    struct scanner scanner;
    struct token value;
};

enum stage {
    STAGE_START,
    STAGE_MEMBERS,  /* between members of the top-level object */
    STAGE_SKIPPING, /* in a member too large to keep */
    STAGE_EVENTS,   /* between events */
    STAGE_CLOSED,   /* after the top-level value */
    STAGE_LOST,     /* after damage, looking for an event */
    STAGE_REFUSED
};

/* All that reading depends on, besides the text that follows. */
struct cursor {
    uint64_t offset;
    enum stage stage;
    uint64_t lost_from; /* STAGE_LOST */
    bool ran_out;       /* STAGE_LOST: nothing was wrong but the end of the text */
    unsigned depth;     /* STAGE_SKIPPING */
    bool in_string;     /* STAGE_SKIPPING */
    enum refusal { REFUSED_NOT_JSON, REFUSED_NESTING, REFUSED_SIZE } refusal;
};

struct chunk {
    struct pool *pool;
    uint64_t first_offset;
    struct cursor cursor; /* where it ended */

    struct record *records;
    size_t record_count;
    size_t flow_count, mark_count;   /* marks are begins and ends */
    size_t event_count;              /* metadata included */
    VEC(uint64_t) device_durations;  /* of the records that have one, in order */
    VEC(struct memory_event) memory; /* of the samples of allocators, in order */
    VEC(struct source) sources;
    VEC(struct note) notes;
    VEC(struct header_member) members;
    struct diagnostics *diagnostics; /* or NULL */
    bool opens_object, has_events_key;
};

typedef VEC(struct chunk *) chunk_list;

/* What one thread keeps from chunk to chunk. */
struct parser {
    struct pool *pool;
    struct label_table *labels;
    struct key_cache keys;
    struct map meanings_by_hash;
    struct buffer scratch;

    struct chunk *chunk;
    VEC(struct record) records;
    struct map sources_by_hash; /* in the chunk's pool */
};

/* Text from `offset` on. */
struct text_window {
    struct str text;
    uint64_t offset;
    bool is_last;
};

/* Reads from `cursor` until the first event at or after `stop_offset`, or until more text is needed. */
struct chunk *chunk_read(struct parser *parser, struct pool *parent, const struct text_window *window,
                         struct cursor cursor, uint64_t stop_offset);

/* Where the first event between two offsets seems to begin, or NO_OFFSET. */
uint64_t chunk_guess_start(const struct text_window *window, uint64_t offset, uint64_t stop_offset);

/* Adds an event to the parser's chunk. */
void record_event(struct parser *parser, const struct json_event *event, uint64_t offset);

static inline struct diagnostics *chunk_diagnostics(struct chunk *chunk)
{
    if (!chunk->diagnostics)
        chunk->diagnostics = NEW(chunk->pool, struct diagnostics);
    return chunk->diagnostics;
}
