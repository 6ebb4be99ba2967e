#include "processing/analysis/time/gaps.h"

#include "processing/analysis/time/gap_explainer.h"
#include "processing/base/share.h"
#include "processing/base/sort.h"

enum { GAPS_PER_TASK = 256 };

interval_list list_gaps(struct pool *pool, const struct host_time_breakdown *breakdown, struct gap_query query)
{
    struct interval within = query.active_only ? breakdown->active : breakdown->window;
    interval_list idle = {0};
    if (breakdown->device_count)
        VEC_PUSH(pool, idle, within);
    for (size_t i = 0; i < breakdown->device_count; i++)
        if (!query.active_only || device_sets_pace(&breakdown->devices[i])) {
            struct interval *before = idle.items;
            idle = intervals_intersect(pool, idle, breakdown->devices[i].gaps);
            pool_release(pool, before);
        }
    size_t kept = 0;
    VEC_EACH (gap, idle)
        if (interval_length(*gap) >= MAX(query.min_ps, SHORTEST_GAP_PS))
            idle.items[kept++] = *gap;
    idle.count = kept;
    return idle;
}

static struct interval gap_in_host_time(const struct gap *gap)
{
    int64_t start_ps = (int64_t)gap->start_ps - gap->breakdown->member->offset_ps;
    return (struct interval){start_ps, start_ps + (int64_t)gap->duration_ps};
}

static void explain_row(struct pool *pool, struct gap_explainer *explainer, struct gap *gap)
{
    const struct session_host *member = gap->breakdown->member;
    struct interval window = gap_in_host_time(gap);
    struct gap_explanation found = gap_explain(explainer, member->host, window);
    bool at_edge = window.start_ps <= member->host->dense_first_ps || window.end_ps >= member->host->dense_last_ps;
    gap->doing = found.doing;
    gap->cause = found.cause ? found.cause->name
                 : at_edge   ? "(before or after the recorded work)"
                             : "(nothing recorded on the host)";
    gap->is_recorded = found.cause != NULL;
    gap->activity = found.activity;
    gap->is_measurement_or_capture = found.is_measurement_or_capture;
    /* Without a launch to go by, a long gap in which the host is at work is put down to the host. */
    if (!gap->class.kind && gap->class.precedes_work && gap->duration_ps >= SHORT_GAP_PS && found.cause &&
        found.activity != ACTIVITY_SYNC)
        gap->class.kind = GAP_HOST_LATE;
    gap->kind_name = gap_kind_name(gap->class.kind);
    gap->event = (struct session_event){member, found.event};
    ptrdiff_t step = step_marks_find(gap->breakdown->marks, window.start_ps + interval_length(window) / 2);
    gap->step = step < 0 ? NULL : step_mark_name(pool, gap->breakdown->marks, (size_t)step);
}

struct gap_explain_task {
    struct pool *pool;
    struct gap *gaps;
    VEC(size_t) rows; /* positions of the gaps to explain */
    struct gap_explainer *explainers[MAX_WORKERS];
};

static void explain_batch(void *context, size_t batch, unsigned worker)
{
    struct gap_explain_task *task = context;
    struct gap_explainer **explainer = &task->explainers[worker];
    if (!*explainer)
        *explainer = gap_explainer_new(task->pool);
    for (size_t i = batch * GAPS_PER_TASK; i < MIN((batch + 1) * GAPS_PER_TASK, task->rows.count); i++)
        explain_row(task->pool, *explainer, &task->gaps[task->rows.items[i]]);
}

/* The gaps to explain are those longer than `least_ps`, and the first `ties` of exactly that length. */
struct gap_threshold {
    int64_t least_ps;
    size_t ties;
};

static struct gap_threshold find_threshold(struct pool *pool, const interval_list *idle, size_t hosts, size_t count,
                                           size_t most)
{
    struct gap_threshold threshold = {0, most};
    if (count <= most)
        return threshold;
    int64_t *durations = NEW_ARRAY(pool, int64_t, count), *next = durations;
    for (size_t i = 0; i < hosts; i++)
        VEC_EACH (gap, idle[i])
            *next++ = interval_length(*gap);
    threshold.least_ps = quantile(durations, count, (double)(count - most + 1) / (double)count);
    for (size_t i = 0; i < count; i++)
        threshold.ties -= threshold.ties && durations[i] > threshold.least_ps;
    pool_release(pool, durations);
    return threshold;
}

static void add_rows(struct pool *pool, struct gap_table *table, const struct time_breakdown *breakdown,
                     struct gap_query query)
{
    interval_list *idle = NEW_ARRAY(pool, interval_list, breakdown->hosts.count);
    size_t count = 0;
    for (size_t i = 0; i < breakdown->hosts.count; i++) {
        idle[i] = list_gaps(pool, &breakdown->hosts.items[i], query);
        count += idle[i].count;
    }
    struct gap_threshold threshold = find_threshold(pool, idle, breakdown->hosts.count, count, query.most_explained);
    struct gap_explain_task task = {.pool = pool};
    VEC_RESERVE(pool, table->rows, query.explained_only ? MIN(count, query.most_explained) : count);
    VEC_EACH (host, breakdown->hosts) {
        struct gap_classifier *classifier = gap_classifier_new(pool, host);
        VEC_EACH (gap, idle[host - breakdown->hosts.items]) {
            int64_t length_ps = interval_length(*gap);
            bool is_explained = length_ps > threshold.least_ps ||
                                (length_ps == threshold.least_ps && threshold.ties && threshold.ties--);
            table->total_ps += length_ps;
            if (is_explained)
                VEC_PUSH(pool, task.rows, table->rows.count);
            if (is_explained || !query.explained_only)
                VEC_PUSH(pool, table->rows,
                         (struct gap){.start_ps = gap->start_ps + host->member->offset_ps,
                                      .duration_ps = length_ps,
                                      .breakdown = host,
                                      .host = host->member->name,
                                      .class = is_explained ? gap_classify(classifier, *gap) : (struct gap_class){0}});
        }
    }
    table->unexplained = count - task.rows.count;
    task.gaps = table->rows.items;
    parallel_for((task.rows.count + GAPS_PER_TASK - 1) / GAPS_PER_TASK, explain_batch, &task);
}

typedef VEC(const struct gap *) gap_list;

/* Only the gaps on the host of the cause's longest gap count, and of those only the ones at least a quarter as long. */
static void find_recurrence(struct pool *pool, struct gap_cause *cause, gap_list all)
{
    interval_list long_gaps = {0};
    VEC_EACH (gap, all)
        if ((*gap)->breakdown == cause->longest->breakdown && (*gap)->duration_ps * 4 >= cause->longest_ps)
            VEC_PUSH(pool, long_gaps, gap_in_host_time(*gap));
    struct recurrence found = recurrence_find(pool, cause->longest->breakdown, long_gaps, all.count);
    cause->recurrence = found.text;
    cause->recurrence_kind = found.kind;
    cause->period_ps = found.period_ps;
}

static enum gap_kind find_main_kind(gap_list gaps)
{
    wide_t time_ps[GAP_KIND_COUNT] = {0};
    enum gap_kind top = GAP_KIND_UNKNOWN;
    VEC_EACH (gap, gaps) {
        enum gap_kind kind = (*gap)->class.kind;
        time_ps[kind] += (*gap)->duration_ps;
        top = time_ps[kind] > time_ps[top] ? kind : top;
    }
    return top;
}

static int compare_causes(const void *a, const void *b)
{
    const struct gap_cause *x = a, *y = b;
    return x->total_ps != y->total_ps ? COMPARE(y->total_ps, x->total_ps) : strcmp(x->name, y->name);
}

static void group_by_cause(struct pool *pool, struct gap_table *table)
{
    struct map numbers = {0};
    VEC(gap_list) members = {0};
    VEC_EACH (gap, table->rows) {
        size_t number = map_number(pool, &numbers, gap->cause ? hash_text(gap->cause, 0) : 0);
        if (number >= members.count) {
            VEC_PUSH(pool, table->causes,
                     (struct gap_cause){.name = gap->cause ? gap->cause : UNEXPLAINED_GAPS,
                                        .activity = gap->activity,
                                        .period_ps = TIME_UNKNOWN});
            VEC_PUSH(pool, members, (gap_list){0});
        }
        struct gap_cause *cause = &table->causes.items[number];
        cause->count++;
        cause->total_ps += gap->duration_ps;
        if (gap->duration_ps > cause->longest_ps) {
            cause->longest_ps = gap->duration_ps;
            cause->longest_start_ps = gap->start_ps;
            cause->longest = gap->cause ? gap : NULL;
        }
        if (gap->cause)
            VEC_PUSH(pool, members.items[number], gap);
    }
    for (size_t i = 0; i < members.count; i++) {
        struct gap_cause *cause = &table->causes.items[i];
        cause->share = share_of(cause->total_ps, table->total_ps);
        cause->kind = find_main_kind(members.items[i]);
        cause->kind_name = gap_kind_name(cause->kind);
        if (cause->longest)
            find_recurrence(pool, cause, members.items[i]);
    }
    VEC_SORT(table->causes, compare_causes);
}

static void group_by_kind(struct pool *pool, struct gap_table *table)
{
    struct gap_kind_total totals[GAP_KIND_COUNT] = {0};
    VEC_EACH (gap, table->rows) {
        totals[gap->class.kind].count++;
        totals[gap->class.kind].total_ps += gap->duration_ps;
    }
    for (enum gap_kind kind = GAP_HOST_LATE; kind < GAP_KIND_COUNT; kind++) {
        totals[kind].name = gap_kind_name(kind);
        totals[kind].share = share_of(totals[kind].total_ps, table->total_ps);
        if (totals[kind].count)
            VEC_PUSH(pool, table->kinds, totals[kind]);
    }
}

struct gap_table find_gaps(struct pool *pool, const struct time_breakdown *breakdown, struct gap_query query)
{
    struct gap_table table = {0};
    add_rows(pool, &table, breakdown, query);
    group_by_cause(pool, &table);
    group_by_kind(pool, &table);
    return table;
}
