#include "processing/analysis/serving/host_iterations.h"

#include "processing/base/sort.h"
#include "processing/derive/attribution/attribution.h"
#include "processing/derive/device_work.h"
#include "processing/derive/steps.h"
#include "processing/derive/steps/iterations.h"

struct iteration_work {
    struct interval extent;
    int64_t busy_until_ps; /* on the device that is being read */
    double busy_ps;        /* summed over the devices */
};

/* Work belongs to an iteration as it belongs to a selected step (derive/track_selection.h). */
static void add_device_work(struct pool *scratch, const struct host *host, const struct serving_loop *loop,
                            const struct device *device, struct iteration_work *work)
{
    const struct step_marks *marks = &loop->marks;
    const struct attribution *attribution = NULL;
    VEC_EACH (track, device->tracks)
        attribution = marks->turns && (*track)->role == ROLE_STREAM ? host_attribution(host) : attribution;
    for (size_t i = 0; i < marks->all.count; i++)
        work[i].busy_until_ps = INT64_MIN;
    ptrdiff_t number = -1;
    EACH_DEVICE_WORK (event, scratch, device) {
        const struct launch *launch = attribution ? attribution_launch(attribution, event.ref) : NULL;
        if (launch)
            number =
                intervals_find(marks->turns, marks->all.count, sizeof *marks->turns, event_get(launch->event).start_ps);
        else if (number < 0 || !interval_touches(marks->all.items[number].window, event.start_ps, event.start_ps))
            number = step_marks_find(marks, event.start_ps);
        if (number < 0 || event.end_ps > host->dense_last_ps)
            continue;
        struct iteration_work *own = &work[number];
        own->extent =
            (struct interval){MIN(own->extent.start_ps, event.start_ps), MAX(own->extent.end_ps, event.end_ps)};
        own->busy_ps += (double)MAX(event.end_ps - MAX(event.start_ps, own->busy_until_ps), 0);
        own->busy_until_ps = MAX(own->busy_until_ps, event.end_ps);
    }
}

/* Sets the start and the duration of each iteration, and the gap before it. */
static void time_iterations(struct pool *scratch, const struct selection *selection, const struct serving_loop *loop,
                            struct timed_loop *timed)
{
    const struct host *host = selection->hosts.items[0]->host;
    struct iteration_work *work = NEW_ARRAY(scratch, struct iteration_work, timed->all.count);
    for (size_t i = 0; i < timed->all.count; i++)
        work[i].extent = (struct interval){INT64_MAX, INT64_MIN};
    double device_count = 0;
    VEC_EACH (device, host_devices(host)->all)
        if (loop->has_device[device->number] && selection_has_device(selection, device) &&
            !device->process->is_auxiliary) {
            add_device_work(scratch, host, loop, device, work);
            device_count++;
        }
    /* Where the host's thread does the work, or no device recorded any, the annotation times the iteration too. */
    bool counts_span = host_devices(host)->runs_operators || host_devices(host)->all.count == 0;
    int64_t last_end_ps = INT64_MIN;
    for (size_t i = 0; i < timed->all.count; i++) {
        struct timed_iteration *iteration = &timed->all.items[i];
        struct interval extent = work[i].extent, span = loop->iterations[i].span;
        if (counts_span)
            extent = (struct interval){MIN(extent.start_ps, span.start_ps), MAX(extent.end_ps, span.end_ps)};
        if (extent.start_ps > extent.end_ps) {
            last_end_ps = iteration->batch.phase == SERVING_IDLE ? last_end_ps : INT64_MIN;
            continue;
        }
        /* An early copy of the inputs may run beside the iteration before, and takes none of the server's time. */
        iteration->start_ps = last_end_ps < extent.end_ps ? MAX(extent.start_ps, last_end_ps) : extent.start_ps;
        double *times_ps = iteration->times_ps;
        times_ps[ITERATION_DURATION] = (double)(extent.end_ps - iteration->start_ps);
        times_ps[ITERATION_BUSY] =
            device_count ? fmin(work[i].busy_ps / device_count, times_ps[ITERATION_DURATION]) : NAN;
        if (iteration->batch.phase == SERVING_IDLE)
            continue;
        if (last_end_ps != INT64_MIN)
            times_ps[ITERATION_GAP] = (double)MAX(iteration->start_ps - last_end_ps, 0);
        last_end_ps = MAX(last_end_ps, extent.end_ps);
    }
}

static double median_decode_ps(struct pool *scratch, const struct timed_loop *loop)
{
    VEC(int64_t) durations_ps = {0};
    VEC_EACH (iteration, loop->all)
        if (iteration->batch.phase == SERVING_DECODE && !isnan(iteration->times_ps[ITERATION_DURATION]))
            VEC_PUSH(scratch, durations_ps, (int64_t)iteration->times_ps[ITERATION_DURATION]);
    return durations_ps.count ? (double)quantile(durations_ps.items, durations_ps.count, 0.5) : NAN;
}

static double end_ps_of(const struct timed_iteration *iteration)
{
    return (double)iteration->start_ps + iteration->times_ps[ITERATION_DURATION];
}

/* No annotation names its requests. But if an iteration decodes more requests than were prefilled since the last one
 * that decoded, some of them sat through those prefills. A mixed iteration holds up its own decoding requests for as
 * long as it outlasts the median decode. */
static void find_stalls(struct pool *scratch, struct timed_loop *loop)
{
    double decode_ps = median_decode_ps(scratch, loop), prefilled = 0;
    const struct timed_iteration *last_decode = NULL;
    struct timed_iteration *first_prefill = NULL;
    VEC_EACH (iteration, loop->all) {
        enum serving_phase phase = iteration->batch.phase;
        double *times_ps = iteration->times_ps;
        if (phase == SERVING_PREFILL) {
            first_prefill = first_prefill ? first_prefill : iteration;
            prefilled += iteration->batch.counts[BATCH_REQUESTS];
        }
        if (phase == SERVING_PREFILL || phase == SERVING_IDLE)
            continue;
        double waited = !phase_decodes(phase) ? NAN : iteration->batch.counts[BATCH_DECODE_REQUESTS] - prefilled;
        for (struct timed_iteration *held = first_prefill; held && held < iteration; held++)
            if (held->batch.phase == SERVING_PREFILL && !isnan(waited))
                held->times_ps[ITERATION_STALL] = waited > 0 ? held->times_ps[ITERATION_DURATION] : 0;
        double longer_ps = times_ps[ITERATION_DURATION] - decode_ps;
        if (phase_decodes(phase))
            times_ps[ITERATION_STALL] = phase == SERVING_DECODE || longer_ps < 0 ? 0 : longer_ps;
        if (phase_decodes(phase) && last_decode && (!first_prefill || waited > 0))
            times_ps[ITERATION_TOKEN_GAP] = fabs(end_ps_of(iteration) - end_ps_of(last_decode));
        last_decode = phase_decodes(phase) ? iteration : NULL;
        first_prefill = NULL;
        prefilled = 0;
    }
}

static bool selection_has_loop(const struct selection *selection, const struct serving_loop *loop)
{
    VEC_EACH (device, host_devices(selection->hosts.items[0]->host)->all)
        if (loop->has_device[device->number] && selection_has_device(selection, device))
            return true;
    return !selection_narrows_devices(selection);
}

static void map_iterations(struct aggregator *aggregator, void *aggregate)
{
    const struct selection *selection = &aggregator->selection;
    const struct host *host = aggregator->member->host;
    struct interval chosen = selection_chosen_window(selection, aggregator->member);
    VEC_EACH (loop, *host_serving_loops(host)) {
        if (!selection_has_loop(selection, loop))
            continue;
        struct timed_loop timed = {.engine = loop->engine,
                                   .basis = loop->marks.basis,
                                   .are_steps = host_step_marks(host)->all.items == loop->marks.all.items};
        for (size_t i = 0; i < loop->marks.all.count; i++) {
            const struct iteration *iteration = &loop->iterations[i];
            struct interval window = loop->marks.all.items[i].window;
            int64_t middle_ps = window.start_ps + interval_length(window) / 2;
            VEC_PUSH(aggregator->pool, timed.all,
                     (struct timed_iteration){.batch = iteration->batch,
                                              .key = iteration->key,
                                              .start_ps = window.start_ps,
                                              .times_ps = {NAN, NAN, NAN, NAN, NAN},
                                              .is_selected =
                                                  interval_touches(chosen, middle_ps, middle_ps) &&
                                                  (!selection->phase || selection->phase == iteration->batch.phase)});
        }
        struct pool *scratch = pool_new(aggregator->pool);
        if (loop->is_timed) {
            time_iterations(scratch, selection, loop, &timed);
            find_stalls(scratch, &timed);
        }
        pool_free(scratch);
        VEC_PUSH(aggregator->pool, *(timed_loops *)aggregate, timed);
    }
}

static void code_iterations(struct codec *codec, const struct host_info *info, void *aggregate)
{
    (void)info;
    CODE_EACH (codec, loop, *(timed_loops *)aggregate) {
        code_text_or_null(codec, &loop->engine);
        code_text(codec, &loop->basis);
        CODE_BOOL(codec, loop->are_steps);
        CODE_EACH (codec, iteration, loop->all) {
            CODE_BELOW(codec, iteration->batch.phase, SERVING_PHASE_COUNT);
            for (int i = 0; i < BATCH_COUNT_COUNT; i++)
                code_amount(codec, &iteration->batch.counts[i]);
            code_key(codec, &iteration->key);
            code_time(codec, &iteration->start_ps);
            for (int i = 0; i < ITERATION_TIME_COUNT; i++) {
                code_amount(codec, &iteration->times_ps[i]);
                codec_require(codec->out || !(iteration->times_ps[i] > 4.0 * TIME_LIMIT_PS));
            }
            CODE_BOOL(codec, iteration->is_selected);
        }
        codec_require(codec->out || loop->all.count > 0);
    }
}

const struct host_aggregate_type iterations_aggregate = {.name = "iterations",
                                                         .size = sizeof(timed_loops),
                                                         .map = map_iterations,
                                                         .code = code_iterations,
                                                         .is_cached = true};
