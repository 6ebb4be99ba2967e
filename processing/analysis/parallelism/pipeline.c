#include "processing/analysis/parallelism/pipeline.h"

#include <math.h>

#include "processing/aggregate/host_info.h"
#include "processing/base/share.h"
#include "processing/base/sort.h"

enum { NAME_BYTES = 70 };

/* A worker or a stage is slow if it computes this many times as long as the ones that it is compared with. */
#define SLOW_RATIO 1.1
/* Shares are turned into integers of this scale for quantile(). */
#define SHARE_SCALE 1e12

/* Calls that overlap, such as a send beside a receive, whose exposed times must not be added as they stand. */
struct call_cluster {
    struct interval span;
    int64_t exposed_ps; /* the sum over the calls */
    int64_t hidden_ps;  /* the most of any call, and so the least that the span hides */
    wide_t total_ps;    /* the exposed time of the clusters before this one */
};

static wide_t cluster_total_ps(const struct call_cluster *cluster)
{
    return cluster->total_ps + MAX(MIN(cluster->exposed_ps, interval_length(cluster->span) - cluster->hidden_ps), 0);
}

/* Calls must be added in the order of their starts. */
static void cluster_add(struct call_cluster *cluster, struct interval span, int64_t exposed_ps)
{
    if (exposed_ps <= 0 || interval_length(span) <= 0)
        return;
    if (cluster->exposed_ps == 0 || span.start_ps >= cluster->span.end_ps)
        *cluster = (struct call_cluster){.span = span, .total_ps = cluster_total_ps(cluster)};
    cluster->span.end_ps = MAX(cluster->span.end_ps, span.end_ps);
    cluster->exposed_ps = saturating_add(cluster->exposed_ps, exposed_ps);
    cluster->hidden_ps = MAX(cluster->hidden_ps, interval_length(span) - exposed_ps);
}

static struct interval cut_to(struct interval window, int64_t start_ps, int64_t end_ps)
{
    return (struct interval){MAX(start_ps, window.start_ps), MIN(end_ps, window.end_ps)};
}

/* The time before a host's first work and after its last belongs to the profiler, and not to the schedule. */
static int64_t working_duration_ps(const struct fleet_host *host, const struct fleet_times *whole)
{
    const struct host_info *info = member_info(host->member);
    struct interval work = info->has_work ? info->work : whole->window;
    return MAX(interval_overlap(whole->window, work.start_ps, work.end_ps), whole->work_ps + whole->exposed_ps);
}

static void set_shares(struct pipeline_times *times)
{
    times->work_share = times->duration_ps > 0 ? share_of(times->work_ps, times->duration_ps) : NAN;
    times->bubble_share = times->duration_ps > 0 ? share_of(times->bubble_ps, times->duration_ps) : NAN;
}

static struct pipeline_times measure_worker(struct pool *pool, const struct fleet *fleet,
                                            const struct pipeline_layout *layout, const struct pipeline_place *worker)
{
    const struct fleet_host *host = worker->host;
    const struct collective_calls *calls = &host->collectives->calls;
    bool *links = NEW_ARRAY(pool, bool, calls->collectives.count);
    for (size_t i = 0; i < calls->collectives.count; i++)
        links[i] = collective_may_link_stages(&calls->collectives.items[i]);
    struct call_cluster bubble = {0}, waiting = {0};
    wide_t other_ps = 0; /* exposed in calls that link no stages */
    for (size_t call = worker->first_call; call < worker->end_call; call++) {
        int64_t start_ps = calls->starts_ps[call];
        int64_t exposed_ps = (calls->exposed_in_window_ps ? calls->exposed_in_window_ps : calls->exposed_ps)[call];
        if (links[calls->collective_numbers[call]]) {
            cluster_add(&bubble, cut_to(host->window, start_ps, start_ps + calls->durations_ps[call]), exposed_ps);
            continue;
        }
        other_ps += exposed_ps;
        struct interval wait = cut_to(host->window, start_ps, start_ps + call_wait_ps(fleet, host, call));
        /* Work that hides a collective does so from the start, so the wait is the first part to be hidden. */
        int64_t hidden_ps = interval_overlap(host->window, start_ps, start_ps + calls->durations_ps[call]) - exposed_ps;
        const struct pipeline_place *last = pipeline_worker_of(layout, fleet, call_instance(fleet, host, call)->last);
        cluster_add(last && last->stage != worker->stage ? &bubble : &waiting, wait, interval_length(wait) - hidden_ps);
    }
    pool_release(pool, links);
    const struct fleet_times *whole = &host->collectives->devices.items[worker->device].whole;
    struct pipeline_times times = {.duration_ps = working_duration_ps(host, whole), .work_ps = whole->work_ps};
    /* A CPU is also exposed while it hands a transfer over, which is outside the transfer's own span. */
    times.bubble_ps = MIN(MAX(cluster_total_ps(&bubble), whole->exposed_ps - other_ps), whole->exposed_ps);
    times.waiting_ps = MIN(cluster_total_ps(&waiting), whole->exposed_ps - times.bubble_ps);
    times.communication_ps = whole->exposed_ps - times.bubble_ps - times.waiting_ps;
    times.idle_ps = times.duration_ps - whole->work_ps - whole->exposed_ps;
    set_shares(&times);
    return times;
}

static void add_times(struct pipeline_times *sum, const struct pipeline_times *times)
{
    sum->duration_ps += times->duration_ps;
    sum->work_ps += times->work_ps;
    sum->bubble_ps += times->bubble_ps;
    sum->waiting_ps += times->waiting_ps;
    sum->communication_ps += times->communication_ps;
}

static void divide_times(struct pipeline_times *sum, int64_t count)
{
    wide_t *parts[] = {&sum->duration_ps, &sum->work_ps, &sum->bubble_ps, &sum->waiting_ps, &sum->communication_ps};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        *parts[i] = count ? *parts[i] / count : TIME_UNKNOWN;
    sum->idle_ps =
        count ? MAX(sum->duration_ps - sum->work_ps - sum->bubble_ps - sum->waiting_ps - sum->communication_ps, 0)
              : TIME_UNKNOWN;
    set_shares(sum);
}

struct stage_load {
    VEC(int64_t) shares; /* of its workers */
    double median_share;
    bool is_slow;
};

struct pipeline_balance {
    const struct pipeline_layout *layout;
    const struct pipeline_times *times; /* by worker */
    struct stage_load *stages;
    double typical_share; /* of the median stage */
};

static void find_stage_loads(struct pool *pool, struct pipeline_balance *balance)
{
    const struct pipeline_layout *layout = balance->layout;
    for (size_t i = 0; i < layout->workers.count; i++)
        if (balance->times[i].work_ps > 0)
            VEC_PUSH(pool, balance->stages[layout->workers.items[i].stage].shares,
                     (int64_t)(balance->times[i].work_share * SHARE_SCALE));
    VEC(int64_t) medians = {0};
    for (struct stage_load *stage = balance->stages; stage < balance->stages + layout->stage_count; stage++) {
        if (stage->shares.count == 0)
            continue;
        VEC_PUSH(pool, medians, quantile(stage->shares.items, stage->shares.count, 0.5));
        stage->median_share = (double)VEC_LAST(medians) / SHARE_SCALE;
    }
    balance->typical_share = medians.count ? (double)quantile(medians.items, medians.count, 0.5) / SHARE_SCALE : 0;
    for (struct stage_load *stage = balance->stages; stage < balance->stages + layout->stage_count; stage++)
        stage->is_slow = balance->typical_share > 0 && stage->median_share > SLOW_RATIO * balance->typical_share;
}

/* How many times as long as its stage's median worker the worker computes. */
static double worker_ratio(const struct pipeline_balance *balance, size_t worker)
{
    double median_share = balance->stages[balance->layout->workers.items[worker].stage].median_share;
    return median_share > 0 && balance->times[worker].work_ps > 0 ? balance->times[worker].work_share / median_share
                                                                  : 0;
}

static const char *worker_name(struct pool *pool, const struct pipeline_place *worker)
{
    const struct host_collectives *collectives = worker->host->collectives;
    const char *name =
        collectives->devices.count > 1
            ? text_format(pool, "%s of %s", collectives->devices.items[worker->device].name, worker->host->label)
            : worker->host->label;
    return text_shorten(pool, name, NAME_BYTES);
}

static void name_slow_worker(const struct pipeline_balance *balance, struct buffer *text,
                             struct pipeline_report *report)
{
    size_t slowest = 0, count = 0;
    for (size_t i = 0; i < balance->layout->workers.count; i++) {
        count += worker_ratio(balance, i) > SLOW_RATIO;
        slowest = worker_ratio(balance, i) > worker_ratio(balance, slowest) ? i : slowest;
    }
    if (count == 0)
        return;
    const struct pipeline_place *worker = &balance->layout->workers.items[slowest];
    report->slow_worker = worker->host->member->name;
    buffer_add_format(
        text, "%sIn stage %u of the pipeline, %s computes %.2f times as long as that stage's median worker.",
        text->size ? " " : "", worker->stage, worker_name(text->pool, worker), worker_ratio(balance, slowest));
    if (count > 1)
        buffer_add_format(text, " %zu more %s slow too.", count - 1, count > 2 ? "workers are" : "worker is");
}

static void name_slow_stage(const struct pipeline_balance *balance, struct buffer *text, struct pipeline_report *report)
{
    uint32_t slowest = 0, last = balance->layout->stage_count - 1;
    for (uint32_t i = 0; i <= last; i++)
        slowest = balance->stages[i].median_share > balance->stages[slowest].median_share ? i : slowest;
    const struct stage_load *stage = &balance->stages[slowest];
    if (!stage->is_slow)
        return;
    report->slow_stage = slowest;
    buffer_add_format(text, "Stage %u of the pipeline%s computes %.2f times as long as the median stage.", slowest,
                      slowest == last ? ", the last,"
                      : slowest == 0  ? ", the first,"
                                      : "",
                      stage->median_share / balance->typical_share);
    if (stage->shares.count == 1)
        VEC_PUSH(text->pool, report->notes,
                 "The slow stage has one recorded worker, so too much work cannot be told from a slow device.");
}

static void judge_balance(struct pool *pool, const struct pipeline_balance *balance, struct pipeline_report *report)
{
    size_t count = balance->layout->workers.count, working_count = 0;
    const struct pipeline_times *busiest = NULL;
    double share_sum = 0;
    for (const struct pipeline_times *times = balance->times; times < balance->times + count; times++) {
        if (times->work_ps <= 0)
            continue;
        working_count++;
        share_sum += times->work_share;
        busiest = busiest && busiest->work_share >= times->work_share ? busiest : times;
    }
    if (working_count < 2) {
        report->verdict = "Stages cannot be compared, because fewer than two workers computed anything.";
        return;
    }
    double excess_share = fmax(busiest->work_share - share_sum / (double)working_count, 0);
    report->excess_ps = (wide_t)round(excess_share * (double)busiest->duration_ps);
    struct buffer text = {.pool = pool};
    name_slow_stage(balance, &text, report);
    name_slow_worker(balance, &text, report);
    if (text.size) {
        buffer_add_format(&text, " Even work would save about %.0f%% of the time.", 100 * excess_share);
        report->imbalance = buffer_text(&text);
    }
    report->verdict = text.size ? report->imbalance : "No stage or worker computes a tenth longer than the median one.";
}

/* In a part of a step, the stages that the schedule happens to keep busy would seem slow. */
static bool covers_part_of_step(const struct fleet *fleet, const struct fleet_host *host)
{
    int64_t shortest_ps = INT64_MAX;
    VEC_EACH (step, host->collectives->steps)
        shortest_ps = MIN(shortest_ps, interval_length(step->window));
    return fleet->selection->has_window && host->collectives->steps.count &&
           interval_length(host->window) < shortest_ps;
}

static void list_rows(struct pool *pool, const struct fleet *fleet, const struct pipeline_balance *balance,
                      struct pipeline_report *report)
{
    const struct pipeline_layout *layout = balance->layout;
    struct pipeline_stage_row *stages = NEW_ARRAY(pool, struct pipeline_stage_row, layout->stage_count);
    for (size_t i = 0; i < layout->workers.count; i++) {
        const struct pipeline_place *worker = &layout->workers.items[i];
        const struct fleet_host *host = worker->host;
        if (!fleet_chosen_devices(pool, fleet, host)[worker->device]) {
            report->omits_workers = true;
            continue;
        }
        if (balance->times[i].duration_ps <= 0)
            continue;
        const char *device = host->collectives->devices.items[worker->device].name;
        struct pipeline_stage_row *stage = &stages[worker->stage];
        stage->standing = balance->stages[worker->stage].is_slow ? "slow stage" : NULL;
        VEC_PUSH(pool, report->workers,
                 (struct pipeline_worker_row){text_format(pool, "%s %s", host->member->name, device),
                                              host->member->name, host->label, device,
                                              worker_ratio(balance, i) > SLOW_RATIO ? "slow worker" : stage->standing,
                                              worker->pipeline, worker->stage, balance->times[i]});
        stage->stage = worker->stage;
        stage->worker_count++;
        add_times(&stage->times, &balance->times[i]);
        add_times(&report->times, &balance->times[i]);
    }
    for (struct pipeline_stage_row *stage = stages; stage < stages + layout->stage_count; stage++) {
        divide_times(&stage->times, stage->worker_count);
        if (stage->worker_count)
            VEC_PUSH(pool, report->stages, *stage);
    }
    divide_times(&report->times, (int64_t)report->workers.count);
}

static void add_notes(struct pool *pool, const struct fleet *fleet, const struct pipeline_layout *layout,
                      struct pipeline_report *report)
{
    if (layout->is_inferred)
        VEC_PUSH(pool, report->notes,
                 "No process group is described as a pipeline. The stages are inferred from the transfers that end "
                 "together, in the order of the ranks.");
    if (layout->workers.items[0].host->collectives->world_size > (int64_t)fleet->device_count)
        VEC_PUSH(
            pool, report->notes,
            layout->is_inferred
                ? "Some ranks have no file, so stages may be missing, and waits for those ranks count as communication."
                : "Some ranks have no file. Outside the pipeline's transfers, waits for those ranks count as "
                  "communication.");
}

static const char *explain_absence(const struct pipeline_layout *layout)
{
    if (layout->has_transfers)
        return "Devices send and receive, but no process group is described as a pipeline, and the transfers do not "
               "link "
               "the ranks into one. Open the files of all ranks together, or give the pipeline's group a description "
               "such as group_desc=\"pipeline\".";
    return "No device sends to or receives from another stage. In PyTorch, record with ProfilerActivity.CUDA. A "
           "pipeline "
           "inside one XLA program computes on padding during its bubbles, so a capture does not show them.";
}

struct pipeline_report *measure_pipeline(struct pool *pool, const struct fleet *fleet)
{
    struct pipeline_report *report = NEW(pool, struct pipeline_report);
    *report = (struct pipeline_report){.slow_stage = NAN, .excess_ps = TIME_UNKNOWN};
    struct pipeline_layout layout = pipeline_layout_find(pool, fleet);
    if (layout.workers.count == 0) {
        divide_times(&report->times, 0);
        report->unavailable = explain_absence(&layout);
        return report;
    }
    report->pipeline_count = layout.pipeline_count;
    report->stage_count = layout.stage_count;
    report->is_inferred = layout.is_inferred;
    report->source = layout.is_inferred ? "transfers" : "groups";
    struct pipeline_times *times = NEW_ARRAY(pool, struct pipeline_times, layout.workers.count);
    for (size_t i = 0; i < layout.workers.count; i++)
        times[i] = measure_worker(pool, fleet, &layout, &layout.workers.items[i]);
    struct pipeline_balance balance = {.layout = &layout, .times = times};
    balance.stages = NEW_ARRAY(pool, struct stage_load, layout.stage_count);
    if (covers_part_of_step(fleet, layout.workers.items[0].host)) {
        report->verdict = "Stages take turns within a step, so select at least a whole step to compare them.";
    } else {
        find_stage_loads(pool, &balance);
        judge_balance(pool, &balance, report);
    }
    list_rows(pool, fleet, &balance, report);
    add_notes(pool, fleet, &layout, report);
    report->unavailable = report->workers.count ? NULL : "None of the selected devices is a stage of a pipeline.";
    return report;
}
