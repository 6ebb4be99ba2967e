/* track_selection.h - which events of one track a selection holds.
 *
 * A step is not one range of time. On a host thread it is the turn of the loop. On a stream it is the work that this
 * turn launched, whenever that ran, and uncut. On a device's other tracks it is the step as that device ran it.
 *
 * A phase of serving is the same for each of its iterations, except that no event is cut: an event belongs to the phase
 * in which it was launched, or else in which it starts. */
#pragma once

#include "processing/derive/attribution/attribution.h"

/* Times are the host's. */
struct track_selection {
    struct interval window; /* events are cut to it; no event touches it if the track is not selected */
    bool is_filtered;       /* not every event that touches the window is held: ask track_selection_holds() */
    /* These are set only for a stream under a selected step. */
    const struct attribution *attribution;
    struct interval turn;    /* holds the launches of the step's work; empty if the host gives no turns */
    struct interval running; /* holds the starts of the step's work whose launch is unknown */
    /* These are set only under a selected phase. The attribution is set only for a stream whose host gives turns. */
    bool has_phase;
    const struct attribution *phase_attribution;
    interval_list phase_turns, phase_starts; /* as `turn` and `running` */
};

/* The member must be loaded. */
struct track_selection selection_on_track(const struct selection *selection, const struct session_host *member,
                                          const struct track *track);

/* The part of track_selection_holds() that is not inlined. */
bool track_selection_holds_in_phase(const struct track_selection *selected, struct event event);

/* Whether the event touches the window, and belongs to the selected phase and, on a stream, to the selected step. */
HOT_INLINE bool track_selection_holds(const struct track_selection *selected, struct event event)
{
    if (!interval_touches(selected->window, event.start_ps, event.end_ps))
        return false;
    if (!selected->is_filtered)
        return true;
    if (selected->has_phase && !track_selection_holds_in_phase(selected, event))
        return false;
    if (!selected->attribution)
        return true;
    const struct launch *launch =
        interval_length(selected->turn) ? attribution_launch(selected->attribution, event.ref) : NULL;
    int64_t time_ps = launch ? event_get(launch->event).start_ps : event.start_ps;
    return interval_touches(launch ? selected->turn : selected->running, time_ps, time_ps);
}

/* Loops `name`, a struct event, over the events of the track that `*selected` holds and that have one of `traits`. */
#define EACH_SELECTED_EVENT(name, track, selected, traits)                                                             \
    EACH_EVENT (name, events_touching(track, (selected)->window, traits))                                              \
        if (!(selected)->is_filtered || track_selection_holds(selected, name))
