#include "processing/derive/track_selection.h"

#include "processing/derive/steps.h"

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
        return (struct track_selection){step->range, host_attribution(host), turn, running};
    bool is_launcher = !device && track->role == ROLE_THREAD && interval_length(turn);
    return (struct track_selection){.window = within_range(is_launcher ? turn : running, step->range)};
}

struct track_selection selection_on_track(const struct selection *selection, const struct session_host *member,
                                          const struct track *track)
{
    if (selection->tracks && map_get(&selection->tracks->left_out_tracks, (uintptr_t)track))
        return (struct track_selection){.window = AFTER_ALL_EVENTS};
    if (selection->has_window && selection->steps && selection->steps[member->number].number != NO_STEP)
        return step_on_track(&selection->steps[member->number], member->host, track);
    return (struct track_selection){.window = selection->keeps_outliers ? selection_chosen_window(selection, member)
                                                                        : selection_event_window(selection, member)};
}
