/* identity.h - what an event is and where it belongs: its label, and its thread or counter. Each distinct label and
 * source is worked out once for each thread that parses, and is then found by a hash of the tokens that make it. */
#pragma once

#include "processing/model/label.h"
#include "processing/read/chrome_json/event.h"
#include "processing/semantics/track_role.h"

enum source_type {
    SOURCE_THREAD,
    SOURCE_HOST_WORK, /* events that no device runs, kept apart because Kineto may give a process and a GPU one pid */
    SOURCE_ASYNC,
    SOURCE_COUNTER,
    SOURCE_MEMORY
};

/* The position of a label or a source in the lists of the last chunk that used it. */
struct chunk_position {
    uint32_t chunk; /* the parser's count of chunks at that time; 0 before any use */
    uint32_t position;
};

/* The result of classifying a name, a category and some facts. */
struct cached_label {
    const struct label *label;
    struct chunk_position in_chunk;
    size_t lookups;
    enum role role;
    enum source_type source_type;
    enum kind kind; /* of the label, as is `is_repaired`, so that an event need not load its label */
    bool is_repaired;
};

struct cached_source {
    struct chunk_position in_chunk;
    enum source_type type;
    const char *pid, *tid; /* `tid` holds the category of async events, and the name of a counter */
};

/* Set `pool`, `labels` and the pool of `scratch`, and zero the rest. */
struct identity_cache {
    struct pool *pool;
    struct label_table *labels;
    struct map labels_by_hash, sources_by_hash;
    struct buffer scratch;
};

/* All that recording an event takes from its tokens of USE_IN_IDENTITY. Events in which those tokens and all keys are
 * equal can share an identity. A member that an event's phase does not need is 0. */
struct event_identity {
    struct cached_label *label;
    struct cached_source *thread;
    union {
        struct cached_source *allocator; /* of an event that allocates or frees */
        uint64_t category_hash;          /* of a flow point */
    };
    char phase;
    uint8_t flow_flags;
    bool is_complete; /* a later event can be recorded from this and its tokens of USE_IN_RECORD alone */
};

enum token_use { USE_NONE, USE_IN_IDENTITY, USE_IN_RECORD };

/* How one of the event's `tokens` is used, if the event's identity is complete. */
enum token_use identity_token_use(const struct json_event *event, size_t token);

struct cached_label *identity_find_label(struct identity_cache *cache, const struct json_event *event);

/* `type` is SOURCE_THREAD, SOURCE_HOST_WORK or SOURCE_ASYNC. */
struct cached_source *identity_find_thread(struct identity_cache *cache, const struct json_event *event,
                                           enum source_type type);
struct cached_source *identity_find_allocator(struct identity_cache *cache, const struct json_event *event);
/* `key` is that of one argument of a counter event. */
struct cached_source *identity_find_counter(struct identity_cache *cache, const struct json_event *event,
                                            struct json_token key);

/* Copies a pid or a tid of the event as text, so that 7, 7.0 and "7" are the same id. */
const char *identity_copy_id(struct identity_cache *cache, struct pool *pool, const struct json_event *event,
                             struct json_token id);
