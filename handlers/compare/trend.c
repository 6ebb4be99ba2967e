/* trend.c - the `trend` view: a few figures over a series of sessions, and where they shift. */
#include "handlers/common.h"
#include "handlers/compare/study.h"
#include "handlers/compare/trend_points.h"
#include "handlers/table.h"
#include "handlers/views.h"
#include "processing/analysis/compare/change_points.h"
#include "processing/base/sort.h"

enum { DEFAULT_LAST = 1000, MOST_LAST = 5000, NEAR_A_SHIFT = 5 };

#define DEFAULT_MIN_CHANGE 0.02
#define FIELD(member) offsetof(struct point, member)

static const struct column columns[] = {
    {"number", CELL_COUNT, FIELD(number)},
    {"name", CELL_NAME, FIELD(name)},
    {"session", CELL_TEXT, FIELD(session)},
    {"recorded", CELL_NUMBER, FIELD(metrics.recorded_s)},
    {"modified", CELL_NUMBER, FIELD(modified_s)},
    {"status", CELL_SEARCHED, FIELD(status)},
    {"host_count", CELL_NUMBER, FIELD(host_count)},
    {"device_count", CELL_NUMBER, FIELD(device_count)},
    {"step_source", CELL_TEXT, FIELD(step_source)},
    {"step_count", CELL_NUMBER, FIELD(step_count)},
    {"step_mean_ns", CELL_TIME, FIELD(metrics.step_mean_ps)},
    {"step_p50_ns", CELL_TIME, FIELD(metrics.step_p50_ps)},
    {"busy_share", CELL_NUMBER, FIELD(metrics.busy_share)},
    {"peak_bytes", CELL_NUMBER, FIELD(metrics.peak_bytes)},
    {"planned_bytes", CELL_NUMBER, FIELD(metrics.planned_bytes)},
    {"shifted", CELL_SEARCHED, FIELD(shifted)},
    {"remark", CELL_TEXT, FIELD(remark)},
};

static const struct column choice_columns[] = {
    {"name", CELL_NAME, offsetof(struct series_choice, name)},
    {"count", CELL_COUNT, offsetof(struct series_choice, count)},
};

static const struct column measures[] = {
    {"step_mean_ns", CELL_TIME, FIELD(metrics.step_mean_ps)},
    {"busy_share", CELL_NUMBER, FIELD(metrics.busy_share)},
    {"peak_bytes", CELL_NUMBER, FIELD(metrics.peak_bytes)},
    {"planned_bytes", CELL_NUMBER, FIELD(metrics.planned_bytes)},
};

/* One measure of the whole captures that have it. */
struct course {
    const char *measure;
    VEC(struct point *) points;
    VEC(double) values;
    level_list levels;
};

static double value_of(const struct point *point, const struct column *measure)
{
    const void *cell = (const char *)point + measure->offset;
    if (measure->type == CELL_NUMBER)
        return *(const double *)cell;
    return *(const wide_t *)cell == TIME_UNKNOWN ? NAN : (double)*(const wide_t *)cell / 1000;
}

static struct course follow(struct pool *pool, point_list points, const struct column *measure, double min_change)
{
    struct course course = {.measure = measure->key};
    VEC_EACH (point, points)
        if (point->is_whole && isfinite(value_of(point, measure))) {
            VEC_PUSH(pool, course.points, point);
            VEC_PUSH(pool, course.values, value_of(point, measure));
        }
    if (course.points.count == 0)
        return course;
    /* From 1% busy to 2% is a doubling, and no news. */
    bool is_share = measure->offset == FIELD(metrics.busy_share);
    course.levels = find_levels(pool, course.values.items, course.values.count,
                                (struct least_change){min_change, is_share ? min_change : 0});
    for (size_t i = 1; i < course.levels.count; i++) {
        struct point *first = course.points.items[course.levels.items[i].from];
        first->shifted = first->shifted ? text_format(pool, "%s %s", first->shifted, measure->key) : measure->key;
    }
    return course;
}

static void write_levels(struct buffer *out, const struct course *course)
{
    VEC_EACH (level, course->levels) {
        json_open(out, NULL, '{');
        json_add_text(out, "measure", course->measure);
        json_add_integer(out, "first", course->points.items[level->from]->number);
        json_add_integer(out, "last", course->points.items[level->to - 1]->number);
        json_add_integer(out, "count", (int64_t)(level->to - level->from));
        json_add_number(out, "median", level->median);
        json_close(out, '}');
    }
}

/* A capture beside a shift may straddle it, or be an outlier. This is the most typical of those near one end. */
static const struct point *typical_of(const struct course *course, const struct level *level, bool at_end)
{
    size_t best = at_end ? level->to - 1 : level->from;
    for (size_t away = 1; away < MIN(level->to - level->from, NEAR_A_SHIFT); away++) {
        size_t at = at_end ? level->to - 1 - away : level->from + away;
        if (fabs(course->values.items[at] - level->median) < fabs(course->values.items[best] - level->median))
            best = at;
    }
    return course->points.items[best];
}

static void write_shift(struct buffer *out, const struct course *course, const struct level *after)
{
    const struct level *before = after - 1;
    const struct point *first = course->points.items[after->from];
    json_open(out, NULL, '{');
    json_add_text(out, "measure", course->measure);
    json_add_integer(out, "number", first->number);
    json_add_text(out, "name", first->name);
    json_add_integer(out, "previous_number", course->points.items[before->to - 1]->number);
    json_add_number(out, "before", before->median);
    json_add_number(out, "after", after->median);
    json_add_number(out, "change_share", before->median > 0 ? (after->median - before->median) / before->median : NAN);
    json_open(out, "link", '{');
    json_add_text(out, "session", typical_of(course, after, false)->session);
    json_add_text(out, "view", "compare");
    json_add_text(out, "baseline", typical_of(course, before, true)->session);
    json_close(out, '}');
    json_close(out, '}');
}

static void write_courses(struct buffer *out, point_list points, const struct course *courses)
{
    json_open(out, "levels", '[');
    for (size_t i = 0; i < COUNT_OF(measures); i++)
        write_levels(out, &courses[i]);
    json_close(out, ']');
    json_open(out, "shifts", '[');
    VEC_EACH (point, points)
        for (const struct course *course = courses; point->shifted && course < courses + COUNT_OF(measures); course++)
            VEC_EACH (level, course->levels)
                if (level->from && course->points.items[level->from] == point)
                    write_shift(out, course, level);
    json_close(out, ']');
}

static void add_notes(struct pool *pool, point_list points, text_list *notes)
{
    const struct point *first = NULL, *other_size = NULL, *other_source = NULL;
    size_t whole = 0;
    VEC_EACH (point, points) {
        whole += point->is_whole;
        if (!point->is_whole || !point->metrics.step_count)
            continue;
        first = first ? first : point;
        if (!other_size && (point->host_count != first->host_count || point->device_count != first->device_count))
            other_size = point;
        if (!other_source && point->metrics.step_source != first->metrics.step_source)
            other_source = point;
    }
    if (whole < FEWEST_FOR_A_SHIFT)
        VEC_PUSH(pool, *notes,
                 text_format(pool, "It takes %d whole captures to tell a shift from noise, and this series has %zu.",
                             FEWEST_FOR_A_SHIFT, whole));
    if (other_size)
        VEC_PUSH(pool, *notes,
                 text_format(pool,
                             "Not all captures have the same number of hosts and devices. The first to differ is %s.",
                             other_size->name));
    if (other_source)
        VEC_PUSH(pool, *notes,
                 text_format(pool,
                             "Steps are marked in some captures and inferred in others, so they may not span the same "
                             "work. The first to differ is %s.",
                             other_source->name));
}

static bool is_newer(const void *members, uint32_t a, uint32_t b)
{
    int64_t a_s = ((const struct series_member *)members)[a].modified_s;
    int64_t b_s = ((const struct series_member *)members)[b].modified_s;
    return a_s != b_s ? a_s > b_s : a > b;
}

/* They stay in their order. */
static member_list keep_newest(struct pool *pool, member_list members, size_t count)
{
    const uint32_t *order = sorted_order(pool, members.count, is_newer, members.items);
    member_list kept = {0};
    for (uint32_t i = 0; i < members.count; i++)
        if (count >= members.count || is_newer(members.items, i, order[count]))
            VEC_PUSH(pool, kept, members.items[i]);
    return kept;
}

void handle_trend(struct request *request)
{
    struct pool *pool = request->pool;
    struct buffer *out = &request->body;
    size_t last = (size_t)request_integer(request, "last", DEFAULT_LAST, 1, MOST_LAST);
    double min_change = parse_limit(request_text(request, "min_change"), "min_change");
    min_change = isnan(min_change) ? DEFAULT_MIN_CHANGE : min_change;
    table_paging(request); /* a bad one fails before anything is read */

    struct series_index index = series_list(pool, request->catalog);
    const char *series = series_resolve(pool, request->catalog, &index, request_text(request, "series"));
    member_list members = series_members(pool, &index, series);
    point_list points = points_read(request, keep_newest(pool, members, last));
    struct course courses[COUNT_OF(measures)];
    for (size_t i = 0; i < COUNT_OF(measures); i++)
        courses[i] = follow(pool, points, &measures[i], min_change);
    if (!table_begin(request, "trend", TABLE_OF(columns, points, NULL)))
        return;

    text_list notes = {0};
    if (members.count > points.count)
        VEC_PUSH(pool, notes,
                 text_format(pool, "These are the %zu captures of %zu that were written last.", points.count,
                             members.count));
    add_notes(pool, points, &notes);
    json_add_text(out, "series", series);
    table_write_rows(out, "choices", TABLE_OF(choice_columns, index.choices, NULL), SIZE_MAX);
    json_add_number(out, "min_change_share", min_change);
    write_courses(out, points, courses);
    write_texts(out, "notes", notes);
    if (points.count == 0)
        json_add_text(out, "unavailable", "No capture was found. `ridgeline capture --every` records a series.");
    json_close(out, '}');
}
