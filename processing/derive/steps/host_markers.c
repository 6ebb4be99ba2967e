#include "processing/derive/steps/host_markers.h"

#include "processing/base/sort.h"

bool steps_from_host_markers(struct pool *pool, struct pool *scratch, const struct host *host, struct step_marks *marks)
{
    VEC(struct step_mark) found = {0};
    VEC_EACH (each, host->tracks) {
        const struct track *track = *each;
        if (track->process->is_device || !(track->stats.traits & KIND_BIT(KIND_STEP)))
            continue;
        EACH_EVENT (event, events_of(track, KIND_BIT(KIND_STEP)))
            if (step_is_plausible(host, event_interval(event)))
                VEC_PUSH(scratch, found,
                         (struct step_mark){step_marker_name(pool, event.label), found.count, event_interval(event)});
    }
    VEC_SORT(found, step_marks_compare);
    /* A marker inside another, or the same step marked on a second thread, is not a further step. */
    struct map seen = {0};
    VEC_EACH (mark, found) {
        const struct step_mark *last = marks->all.count ? &VEC_LAST(marks->all) : NULL;
        if (last && mark->window.start_ps < last->window.end_ps &&
            (mark->window.end_ps <= last->window.end_ps || text_is(mark->name, last->name)))
            continue;
        VEC_PUSH(pool, marks->all,
                 (struct step_mark){mark->name, step_marker_key(scratch, &seen, mark->name), mark->window});
    }
    marks->basis = "The step markers on the host.";
    return marks->all.count > 0;
}
