/* schema.h - an XSpace's field numbers, and what the parts of its reader share. */
#pragma once

#include "processing/model/counters.h"
#include "processing/model/track_builder.h"
#include "processing/read/xplane/wire.h"
#include "processing/semantics/classify.h"

enum {
    SPACE_PLANE = WIRE_TAG(1, WIRE_BYTES),
    SPACE_ERROR = WIRE_TAG(2, WIRE_BYTES),
    SPACE_WARNING = WIRE_TAG(3, WIRE_BYTES),
    SPACE_HOSTNAME = WIRE_TAG(4, WIRE_BYTES),

    PLANE_NAME = WIRE_TAG(2, WIRE_BYTES),
    PLANE_LINE = WIRE_TAG(3, WIRE_BYTES),
    PLANE_EVENT_METADATA = WIRE_TAG(4, WIRE_BYTES),
    PLANE_STAT_METADATA = WIRE_TAG(5, WIRE_BYTES),
    PLANE_STAT = WIRE_TAG(6, WIRE_BYTES),

    ENTRY_KEY = WIRE_TAG(1, WIRE_VARINT),
    ENTRY_VALUE = WIRE_TAG(2, WIRE_BYTES),

    METADATA_NAME = WIRE_TAG(2, WIRE_BYTES),
    METADATA_DISPLAY_NAME = WIRE_TAG(4, WIRE_BYTES),
    METADATA_STAT = WIRE_TAG(5, WIRE_BYTES),

    LINE_ID = WIRE_TAG(1, WIRE_VARINT),
    LINE_NAME = WIRE_TAG(2, WIRE_BYTES),
    LINE_TIMESTAMP_NS = WIRE_TAG(3, WIRE_VARINT),
    LINE_EVENT = WIRE_TAG(4, WIRE_BYTES),
    LINE_DISPLAY_NAME = WIRE_TAG(11, WIRE_BYTES),

    EVENT_METADATA_ID = WIRE_TAG(1, WIRE_VARINT),
    EVENT_OFFSET_PS = WIRE_TAG(2, WIRE_VARINT),
    EVENT_DURATION_PS = WIRE_TAG(3, WIRE_VARINT),
    EVENT_STAT = WIRE_TAG(4, WIRE_BYTES),
    EVENT_OCCURRENCES = WIRE_TAG(5, WIRE_VARINT),

    STAT_METADATA_ID = WIRE_TAG(1, WIRE_VARINT),
    STAT_DOUBLE = WIRE_TAG(2, WIRE_FIXED64),
    STAT_UNSIGNED = WIRE_TAG(3, WIRE_VARINT),
    STAT_SIGNED = WIRE_TAG(4, WIRE_VARINT),
    STAT_STRING = WIRE_TAG(5, WIRE_BYTES),
    STAT_BYTES = WIRE_TAG(6, WIRE_BYTES),
    STAT_REFERENCE = WIRE_TAG(7, WIRE_VARINT),
};

enum {
    MARK_EVENTS = 64,   /* a line keeps the place of every 64th event; the others are found from there */
    SMALL_IDS = 1 << 7, /* ids of one byte */
};

struct stat_type {
    struct str name;
    enum key key;
};

struct event_type {
    struct wire metadata;
};

struct plane {
    struct process *process;
    struct str name;
    struct wire body;
    struct map stat_types, event_types; /* by metadata id */
    uint8_t small_keys[SMALL_IDS];      /* the enum key of each small stat id */
    bool is_cut, has_device_durations;
    bool has_tags; /* some stat is a correlation id or a run id */
};

/* A track's reader_data. */
struct line {
    const struct plane *plane;
    struct wire body;
    bool is_cut; /* the file ends within it */

    uint64_t id;
    int64_t timestamp_ns;
    struct str name;
    size_t count;
    VEC(const uint8_t *) marks;
    uint64_t *linked; /* by mark, a bit for each event: whether it names a run, a producer or a consumer */
    struct track *track;
};

#define LINK_KEYS (KEY_BIT(KEY_RUN) | KEY_BIT(KEY_PRODUCER) | KEY_BIT(KEY_CONSUMER))

static inline void line_note_link(const struct line *line, size_t record)
{
    line->linked[record / MARK_EVENTS] |= (uint64_t)1 << record % MARK_EVENTS;
}

/* A host's reader_data. */
struct space {
    struct host *host;
    struct str file;
    VEC(struct plane *) planes;
    VEC(struct line *) lines;
};

static inline uint64_t space_offset(const struct space *space, const uint8_t *at)
{
    return (uint64_t)((const char *)at - space->file.data);
}

/* layout.c: finds the planes, their metadata and their lines, and counts each line's events. */
void space_read_layout(struct space *space);

/* events.c: fills the columns of every line's track, adds the counters and finishes the host. `origin_ps`, on
 * the lines' clock, becomes time 0. */
void space_read_events(struct space *space, wide_t origin_ps);

/* An event's stats that mean something here, by key. */
struct known_stats {
    uint64_t present;
    struct wire bodies[KEY_OTHER];
};

/* samples.c: what the stats of an event, which is already on its line's track, add to the counters. */
void samples_add_memory(struct counter_set *set, const struct line *line, size_t record, int64_t start_ps,
                        const struct label *label, const struct known_stats *stats);
void samples_add_counters(struct counter_set *set, const struct line *line, size_t record, int64_t start_ps,
                          const struct label *label, struct wire event);

/* stats.c */
struct xstat {
    uint64_t id;
    struct field value; /* its tag is 0 if it has none */
};

struct xstat stat_read(struct wire body);
const struct stat_type *stat_type_of(const struct plane *plane, uint64_t id); /* never NULL */
/* The value as text: in the file, or in `digits`, which holds DECIMAL_MAX_BYTES. */
struct str stat_text(const struct plane *plane, const struct xstat *stat, char *digits);
/* UINT64_MAX unless it is an integer, or one written as a string. */
uint64_t stat_integer(struct wire body);
bool stat_number(const struct xstat *stat, double *number);
extern const struct reader xplane_reader;

/* Reads the usual form of an integer stat, and returns false for any other. */
HOT_INLINE bool read_short_integer(struct wire stat, uint64_t *value)
{
    return stat.end - stat.at > 3 && stat.at[0] == STAT_METADATA_ID && stat.at[1] < SMALL_IDS &&
           (stat.at[2] == STAT_UNSIGNED || stat.at[2] == STAT_SIGNED) && wire_varint(stat.at + 3, value) == stat.end;
}

HOT_INLINE uint64_t integer_of(struct wire stat)
{
    uint64_t value;
    return read_short_integer(stat, &value) ? value : stat_integer(stat);
}
