/* name_totals.h - the count, total time and self time of events, by name. */
#pragma once

#include "processing/analysis/timeline/result_keeper.h"

struct name_total {
    const char *name;
    enum activity activity; /* of the longest event */
    enum kind kind;         /* of the longest event */
    int64_t count, longest_ps;
    wide_t total_ps, self_ps;
    struct session_event longest;
};

typedef VEC(struct name_total) name_totals;

/* Sums the events that have one of `traits`, cut to the selection's window. The tracks are summed in parallel, and
 * the totals are in the order in which their names were first met. If all events are summed, those of one name stay
 * apart where their kinds or their tracks' roles differ. Otherwise the stages of an input pipeline go by their
 * input_stage_name(). */
name_totals total_by_name(struct pool *pool, const struct selection *selection, track_list tracks, uint32_t traits);

/* Merges the totals of one host after another. Set the keeper's pool, and zero the rest. */
struct name_merger {
    struct result_keeper keeper;
    struct map numbers;
    name_totals totals; /* their longest events are as keeper_event() leaves them */
};

/* Adds a total of a visited host, which was made for `traits`. Returns the position of its sum. */
size_t name_merger_add(struct name_merger *merger, const struct name_total *part, uint32_t traits);
