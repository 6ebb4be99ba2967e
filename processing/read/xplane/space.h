/* space.h - the structure of an XSpace that the reader keeps: its planes, their metadata, and their lines. */
#pragma once

#include "processing/model/host.h"
#include "processing/read/xplane/schema.h"
#include "processing/semantics/classify/argument_keys.h"

enum {
    CHECKPOINT_EVENTS = 64, /* a line keeps the address of every 64th event */
    SMALL_IDS = 1 << 7,     /* ids below this take one byte */
};

struct xstat_type {
    struct str name;
    enum key key;
};

struct xevent_type {
    struct wire metadata;
};

struct xplane {
    struct process *process;
    struct str name;
    struct wire body;
    struct map stat_types, event_types; /* by metadata id */
    uint8_t small_keys[SMALL_IDS];      /* the enum key of each small stat id */
    bool is_cut, has_device_durations;
    bool has_tags; /* some stat of the plane is a correlation id or a run id */
};

/* A line. It is the `reader_data` of its track. */
struct xline {
    const struct xplane *plane;
    struct wire body;
    bool is_cut; /* the file ends within the line */

    uint64_t id;
    int64_t timestamp_ns;
    struct str name;
    size_t count;
    VEC(const uint8_t *) checkpoints;
    uint64_t *linked; /* for each checkpoint, a bit for each event that names a run, a producer or a consumer */
    struct track *track;
};

#define LINK_KEYS (KEY_BIT(KEY_RUN) | KEY_BIT(KEY_PRODUCER) | KEY_BIT(KEY_CONSUMER))

/* Chunks begin at checkpoints, so no two threads write one word. */
static inline void xline_note_link(const struct xline *line, size_t row)
{
    line->linked[row / CHECKPOINT_EVENTS] |= (uint64_t)1 << row % CHECKPOINT_EVENTS;
}

/* The whole file. It is the `reader_data` of the host. */
struct xspace {
    struct host *host;
    struct str file;
    VEC(struct xplane *) planes;
    VEC(struct xline *) lines;
};

static inline uint64_t xspace_offset(const struct xspace *space, const uint8_t *at)
{
    return (uint64_t)((const char *)at - space->file.data);
}
