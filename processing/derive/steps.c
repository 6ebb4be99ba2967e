#include "processing/derive/steps.h"

#include "processing/derive/steps/async_dispatch.h"
#include "processing/derive/steps/device_markers.h"
#include "processing/derive/steps/host_markers.h"
#include "processing/derive/steps/inferred.h"

/* A device with a track of ops, such as a TPU, records its own steps. A GPU's track of steps is derived by the
 * collector, and leaves out the waits between the steps. */
static bool devices_record_steps(const struct host *host)
{
    VEC_EACH (track, host->tracks)
        if ((*track)->role == ROLE_OPS)
            return true;
    return false;
}

static bool try_sources(struct pool *pool, struct pool *scratch, const struct host *host, struct step_marks *marks)
{
    marks->source = STEPS_MARKED;
    if (devices_record_steps(host) && steps_from_device_markers(pool, scratch, host, marks))
        return true;
    if (steps_from_host_markers(pool, scratch, host, marks)) {
        steps_retime_on_device(pool, scratch, host, marks);
        return true;
    }
    return steps_from_device_markers(pool, scratch, host, marks) ||
           steps_infer(pool, scratch, host, "the capture has no step markers", marks);
}

static void *find_step_marks(struct pool *pool, const void *host)
{
    struct pool *scratch = pool_new(pool);
    struct step_marks *marks = NEW(pool, struct step_marks);
    if (!try_sources(pool, scratch, host, marks))
        *marks = (struct step_marks){
            .basis = "The capture has no step markers, and nothing in it repeats three times. Mark steps with "
                     "jax.profiler.StepTraceAnnotation, tf.profiler.experimental.Trace or PyTorch's profiler.step()."};
    pool_free(scratch);
    return marks;
}

const struct step_marks *host_step_marks(const struct host *host)
{
    return host_memoize(host, find_step_marks);
}
