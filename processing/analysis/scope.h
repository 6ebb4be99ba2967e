/* scope.h - the part of a session that a question is about. */
#pragma once

#include "processing/model/session.h"

struct window {
    int64_t start_ps, end_ps; /* [start, end) */
};

typedef VEC(struct window) window_list; /* ascending and disjoint */

struct scope {
    const struct session *session;
    VEC(const struct session_host *) hosts; /* loaded ones, unless the session is summarized */
    const char *device;                     /* a device's name, or NULL for all */
    struct window window;                   /* in the session's time */
    bool has_window;                        /* false: the session without its outliers */
};

struct session_track {
    const struct session_host *member;
    const struct track *track;
};

typedef VEC(struct session_track) track_list;

/* The scope's window in one host's time. Without a chosen window, all time. */
static inline struct window scope_chosen_window(const struct scope *scope, const struct session_host *member)
{
    if (!scope->has_window)
        return (struct window){-4 * TIME_LIMIT_PS, 4 * TIME_LIMIT_PS};
    return (struct window){scope->window.start_ps - member->offset_ps, scope->window.end_ps - member->offset_ps};
}

/* The scope's window in one host's time, cut to the time in which that host recorded. */
static inline struct window scope_host_window(const struct scope *scope, const struct session_host *member)
{
    const struct host *host = member->host;
    if (!scope->has_window)
        return (struct window){host->dense_first_ps, host->dense_last_ps};
    struct window chosen = scope_chosen_window(scope, member);
    int64_t start_ps = MAX(chosen.start_ps, host->first_ps);
    return (struct window){start_ps, MAX(start_ps, MIN(chosen.end_ps, host->last_ps))};
}

/* The window in which analyses count events: the same, but open at the end, where an instant may lie. */
static inline struct window scope_event_window(const struct scope *scope, const struct session_host *member)
{
    if (scope->has_window)
        return scope_chosen_window(scope, member);
    return (struct window){member->host->dense_first_ps, member->host->dense_last_ps + 1};
}

/* For sums that only absurd input can overflow. */
static inline int64_t saturating_add(int64_t a, int64_t b)
{
    int64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}

/* A span is in a window if they share time; an instant, if it lies within it. */
static inline bool window_touches(struct window window, int64_t start_ps, int64_t end_ps)
{
    return start_ps < window.end_ps && (end_ps > window.start_ps || start_ps >= window.start_ps);
}

static inline int64_t window_overlap(struct window window, int64_t start_ps, int64_t end_ps)
{
    return MAX(0, MIN(end_ps, window.end_ps) - MAX(start_ps, window.start_ps));
}

/* The last of `count` windows to start by `time_ps`, if it holds that time, or else -1. They are members of an array's
 * items, `stride` bytes apart, and ascend by start. */
static inline ptrdiff_t windows_find(const struct window *first, size_t count, size_t stride, int64_t time_ps)
{
    const struct window *found = NULL;
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const struct window *window = (const struct window *)((const char *)first + middle * stride);
        if (window->start_ps <= time_ps) {
            found = window;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found && time_ps < found->end_ps ? (ptrdiff_t)low - 1 : -1;
}

#define VEC_FIND_WINDOW(vec, time_ps)                                                                                  \
    ((vec).count ? windows_find(&(vec).items->window, (vec).count, sizeof *(vec).items, (time_ps)) : -1)
