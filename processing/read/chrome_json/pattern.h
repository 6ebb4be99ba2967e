/* pattern.h - the text of an event with holes in place of some values, and the comparison of other events with it.
 *
 * A hole takes any number, or any string without escapes. It also has a shape, which is the value that it last held
 * with each digit standing for any digit. Most values have the shape of their hole, and then a whole event is compared
 * in one loop over vectors. Only a value of another shape is measured, after which the loop goes on.
 *
 * Up to PATTERN_VECTOR_BYTES are loaded past the end of an event and of a pattern. */
#pragma once

#include "processing/read/chrome_json/event.h"

enum { MAX_PATTERN_BYTES = 16 << 10, PATTERN_VECTOR_BYTES = 32 };

struct pattern_hole {
    uint16_t start, end; /* in the pattern's text */
    uint8_t type;        /* TOKEN_NUMBER or TOKEN_STRING */
    uint8_t token;       /* the position in an event's `tokens` */
};

/* The holes are followed by one that lies beyond the text, and then by the text. */
struct event_pattern {
    uint16_t size, capacity; /* of the text */
    uint8_t hole_count;
    uint8_t misfits; /* the number of matches in a row that had a value of another shape */
    struct pattern_hole holes[];
};

/* Where an event departs from a pattern. */
struct pattern_mismatch {
    const char *in_event; /* NULL if the text ends too soon to tell */
    size_t in_pattern, holes_before;
};

bool pattern_hole_takes(struct json_token value);

/* The memory that a pattern takes. */
size_t pattern_bytes(size_t event_bytes, size_t hole_count);

/* `holes` are values of the event, in order. */
void pattern_write(struct event_pattern *pattern, struct str event, const struct event_value *holes, size_t hole_count);

/* Returns the end of the event at `at`, and writes the values of its holes to `tokens`. Otherwise returns NULL, and may
 * have written some tokens. If values have long been of other shapes, the holes take the event's shapes. */
const char *pattern_match(struct event_pattern *pattern, const char *at, const char *end, struct json_token *tokens,
                          struct pattern_mismatch *mismatch);

/* Each returns a hash that does not depend on shapes: of a pattern, or of an event up to the byte that did not match.
 */
uint64_t pattern_hash(const struct event_pattern *pattern);
uint64_t pattern_hash_mismatch(const struct event_pattern *pattern, const struct pattern_mismatch *mismatch);
