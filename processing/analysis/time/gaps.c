#include "processing/analysis/time/gaps.h"

#include "processing/aggregate/host_visit.h"
#include "processing/analysis/time/gap_explainer.h"
#include "processing/analysis/timeline/result_keeper.h"
#include "processing/base/share.h"
#include "processing/base/sort.h"

enum { GAPS_PER_TASK = 256, SPARE_ROWS = 50000 };

/* Intersects in pairs, so that each gap is copied once for each doubling of the devices and not once for each device.
 */
static interval_list intersect_all(struct pool *pool, const interval_list *lists, size_t count)
{
    if (count == 1)
        return lists[0];
    size_t half = count / 2;
    interval_list left = intersect_all(pool, lists, half), right = intersect_all(pool, lists + half, count - half);
    interval_list both = intervals_intersect(pool, left, right);
    pool_release(pool, half > 1 ? left.items : NULL);
    pool_release(pool, count - half > 1 ? right.items : NULL);
    return both;
}

interval_list list_gaps(struct pool *pool, const struct host_time_breakdown *breakdown, struct gap_query query)
{
    if (!breakdown->device_count)
        return (interval_list){0};
    interval_list *lists = NEW_ARRAY(pool, interval_list, breakdown->device_count + 1);
    size_t count = 1;
    VEC_PUSH(pool, lists[0], breakdown->active);
    for (size_t i = 0; i < breakdown->device_count; i++)
        if (device_sets_pace(&breakdown->devices[i]))
            lists[count++] = breakdown->devices[i].gaps;
    interval_list idle = intersect_all(pool, lists, count);
    pool_release(pool, lists);
    size_t kept = 0;
    VEC_EACH (gap, idle)
        if (interval_length(*gap) >= MAX(query.min_ps, SHORTEST_GAP_PS))
            idle.items[kept++] = *gap;
    idle.count = kept;
    return idle;
}

static struct interval gap_in_host_time(const struct gap *gap)
{
    return (struct interval){gap->host_start_ps, gap->host_start_ps + (int64_t)gap->duration_ps};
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
    if (!found.is_measurement_or_capture && gap_kind_depends_on_host(gap->class.kind)) {
        struct interval idle = {window.start_ps, window.end_ps - gap->class.lost_ps};
        gap->other_ps = interval_length(idle) - interval_index_length_within(&host_waits(member->host)->all, idle);
    }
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

/* The table is built from one host after another. The explained gaps are the longest so far, so a later host may take
 * the explanation from an earlier one's gap. */
struct gap_table_builder {
    struct result_keeper keeper;
    struct gap_query query;
    struct gap_table table;
    size_t gap_count, explained_count;
    size_t omitted_count; /* of the unexplained gaps whose rows were dropped */
    wide_t omitted_ps;
    bool follows_drift, has_devices;
};

static struct gap_threshold find_threshold(struct pool *scratch, const struct gap_table_builder *builder,
                                           interval_list idle)
{
    size_t count = builder->explained_count + idle.count, most = builder->query.most_explained;
    struct gap_threshold threshold = {0, most};
    if (count <= most)
        return threshold;
    int64_t *durations = NEW_ARRAY(scratch, int64_t, count), *next = durations;
    VEC_EACH (gap, builder->table.rows)
        if (gap->cause)
            *next++ = (int64_t)gap->duration_ps;
    VEC_EACH (gap, idle)
        *next++ = interval_length(*gap);
    threshold.least_ps = quantile(durations, count, (double)(count - most + 1) / (double)count);
    for (size_t i = 0; i < count; i++)
        threshold.ties -= threshold.ties && durations[i] > threshold.least_ps;
    pool_release(scratch, durations);
    return threshold;
}

static bool threshold_admits(struct gap_threshold *threshold, wide_t length_ps)
{
    return length_ps > threshold->least_ps ||
           (length_ps == threshold->least_ps && threshold->ties && threshold->ties--);
}

static struct gap unexplained_gap(const struct gap_table_builder *builder, const struct host_time_breakdown *host,
                                  struct interval window)
{
    const struct session_host *member = host->member;
    return (struct gap){.start_ps = builder->follows_drift ? member_session_ps(member, window.start_ps)
                                                           : window.start_ps + member->offset_ps,
                        .duration_ps = interval_length(window),
                        .host_start_ps = window.start_ps,
                        .breakdown = host,
                        .host = member->name};
}

static void withdraw_explanations(struct gap_table_builder *builder, struct gap_threshold *threshold)
{
    size_t kept = 0;
    VEC_EACH (gap, builder->table.rows) {
        if (gap->cause && !threshold_admits(threshold, gap->duration_ps)) {
            *gap = unexplained_gap(builder, gap->breakdown, gap_in_host_time(gap));
            builder->explained_count--;
        }
        if (gap->cause || !builder->query.explained_only)
            builder->table.rows.items[kept++] = *gap;
    }
    builder->table.rows.count = kept;
}

/* Drops the rows of the unexplained gaps that come after the page. The longest stays, for the table of causes. */
static void omit_unseen_rows(struct pool *scratch, struct gap_table_builder *builder)
{
    struct gap_table *table = &builder->table;
    struct table_query query = *builder->query.page;
    query.limit += query.offset;
    query.offset = 0;
    if (table->rows.count - builder->explained_count <= 2 * query.limit + SPARE_ROWS)
        return;
    VEC(struct gap) unexplained = {0};
    size_t longest = 0;
    VEC_EACH (gap, table->rows)
        if (!gap->cause) {
            VEC_PUSH(scratch, unexplained, *gap);
            longest = gap->duration_ps > unexplained.items[longest].duration_ps ? unexplained.count - 1 : longest;
        }
    struct table_page page = table_query_run(scratch, TABLE_OF(gaps, unexplained), query);
    bool *is_kept = NEW_ARRAY(scratch, bool, unexplained.count);
    for (size_t i = 0; i < page.count; i++)
        is_kept[page.order[i]] = true;
    table->omitted_matches += page.total - page.count;
    if (!is_kept[longest])
        table->omitted_matches -=
            table_query_run(scratch, TABLE_OF_ROW(gaps, &unexplained.items[longest]), query).total;
    is_kept[longest] = true;
    size_t kept = 0;
    VEC_EACH (gap, table->rows)
        if (gap->cause || *is_kept++) {
            table->rows.items[kept++] = *gap;
        } else {
            builder->omitted_count++;
            builder->omitted_ps += gap->duration_ps;
        }
    table->rows.count = kept;
}

/* The rows point to `lasting`, which must outlive the table. Their texts and events may point into `texts` and into
 * the host. */
static void add_host_rows(struct gap_table_builder *builder, struct pool *texts, const struct host_time_breakdown *host,
                          const struct host_time_breakdown *lasting)
{
    struct gap_table *table = &builder->table;
    struct pool *pool = builder->keeper.pool, *scratch = pool_new(texts);
    interval_list idle = list_gaps(scratch, host, builder->query);
    struct gap_threshold threshold = find_threshold(scratch, builder, idle);
    if (threshold.least_ps)
        withdraw_explanations(builder, &threshold);
    if (builder->query.page)
        omit_unseen_rows(scratch, builder);
    struct gap_explain_task task = {.pool = texts};
    struct gap_classifier *classifier = gap_classifier_new(scratch, host);
    VEC_RESERVE(pool, table->rows,
                table->rows.count +
                    MIN(idle.count, builder->query.explained_only ? builder->query.most_explained : SIZE_MAX));
    VEC_EACH (gap, idle) {
        struct gap row = unexplained_gap(builder, lasting, *gap);
        bool is_explained = threshold_admits(&threshold, row.duration_ps);
        table->total_ps += row.duration_ps;
        if (is_explained) {
            row.class = gap_classify(classifier, *gap);
            VEC_PUSH(scratch, task.rows, table->rows.count);
        }
        if (is_explained || !builder->query.explained_only)
            VEC_PUSH(pool, table->rows, row);
    }
    builder->gap_count += idle.count;
    builder->explained_count += task.rows.count;
    task.gaps = table->rows.items;
    parallel_for((task.rows.count + GAPS_PER_TASK - 1) / GAPS_PER_TASK, explain_batch, &task);
    for (size_t i = 0; task.gaps && i < task.rows.count; i++) {
        struct gap *gap = &task.gaps[task.rows.items[i]];
        gap->cause = keeper_text(&builder->keeper, host->member, gap->cause);
        gap->step = keeper_text(&builder->keeper, host->member, gap->step);
        gap->doing = keeper_texts(&builder->keeper, host->member, gap->doing);
        gap->event = keeper_event(&builder->keeper, gap->event);
    }
    pool_free(scratch);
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

static void group_by_cause(struct pool *pool, struct gap_table_builder *builder)
{
    struct gap_table *table = &builder->table;
    struct map numbers = {0};
    VEC(gap_list) members = {0};
    VEC_EACH (gap, table->rows) {
        size_t number = map_number(pool, &numbers, gap->cause ? hash_text(gap->cause, 0) : 0);
        if (number >= members.count) {
            VEC_PUSH(pool, table->causes,
                     (struct gap_cause){.name = gap->cause ? gap->cause : UNEXPLAINED_GAPS,
                                        .activity = gap->activity,
                                        .count = gap->cause ? 0 : (int64_t)builder->omitted_count,
                                        .total_ps = gap->cause ? 0 : builder->omitted_ps,
                                        .period_ps = TIME_UNKNOWN,
                                        .other_ps = gap->cause ? 0 : TIME_UNKNOWN});
            VEC_PUSH(pool, members, (gap_list){0});
        }
        struct gap_cause *cause = &table->causes.items[number];
        cause->count++;
        cause->total_ps += gap->duration_ps;
        if (gap->duration_ps > cause->longest_ps) {
            cause->longest_ps = gap->duration_ps;
            cause->longest_start_ps = gap->start_ps;
            cause->longest_host = gap->host;
            cause->longest_event = gap->event;
            cause->longest = gap->cause ? gap : NULL;
        }
        if (gap->cause) {
            cause->other_ps += gap->other_ps;
            VEC_PUSH(pool, members.items[number], gap);
        }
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

static struct gap_table finish_table(struct gap_table_builder *builder)
{
    builder->table.unexplained = builder->gap_count - builder->explained_count;
    group_by_cause(builder->keeper.pool, builder);
    group_by_kind(builder->keeper.pool, &builder->table);
    return builder->table;
}

struct gap_table find_gaps(struct pool *pool, const struct time_breakdown *breakdown, struct gap_query query)
{
    struct gap_table_builder builder = {.keeper.pool = pool, .query = query};
    VEC_EACH (host, breakdown->hosts)
        add_host_rows(&builder, pool, host, host);
    return finish_table(&builder);
}

static void *measure_host(void *context, struct pool *scratch, const struct selection *one)
{
    (void)context;
    return time_breakdown_measure(scratch, one);
}

/* Copies what a gap's step and a cause's recurrence are found from. */
static const struct host_time_breakdown *keep_steps(struct result_keeper *keeper,
                                                    const struct host_time_breakdown *host)
{
    struct step_marks *marks = NEW(keeper->pool, struct step_marks);
    VEC_RESERVE(keeper->pool, marks->all, host->marks->all.count);
    VEC_EACH (mark, host->marks->all) {
        VEC_PUSH(keeper->pool, marks->all, *mark);
        VEC_LAST(marks->all).name = keeper_text(keeper, host->member, mark->name);
    }
    struct host_time_breakdown *kept = NEW(keeper->pool, struct host_time_breakdown);
    *kept = (struct host_time_breakdown){.member = host->member, .marks = marks, .steps.count = host->steps.count};
    return kept;
}

static void add_visited_host(void *context, struct pool *scratch, const struct selection *one, void *part)
{
    struct gap_table_builder *builder = context;
    const struct time_breakdown *breakdown = part;
    struct pool *texts = member_may_be_released(visited_member(one)) ? scratch : builder->keeper.pool;
    builder->has_devices |= breakdown->device_count > 0;
    VEC_EACH (host, breakdown->hosts)
        add_host_rows(builder, texts, host, keep_steps(&builder->keeper, host));
}

struct gap_table selection_gaps(struct pool *pool, const struct selection *selection, struct gap_query query,
                                bool *has_devices)
{
    struct gap_table_builder builder = {.keeper.pool = pool, .query = query, .follows_drift = true};
    hosts_visit(pool, selection,
                &(struct host_visitor){.map = measure_host, .add = add_visited_host, .context = &builder});
    *has_devices = builder.has_devices;
    return finish_table(&builder);
}
