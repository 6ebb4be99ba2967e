/* matcher.h - tells which steps of several hosts, or of several devices, are the same turn of the loop.
 *
 * Each host may begin to record at another turn and count from there, so names alone cannot tell. Steps are matched by
 * time: every step votes for the known step that holds its middle, and the host's whole sequence is shifted as most of
 * its steps ask. One stalled step therefore cannot slip into its neighbour's place.
 *
 * Names decide instead if they ask for the same shift, which also copes with a missing marker; if no step overlaps, as
 * when the clocks are unrelated; or if the lengths of the steps fit clearly better under the names' shift.
 *
 * A host costs a binary search for each step, and a sort if it adds steps. The result depends on the order of hosts. */
#pragma once

#include "processing/derive/steps/marks.h"

struct matched_step {
    struct interval window; /* on the first host that had the step */
    int64_t turn;           /* consecutive steps have consecutive turns */
    size_t number;
};

/* Set `pool` and zero the rest. */
struct step_matcher {
    struct pool *pool;
    VEC(struct matched_step) steps, by_time; /* the same steps, by number and by start */
    struct map numbers_by_key, numbers_by_turn;
    int64_t next_turn; /* greater than any turn so far */
};

/* Matches one host's consecutive steps, of which only `key` and `window` are read, and sets a number for each in
 * `numbers`. The same turn gets the same number, and new turns are numbered 0, 1, 2... as they come. `offset_ps` is
 * added to the windows. Keys count only if `are_named`. */
void step_matcher_add(struct step_matcher *matcher, const struct step_mark *steps, size_t count, int64_t offset_ps,
                      bool are_named, size_t *numbers);
