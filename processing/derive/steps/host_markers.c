#include "processing/derive/steps/host_markers.h"

#include <assert.h>

#include "processing/base/sort.h"
#include "processing/derive/steps/async_dispatch.h"
#include "processing/derive/steps/turns.h"
#include "processing/semantics/host/loop_markers.h"

struct marker_event {
    struct step_mark mark; /* comes first, for step_marks_compare() */
    const struct track *track;
};

/* Returns the track that runs the loop: the first lead thread with a marker, or else the first thread or, failing that,
 * the first track of a device with one. */
static const struct track *find_marked_track(const struct host *host, uint32_t traits, bool takes_devices)
{
    VEC_EACH (track, host_devices(host)->lead_threads)
        if ((*track)->stats.traits & traits)
            return *track;
    for (int on_device = 0; on_device <= takes_devices; on_device++)
        VEC_EACH (track, host->tracks)
            if ((*track)->process->is_device == on_device && (*track)->stats.traits & traits)
                return *track;
    return NULL;
}

/* A marker inside another, or the same step marked on a second thread, is not a further step. Threads that each run
 * steps of their own may overlap in any way. */
static bool repeats_step(const struct marker_event *marker, const struct marker_event *last)
{
    if (marker->mark.window.start_ps >= last->mark.window.end_ps)
        return false;
    bool is_sibling =
        marker->track != last->track && marker_loop_key(marker->mark.name) == marker_loop_key(last->mark.name);
    return text_is(marker->mark.name, last->mark.name) ||
           (marker->mark.window.end_ps <= last->mark.window.end_ps && !is_sibling);
}

/* Other threads count only with markers of the names that `loop_track` has. A loop may move between threads, but a
 * thread with markers of its own, such as a loader's, runs another loop. The markers of an evaluation count
 * only if there are no others, or the user named them. A marker that never ends holds only a part of its step. */
static void list_markers(const struct step_finder *finder, const struct track *loop_track, uint32_t traits,
                         struct step_marks *marks)
{
    struct map loops = {0}, seen = {0};
    for (int takes_all = traits == NAMED_STEP_BIT; takes_all < 2 && loops.count == 0; takes_all++)
        EACH_EVENT (event, events_of(loop_track, traits))
            if (takes_all || !name_suggests_interlude(event.label->name))
                map_number(finder->scratch, &loops, marker_loop_key(event.label->name));
    VEC(struct marker_event) found = {0};
    VEC_EACH (each, finder->host->tracks) {
        const struct track *track = *each;
        bool is_beside =
            loop_track->process->is_device ? track->process == loop_track->process : !track->process->is_device;
        if (!is_beside || !(track->stats.traits & traits))
            continue;
        EACH_EVENT (event, events_of(track, traits))
            if (step_is_plausible(finder->host, event_interval(event)) && !(event.label->flags & LABEL_UNFINISHED) &&
                map_get(&loops, marker_loop_key(event.label->name)))
                VEC_PUSH(finder->scratch, found,
                         (struct marker_event){{.name = step_marker_name(finder->pool, event.label),
                                                .key = found.count,
                                                .window = event_interval(event)},
                                               track});
    }
    VEC_SORT(found, step_marks_compare);
    const struct marker_event *last = NULL;
    VEC_EACH (marker, found) {
        if (last && repeats_step(marker, last))
            continue;
        last = marker;
        marker->mark.key = step_marker_key(finder->scratch, &seen, marker->mark.name);
        VEC_PUSH(finder->pool, marks->all, marker->mark);
    }
}

/* Returns the result of steps_time_on_devices(). */
static bool time_markers(const struct step_finder *finder, const struct track *track, const char *basis,
                         struct step_marks *marks)
{
    assert(track);
    struct host_loop loop = {track, steps_widen_to_turns(finder, track, ANCHOR_ANYWHERE, marks),
                             marker_may_be_stub(VEC_LAST(marks->all).name), NULL};
    marks->source = STEPS_MARKED;
    marks->basis = basis;
    if (track->process->is_device)
        return true;
    bool is_timed = steps_time_on_devices(finder, loop, marks);
    if (marks->device_timed)
        marks->basis = text_format(
            finder->pool,
            "%s The host runs ahead, so a step lasts until the device has done the work that it launched.", basis);
    return is_timed;
}

enum marker_outcome steps_from_host_markers(const struct step_finder *finder, size_t most_markers,
                                            struct step_marks *marks)
{
    const struct track *thread = find_marked_track(finder->host, KIND_BIT(KIND_STEP), false);
    struct step_marks found = {0};
    if (thread)
        list_markers(finder, thread, KIND_BIT(KIND_STEP), &found);
    if (found.all.count == 0)
        return MARKERS_ABSENT;
    if (found.all.count > most_markers || !time_markers(finder, thread, "The step markers on the host.", &found))
        return MARKERS_UNUSABLE;
    *marks = found;
    return MARKERS_USED;
}

bool steps_from_named_marker(const struct step_finder *finder, struct step_marks *marks)
{
    const struct track *track = find_marked_track(finder->host, NAMED_STEP_BIT, true);
    if (track)
        list_markers(finder, track, NAMED_STEP_BIT, marks);
    if (marks->all.count == 0)
        return false;
    const char *pattern = finder->host->labels->markers.step;
    if (time_markers(finder, track, text_format(finder->pool, "The events that match the step marker \"%s\".", pattern),
                     marks))
        return true;
    *marks = (struct step_marks){.basis = UNTIMED_STEPS_BASIS};
    return false;
}
