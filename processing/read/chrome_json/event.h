/* event.h - one event of a trace, as tokens that point into the text. */
#pragma once

#include "processing/base/map.h"
#include "processing/read/chrome_json/value.h"
#include "processing/semantics/classify/argument_keys.h"

enum event_field {
    FIELD_PHASE,
    FIELD_NAME,
    FIELD_CATEGORY,
    FIELD_PID,
    FIELD_TID,
    FIELD_TIME,
    FIELD_DURATION,
    FIELD_ARGS,
    FIELD_ID,
    FIELD_ID2,
    FIELD_SCOPE,
    FIELD_BINDING,
    FIELD_BIND_ID,
    FIELD_FLOW_IN,
    FIELD_FLOW_OUT,
    FIELD_OTHER,
    FIELD_TRACE_EVENTS /* no event has this: the object is the head of a file */
};

enum { FIRST_ARGUMENT_TOKEN = FIELD_OTHER + 1, MAX_LISTED_VALUES = 64 };

/* The value of a member of an event or of its arguments. */
struct event_value {
    struct json_token value;
    size_t token; /* the position in the event's `tokens` that the value was written to */
};

/* The values in the order of the text. A full list may lack some. */
struct event_values {
    size_t count;
    struct event_value items[MAX_LISTED_VALUES];
};

struct json_event {
    struct json_scanner scanner; /* its state after the scan; lenient if the event needed repair */
    uint32_t field_bits;         /* which `fields` are set */
    uint64_t key_bits;           /* which `arguments` are set */
    struct event_values *values; /* or NULL */
    union {
        struct {
            struct json_token fields[FIELD_OTHER + 1], arguments[KEY_OTHER + 1];
        };
        struct json_token tokens[FIRST_ARGUMENT_TOKEN + KEY_OTHER + 1];
    };
};

enum { KEY_CACHE_SLOTS = 2048, PREFIX_BYTES = 32, PREFIX_STATES = 256, PREFIX_WAYS = 4 };

/* The text that once preceded a value, such as `, "pid": `. Writers repeat themselves, so after a given key the same
 * prefix very likely comes again. One comparison then takes the place of scanning a key and looking it up. */
struct key_prefix {
    char text[PREFIX_BYTES];
    uint8_t size;    /* 0 for an unused slot */
    uint8_t meaning; /* an enum event_field, or an enum key */
    uint8_t state;   /* the row of the prefixes that followed this one; row 0 is the start of an object */
};

struct key_prefix_table {
    struct key_prefix prefixes[PREFIX_STATES][PREFIX_WAYS];
    unsigned learned;
};

/* What one thread has learned about keys. A zeroed cache is empty. */
struct key_cache {
    struct key_prefix_table fields, arguments;
    uint64_t hashes[KEY_CACHE_SLOTS]; /* a cache of the meanings of argument keys */
    uint8_t keys[KEY_CACHE_SLOTS];
};

/* Reads the object at `at`, strictly and then leniently, within MAX_EVENT_BYTES. Returns the end of the object, or NULL
 * with the reason in `event->scanner`. If `keys` is NULL, `arguments` are not set. A strict scan fills `values`, unless
 * that is NULL. */
const char *event_scan(struct json_event *event, const char *at, const char *end, struct key_cache *keys,
                       struct event_values *values);

/* Like event_scan(), for a `{` that may or may not begin an event. Returns NULL unless the object has the fields that
 * every event has. */
const char *event_scan_candidate(struct json_event *event, const char *at, const char *end);

static inline bool event_has(const struct json_event *event, enum event_field field)
{
    return event->field_bits >> field & 1;
}

static inline struct json_token event_field(const struct json_event *event, enum event_field field)
{
    return event_has(event, field) ? event->fields[field] : (struct json_token){{"", 0}, TOKEN_ABSENT};
}

static inline struct json_token event_argument(const struct json_event *event, enum key key)
{
    return event->key_bits & KEY_BIT(key) ? event->arguments[key] : (struct json_token){{"", 0}, TOKEN_ABSENT};
}

static inline char event_phase(const struct json_event *event)
{
    struct str phase = event_field(event, FIELD_PHASE).text;
    return (char)(phase.size == 1 ? phase.data[0] : 0);
}

/* A hash like hash_bytes(), inlined for the short texts that most tokens are. */
HOT_INLINE uint64_t hash_token_text(struct str text, uint64_t seed)
{
    uint64_t head = 0, tail = 0;
    uint32_t halves[2];
    if (text.size > 16)
        return hash_bytes(text.data, text.size, seed);
    if (text.size >= 8) {
        memcpy(&head, text.data, 8);
        memcpy(&tail, text.data + text.size - 8, 8);
    } else if (text.size >= 4) {
        memcpy(&halves[0], text.data, 4);
        memcpy(&halves[1], text.data + text.size - 4, 4);
        head = (uint64_t)halves[0] << 32 | halves[1];
    } else if (text.size) {
        const unsigned char *bytes = (const unsigned char *)text.data;
        head = (uint64_t)bytes[0] << 16 | (uint64_t)bytes[text.size / 2] << 8 | bytes[text.size - 1];
    }
    unsigned __int128 product = (unsigned __int128)(head ^ 0x9e3779b97f4a7c15 ^ seed * 0xd6e8feb86659fd93) *
                                (tail ^ 0xc2b2ae3d27d4eb4f * (text.size + 1));
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}
