/* selection.h - the part of a session that a question is about: hosts, devices, tracks, a range of time, a step
 * and a phase of serving.
 *
 * The parts intersect. Analyses ask about them only through the functions here, in derive/devices.h and in
 * derive/track_selection.h, so that a part means the same in every view. */
#pragma once

#include "processing/base/interval.h"
#include "processing/base/map.h"
#include "processing/model/session.h"
#include "processing/semantics/serving_phase.h"

struct session_track {
    const struct session_host *member;
    const struct track *track;
};

typedef VEC(struct session_track) track_list;

/* The tracks of a selection. The hosts of the listed tracks stay loaded, so their tracks and devices are known by their
 * addresses. Nothing of another host is left out, so those need not be loaded. */
struct selected_tracks {
    track_list listed;
    const bool *is_whole_host; /* by host number: all of its tracks are selected, and none is in `listed` */
    struct map left_out_tracks, left_out_devices; /* what analyses skip on the hosts of the listed tracks */
};

/* The selected step on one host. Times are the host's. */
struct selected_step {
    size_t number;          /* among the host's marks; NO_STEP if the host lacks the step */
    struct interval range;  /* the selected range of time, or all time */
    struct interval window; /* the part of the step that lies in `range` */
};

#define NO_STEP SIZE_MAX

struct selection {
    const struct session *session;
    VEC(const struct session_host *) hosts; /* not all loaded: see aggregate/host_visit.h */
    const char *device;                     /* a device's name, or NULL for all */
    const struct selected_tracks *tracks;   /* NULL for all */
    const struct selected_step *steps;      /* by host number; NULL unless a step is selected */
    struct interval window;                 /* in the session's time; for a step, it spans that step on all hosts */
    bool has_window;                        /* if not, `window` is the session without its outliers */
    /* A phase is many stretches of time, so the windows below do not reflect it. Only derive/track_selection.h and the
     * breakdown of time do, and only views that stand on those are given a phase. */
    enum serving_phase phase;
    bool keeps_outliers; /* events are listed and not analysed, so without a window all of them count */

    /* These apply only to views that list events, through tracks_in_selection(). */
    bool adds_host_tracks;          /* a device comes with the tracks of its host that belong to no device */
    const char *track_filter;       /* only the tracks whose description has this text; NULL for all */
    const char *const *host_labels; /* by host number; set if `track_filter` is */
};

/* Whether some devices of the selected hosts may be left out. */
static inline bool selection_narrows_devices(const struct selection *selection)
{
    return selection->device || (selection->tracks && selection->tracks->left_out_devices.count);
}

/* Whether all of each selected host is selected, so that what is cached or stored for a host answers for it. */
static inline bool selection_is_whole(const struct selection *selection)
{
    return !selection->has_window && !selection->device && !selection->tracks && !selection->phase;
}

/* Returns the selection with another window, in the session's time, in place of its range and its step. */
static inline struct selection selection_with_window(struct selection selection, struct interval window)
{
    selection.steps = NULL;
    selection.window = window;
    selection.has_window = true;
    return selection;
}

/* Returns the selection narrowed to a phase. Like a chosen window, a phase replaces the time at work. */
static inline struct selection selection_with_phase(struct selection selection, enum serving_phase phase)
{
    selection.phase = phase;
    selection.has_window = true;
    return selection;
}

/* The selected window in one host's time, or all time if no window was chosen. */
static inline struct interval selection_chosen_window(const struct selection *selection,
                                                      const struct session_host *member)
{
    if (!selection->has_window)
        return (struct interval){-4 * TIME_LIMIT_PS, 4 * TIME_LIMIT_PS};
    if (selection->steps)
        return selection->steps[member->number].window;
    return member_host_interval(member, selection->window);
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
