#include "processing/derive/steps/inferred.h"

#include "processing/derive/steps/repeats.h"

bool steps_infer(struct pool *pool, struct pool *scratch, const struct host *host, const char *why,
                 struct step_marks *marks)
{
    struct repeated_event best = repeated_main_program(scratch, host);
    if (!best.track)
        best = repeated_host_call(scratch, host);
    if (!best.track)
        return false;
    interval_list runs = repeated_event_runs(scratch, host, best);
    for (size_t i = 0; i + 1 < runs.count; i++)
        VEC_PUSH(pool, marks->all, (struct step_mark){NULL, i, {runs.items[i].start_ps, runs.items[i + 1].start_ps}});
    marks->source = STEPS_INFERRED;
    marks->device_timed = best.track->role == ROLE_MODULES;
    marks->basis = text_format(pool, "Inferred, since %s: from each start of %s to the next. It ran %zu times.", why,
                               text_shorten(pool, best.name, 80), best.count);
    return marks->all.count > 0;
}
