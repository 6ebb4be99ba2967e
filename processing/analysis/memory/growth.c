#include "processing/analysis/memory/growth.h"

#include <math.h>

#include "processing/derive/steps.h"

/* Growth is measured without XLA's reserve, because the reserve grows whenever a larger program is loaded. */
static const struct track *allocated_track(const struct allocator *allocator)
{
    return allocator->is_xla ? allocator_series(allocator, SERIES_ALLOCATED) : allocator->track;
}

/* The range is empty unless the middle of the step lies in the selection. */
static struct sample_range samples_of_step(const struct allocator_use *use, struct interval step)
{
    int64_t middle_ps = step.start_ps + (step.end_ps - step.start_ps) / 2;
    bool is_inside = middle_ps >= use->window.start_ps && middle_ps < use->window.end_ps;
    return is_inside ? counter_samples_in(use->allocator->track, step, true) : (struct sample_range){0};
}

static void measure_steps(struct pool *pool, const struct allocator_use *use, struct memory_growth *growth)
{
    const struct step_marks *marks = host_step_marks(use->allocator->host);
    const struct track *track = use->allocator->track;
    for (uint32_t i = 0; i < marks->all.count; i++) {
        struct interval window = marks->all.items[i].window;
        struct sample_range samples = samples_of_step(use, window);
        if (samples.from >= samples.to)
            continue;
        VEC_PUSH(pool, growth->steps,
                 (struct step_memory){.start_ps = member_session_ps(use->member, window.start_ps),
                                      .duration_ps = window.end_ps - window.start_ps,
                                      .least_bytes = counter_extremes(allocated_track(use->allocator), samples).least,
                                      .peak_bytes = counter_extremes(track, samples).greatest,
                                      .end_bytes = counter_point_at(track, samples.to - 1).value,
                                      .samples = samples,
                                      .mark = i});
    }
}

/* The least that is allocated in the measured step with this number, counted from the first or from the last. */
static double least_in_step(const struct allocator_use *use, size_t number, bool from_last)
{
    const struct step_marks *marks = host_step_marks(use->allocator->host);
    for (size_t i = 0; i < marks->all.count; i++) {
        struct sample_range samples =
            samples_of_step(use, marks->all.items[from_last ? marks->all.count - 1 - i : i].window);
        if (samples.from >= samples.to || number-- > 0)
            continue;
        double least = INFINITY;
        for (size_t at = samples.from; at < samples.to; at++)
            least = fmin(least, allocator_value(use->allocator, SERIES_ALLOCATED, at));
        return least;
    }
    return NAN;
}

double growth_bytes(const struct allocator_use *use)
{
    return least_in_step(use, 0, true) - least_in_step(use, 1, false);
}

static double least_of(const struct step_memory *steps, size_t from, size_t to)
{
    double least = INFINITY;
    for (size_t i = from; i < to; i++)
        least = MIN(least, steps[i].least_bytes);
    return least;
}

/* Two conditions tell a leak from other changes. The minimum of each third of the steps must exceed the minimum of the
 * third before, which rules out a single jump. And either rises must far outnumber falls, or the whole last third must
 * lie above the whole first third, which rules out noise around one level. */
static bool keeps_rising(const struct step_memory *steps, size_t count)
{
    size_t rises = 0, falls = 0, third = count / 3;
    for (size_t i = 1; i < count; i++) {
        rises += steps[i].least_bytes > steps[i - 1].least_bytes;
        falls += steps[i].least_bytes < steps[i - 1].least_bytes;
    }
    double first = least_of(steps, 0, third), second = least_of(steps, third, count - third),
           last = least_of(steps, count - third, count), highest_first = 0;
    for (size_t i = 0; i < third; i++)
        highest_first = MAX(highest_first, steps[i].least_bytes);
    return first < second && second < last && (rises >= 3 * falls || last > highest_first);
}

struct memory_growth memory_growth_measure(struct pool *pool, const struct allocator_use *use)
{
    struct memory_growth growth = {.bytes = NAN, .bytes_per_step = NAN, .steps_left = NAN};
    measure_steps(pool, use, &growth);
    if (growth.steps.count < LEAST_STEPS_FOR_TREND)
        return growth;
    const struct step_memory *first = &growth.steps.items[1], *last = &VEC_LAST(growth.steps);
    growth.bytes = last->least_bytes - first->least_bytes;
    growth.bytes_per_step = growth.bytes / (double)(last - first);
    growth.trend = TREND_STEADY;
    if (growth.bytes <= 0 || !keeps_rising(first, growth.steps.count - 1))
        return growth;
    /* A host that runs ahead of its device holds the results of many steps, and frees them later. That is no leak. */
    struct sample_range rest = {last->samples.from, MAX(last->samples.to, use->samples.to)};
    if (counter_extremes(allocated_track(use->allocator), rest).least < first->least_bytes + growth.bytes / 2) {
        growth.trend = TREND_RELEASED;
        return growth;
    }
    growth.trend = TREND_GROWING;
    double room_bytes = allocator_capacity_bytes(use->allocator) - last->peak_bytes;
    if (!use->allocator->is_relative && room_bytes >= 0)
        growth.steps_left = floor(room_bytes / growth.bytes_per_step);
    return growth;
}

const char *trend_name(enum trend trend)
{
    static const char *const names[] = {"unknown", "steady", "released", "growing"};
    return names[trend];
}
