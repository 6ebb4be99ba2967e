/* space.h - the structure of an XSpace that the reader keeps: its planes, their metadata, and their lines. */
#pragma once

#include "processing/model/host.h"
#include "processing/read/xplane/schema.h"
#include "processing/semantics/classify/argument_keys.h"

enum {
    CHUNK_BLOCKS = 1024, /* a line is indexed in chunks of this many blocks */
    XSPACE_OFFSET_BITS = 42,
    BLOCK_CHECKSUM_BITS = 31,
    SMALL_IDS = 1 << 7, /* ids below this take one byte */
};

struct xstat_type {
    struct str name;
    enum key key;
};

struct xevent_type {
    struct wire metadata;
};

/* The label that the events of each type have on the lines of one role in one plane, unless they have a patch. Threads
 * that meet a type at the same time store the same label. */
struct type_labels {
    uint32_t *by_id;
    size_t id_limit; /* a power of two */
};

struct xplane {
    struct xspace *space;
    struct process *process;
    struct str name;
    struct wire body;
    struct map stat_types, event_types; /* by metadata id */
    uint8_t small_keys[SMALL_IDS];      /* the enum key of each small stat id */
    bool is_cut;
    struct type_labels *type_labels[ROLE_COUNT]; /* NULL for a role that no line has */
};

/* What is kept of every 64 events of a line. */
struct __attribute__((packed, aligned(4))) xblock {
    uint64_t offset : XSPACE_OFFSET_BITS;          /* of the first event, in the file */
    uint64_t patches_at : 64 - XSPACE_OFFSET_BITS; /* where the block's patches begin among those of its chunk */
    uint32_t checksum : BLOCK_CHECKSUM_BITS;
    uint32_t has_links : 1; /* some event names a run, a producer or a consumer */
};

/* The fields of a line other than its events. They may come before, among or after the events. */
struct xline_fields {
    uint64_t id;
    int64_t timestamp_ns;
    struct str name, display_name;
};

/* A line. It is the `reader_data` of its track. */
struct xline {
    struct xplane *plane;
    struct wire body;
    bool is_cut; /* the file ends within the line */

    size_t number; /* among the lines of the file */
    struct xline_fields fields;
    struct wire unscanned;               /* the rest of the body, whose fields and events are not counted yet */
    const struct xline_preview *preview; /* or NULL: see preview.h */
    size_t count;
    VEC(struct xblock) blocks;
    VEC(struct str) patches; /* by chunk: see blocks.h */
    int64_t start_ps; /* added to an event's offset, gives the host's time; it wraps around if the line lies far off */
    const struct type_labels *type_labels;
    struct track *track;
};

static inline size_t xline_chunk_count(const struct xline *line)
{
    return (line->blocks.count + CHUNK_BLOCKS - 1) / CHUNK_BLOCKS;
}

#define LINK_KEYS (KEY_BIT(KEY_RUN) | KEY_BIT(KEY_PRODUCER) | KEY_BIT(KEY_CONSUMER))

/* The whole file. It is the `reader_data` of the host. */
struct xspace {
    struct host *host;
    struct str file;
    const struct mapping *lazy; /* from which parts of `file` must be fetched before they are read, or NULL */
    VEC(struct xplane *) planes;
    VEC(struct xline *) lines;
};

static inline uint64_t xspace_offset(const struct xspace *space, const uint8_t *at)
{
    return (uint64_t)((const char *)at - space->file.data);
}
