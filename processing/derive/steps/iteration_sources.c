#include "processing/derive/steps/iteration_sources.h"

#include "processing/base/sort.h"
#include "processing/derive/program_runs.h"
#include "processing/semantics/host/loop_markers.h"
#include "processing/semantics/serving/iteration_names.h"
#include "processing/semantics/serving/logged_batches.h"

struct annotated_span {
    struct event event;
    struct iteration_name name;
};

typedef VEC(struct annotated_span) annotated_spans;

static int compare_spans(const void *a, const void *b)
{
    const struct event *x = &((const struct annotated_span *)a)->event, *y = &((const struct annotated_span *)b)->event;
    if (x->ref.track->process != y->ref.track->process)
        return COMPARE(x->ref.track->process->number, y->ref.track->process->number);
    if (x->start_ps != y->start_ps)
        return COMPARE(x->start_ps, y->start_ps);
    if (x->end_ps != y->end_ps)
        return COMPARE(y->end_ps, x->end_ps);
    return x->ref.track != y->ref.track ? COMPARE(x->ref.track->number, y->ref.track->number)
                                        : COMPARE(x->ref.index, y->ref.index);
}

/* Lists the engines' spans, or else the user's, by process and then by start. A span that never ends holds only a part
 * of its iteration. */
static annotated_spans list_spans(const struct step_finder *finder, bool of_engines)
{
    annotated_spans spans = {0};
    uint32_t traits = of_engines ? SERVING_BIT : KIND_BIT(KIND_SPAN) | KIND_BIT(KIND_ANNOTATION) | KIND_BIT(KIND_STEP);
    VEC_EACH (track, finder->host->tracks) {
        if ((*track)->process->is_device || !((*track)->stats.traits & traits))
            continue;
        EACH_EVENT (event, events_of(*track, traits)) {
            struct iteration_name name = iteration_name_parse(event.label->name);
            if (name.span && (name.engine != NULL) == of_engines && !(event.label->flags & LABEL_UNFINISHED) &&
                event.label->activity != ACTIVITY_INPUT && step_is_plausible(finder->host, event_interval(event)))
                VEC_PUSH(finder->scratch, spans, (struct annotated_span){event, name});
        }
    }
    VEC_SORT(spans, compare_spans);
    return spans;
}

/* A second annotation of an iteration adds what the first does not say, unless the two disagree on the phase. */
static void add_annotation(struct iteration *iteration, const struct annotated_span *span)
{
    struct serving_batch *batch = &iteration->batch;
    const struct serving_batch *other = &span->name.batch;
    iteration->span.end_ps = MAX(iteration->span.end_ps, span->event.end_ps);
    if (batch->phase != SERVING_UNKNOWN && batch->phase != other->phase)
        return;
    batch->phase = other->phase;
    for (int i = 0; i < BATCH_COUNT_COUNT; i++)
        batch->counts[i] = isnan(batch->counts[i]) ? other->counts[i] : batch->counts[i];
    serving_batch_complete(batch);
}

static iteration_sources group_spans(const struct step_finder *finder, annotated_spans spans)
{
    iteration_sources sources = {0};
    const struct process *process = NULL;
    int64_t draft_start_ps = INT64_MAX;
    VEC_EACH (span, spans) {
        const struct track *track = span->event.ref.track;
        draft_start_ps = track->process == process ? draft_start_ps : INT64_MAX;
        process = track->process;
        struct iteration_source *source =
            sources.count && VEC_LAST(sources).track->process == process ? &VEC_LAST(sources) : NULL;
        struct iteration *last = source ? &VEC_LAST(source->all) : NULL;
        if (last && span->event.start_ps < last->span.end_ps) {
            add_annotation(last, span);
            /* Other engines borrow vLLM's form, so the inner span names the engine. */
            source->engine = span->name.engine;
        } else if (span->name.span == ITERATION_SPAN_BEFORE) {
            draft_start_ps = MIN(draft_start_ps, span->event.start_ps);
        } else if (span->name.span == ITERATION_SPAN_AFTER) {
            if (last && draft_start_ps == INT64_MAX)
                last->span.end_ps = span->event.end_ps;
        } else {
            if (!source)
                VEC_PUSH(finder->scratch, sources,
                         (struct iteration_source){.track = track, .engine = span->name.engine});
            VEC_PUSH(finder->pool, VEC_LAST(sources).all,
                     (struct iteration){.batch = span->name.batch,
                                        .span = {MIN(draft_start_ps, span->event.start_ps), span->event.end_ps},
                                        .key = hash_text(span->event.label->name, 0),
                                        .holds_preparation = span->name.span == ITERATION_SPAN_WHOLE});
            draft_start_ps = INT64_MAX;
        }
    }
    return sources;
}

struct attention_times {
    int64_t total_ps[SERVING_PHASE_COUNT], longest_ps[SERVING_PHASE_COUNT];
    size_t count;
};

/* Every layer runs the same kernels, so the first few layers tell, and the rest of the ops stay unread. */
static struct attention_times time_attention(const struct device *device, struct interval window)
{
    enum { ENOUGH_KERNELS = 6 };
    struct attention_times times = {0};
    VEC_EACH (track, device->tracks) {
        if (!((*track)->stats.traits & PAGED_ATTENTION_BIT))
            continue;
        EACH_EVENT (kernel, events_starting_in(*track, window, PAGED_ATTENTION_BIT)) {
            enum serving_phase phase = paged_attention_phase(kernel.label->name);
            times.total_ps[phase] = saturating_add(times.total_ps[phase], event_duration(kernel));
            times.longest_ps[phase] = MAX(times.longest_ps[phase], event_duration(kernel));
            if (++times.count >= ENOUGH_KERNELS)
                break;
        }
    }
    return times;
}

/* The engine may launch the kernel for each kind of request whether or not the batch has any. Such a kernel returns at
 * once, and does not count beside one that did real work. */
static enum serving_phase phase_of_attention(const struct attention_times *times)
{
    enum { EMPTY_KERNEL_PS = 5000000, EMPTY_KERNEL_RATIO = 3 };
    int64_t most_ps = 0;
    for (enum serving_phase phase = SERVING_PREFILL; phase <= SERVING_MIXED; phase++)
        most_ps = MAX(most_ps, times->total_ps[phase]);
    enum serving_phase found = SERVING_UNKNOWN;
    for (enum serving_phase phase = SERVING_PREFILL; phase <= SERVING_MIXED; phase++)
        if (times->longest_ps[phase] > EMPTY_KERNEL_PS || times->total_ps[phase] > most_ps / EMPTY_KERNEL_RATIO)
            found = found == SERVING_UNKNOWN ? phase : SERVING_MIXED;
    return found;
}

enum serving_phase device_attention_phase(const struct device *device, struct interval window)
{
    struct attention_times times = time_attention(device, window);
    return phase_of_attention(&times);
}

static struct iteration_source list_program_runs(const struct step_finder *finder, const struct device *device)
{
    struct iteration_source source = {.track = device_program_runs(finder->host, device), .device = device};
    if (!source.track)
        return source;
    struct map without_attention = {0};
    EACH_EVENT (run, events_of(source.track, ANY_TRAITS)) {
        struct interval span = event_interval(run);
        if (!step_is_plausible(finder->host, span) ||
            (source.all.count && span.start_ps < VEC_LAST(source.all).span.end_ps))
            continue;
        struct program_phase named = program_phase_of(run.label->name);
        if (named.phase == SERVING_UNKNOWN) {
            /* The capture may have cut the first run, so only a later one shows that a program has no attention. */
            if (map_get(&without_attention, (uintptr_t)run.label->name))
                continue;
            struct attention_times times = time_attention(device, span);
            if (times.count == 0) {
                map_claim(finder->scratch, &without_attention, (uintptr_t)run.label->name)->value = run.ref.index > 0;
                continue;
            }
            named.phase = phase_of_attention(&times);
            named.engine = named.phase == SERVING_UNKNOWN ? NULL : PAGED_ATTENTION_ENGINE;
        }
        source.engine = source.engine ? source.engine : named.engine;
        struct iteration iteration = {
            .batch = serving_batch_of_phase(named.phase), .span = span, .key = program_function_key(run.label->name)};
        serving_batch_complete(&iteration.batch);
        VEC_PUSH(finder->pool, source.all, iteration);
    }
    return source;
}

/* Many programs that serve no language model decode something, so that word counts only beside a prefill. */
static bool shows_serving(iteration_sources sources)
{
    VEC_EACH (source, sources)
        VEC_EACH (iteration, source->all)
            if (source->engine || iteration->batch.phase != SERVING_DECODE)
                return true;
    return false;
}

iteration_sources iteration_sources_find(const struct step_finder *finder)
{
    iteration_sources sources = group_spans(finder, list_spans(finder, true));
    if (sources.count)
        return sources;
    VEC_EACH (device, host_devices(finder->host)->all) {
        struct iteration_source source =
            device->process->is_auxiliary ? (struct iteration_source){0} : list_program_runs(finder, device);
        if (source.all.count)
            VEC_PUSH(finder->scratch, sources, source);
    }
    if (!shows_serving(sources))
        sources = group_spans(finder, list_spans(finder, false));
    return shows_serving(sources) ? sources : (iteration_sources){0};
}

/* The engine logs a batch just before it runs it, and logs one more as it stops recording. So the batches are paired
 * with the iterations in order, by their count of tokens. A batch that no iteration matches is passed over. */
void iterations_apply_logged_batches(const struct host *host, struct iteration *iterations, size_t count)
{
    enum { MOST_PASSED_OVER = 8 };
    const char *next = host->labels->markers.batches;
    for (struct iteration *iteration = iterations; next && iteration < iterations + count; iteration++) {
        const char *at = next;
        struct serving_batch logged;
        for (int tried = 0; tried <= MOST_PASSED_OVER && logged_batches_take(&at, &logged); tried++) {
            if (logged.counts[BATCH_TOKENS] != iteration->batch.counts[BATCH_TOKENS])
                continue;
            iteration->batch = iteration->batch.phase == SERVING_UNKNOWN ? logged : iteration->batch;
            next = at;
            break;
        }
    }
}
