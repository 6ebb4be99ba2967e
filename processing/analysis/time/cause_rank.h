/* cause_rank.h - how well an event's name tells a user what the host was doing. Where several events could be named
 * as the cause of a gap or of a slow step, the highest rank wins. */
#pragma once

#include "processing/model/label.h"

enum cause_rank {
    RANK_NONE,  /* a step marker, which explains nothing */
    RANK_VAGUE, /* a built-in function such as sleep, or a wait on a queue, which says less than its caller */
    RANK_ORDINARY,
    RANK_ACTIVITY_FRAME, /* a Python frame that loads input, compiles or profiles */
    RANK_ACTIVITY,       /* any other event that does one of those */
    RANK_COUNT
};

/* This examines the label's name, so a caller that asks about many events keeps the answers. */
enum cause_rank cause_rank_of(const struct label *label);

/* Whether the label is that of a Python frame in which one thread waits for another. */
bool label_waits_for_thread(const struct label *label);
