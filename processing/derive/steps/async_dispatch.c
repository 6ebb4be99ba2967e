#include "processing/derive/steps/async_dispatch.h"

#include "processing/derive/steps/inferred.h"
#include "processing/derive/steps/repeats.h"

/* Whether the last program to start before the marker's end ran wholly inside the marker. */
static bool holds_its_work(const struct track *runs, struct interval marker)
{
    size_t count = track_count_before(runs, marker.end_ps);
    return count > 0 && event_at(runs, count - 1).start_ps >= marker.start_ps &&
           event_at(runs, count - 1).end_ps <= marker.end_ps;
}

void steps_retime_on_device(struct pool *pool, struct pool *scratch, const struct host *host, struct step_marks *marks)
{
    struct repeated_event program = repeated_main_program(scratch, host);
    size_t count = marks->all.count, too_short = 0;
    VEC_EACH (mark, marks->all)
        too_short += (wide_t)(mark->window.end_ps - mark->window.start_ps) * 2 * program.count < program.total_ps &&
                     !holds_its_work(program.track, mark->window);
    if (!program.track || too_short * 4 < count)
        return;
    interval_list runs = repeated_event_runs(scratch, host, program);
    if (runs.count != count) {
        struct step_marks inferred = {0};
        if (steps_infer(pool, scratch, host, "the host's markers end before the work that they launch", &inferred))
            *marks = inferred;
        return;
    }
    int64_t from_ps = MIN(marks->all.items[0].window.start_ps, runs.items[0].start_ps);
    for (size_t i = 0; i < count; from_ps = runs.items[i++].end_ps)
        marks->all.items[i].window = (struct interval){from_ps, runs.items[i].end_ps};
    marks->device_timed = true;
    marks->basis = text_format(pool,
                               "The host's markers end before the work that they launch, so each step is timed on the "
                               "device: it ends with its run of %s.",
                               text_shorten(pool, program.name, 80));
}
