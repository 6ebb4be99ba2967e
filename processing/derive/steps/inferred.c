#include "processing/derive/steps/inferred.h"

#include "processing/derive/steps/async_dispatch.h"
#include "processing/derive/steps/repeats.h"

bool steps_infer(const struct step_finder *finder, const char *why, struct step_marks *marks)
{
    struct repeated_event anchor = repeated_program(finder);
    if (anchor.runs.count == 0)
        anchor = repeated_host_call(finder);
    if (anchor.runs.count == 0)
        return false;
    *marks = (struct step_marks){.source = STEPS_INFERRED};
    for (size_t i = 0; i < anchor.runs.count; i++)
        VEC_PUSH(finder->pool, marks->all, (struct step_mark){.key = i, .window = anchor.runs.items[i]});
    int64_t limit_ps = steps_widen_to_turns(finder, anchor.track, anchor.place, marks);
    if (anchor.track->process->is_device) {
        steps_include_first_call(finder, anchor.track, marks);
    } else if (!steps_time_on_devices(
                   finder, (struct host_loop){anchor.track, limit_ps, anchor.place == ANCHOR_FIRST, NULL}, marks)) {
        *marks = (struct step_marks){.basis = UNTIMED_STEPS_BASIS};
        return false;
    }
    marks->basis = text_format(
        finder->pool, "Inferred, since %s: one step for each run of %s.%s", why,
        text_shorten(finder->pool, anchor.name, 80),
        anchor.is_start_unknown
            ? " Nothing shows with which op a run begins, so each step is one period from the first recorded op."
            : "");
    return true;
}
