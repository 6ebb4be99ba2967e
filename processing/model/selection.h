/* selection.h - the part of a session that a question is about. */
#pragma once

#include "processing/base/interval.h"
#include "processing/model/session.h"

struct selection {
    const struct session *session;
    VEC(const struct session_host *) hosts; /* all loaded, unless the session is summarized */
    const char *device;                     /* a device's name, or NULL for all */
    struct interval window;                 /* in the session's time */
    bool has_window;                        /* if not, `window` is the session without its outliers */
};

struct session_track {
    const struct session_host *member;
    const struct track *track;
};

typedef VEC(struct session_track) track_list;

/* The selected window in one host's time, or all time if no window was chosen. */
static inline struct interval selection_chosen_window(const struct selection *selection,
                                                      const struct session_host *member)
{
    if (!selection->has_window)
        return (struct interval){-4 * TIME_LIMIT_PS, 4 * TIME_LIMIT_PS};
    return (struct interval){selection->window.start_ps - member->offset_ps,
                             selection->window.end_ps - member->offset_ps};
}

/* The selected window in one host's time, cut to the time in which that host recorded. */
static inline struct interval selection_host_window(const struct selection *selection,
                                                    const struct session_host *member)
{
    const struct host *host = member->host;
    if (!selection->has_window)
        return (struct interval){host->dense_first_ps, host->dense_last_ps};
    struct interval chosen = selection_chosen_window(selection, member);
    int64_t start_ps = MAX(chosen.start_ps, host->first_ps);
    return (struct interval){start_ps, MAX(start_ps, MIN(chosen.end_ps, host->last_ps))};
}

/* The window in which analyses count events. Without a chosen window it reaches just past the host's last event, so
 * that an instant at the very end is counted. */
static inline struct interval selection_event_window(const struct selection *selection,
                                                     const struct session_host *member)
{
    if (selection->has_window)
        return selection_chosen_window(selection, member);
    return (struct interval){member->host->dense_first_ps, member->host->dense_last_ps + 1};
}

/* Adds two numbers that are not negative, for sums that only damaged input can make overflow. */
static inline int64_t saturating_add(int64_t a, int64_t b)
{
    int64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}
