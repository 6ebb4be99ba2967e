#include "processing/analysis/time/idle_summary.h"

#include "processing/analysis/time/gaps.h"
#include "processing/analysis/time/overhead_spans.h"
#include "processing/analysis/timeline/result_keeper.h"
#include "processing/base/sort.h"

/* A gap is kept if it lasts 1/PARTS_OF_A_STEP of the median step. A slow step is a quarter longer than the median,
 * and a gap explains that if it is a quarter of the excess. A further factor of two allows for a host whose median
 * is above the fleet's. */
enum { GAPS_EXPLAINED = 2000, PARTS_OF_A_STEP = 32 };

/* A framework takes up to about this long to get from one launch to the next. A longer gap is a stall. */
#define LONGEST_DISPATCH_PS ((int64_t)1000000000)

/* `weight` is the number of gaps that this one stands for. */
static void add_gap_class(struct idle_summary *idle_summary, int64_t length_ps, struct gap_class class, size_t weight)
{
    wide_t time_ps = (wide_t)length_ps * (wide_t)weight;
    idle_summary->kind_ps[class.kind] += time_ps;
    idle_summary->before_graph_ps += class.precedes_graph ? time_ps : 0;
    if (class.kind == GAP_HOST_LATE && length_ps < LONGEST_DISPATCH_PS) {
        idle_summary->dispatch_ps += time_ps;
        idle_summary->dispatch_count += (int64_t)weight;
    }
}

/* Adds the last `lost_ps` of a gap to the parts that the time breakdown counts that time in. */
static void add_lost_time(struct idle_summary *idle_summary, const struct host *host, int64_t end_ps, int64_t lost_ps,
                          size_t weight)
{
    if (!lost_ps)
        return;
    const struct waits *waits = host_waits(host);
    struct interval hole = {end_ps - lost_ps, end_ps};
    idle_summary->lost_ps[PART_INPUT] += (wide_t)intervals_length_within(waits->input, hole) * (wide_t)weight;
    idle_summary->lost_ps[PART_COMPILE] += (wide_t)intervals_length_within(waits->compile, hole) * (wide_t)weight;
    idle_summary->lost_ps[PART_OTHER_IDLE] +=
        (wide_t)(lost_ps - interval_index_length_within(&waits->all, hole)) * (wide_t)weight;
}

static void add_gap_length(struct idle_summary *idle_summary, int64_t length_ps)
{
    idle_summary->other_ps += length_ps;
    if (length_ps < SHORT_GAP_PS) {
        idle_summary->short_ps += length_ps;
        idle_summary->short_count++;
    }
}

/* Adds the gaps of `all` that have no row in `explained`. One of every `stride` is classified, at a place that varies,
 * so that the sample does not fall in step with a pattern in the gaps. */
static void add_unexplained(struct idle_summary *idle_summary, struct pool *pool,
                            const struct host_time_breakdown *host, interval_list all,
                            const struct gap_table *explained)
{
    struct gap_classifier *classifier = gap_classifier_new(pool, host);
    size_t stride = explained->unexplained / GAPS_EXPLAINED + 1, row = 0, seen = 0, sampled = 0, next = 0;
    VEC_EACH (gap, all) {
        if (row < explained->rows.count &&
            explained->rows.items[row].start_ps == gap->start_ps + host->member->offset_ps) {
            row++;
            continue;
        }
        add_gap_length(idle_summary, interval_length(*gap));
        if (seen++ == next) {
            struct gap_class class = gap_classify(classifier, *gap);
            add_gap_class(idle_summary, interval_length(*gap) - class.lost_ps, class, stride);
            add_lost_time(idle_summary, host->member->host, gap->end_ps, class.lost_ps, stride);
            sampled++;
            next = sampled * stride + hash_bytes(&sampled, sizeof sampled, 0) % stride;
        }
    }
}

/* Returns the length of `list` outside the host's waits. */
static wide_t length_outside(const struct interval_index *waits, interval_list list)
{
    wide_t time_ps = 0;
    VEC_EACH (each, list)
        time_ps += interval_length(*each) - interval_index_length_within(waits, *each);
    return time_ps;
}

/* Explains the longest gaps. If the others may hide the largest cause, explains as many as the `gaps` view does. Where
 * short gaps take most of the time, the findings go by their kinds and need no causes. */
static struct gap_table explain_gaps(struct pool *pool, const struct time_breakdown *breakdown, struct gap_query query,
                                     interval_list all)
{
    struct gap_table gaps = find_gaps(pool, breakdown, query);
    wide_t unexplained_ps = gaps.total_ps, short_ps = 0;
    VEC_EACH (gap, gaps.rows)
        unexplained_ps -= gap->duration_ps;
    VEC_EACH (gap, all)
        short_ps += interval_length(*gap) < SHORT_GAP_PS ? interval_length(*gap) : 0;
    query.most_explained = MOST_GAPS_EXPLAINED;
    return unexplained_ps * 10 > gaps.total_ps && short_ps * 2 <= gaps.total_ps ? find_gaps(pool, breakdown, query)
                                                                                : gaps;
}

static void map_idleness(struct aggregator *aggregator, void *aggregate)
{
    struct idle_summary *idle_summary = aggregate;
    const struct host_time_breakdown *host = aggregator_get(aggregator, &time_breakdown_aggregate);
    struct time_breakdown alone = {.hosts = {(struct host_time_breakdown *)host, !host->lacks_device, 1}};
    struct pool *scratch = pool_new(aggregator->pool);
    struct gap_query query = {.most_explained = GAPS_EXPLAINED, .explained_only = true};
    interval_list all = list_gaps(scratch, host, query);
    struct gap_table gaps = explain_gaps(scratch, &alone, query, all);
    idle_summary->has_unexplained = gaps.unexplained > 0;
    add_unexplained(idle_summary, scratch, host, all, &gaps);
    struct interval_index waits = host_waits(host->member->host)->all;
    const struct overhead_spans *overhead = host_overhead_spans(host->member->host);
    idle_summary->profiler_ps =
        length_outside(&waits, overhead_spans_within(scratch, overhead, OVERHEAD_PROFILER, all));
    idle_summary->capture_ps =
        length_outside(&waits, overhead_spans_within(scratch, overhead, OVERHEAD_GRAPH_CAPTURE, all));
    idle_summary->has_graphs_disabled = overhead->has_graphs_disabled;
    struct result_keeper names = {.pool = aggregator->pool}; /* the names of the gaps may lie in `scratch` */
    wide_t overhead_gaps_ps = 0;
    VEC_EACH (gap, gaps.rows) {
        int64_t start_ps = (int64_t)(gap->start_ps - host->member->offset_ps), length_ps = (int64_t)gap->duration_ps;
        int64_t wait_ps = interval_index_length_within(&waits, (struct interval){start_ps, start_ps + length_ps});
        if (gap->is_measurement_or_capture) {
            overhead_gaps_ps += length_ps - wait_ps;
            continue;
        }
        add_lost_time(idle_summary, host->member->host, start_ps + length_ps, gap->class.lost_ps, 1);
        length_ps -= gap->class.lost_ps;
        if (length_ps <= 0)
            continue;
        if (gap->activity != ACTIVITY_INPUT && gap->activity != ACTIVITY_COMPILE && wait_ps <= length_ps / 2) {
            add_gap_length(idle_summary, length_ps);
            add_gap_class(idle_summary, length_ps, gap->class, 1);
        }
        if (!gap_kind_depends_on_host(gap->class.kind))
            continue;
        if (gap->is_recorded && host->rows.count && length_ps >= host->median_ps / PARTS_OF_A_STEP)
            VEC_PUSH(aggregator->pool, idle_summary->long_gaps,
                     (struct long_gap){keeper_copy(&names, gap->cause), start_ps, length_ps});
    }
    idle_summary->other_ps += MAX(overhead_gaps_ps - idle_summary->profiler_ps - idle_summary->capture_ps, 0);
    VEC_EACH (cause, gaps.causes)
        if (cause->longest)
            VEC_PUSH(aggregator->pool, idle_summary->causes,
                     (struct idle_time_by_cause){keeper_copy(&names, cause->name),
                                                 keeper_copy(&names, cause->recurrence), cause->recurrence_kind,
                                                 cause->activity, cause->kind, cause->total_ps, cause->longest_ps,
                                                 cause->other_ps, cause->longest->is_recorded});
    pool_free(scratch);
}

static void code_idleness(struct codec *codec, const struct host_info *info, void *aggregate)
{
    (void)info;
    struct idle_summary *idle_summary = aggregate;
    CODE_EACH (codec, cause, idle_summary->causes) {
        code_text(codec, &cause->name);
        code_text(codec, &cause->recurrence);
        CODE_BELOW(codec, cause->recurrence_kind, RECURRENCE_KIND_COUNT);
        CODE_BELOW(codec, cause->activity, ACTIVITY_COUNT);
        CODE_BELOW(codec, cause->kind, GAP_KIND_COUNT);
        code_wide(codec, &cause->total_ps);
        code_wide(codec, &cause->longest_ps);
        code_wide(codec, &cause->other_ps);
        CODE_BOOL(codec, cause->is_recorded);
    }
    code_wide(codec, &idle_summary->other_ps);
    code_wide(codec, &idle_summary->short_ps);
    code_tally(codec, &idle_summary->short_count);
    code_wide(codec, &idle_summary->profiler_ps);
    code_wide(codec, &idle_summary->capture_ps);
    for (int kind = 0; kind < GAP_KIND_COUNT; kind++)
        code_wide(codec, &idle_summary->kind_ps[kind]);
    for (int part = 0; part < PART_COUNT; part++)
        code_wide(codec, &idle_summary->lost_ps[part]);
    code_wide(codec, &idle_summary->dispatch_ps);
    code_tally(codec, &idle_summary->dispatch_count);
    code_wide(codec, &idle_summary->before_graph_ps);
    CODE_BOOL(codec, idle_summary->has_unexplained);
    CODE_BOOL(codec, idle_summary->has_graphs_disabled);
    CODE_EACH (codec, gap, idle_summary->long_gaps) {
        code_text(codec, &gap->cause);
        code_wide(codec, &gap->start_ps);
        codec_require(codec->out || MAX(gap->start_ps, -gap->start_ps) <= TIME_LIMIT_PS * (wide_t)2);
        code_wide(codec, &gap->duration_ps);
    }
}

const struct host_aggregate_type idle_summary_aggregate = {.name = "idleness",
                                                           .size = sizeof(struct idle_summary),
                                                           .map = map_idleness,
                                                           .code = code_idleness,
                                                           .is_cached = true};

struct idle_cause_merger {
    struct pool *pool;
    struct map numbers;
    struct idle_summary *all;
};

static bool add_idleness(void *context, size_t place, const void *aggregate)
{
    (void)place;
    struct idle_cause_merger *merger = context;
    struct pool *pool = merger->pool;
    struct idle_summary *all = merger->all;
    const struct idle_summary *own = aggregate;
    all->other_ps += own->other_ps;
    all->short_ps += own->short_ps;
    all->short_count += own->short_count;
    all->profiler_ps += own->profiler_ps;
    all->capture_ps += own->capture_ps;
    for (int kind = 0; kind < GAP_KIND_COUNT; kind++)
        all->kind_ps[kind] += own->kind_ps[kind];
    for (int part = 0; part < PART_COUNT; part++)
        all->lost_ps[part] += own->lost_ps[part];
    all->dispatch_ps += own->dispatch_ps;
    all->dispatch_count += own->dispatch_count;
    all->before_graph_ps += own->before_graph_ps;
    all->has_unexplained |= own->has_unexplained;
    all->has_graphs_disabled |= own->has_graphs_disabled;
    VEC_EACH (cause, own->causes) {
        size_t number = map_number(pool, &merger->numbers, hash_text(cause->name, 0));
        if (number == all->causes.count)
            VEC_PUSH(
                pool, all->causes,
                (struct idle_time_by_cause){.name = text_copy(pool, str_of(cause->name)), .activity = cause->activity});
        struct idle_time_by_cause *sum = &all->causes.items[number];
        sum->total_ps += cause->total_ps;
        sum->other_ps += cause->other_ps;
        bool is_first = !sum->recurrence;
        if (is_first || cause->longest_ps > sum->longest_ps) {
            sum->recurrence = text_copy(pool, str_of(cause->recurrence));
            sum->recurrence_kind = cause->recurrence_kind;
            sum->longest_ps = cause->longest_ps;
            sum->kind = cause->kind;
            sum->is_recorded = cause->is_recorded;
        }
        if (!is_first && sum->recurrence_kind == RECURRENCE_ONCE) {
            sum->recurrence = RECURS_BRIEFLY;
            sum->recurrence_kind = RECURRENCE_MOSTLY_ONCE;
        }
    }
    return false;
}

static int compare_causes(const void *a, const void *b)
{
    const struct idle_time_by_cause *x = a, *y = b;
    return x->total_ps != y->total_ps ? COMPARE(y->total_ps, x->total_ps) : strcmp(x->name, y->name);
}

const struct idle_summary *reduce_idle_summary(struct reduction *reduction)
{
    struct idle_cause_merger merger = {.pool = reduction->pool, .all = NEW(reduction->pool, struct idle_summary)};
    reduce_hosts(reduction, &idle_summary_aggregate, add_idleness, &merger);
    VEC_SORT(merger.all->causes, compare_causes);
    return merger.all;
}

struct longest_gap_search {
    struct reduction *reduction;
    wide_t start_ps, end_ps;
    struct long_gap longest;
};

static bool keep_longest(void *context, size_t place, const void *aggregate)
{
    struct longest_gap_search *search = context;
    bool is_kept = false;
    VEC_EACH (gap, ((const struct idle_summary *)aggregate)->long_gaps) {
        wide_t start_ps = member_session_ps(reduction_member(search->reduction, place), (int64_t)gap->start_ps);
        wide_t middle_ps = start_ps + gap->duration_ps / 2;
        wide_t end_ps = MIN(start_ps + gap->duration_ps, search->end_ps);
        start_ps = MAX(start_ps, search->start_ps);
        if (middle_ps >= search->start_ps && middle_ps < search->end_ps &&
            end_ps - start_ps > search->longest.duration_ps) {
            search->longest = (struct long_gap){gap->cause, start_ps, end_ps - start_ps};
            is_kept = true;
        }
    }
    return is_kept;
}

struct long_gap longest_gap_within(struct reduction *reduction, wide_t start_ps, wide_t end_ps)
{
    struct longest_gap_search search = {.reduction = reduction, .start_ps = start_ps, .end_ps = end_ps};
    reduce_hosts(reduction, &idle_summary_aggregate, keep_longest, &search);
    return search.longest;
}
