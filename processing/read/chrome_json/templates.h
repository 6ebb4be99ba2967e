/* templates.h - recognises an event that repeats an earlier one but for a few values, without scanning the event.
 *
 * A program runs the same ops again and again, so most events differ from an earlier event only in their times and ids.
 * A template is the pattern of such an event (pattern.h), with a hole for each of those values, and the event's
 * identity.
 *
 * Finding the template. The first guess is the template that followed the last few templates the last time. If the
 * event departs from a guess, the text that they share and the event's next byte are looked up in a hash table, which
 * gives a template that shares more with the event. The table thus acts as a trie that is entered at any depth. If the
 * table has no entry, the caller scans the event and learns its template, which becomes that entry.
 *
 * Invariant. Every byte of a matched event has been compared or checked, so a match gives what a strict scan would
 * give. Guesses and hashes affect only the time.
 *
 * Cost. A thread's templates take a few MiB at most, and are all forgotten when that is full. Where few events repeat,
 * matching pauses, so that such a trace costs little more than its scan. */
#pragma once

#include "processing/read/chrome_json/identity.h"

enum { TEMPLATE_GUESS_BITS = 15 };

/* The templates of one thread. A template is known by its offset in `memory`, and 0 stands for none. Set `pool`, and
 * zero the rest. */
struct template_table {
    struct pool *pool;
    VEC(char) memory;
    struct map by_text, by_prefix;
    uint32_t last, history;                     /* the template of the last event, and a hash of the last few */
    uint32_t guesses[1 << TEMPLATE_GUESS_BITS]; /* by history */
    uint64_t missing_prefix;                    /* the key under which the last event's template was not found */
    unsigned tries, misses;                     /* since the rate of misses was last judged */
    size_t paused_events;
};

/* Returns whether the next event should be matched, and learned if it does not match. */
static inline bool templates_are_wanted(struct template_table *table)
{
    if (!table->paused_events)
        return true;
    table->paused_events--;
    return false;
}

/* Returns the end of the event at `at`, or NULL if no template matches. A match sets `identity`, the bits of `event`,
 * and those of its tokens that are no part of an identity. `identity` is valid until the table next learns. */
const char *templates_match(struct template_table *table, struct json_event *event, const char *at, const char *end,
                            struct event_identity **identity);

/* Learns from the event that templates_match() has just missed. The event must have been scanned strictly, with a list
 * of its values, and `identity` must be complete. */
void templates_learn(struct template_table *table, const struct json_event *event, struct str text,
                     const struct event_identity *identity);
