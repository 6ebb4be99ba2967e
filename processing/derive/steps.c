#include "processing/derive/steps.h"

#include "processing/derive/steps/async_dispatch.h"
#include "processing/derive/steps/device_markers.h"
#include "processing/derive/steps/host_markers.h"
#include "processing/derive/steps/inferred.h"
#include "processing/derive/steps/iterations.h"
#include "processing/derive/steps/turns.h"

static bool try_sources(const struct step_finder *finder, struct step_marks *marks)
{
    if (finder->host->labels->markers.step)
        return steps_from_named_marker(finder, marks);
    if (steps_from_iterations(finder, marks))
        return true;
    struct device_steps on_device = device_steps_inspect(finder);
    if (on_device.kind == DEVICE_STEPS_TURNS && steps_from_device_markers(finder, marks))
        return true;
    /* With about one run for each marker, the runs are the turns, and no launch needs to be followed. But if the
     * device waits between its runs, a turn begins well before its run, and only the host shows when. */
    size_t most_markers =
        on_device.kind == DEVICE_STEPS_RUNS && !on_device.waits_between ? on_device.event_count * 2 / 3 : SIZE_MAX;
    enum marker_outcome markers = steps_from_host_markers(finder, most_markers, marks);
    if (markers == MARKERS_USED)
        return true;
    marks->basis = markers == MARKERS_UNUSABLE ? UNTIMED_STEPS_BASIS : NULL;
    const char *why = markers == MARKERS_ABSENT ? "the capture has no step markers"
                                                : "the host's markers end before the work that they launch";
    if (on_device.kind == DEVICE_STEPS_PROGRAMS && steps_infer(finder, why, marks))
        return true;
    return steps_from_device_markers(finder, marks) || steps_infer(finder, why, marks);
}

static void *find_step_marks(struct pool *pool, const void *context)
{
    const struct host *host = context;
    struct step_finder finder = {pool, pool_new(pool), host};
    struct step_marks *marks = NEW(pool, struct step_marks);
    const char *named = host->labels->markers.step;
    bool is_found = try_sources(&finder, marks);
    if (is_found && !marks->are_iterations)
        steps_include_first_input(&finder, marks);
    else if (!is_found && !marks->basis)
        *marks = (struct step_marks){
            .basis = named ? text_format(
                                 pool, "No event matches the step marker \"%s\". Name another one, or clear it.", named)
                           : "The capture has no step markers, and nothing in it repeats three times. Mark steps with "
                             "jax.profiler.StepTraceAnnotation, tf.profiler.experimental.Trace or PyTorch's "
                             "profiler.step()."};
    pool_free(finder.scratch);
    return marks;
}

const struct step_marks *host_step_marks(const struct host *host)
{
    return host_memoize(host, find_step_marks);
}
