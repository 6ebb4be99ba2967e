/* stats.h - the values of stats, which are the arguments of an XSpace's events and the properties of its planes. */
#pragma once

#include "processing/read/xplane/space.h"

/* Where the stats with known keys lie in a message. `present` has a KEY_BIT for each place that is set. */
struct stat_places {
    uint64_t present;
    uint64_t short_integers; /* those that are known to have the usual form of an integer of up to eight bytes */
    struct {
        uint32_t offset, size; /* of the stat's body */
    } of[KEY_OTHER];
};

/* The stats of one event or type whose keys are known. */
struct known_stats {
    const uint8_t *base; /* from which the offsets count */
    const struct stat_places *places;
};

HOT_INLINE bool known_has(struct known_stats stats, enum key key)
{
    return stats.places->present & KEY_BIT(key);
}

/* The key must be present. */
HOT_INLINE struct wire known_body(struct known_stats stats, enum key key)
{
    const uint8_t *at = stats.base + stats.places->of[key].offset;
    return (struct wire){at, at + stats.places->of[key].size};
}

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

/* Adds a stat to `places` if its key is known. Returns the end of the id with which the stat begins, as it does where
 * writers write it, or else NULL. */
const uint8_t *note_stat(const struct xplane *plane, const uint8_t *base, struct wire body, struct stat_places *places);

enum { INTEGER_VALUE_AT = 3 }; /* after the id and two tags, in the usual form of an integer stat */

/* Reads the usual form of an integer stat, and returns false for any other. */
HOT_INLINE bool read_short_integer(struct wire stat, uint64_t *value)
{
    return stat.end - stat.at > INTEGER_VALUE_AT && stat.at[0] == STAT_METADATA_ID && stat.at[1] < SMALL_IDS &&
           (stat.at[2] == STAT_UNSIGNED || stat.at[2] == STAT_SIGNED) &&
           wire_varint(stat.at + INTEGER_VALUE_AT, value) == stat.end;
}

/* stat_integer() for a key that is present, with the usual form inlined. */
HOT_INLINE uint64_t known_integer(struct known_stats stats, enum key key)
{
    struct wire body = known_body(stats, key);
    if (UNLIKELY(!(stats.places->short_integers & KEY_BIT(key))))
        return stat_integer(body);
    const uint8_t *value = body.at + INTEGER_VALUE_AT;
    return wire_join_septets(packed_take(&value, (size_t)(body.end - value)));
}
