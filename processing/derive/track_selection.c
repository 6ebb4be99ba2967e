#include "processing/derive/track_selection.h"

#include "processing/derive/steps.h"
#include "processing/derive/steps/iterations.h"

#define AFTER_ALL_EVENTS ((struct interval){4 * TIME_LIMIT_PS, 4 * TIME_LIMIT_PS})

static struct interval within_range(struct interval span, struct interval range)
{
    struct interval both = {MAX(span.start_ps, range.start_ps), MIN(span.end_ps, range.end_ps)};
    return both.start_ps < both.end_ps ? both : AFTER_ALL_EVENTS;
}

/* Returns NULL for a track of the host itself. */
static const struct device *find_owner(const struct host *host, const struct track *track)
{
    VEC_EACH (device, host_devices(host)->all)
        if (device_owns_track(device, track))
            return device;
    return NULL;
}

static struct track_selection step_on_track(const struct selected_step *step, const struct host *host,
                                            const struct track *track)
{
    const struct step_marks *marks = host_step_marks(host);
    const struct device *device = find_owner(host, track);
    struct interval running = marks->all.items[step->number].window;
    struct interval turn = marks->turns ? marks->turns[step->number] : (struct interval){0, 0};
    /* The first step may have been extended to hold its wait for input. */
    if (interval_length(turn))
        turn.start_ps = MIN(turn.start_ps, running.start_ps);
    if (device && marks->by_device && !device->process->is_auxiliary)
        running = marks->by_device[step->number * host_devices(host)->all.count + device->number];
    if (track->role == ROLE_STREAM && !track->derived)
        return (struct track_selection){.window = step->range,
                                        .is_filtered = true,
                                        .attribution = host_attribution(host),
                                        .turn = turn,
                                        .running = running};
    bool is_launcher = !device && track->role == ROLE_THREAD && interval_length(turn);
    return (struct track_selection){.window = within_range(is_launcher ? turn : running, step->range)};
}

static void add_phase(struct track_selection *selected, enum serving_phase phase, const struct host *host,
                      const struct track *track)
{
    const struct device *device = find_owner(host, track);
    const struct serving_loop *loop = host_serving_loop_of(host, device, track->process);
    selected->is_filtered = selected->has_phase = true;
    if (!loop)
        return;
    bool is_launcher = !device && track->role == ROLE_THREAD && loop->marks.turns;
    selected->phase_starts = is_launcher ? loop->turns[phase] : loop->running[phase];
    if (track->role == ROLE_STREAM && !track->derived && loop->marks.turns) {
        selected->phase_attribution = host_attribution(host);
        selected->phase_turns = loop->turns[phase];
    }
}

bool track_selection_holds_in_phase(const struct track_selection *selected, struct event event)
{
    const struct launch *launch =
        selected->phase_attribution ? attribution_launch(selected->phase_attribution, event.ref) : NULL;
    interval_list windows = launch ? selected->phase_turns : selected->phase_starts;
    return intervals_find(windows.items, windows.count, sizeof *windows.items,
                          launch ? event_get(launch->event).start_ps : event.start_ps) >= 0;
}

static struct track_selection select_without_phase(const struct selection *selection, const struct session_host *member,
                                                   const struct track *track)
{
    if (selection->tracks && map_get(&selection->tracks->left_out_tracks, (uintptr_t)track))
        return (struct track_selection){.window = AFTER_ALL_EVENTS};
    if (selection->has_window && selection->steps && selection->steps[member->number].number != NO_STEP)
        return step_on_track(&selection->steps[member->number], member->host, track);
    return (struct track_selection){.window = selection->keeps_outliers ? selection_chosen_window(selection, member)
                                                                        : selection_event_window(selection, member)};
}

struct track_selection selection_on_track(const struct selection *selection, const struct session_host *member,
                                          const struct track *track)
{
    struct track_selection selected = select_without_phase(selection, member, track);
    if (selection->phase)
        add_phase(&selected, selection->phase, member->host, track);
    return selected;
}
