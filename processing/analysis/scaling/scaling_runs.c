#include "processing/analysis/scaling/scaling_runs.h"

#include "processing/analysis/compare/merge_sessions.h"
#include "processing/analysis/compare/run_set.h"
#include "processing/base/sort.h"

/* FLOPs follow the useful work only roughly: every device repeats some ops, shapes are padded, and a capture may begin
 * within a step. So FLOPs that grow like the devices to a power within this distance of 0 or of 1 show strong or weak
 * scaling, and FLOPs within this share of each other show the same work. */
#define FLOPS_POWER_TOLERANCE 0.2
#define FLOPS_SHARE_TOLERANCE 0.1

const char *scaling_kind_name(enum scaling_kind kind)
{
    static const char *const names[] = {NULL, "strong", "weak", "mixed"};
    return names[kind];
}

const char *work_source_name(enum work_source source)
{
    static const char *const names[] = {NULL, "stated", "tokens", "samples", "flops"};
    return names[source];
}

scaling_samples scaling_samples_of_job(struct pool *pool, scaling_samples samples, const struct scaling_sample *anchor,
                                       property_list *left_out)
{
    scaling_samples job = {0};
    VEC_EACH (sample, samples) {
        const char *mismatch = job_identity_mismatch(pool, &anchor->identity, &(*sample)->identity);
        if (!mismatch)
            VEC_PUSH(pool, job, *sample);
        else if (left_out)
            property_add(pool, left_out, str_of((*sample)->stats->name), str_of(mismatch));
    }
    return job;
}

size_t scaling_samples_size_count(struct pool *pool, scaling_samples samples)
{
    struct map sizes = {0};
    VEC_EACH (sample, samples)
        map_number(pool, &sizes, hash_pair((uint64_t)(*sample)->device_count, 0));
    return sizes.count;
}

const struct scaling_sample *scaling_samples_best_anchor(struct pool *pool, scaling_samples samples)
{
    const struct scaling_sample *best = NULL;
    size_t most = 0;
    VEC_EACH (sample, samples) {
        size_t count = scaling_samples_size_count(pool, scaling_samples_of_job(pool, samples, *sample, NULL));
        best = count > most ? *sample : best;
        most = MAX(most, count);
    }
    return best;
}

/* The whole job's work in a step by one source, or NaN. */
static double work_of(const struct scaling_sample *sample, enum work_source source)
{
    const double *given = sample->stats->settings.numbers;
    return source == WORK_SOURCE_TOKENS    ? given[RUN_TOKENS_PER_STEP]
           : source == WORK_SOURCE_SAMPLES ? given[RUN_SAMPLES_PER_STEP]
           : source == WORK_SOURCE_FLOPS   ? sample->device_flops * (double)sample->device_count
                                           : NAN;
}

static bool all_have_work(scaling_samples samples, enum work_source source)
{
    VEC_EACH (sample, samples)
        if (!(work_of(*sample, source) > 0))
            return false;
    return true;
}

static bool is_near(double ratio, double wanted, enum work_source source)
{
    return fabs(ratio / wanted - 1) <= (source == WORK_SOURCE_FLOPS ? FLOPS_SHARE_TOLERANCE : 1e-9);
}

static bool is_repeat(const struct scaling_sample *a, const struct scaling_sample *b, enum work_source source)
{
    return a->device_count == b->device_count &&
           text_is(a->stats->settings.texts[RUN_LABEL], b->stats->settings.texts[RUN_LABEL]) &&
           (source == WORK_SOURCE_NONE || is_near(work_of(a, source), work_of(b, source), source));
}

static enum scaling_kind kind_of(const struct scaling_run *baseline, const struct scaling_run *run,
                                 enum work_source source)
{
    double work_ratio = work_of(run->samples.items[0], source) / work_of(baseline->samples.items[0], source);
    double device_ratio = (double)run->device_count / (double)baseline->device_count;
    if (isnan(work_ratio))
        return SCALING_UNKNOWN;
    if (source != WORK_SOURCE_FLOPS || device_ratio == 1)
        return is_near(work_ratio, 1, source)              ? SCALING_STRONG
               : is_near(work_ratio, device_ratio, source) ? SCALING_WEAK
                                                           : SCALING_MIXED;
    double power = log(work_ratio) / log(device_ratio);
    /* Between very different numbers of devices, a small power is still a large factor, such as a doubled batch. */
    double tolerance = fmin(FLOPS_POWER_TOLERANCE, log(1.5) / log(device_ratio));
    return fabs(power) <= tolerance ? SCALING_STRONG : fabs(power - 1) <= tolerance ? SCALING_WEAK : SCALING_MIXED;
}

/* A run with the baseline's devices and work fits either kind. */
static enum scaling_kind kind_of_all(const struct scaling_runs *runs, enum work_source source)
{
    enum scaling_kind all = SCALING_UNKNOWN;
    VEC_EACH (run, runs->all) {
        enum scaling_kind kind = kind_of(runs->all.items, run, source);
        if (kind == SCALING_UNKNOWN)
            return kind;
        if (run->device_count != runs->all.items[0].device_count || kind == SCALING_MIXED)
            all = all == SCALING_UNKNOWN || all == kind ? kind : SCALING_MIXED;
    }
    return all;
}

static void merge_repeats(struct pool *pool, struct scaling_run *run)
{
    VEC(struct run_stats *) repeats = {0};
    VEC_EACH (sample, run->samples) {
        VEC_PUSH(pool, repeats, (*sample)->stats);
        run->device_flops += (*sample)->device_flops / (double)run->samples.count;
    }
    run->stats = run_stats_merge(pool, repeats.items, repeats.count);
    if (repeats.count > 1)
        run->stats->name = text_format(pool, "%s and %zu more", run->stats->name, repeats.count - 1);
    run_name_by_label(run->stats);
}

static int compare_samples(const void *a, const void *b)
{
    const struct scaling_sample *x = *(struct scaling_sample *const *)a, *y = *(struct scaling_sample *const *)b;
    if (x->device_count != y->device_count)
        return COMPARE(x->device_count, y->device_count);
    int order = text_compare_natural(x->stats->name, y->stats->name);
    return order ? order : strcmp(x->stats->repeats.items[0].id, y->stats->repeats.items[0].id);
}

struct scaling_runs scaling_runs_build(struct pool *pool, scaling_samples samples, enum scaling_kind stated)
{
    enum work_source source = WORK_SOURCE_NONE;
    for (enum work_source each = WORK_SOURCE_FLOPS; each >= WORK_SOURCE_TOKENS; each--)
        source = all_have_work(samples, each) ? each : source;
    struct scaling_runs runs = {.source = stated ? WORK_SOURCE_STATED : source};
    VEC_SORT(samples, compare_samples);
    VEC_EACH (sample, samples) {
        size_t number = 0;
        while (number < runs.all.count && !is_repeat(runs.all.items[number].samples.items[0], *sample, source))
            number++;
        if (number == runs.all.count)
            VEC_PUSH(pool, runs.all, (struct scaling_run){.device_count = (*sample)->device_count});
        VEC_PUSH(pool, runs.all.items[number].samples, *sample);
    }
    runs.kind = stated ? stated : kind_of_all(&runs, source);
    runs.kind_by_flops = kind_of_all(&runs, WORK_SOURCE_FLOPS);
    VEC_EACH (run, runs.all) {
        const struct scaling_run *baseline = runs.all.items;
        merge_repeats(pool, run);
        run->kind = runs.kind == SCALING_MIXED ? kind_of(baseline, run, source) : runs.kind;
        run->work_ratio = run->kind == SCALING_STRONG || run == baseline ? 1
                          : run->kind == SCALING_WEAK
                              ? (double)run->device_count / (double)baseline->device_count
                              : work_of(run->samples.items[0], source) / work_of(baseline->samples.items[0], source);
    }
    return runs;
}
