/* trend.c - the `trend` view. */
#include "handlers/compare/trend_loading.h"
#include "handlers/reply_fields.h"
#include "handlers/table_output.h"
#include "handlers/views.h"

#define DEFAULT_MIN_CHANGE 0.02

static const struct parameter_spec series_parameter = {
    .name = "series",
    .type = PARAMETER_TEXT,
    .meaning = "A folder, as it appears in the names of sessions, or the id or name of a session in that folder.",
    .default_note = "the series of the newest session",
};

static const struct parameter_spec last_parameter = {
    .name = "last",
    .type = PARAMETER_INTEGER,
    .meaning = "Only this many of the captures that were written last.",
    .least = 1,
    .most = 5000,
    .fallback = 1000,
};

static const struct parameter_spec min_change_parameter = {
    .name = "min_change",
    .type = PARAMETER_PERCENTAGE,
    .meaning =
        "The least shift, as a percentage of the level before it. The busy share must also shift by that many points.",
    .default_note = "`2%`",
};

const struct view_interface trend_interface = {
    .parameters = PARAMETERS(TABLE_GROUP, MARKERS_GROUP, &series_parameter, &last_parameter, &min_change_parameter),
    .tables = TABLES({TABLE_trend, "rows[]", NULL}, {TABLE_trend_choices, "choices[]", NULL}),
};

static void write_level(struct buffer *out, const struct trend_stretch *level)
{
    json_open(out, NULL, '{');
    json_add_text(out, "measure", level->measure);
    json_add_integer(out, "first", level->first->number);
    json_add_integer(out, "last", level->last->number);
    json_add_integer(out, "count", (int64_t)level->count);
    json_add_number(out, "median", level->median);
    json_close(out, '}');
}

static void write_shift(struct buffer *out, const struct trend_shift *shift)
{
    json_open(out, NULL, '{');
    json_add_text(out, "measure", shift->measure);
    json_add_integer(out, "number", shift->first->number);
    json_add_text(out, "name", shift->first->name);
    json_add_integer(out, "previous_number", shift->previous->number);
    json_add_number(out, "before", shift->before);
    json_add_number(out, "after", shift->after);
    json_add_number(out, "change_share", shift->change_share);
    json_add_bool(out, "is_gradual", shift->is_gradual);
    json_open(out, "link", '{');
    json_add_text(out, "session", shift->typical_after->session);
    json_add_text(out, "view", "compare");
    json_add_text(out, "baseline", shift->typical_before->session);
    json_close(out, '}');
    json_close(out, '}');
}

static void write_result(struct buffer *out, const struct trend_result *result)
{
    json_open(out, "levels", '[');
    VEC_EACH (level, result->levels)
        write_level(out, level);
    json_close(out, ']');
    json_open(out, "shifts", '[');
    VEC_EACH (shift, result->shifts)
        write_shift(out, shift);
    json_close(out, ']');
}

void handle_trend(struct request *request)
{
    struct pool *pool = request->pool;
    struct buffer *out = &request->body;
    size_t last = (size_t)parameter_integer(request, &last_parameter);
    double min_change = parameter_share(request, &min_change_parameter);
    min_change = isnan(min_change) ? DEFAULT_MIN_CHANGE : min_change;
    request_paging(request); /* so that a bad value fails before any capture is read */

    struct series_index index = series_list(pool, request->catalog);
    const char *series = series_resolve(pool, request->catalog, &index, parameter_text(request, &series_parameter));
    series_member_list members = series_members(pool, &index, series);
    trend_points points = trend_load_points(request, series_keep_newest(pool, members, last));
    struct trend_result result = trend_find_shifts(pool, points, min_change);
    if (!table_begin(request, "trend", TABLE_OF(trend, points)))
        return;

    text_list notes = {0};
    if (members.count > points.count)
        VEC_PUSH(pool, notes,
                 text_format(pool, "These are the %zu captures of %zu that were written last.", points.count,
                             members.count));
    trend_add_notes(pool, points, &notes);
    json_add_text(out, "series", series);
    table_write_rows(out, "choices", TABLE_OF(trend_choices, index.choices), SIZE_MAX);
    json_add_number(out, "min_change_share", min_change);
    write_result(out, &result);
    write_texts(out, "notes", notes);
    if (points.count == 0)
        json_add_text(out, "unavailable", "No capture was found. `ridgeline capture --every` records a series.");
    json_close(out, '}');
}
