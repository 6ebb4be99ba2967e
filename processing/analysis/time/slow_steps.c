#include "processing/analysis/time/slow_steps.h"

#include "processing/analysis/time/gaps.h"
#include "processing/analysis/time/overhead_spans.h"
#include "processing/base/sort.h"
#include "processing/derive/device_work.h"

enum { MIN_STEPS = 3, MAX_SAMPLED = 16, GROUP_RATIO = 3 };

#define SLOW_RATIO 1.25

/* The lengths at which the groups of slow steps begin. */
struct slow_limits {
    int64_t least_ps[MAX_SLOW_GROUPS]; /* descending */
    size_t count;
};

struct slow_causes {
    struct slow_cause of_group[MAX_SLOW_GROUPS];
};

typedef VEC(int64_t) step_lengths;

static bool is_slow(wide_t length_ps, wide_t median_ps)
{
    return (double)length_ps > SLOW_RATIO * (double)median_ps;
}

static int compare_longest_first(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)b, *(const int64_t *)a);
}

/* `slow` holds the lengths of the slow steps, and is sorted here. The last group takes all the steps that are left. */
static struct slow_limits find_limits(step_lengths slow, wide_t median_ps)
{
    struct slow_limits limits = {0};
    VEC_SORT(slow, compare_longest_first);
    for (size_t i = 0; i < slow.count; i++)
        if (i + 1 == slow.count || (limits.count + 1 < MAX_SLOW_GROUPS &&
                                    slow.items[i] - median_ps >= GROUP_RATIO * (slow.items[i + 1] - median_ps)))
            limits.least_ps[limits.count++] = slow.items[i];
    return limits;
}

/* Returns `limits->count` for a step that is not slow. */
static size_t group_of(const struct slow_limits *limits, wide_t length_ps)
{
    size_t group = 0;
    while (group < limits->count && length_ps < limits->least_ps[group])
        group++;
    return group;
}

/* How much longer the events of one name run in slow steps. */
struct name_excess {
    const struct label *label;
    double excess_ps;      /* its mean time in a slow step, less that in a typical one */
    double slow_ps;        /* its mean time in a slow step */
    size_t pass;           /* the last pass that met the name */
    int64_t counted_to_ps; /* within that pass, so that a recursive call counts once */
};

struct step_comparison {
    struct pool *pool;
    struct map numbers;
    VEC(struct name_excess) names;
    size_t pass; /* counts the passes, each over one track in one sampled step */
};

struct step_sample {
    struct interval window;
    double weight; /* 1/N for each of N slow steps, and -1/M for each of M typical ones */
};

static void compare_track(struct step_comparison *comparison, const struct track *track, const struct device *device,
                          struct step_sample sample)
{
    comparison->pass++;
    struct work_rules rules = device ? device_work_rules(device) : (struct work_rules){0};
    EACH_EVENT (event, events_starting_in(track, sample.window, ANY_TRAITS)) {
        const struct label *label = event.label;
        if (device ? !device_runs(device, label) || label->activity == ACTIVITY_CONTROL : label->kind == KIND_STEP)
            continue;
        if (!work_includes(rules, event))
            continue;
        event.end_ps = work_end_ps(rules, event);
        size_t number = map_number(comparison->pool, &comparison->numbers, (uintptr_t)label->name);
        if (number >= comparison->names.count)
            VEC_PUSH(comparison->pool, comparison->names, (struct name_excess){.label = label});
        struct name_excess *name = &comparison->names.items[number];
        int64_t counted_to_ps = name->pass == comparison->pass ? name->counted_to_ps : INT64_MIN;
        double time_ps = (double)interval_overlap(sample.window, MAX(event.start_ps, counted_to_ps), event.end_ps);
        name->pass = comparison->pass;
        name->counted_to_ps = MAX(counted_to_ps, event.end_ps);
        name->excess_ps += time_ps * sample.weight;
        name->slow_ps += time_ps * MAX(sample.weight, 0);
    }
}

/* On a host, a caller grows as much as its callee. So the highest rank wins, and then the name that does the least
 * else. */
static bool is_better(const struct name_excess *a, const struct name_excess *b, bool on_device)
{
    if (on_device)
        return a->excess_ps > b->excess_ps;
    if (cause_rank_of(a->label) != cause_rank_of(b->label))
        return cause_rank_of(a->label) > cause_rank_of(b->label);
    return a->slow_ps < b->slow_ps;
}

typedef VEC(struct step_sample) sample_list;

static void find_cause(struct pool *pool, track_vec tracks, const struct device *device, sample_list samples,
                       double least_ps, struct slow_cause *cause)
{
    struct step_comparison comparison = {.pool = pool};
    VEC_EACH (track, tracks)
        VEC_EACH (sample, samples)
            compare_track(&comparison, *track, device, *sample);
    const struct name_excess *best = NULL;
    VEC_EACH (name, comparison.names)
        if (name->excess_ps >= least_ps && (!best || is_better(name, best, device)))
            best = name;
    if (best)
        *cause = (struct slow_cause){.name = best->label->name,
                                     .activity = best->label->activity,
                                     .rank = cause_rank_of(best->label),
                                     .on_device = device,
                                     .excess_ps = (wide_t)best->excess_ps};
}

static struct interval step_window(const struct host_time_breakdown *host, size_t step)
{
    return host->marks->all.items[host->steps.items[step]].window;
}

/* A few of the steps of one group, and a few typical ones. */
struct group_sample {
    sample_list steps;
    double slow_ps, excess_ps;    /* the mean length of the group's steps, and how much longer that is */
    const struct device *busiest; /* the device whose busy time grows most in the group's steps, or NULL */
    double busy_excess_ps;
};

static struct group_sample sample_group(struct pool *pool, const struct host_time_breakdown *host,
                                        const struct slow_limits *limits, size_t group)
{
    VEC(size_t) picked[2] = {{0}};
    for (size_t i = 0; i < host->steps.count; i++) {
        size_t own = group_of(limits, interval_length(step_window(host, i)));
        if ((own == group || own == limits->count) && picked[own == group].count < MAX_SAMPLED)
            VEC_PUSH(pool, picked[own == group], i);
    }
    struct group_sample found = {0};
    double *busy_ps = NEW_ARRAY(pool, double, host->device_count);
    for (int in_group = 0; picked[0].count && picked[1].count && in_group < 2; in_group++)
        VEC_EACH (step, picked[in_group]) {
            struct step_sample sample = {step_window(host, *step),
                                         (in_group ? 1.0 : -1.0) / (double)picked[in_group].count};
            VEC_PUSH(pool, found.steps, sample);
            found.excess_ps += sample.weight * (double)interval_length(sample.window);
            found.slow_ps += MAX(sample.weight, 0) * (double)interval_length(sample.window);
            for (size_t i = 0; i < host->device_count; i++)
                busy_ps[i] += sample.weight * (double)host->devices[i].steps[*step].busy_ps;
        }
    for (size_t i = 0; i < host->device_count; i++)
        if (busy_ps[i] > found.busy_excess_ps) {
            found.busy_excess_ps = busy_ps[i];
            found.busiest = host->devices[i].device;
        }
    return found;
}

/* Returns the times in which the devices are idle while the profiler works or a graph is captured. */
static struct interval_index index_overhead(struct pool *pool, const struct host_time_breakdown *host)
{
    const struct overhead_spans *spans = host_overhead_spans(host->member->host);
    interval_list gaps = spans->all.count ? list_gaps(pool, host, (struct gap_query){0}) : (interval_list){0};
    interval_list all = overhead_spans_within(pool, spans, OVERHEAD_PROFILER, gaps);
    interval_list captures = overhead_spans_within(pool, spans, OVERHEAD_GRAPH_CAPTURE, gaps);
    VEC_EACH (capture, captures)
        VEC_PUSH(pool, all, *capture);
    intervals_merge(&all);
    return interval_index_new(pool, all);
}

/* The cause is sought on a device if its busy time explains half of the excess, and otherwise on the lead threads. */
static struct slow_cause explain_group(struct pool *pool, const struct host_time_breakdown *host,
                                       const struct group_sample *sample, const struct interval_index *overhead)
{
    struct slow_cause cause = {0};
    double overhead_ps = 0;
    VEC_EACH (step, sample->steps)
        overhead_ps += step->weight * (double)interval_index_length_within(overhead, step->window);
    overhead_ps = MAX(overhead_ps, 0);
    double least_ps = (sample->excess_ps - overhead_ps) / 2;
    /* The calls around the overhead grow by its length too, which does not make them the cause. */
    if (least_ps > 0 && sample->busiest && sample->busy_excess_ps >= least_ps) {
        find_cause(pool, sample->busiest->tracks, sample->busiest, sample->steps, least_ps, &cause);
    } else if (least_ps > 0) {
        find_cause(pool, host_devices(host->member->host)->lead_threads, NULL, sample->steps, least_ps + overhead_ps,
                   &cause);
        cause.excess_ps = MAX(cause.excess_ps - (wide_t)overhead_ps, 0);
    }
    cause.step_ps = (wide_t)sample->slow_ps;
    cause.overhead_ps = (wide_t)(overhead_ps + 0.5);
    return cause;
}

static void map_causes(struct aggregator *aggregator, void *aggregate)
{
    struct pool *pool = aggregator->pool;
    const struct host_time_breakdown *host = aggregator_get(aggregator, &time_breakdown_aggregate);
    step_lengths slow = {0};
    for (size_t i = 0; i < host->steps.count; i++)
        if (is_slow(interval_length(step_window(host, i)), host->median_ps))
            VEC_PUSH(pool, slow, interval_length(step_window(host, i)));
    if (!slow.count)
        return;
    struct slow_limits limits = find_limits(slow, host->median_ps);
    struct interval_index overhead = index_overhead(pool, host);
    for (size_t group = 0; group < limits.count; group++) {
        struct group_sample sample = sample_group(pool, host, &limits, group);
        ((struct slow_causes *)aggregate)->of_group[group] = explain_group(pool, host, &sample, &overhead);
    }
}

static void code_causes(struct codec *codec, const struct host_info *info, void *aggregate)
{
    (void)info;
    for (size_t group = 0; group < MAX_SLOW_GROUPS; group++) {
        struct slow_cause *cause = &((struct slow_causes *)aggregate)->of_group[group];
        code_text_or_null(codec, &cause->name);
        CODE_BELOW(codec, cause->activity, ACTIVITY_COUNT);
        CODE_BELOW(codec, cause->rank, RANK_COUNT);
        CODE_BOOL(codec, cause->on_device);
        code_wide(codec, &cause->excess_ps);
        code_wide(codec, &cause->step_ps);
        code_wide(codec, &cause->overhead_ps);
    }
}

const struct host_aggregate_type slow_cause_aggregate = {.name = "slow cause",
                                                         .size = sizeof(struct slow_causes),
                                                         .map = map_causes,
                                                         .code = code_causes,
                                                         .is_cached = true};

/* Returns the group whose mean length is closest to `step_ps`, by ratio. */
static struct slow_group *closest_group(struct slow_steps *slow, wide_t step_ps)
{
    struct slow_group *group = slow->groups;
    while (group + 1 < slow->groups + slow->group_count &&
           (double)step_ps * (double)step_ps < (double)group[0].mean_ps * (double)group[1].mean_ps)
        group++;
    return group;
}

static bool keep_best_causes(void *context, size_t place, const void *aggregate)
{
    (void)place;
    bool is_kept = false;
    for (size_t i = 0; i < MAX_SLOW_GROUPS; i++) {
        const struct slow_cause *own = &((const struct slow_causes *)aggregate)->of_group[i];
        if (own->step_ps <= 0)
            continue;
        struct slow_cause *best = &closest_group(context, own->step_ps)->cause;
        wide_t overhead_ps = MAX(best->overhead_ps, own->overhead_ps);
        if (own->name && (!best->name || own->rank > best->rank)) {
            *best = *own;
            is_kept = true;
        }
        best->overhead_ps = overhead_ps;
    }
    return is_kept;
}

void slow_steps_explain(struct slow_steps *slow, struct reduction *reduction, wide_t median_ps)
{
    reduce_hosts(reduction, &slow_cause_aggregate, keep_best_causes, slow);
    struct slow_steps kept = {0};
    for (struct slow_group *group = slow->groups; group < slow->groups + slow->group_count; group++) {
        wide_t own_ps = group->mean_ps - group->cause.overhead_ps;
        if (!is_slow(own_ps, median_ps))
            continue;
        group->excess_ps -= group->cause.overhead_ps * (wide_t)group->count;
        group->cause.excess_ps = MIN(group->cause.excess_ps, own_ps - median_ps);
        kept.groups[kept.group_count++] = *group;
        kept.count += group->count;
        kept.excess_ps += group->excess_ps;
    }
    *slow = kept;
}

static struct slow_group total_group(const struct step_summary *steps, const struct slow_limits *limits, size_t number)
{
    struct slow_group group = {0};
    const struct step_row *previous = NULL;
    VEC_EACH (row, steps->rows) {
        if (group_of(limits, row->duration_ps) != number)
            continue;
        size_t distance = previous ? (size_t)(row - previous) : 0;
        group.period = group.count == 1 || distance == group.period ? distance : 0;
        previous = row;
        group.count++;
        group.excess_ps += row->duration_ps - steps->p50_ps;
        group.slowest = !group.slowest || row->duration_ps > group.slowest->duration_ps ? row : group.slowest;
    }
    group.mean_ps = steps->p50_ps + group.excess_ps / (wide_t)MAX(group.count, 1);
    group.period = group.count >= 3 ? group.period : 0;
    return group;
}

struct slow_steps find_slow_steps(struct pool *pool, const struct time_breakdown *breakdown)
{
    const struct step_summary *steps = &breakdown->steps;
    step_lengths lengths = {0};
    VEC_EACH (row, steps->rows)
        if (steps->rows.count >= MIN_STEPS && is_slow(row->duration_ps, steps->p50_ps))
            VEC_PUSH(pool, lengths, (int64_t)MIN(row->duration_ps, INT64_MAX));
    struct slow_limits limits = find_limits(lengths, steps->p50_ps);
    struct slow_steps slow = {.group_count = limits.count, .count = lengths.count};
    for (size_t i = 0; i < limits.count; i++) {
        slow.groups[i] = total_group(steps, &limits, i);
        slow.excess_ps += slow.groups[i].excess_ps;
    }
    return slow;
}
