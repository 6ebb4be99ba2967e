/* stats.h - the values of stats, which are the arguments of an XSpace's events and the properties of its planes. */
#pragma once

#include "processing/read/xplane/space.h"

/* The stats of one event whose keys are known. `present` has a KEY_BIT for each body that is set. */
struct known_stats {
    uint64_t present;
    struct wire bodies[KEY_OTHER];
};

struct xstat {
    uint64_t id;
    struct wire_field value; /* its tag is 0 if the stat has no value */
};

struct xstat stat_read(struct wire body);
const struct xstat_type *stat_type_of(const struct xplane *plane, uint64_t id); /* never NULL */
/* The value as text. The text lies in the file or in `digits`, which must hold DECIMAL_MAX_BYTES. */
struct str stat_text(const struct xplane *plane, const struct xstat *stat, char *digits);
/* The value of an integer stat, or of an integer written as a string; otherwise UINT64_MAX. */
uint64_t stat_integer(struct wire body);
/* Returns false unless the value is of a numeric type. */
bool stat_number(const struct xstat *stat, double *number);

/* Adds a stat to `stats` if its key is known. */
HOT_INLINE void note_stat(const struct xplane *plane, struct wire body, struct known_stats *stats)
{
    bool is_short = body.end - body.at > 2 && body.at[0] == STAT_METADATA_ID && body.at[1] < SMALL_IDS;
    enum key key = is_short ? plane->small_keys[body.at[1]] : stat_type_of(plane, stat_read(body).id)->key;
    if (key < KEY_OTHER) {
        stats->present |= KEY_BIT(key);
        stats->bodies[key] = body;
    }
}

/* Reads the usual form of an integer stat, and returns false for any other. */
HOT_INLINE bool read_short_integer(struct wire stat, uint64_t *value)
{
    return stat.end - stat.at > 3 && stat.at[0] == STAT_METADATA_ID && stat.at[1] < SMALL_IDS &&
           (stat.at[2] == STAT_UNSIGNED || stat.at[2] == STAT_SIGNED) && wire_varint(stat.at + 3, value) == stat.end;
}

/* stat_integer(), with the usual form inlined. */
HOT_INLINE uint64_t stat_integer_fast(struct wire stat)
{
    uint64_t value;
    return read_short_integer(stat, &value) ? value : stat_integer(stat);
}
