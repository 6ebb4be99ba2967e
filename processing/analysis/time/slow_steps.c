#include "processing/analysis/time/slow_steps.h"

#include "processing/base/sort.h"
#include "processing/derive/device_work.h"

enum { MIN_STEPS = 3, MAX_SAMPLED = 16 };

#define SLOW_RATIO 1.25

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
        *cause = (struct slow_cause){best->label->name, best->label->activity, cause_rank_of(best->label), device,
                                     (wide_t)best->excess_ps};
}

/* Samples a few of a host's slow steps and a few typical ones, and returns how much longer the slow ones are. Also
 * finds the device whose busy time grows most in them, and by how much. */
static double sample_steps(struct pool *pool, const struct host_time_breakdown *host, wide_t median_ps,
                           sample_list *samples, const struct device **busiest, double *busy_excess_ps)
{
    VEC(size_t) picked[2] = {{0}};
    for (size_t i = 0; i < host->steps.count; i++) {
        struct interval window = host->marks->all.items[host->steps.items[i]].window;
        bool is_slow = (double)(window.end_ps - window.start_ps) > SLOW_RATIO * (double)median_ps;
        if (picked[is_slow].count < MAX_SAMPLED)
            VEC_PUSH(pool, picked[is_slow], i);
    }
    double excess_ps = 0, *busy_ps = NEW_ARRAY(pool, double, host->device_count);
    for (int is_slow = 0; picked[0].count && picked[1].count && is_slow < 2; is_slow++)
        VEC_EACH (step, picked[is_slow]) {
            struct step_sample sample = {host->marks->all.items[host->steps.items[*step]].window,
                                         (is_slow ? 1.0 : -1.0) / (double)picked[is_slow].count};
            VEC_PUSH(pool, *samples, sample);
            excess_ps += sample.weight * (double)(sample.window.end_ps - sample.window.start_ps);
            for (size_t i = 0; i < host->device_count; i++)
                busy_ps[i] += sample.weight * (double)host->devices[i].steps[*step].busy_ps;
        }
    for (size_t i = 0; i < host->device_count; i++)
        if (busy_ps[i] > *busy_excess_ps) {
            *busy_excess_ps = busy_ps[i];
            *busiest = host->devices[i].device;
        }
    return excess_ps;
}

/* The cause is sought on a device if its busy time explains half of the excess, and otherwise on the lead threads. */
static void map_cause(struct aggregator *aggregator, void *aggregate)
{
    struct pool *pool = aggregator->pool;
    const struct host_time_breakdown *host = aggregator_get(aggregator, &time_breakdown_aggregate);
    sample_list samples = {0};
    const struct device *busiest = NULL;
    double busy_excess_ps = 0;
    double excess_ps = sample_steps(pool, host, host->median_ps, &samples, &busiest, &busy_excess_ps);
    if (excess_ps <= 0)
        return;
    if (busiest && busy_excess_ps >= excess_ps / 2)
        find_cause(pool, busiest->tracks, busiest, samples, excess_ps / 2, aggregate);
    else
        find_cause(pool, host_devices(host->member->host)->lead_threads, NULL, samples, excess_ps / 2, aggregate);
}

static void code_cause(struct codec *codec, const struct host_info *info, void *aggregate)
{
    (void)info;
    struct slow_cause *cause = aggregate;
    code_text_or_null(codec, &cause->name);
    CODE_BELOW(codec, cause->activity, ACTIVITY_COUNT);
    CODE_BELOW(codec, cause->rank, RANK_COUNT);
    CODE_BOOL(codec, cause->on_device);
    code_wide(codec, &cause->excess_ps);
}

const struct host_aggregate_type slow_cause_aggregate = {
    .name = "slow cause", .size = sizeof(struct slow_cause), .map = map_cause, .code = code_cause, .is_cached = true};

static bool keep_best_cause(void *context, size_t place, const void *aggregate)
{
    (void)place;
    struct slow_cause *best = context;
    const struct slow_cause *own = aggregate;
    bool is_kept = own->name && (!best->name || own->rank > best->rank);
    if (is_kept)
        *best = *own;
    return is_kept;
}

struct slow_cause find_slow_cause(struct reduction *reduction)
{
    struct slow_cause best = {0};
    reduce_hosts(reduction, &slow_cause_aggregate, keep_best_cause, &best);
    return best;
}

struct slow_steps find_slow_steps(const struct time_breakdown *breakdown)
{
    const struct step_summary *steps = &breakdown->steps;
    struct slow_steps slow = {0};
    VEC_EACH (row, steps->rows)
        if (steps->rows.count >= MIN_STEPS && (double)row->duration_ps > SLOW_RATIO * (double)steps->p50_ps) {
            slow.count++;
            slow.mean_ps += row->duration_ps;
            slow.excess_ps += row->duration_ps - steps->p50_ps;
            slow.slowest = !slow.slowest || row->duration_ps > slow.slowest->duration_ps ? row : slow.slowest;
        }
    if (slow.count)
        slow.mean_ps /= slow.count;
    return slow;
}
