#include "processing/analysis/time/idle_summary.h"

#include "processing/analysis/time/gaps.h"
#include "processing/analysis/time/queued_work.h"
#include "processing/base/sort.h"

/* A gap is kept if it lasts 1/PARTS_OF_A_STEP of the median step. A slow step is a quarter longer than the median,
 * and a gap explains that if it is a quarter of the excess. A further factor of two allows for a host whose median
 * is above the fleet's. */
enum { GAPS_EXPLAINED = 2000, PARTS_OF_A_STEP = 32 };

#define SHORT_GAP_PS ((int64_t)100000000)

/* Estimates, from an even sample of the short gaps, their time before queued work less their time before other work. */
static wide_t queued_balance(struct queued_work_cursor *queue, interval_list gaps)
{
    wide_t balance_ps = 0;
    size_t stride = gaps.count / GAPS_EXPLAINED + 1;
    for (size_t i = 0; i < gaps.count; i += stride) {
        int64_t length_ps = interval_length(gaps.items[i]);
        if (length_ps < SHORT_GAP_PS)
            balance_ps += gap_was_queued(queue, gaps.items[i]) ? length_ps : -length_ps;
    }
    return balance_ps * (wide_t)stride;
}

static void count_gap(struct idle_summary *idle_summary, int64_t length_ps, int sign)
{
    idle_summary->other_ps += (wide_t)sign * length_ps;
    if (length_ps < SHORT_GAP_PS) {
        idle_summary->short_ps += (wide_t)sign * length_ps;
        idle_summary->short_count += sign;
    }
}

/* Returns the times that the breakdown gives to input, compiling or communication if the device is idle. */
static struct interval_index index_waits(struct pool *pool, const struct host *host)
{
    const struct waits *waits = host_waits(host);
    const interval_list *lists[] = {&waits->input, &waits->compile, &waits->communication};
    interval_list all = {0};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        VEC_EACH (wait, *lists[i])
            VEC_PUSH(pool, all, *wait);
    intervals_merge(&all);
    return interval_index_new(pool, all);
}

static void map_idleness(struct aggregator *aggregator, void *aggregate)
{
    struct idle_summary *idle_summary = aggregate;
    const struct host_time_breakdown *host = aggregator_get(aggregator, &time_breakdown_aggregate);
    struct time_breakdown alone = {.hosts = {(struct host_time_breakdown *)host, !host->lacks_device, 1}};
    struct pool *scratch = pool_new(aggregator->pool);
    struct gap_query query = {.most_explained = GAPS_EXPLAINED, .active_only = true, .explained_only = true};
    interval_list all = list_gaps(scratch, host, query);
    VEC_EACH (gap, all)
        count_gap(idle_summary, interval_length(*gap), 1);
    struct gap_table gaps = find_gaps(scratch, &alone, query);
    struct interval_index waits = index_waits(scratch, host->member->host);
    struct map waited_ps = {0}; /* by the name of a cause */
    VEC_EACH (gap, gaps.rows) {
        int64_t start_ps = (int64_t)(gap->start_ps - host->member->offset_ps);
        int64_t wait_ps =
            interval_index_length_within(&waits, (struct interval){start_ps, start_ps + (int64_t)gap->duration_ps});
        map_claim(scratch, &waited_ps, hash_text(gap->cause, 0))->value += (uint64_t)wait_ps;
        if (gap->is_recorded && host->rows.count && gap->duration_ps >= host->median_ps / PARTS_OF_A_STEP)
            VEC_PUSH(aggregator->pool, idle_summary->long_gaps,
                     (struct long_gap){gap->cause, gap->start_ps - host->member->offset_ps, gap->duration_ps});
        if (gap->activity == ACTIVITY_INPUT || gap->activity == ACTIVITY_COMPILE || wait_ps > gap->duration_ps / 2)
            count_gap(idle_summary, (int64_t)gap->duration_ps, -1);
    }
    VEC_EACH (cause, gaps.causes)
        if (cause->longest)
            VEC_PUSH(aggregator->pool, idle_summary->causes,
                     (struct idle_time_by_cause){cause->name, text_copy(aggregator->pool, str_of(cause->recurrence)),
                                                 cause->recurrence_kind, cause->activity, cause->total_ps,
                                                 cause->longest_ps,
                                                 cause->total_ps - map_get(&waited_ps, hash_text(cause->name, 0)),
                                                 cause->longest->is_recorded});
    idle_summary->queued_balance_ps = queued_balance(queued_work_cursor_new(scratch, host), all);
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
        code_wide(codec, &cause->total_ps);
        code_wide(codec, &cause->longest_ps);
        code_wide(codec, &cause->other_ps);
        CODE_BOOL(codec, cause->is_recorded);
    }
    code_wide(codec, &idle_summary->other_ps);
    code_wide(codec, &idle_summary->short_ps);
    code_tally(codec, &idle_summary->short_count);
    code_wide(codec, &idle_summary->queued_balance_ps);
    CODE_EACH (codec, gap, idle_summary->long_gaps) {
        code_text(codec, &gap->cause);
        code_wide(codec, &gap->start_ps);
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
    all->queued_balance_ps += own->queued_balance_ps;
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
        wide_t start_ps = gap->start_ps + reduction_member(search->reduction, place)->offset_ps;
        wide_t middle_ps = start_ps + gap->duration_ps / 2;
        if (middle_ps >= search->start_ps && middle_ps < search->end_ps &&
            gap->duration_ps > search->longest.duration_ps) {
            search->longest = (struct long_gap){gap->cause, start_ps, gap->duration_ps};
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
