/* result_keeper.h - keeps the texts and events that an answer takes from a visited host (host_visit.h), so that they
 * outlive the visit.
 *
 * Each distinct text is copied once, so the copies of a thousand like hosts take no more memory than those of one.
 * Nothing is copied for a host that stays loaded. Only one thread at a time may use a keeper. */
#pragma once

#include "processing/analysis/timeline/session_event.h"
#include "processing/base/map.h"

/* Set `pool`, and zero the rest. */
struct result_keeper {
    struct pool *pool;
    struct map texts, text_lists, tracks;
};

/* Whether the member's host can leave memory before the request ends. It cannot unless a summary stands in for it. */
static inline bool member_may_be_released(const struct session_host *member)
{
    return member->stored_info != NULL;
}

/* These two copy whatever the host, for texts that were made in the scratch pool of a visit. A list of texts ends with
 * NULL. All four functions for texts accept NULL. */
const char *keeper_copy(struct result_keeper *keeper, const char *text);
const char **keeper_copy_list(struct result_keeper *keeper, const char **texts);

const char *keeper_text(struct result_keeper *keeper, const struct session_host *member, const char *text);
const char **keeper_texts(struct result_keeper *keeper, const struct session_host *member, const char **texts);

/* The result has the id of the event and the role of its track. Nothing else may be read through it. */
struct session_event keeper_event(struct result_keeper *keeper, struct session_event event);
