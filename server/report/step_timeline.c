#include "server/report/step_timeline.h"

#include <math.h>
#include <stdlib.h>

#include "handlers/common_parameters.h"
#include "handlers/power/power_inputs.h"
#include "handlers/selection_parameters.h"
#include "processing/aggregate/host_visit.h"
#include "processing/analysis/power/tracks.h"
#include "processing/analysis/timeline/excerpt.h"
#include "processing/analysis/timeline/track_listing.h"
#include "processing/base/sort.h"

enum {
    MOST_DRAWN_HOSTS = 8,
    MOST_ROWS = 200000,
    TRACK_LIST_BYTES = 200 << 10,
    EXCERPT_BYTES = STEP_TIMELINE_BYTES - TRACK_LIST_BYTES,
    LEAST_BUCKETS = 2048, /* with fewer, gaps would show between them on a screen, so the range is narrowed instead */
    NARROWING_FACTOR = 4,
    MOST_ATTEMPTS = 12,
    MARGIN_PARTS = 10, /* the range has this fraction of the step more at each end */
};

static int64_t time_at(const json_t *value, const char *path)
{
    const char *text = reply_text(value, path);
    wide_t ps;
    return text && decimal_parse(str_of(text), 3, &ps) ? (int64_t)ps : 0;
}

/* Returns the step whose length is nearest to the median, or NULL. The first step often holds warm-up, so of equally
 * near steps the later one wins. */
static const json_t *typical_step(const json_t *overview)
{
    const json_t *rows = reply_member(overview, str_of("steps.rows")), *best = NULL;
    int64_t median_ps = time_at(overview, "steps.p50_ns"), best_ps = INT64_MAX;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        int64_t distance_ps = llabs(time_at(json_array_get(rows, i), "duration_ns") - median_ps);
        if (distance_ps <= best_ps) {
            best = json_array_get(rows, i);
            best_ps = distance_ps;
        }
    }
    return best;
}

static struct interval range_to_draw(struct step_timeline_sources sources, const json_t *step)
{
    struct interval range = {time_at(sources.overview, "window.start_ns"), time_at(sources.overview, "window.end_ns")};
    int64_t duration_ps = time_at(sources.timeline, "duration_ns");
    if (step) {
        int64_t start_ps = time_at(step, "start_ns"), length_ps = time_at(step, "duration_ns");
        range = (struct interval){MAX(0, start_ps - length_ps / MARGIN_PARTS),
                                  MIN(duration_ps, start_ps + length_ps + length_ps / MARGIN_PARTS)};
    }
    if (range.end_ps <= range.start_ps)
        range = (struct interval){0, duration_ps};
    /* A range excludes its end, and the session's last instant lies there. */
    range.end_ps += range.end_ps >= duration_ps;
    return range;
}

/* Returns the ids of all the selected hosts if they are few, and otherwise of the first and the straggler. */
static const char *hosts_to_draw(struct pool *pool, struct step_timeline_sources sources)
{
    const json_t *selected = reply_member(sources.overview, str_of("environment.hosts"));
    const json_t *hosts = reply_member(sources.timeline, str_of("hosts"));
    const char *straggler = reply_text(sources.hosts, "straggler");
    size_t count = json_array_size(selected);
    struct map names = {0};
    for (size_t i = 0; i < (count <= MOST_DRAWN_HOSTS ? count : 1); i++) {
        const json_t *name = json_object_get(json_array_get(selected, i), "name");
        map_number(pool, &names, hash_text(json_scalar_text(name).data, 0));
    }
    if (straggler)
        map_number(pool, &names, hash_text(straggler, 0));
    struct buffer ids = {.pool = pool};
    for (size_t i = 0; i < json_array_size(hosts); i++) {
        const json_t *host = json_array_get(hosts, i);
        if (map_get(&names, hash_text(json_scalar_text(json_object_get(host, "name")).data, 0)))
            buffer_add_format(&ids, "%s%s", ids.size ? "," : "", reply_text(host, "id"));
    }
    return ids.size ? buffer_text(&ids) : "0";
}

/* The request comes first, so that the handler can find the rest. */
struct excerpt_request {
    struct request request;
    struct excerpt excerpt;
};

static void add_host(void *context, struct pool *scratch, const struct selection *one, void *part)
{
    (void)part;
    struct excerpt_request *task = context;
    track_list tracks = tracks_lay_out(scratch, one);
    power_add_tracks(scratch, one, request_power_alignment(&task->request), &tracks);
    tracks_sort_for_display(tracks);
    VEC_EACH (track, tracks)
        excerpt_add_track(&task->excerpt, scratch, *track);
}

static void handle_excerpt(struct request *request)
{
    struct excerpt_request *task = (struct excerpt_request *)request;
    struct selection selection = request_timeline_selection(request);
    /* A request is run again if its files change or its hosts do not fit in memory. */
    task->excerpt = (struct excerpt){.pool = task->excerpt.pool, .range = task->excerpt.range, .most_rows = MOST_ROWS};
    request_power_alignment(request);
    hosts_visit(request->pool, &selection, &(struct host_visitor){.add = add_host, .context = task});
}

/* Each time and index is the difference from the one before it, which compresses far better. The names that a lane
 * uses are numbered anew, as `numbers` records, so that the names of merged events are left out. */
static void write_lane(struct buffer *out, const struct excerpt *excerpt, const struct excerpt_track *track,
                       const excerpt_lane *lane, struct map *numbers)
{
    struct excerpt_row previous = {.start_ps = excerpt->range.start_ps};
    json_open(out, NULL, '[');
    VEC_EACH (row, *lane) {
        json_add_integer(out, NULL, row->start_ps - previous.start_ps);
        if (track->is_counter) {
            json_add_number(out, NULL, row->least);
            json_add_number(out, NULL, row->greatest);
            json_add_number(out, NULL, row->last);
        } else {
            json_add_integer(out, NULL, (int64_t)row->index - previous.index);
            json_add_integer(out, NULL, (int64_t)map_number(out->pool, numbers, row->name));
            json_add_integer(out, NULL, row->duration_ps);
            json_add_integer(out, NULL, row->count);
            json_add_integer(out, NULL, row->others_ps);
        }
        previous = *row;
    }
    json_close(out, ']');
}

static void write_names(struct buffer *out, const struct excerpt *excerpt, const struct map *numbers)
{
    const struct excerpt_name **used = NEW_ARRAY(out->pool, const struct excerpt_name *, numbers->count);
    for (size_t i = 0; i < excerpt->names.count; i++)
        if (map_get(numbers, i))
            used[map_get(numbers, i) - 1] = &excerpt->names.items[i];
    json_open(out, "names", '[');
    for (size_t i = 0; i < numbers->count; i++) {
        json_open(out, NULL, '[');
        json_add_text(out, NULL, used[i]->text);
        json_add_text(out, NULL, kind_name(used[i]->kind));
        json_add_text(out, NULL, activity_name(used[i]->activity));
        json_close(out, ']');
    }
    json_close(out, ']');
}

static struct str write_excerpt(struct pool *pool, const struct excerpt *excerpt, const json_t *step, bool is_part)
{
    struct buffer text = {.pool = pool}, *out = &text;
    struct map numbers = {0};
    json_open(out, NULL, '{');
    json_add_ns(out, "start_ns", excerpt->range.start_ps);
    json_add_ns(out, "end_ns", excerpt->range.end_ps);
    json_add_ns(out, "bucket_ns", excerpt->bucket_ps);
    json_add_bool(out, "is_part", is_part);
    json_add_integer(out, "omitted_count", excerpt->omitted_count);
    if (step) {
        json_open(out, "step", '{');
        json_add_text(out, "name", reply_text(step, "name"));
        json_add_ns(out, "start_ns", time_at(step, "start_ns"));
        json_add_ns(out, "duration_ns", time_at(step, "duration_ns"));
        json_close(out, '}');
    }
    json_open(out, "tracks", '[');
    VEC_EACH (track, excerpt->tracks) {
        json_open(out, NULL, '{');
        json_add_text(out, "id", track->id);
        json_add_bool(out, "is_counter", track->is_counter);
        json_add_number(out, "before", track->value_before);
        json_open(out, "lanes", '[');
        VEC_EACH (lane, track->lanes)
            write_lane(out, excerpt, track, lane, &numbers);
        json_close(out, ']');
        json_close(out, '}');
    }
    json_close(out, ']');
    write_names(out, excerpt, &numbers);
    json_close(out, '}');
    return buffer_str(out);
}

/* Returns false if the excerpt would fit only with fewer than LEAST_BUCKETS buckets. */
static bool add_excerpt(struct report_builder *builder, struct excerpt *excerpt, const json_t *step, bool is_part)
{
    while (excerpt->bucket_ps <= (excerpt->range.end_ps - excerpt->range.start_ps) / LEAST_BUCKETS) {
        struct pool *scratch = pool_new(builder->pool);
        struct report_answer answer = {"excerpt", .reply = write_excerpt(scratch, excerpt, step, is_part),
                                       .stays_whole = true};
        bool fits = report_file_add(builder->file, answer, EXCERPT_BYTES);
        pool_free(scratch);
        if (fits || !excerpt_shrink(excerpt, excerpt->row_count * 2 / 3))
            return fits;
    }
    return false;
}

/* Returns a part of the excerpt's range, around the place where its events are most crowded. */
static struct interval crowded_part(const struct excerpt *excerpt)
{
    struct interval range = excerpt->range;
    struct excerpt_row crowded = {.start_ps = range.start_ps};
    VEC_EACH (track, excerpt->tracks)
        VEC_EACH (lane, track->lanes)
            VEC_EACH (row, *lane)
                crowded = row->count > crowded.count ? *row : crowded;
    int64_t length_ps = MAX(1, (range.end_ps - range.start_ps) / NARROWING_FACTOR);
    int64_t start_ps = MAX(range.start_ps, MIN(crowded.start_ps - length_ps / 2, range.end_ps - length_ps));
    return (struct interval){start_ps, start_ps + length_ps};
}

struct event_candidate {
    const char *track;
    const struct excerpt_row *row;
    size_t position;
    bool is_longest_of_name;
};

static int compare_candidates(const void *a, const void *b)
{
    const struct event_candidate *first = a, *second = b;
    if (first->is_longest_of_name != second->is_longest_of_name)
        return first->is_longest_of_name ? -1 : 1;
    if (first->row->duration_ps != second->row->duration_ps)
        return first->row->duration_ps > second->row->duration_ps ? -1 : 1;
    return (first->position > second->position) - (first->position < second->position);
}

/* The longest event of each name comes first, and then the other events, longest first. */
static text_list events_to_describe(struct pool *pool, const struct excerpt *excerpt)
{
    enum { MOST_EVENTS = 1000 };
    VEC(struct event_candidate) candidates = {0};
    VEC_EACH (track, excerpt->tracks)
        for (size_t lane = 0; lane < track->lanes.count && !track->is_counter; lane++)
            VEC_EACH (row, track->lanes.items[lane])
                VEC_PUSH(pool, candidates, (struct event_candidate){track->id, row, candidates.count, false});
    VEC_SORT(candidates, compare_candidates);
    struct map names = {0};
    VEC_EACH (each, candidates)
        each->is_longest_of_name = map_claim(pool, &names, each->row->name)->value++ == 0;
    VEC_SORT(candidates, compare_candidates);
    text_list ids = {0};
    for (size_t i = 0; i < MIN(candidates.count, MOST_EVENTS); i++)
        VEC_PUSH(pool, ids, text_format(pool, "%s-%u", candidates.items[i].track, candidates.items[i].row->index));
    return ids;
}

text_list step_timeline_add(struct report_builder *builder, struct step_timeline_sources sources)
{
    const struct view_interface interface = {.parameters = PARAMETERS(&hosts_parameter)};
    const struct route route = {"excerpt", handle_excerpt, &interface, .need = NEEDS_SESSION};
    struct pool *pool = builder->pool;
    parameter_list hosts = {0};
    VEC_PUSH(pool, hosts, (struct parameter){hosts_parameter.name, hosts_to_draw(pool, sources)});
    struct error err;
    struct str tracks = report_builder_ask(builder, pool, "timeline", hosts, &err);
    if (!tracks.size)
        fail_with(&err);
    if (!report_file_add(builder->file, (struct report_answer){"timeline", .reply = tracks}, TRACK_LIST_BYTES))
        fail(ERR_LIMIT, "the list of hosts and tracks does not fit in a report");

    const json_t *step = typical_step(sources.overview);
    struct interval range = range_to_draw(sources, step);
    for (unsigned attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        struct pool *scratch = pool_new(pool);
        struct excerpt_request task = {{.pool = pool_new(scratch)}, {.pool = scratch, .range = range}};
        report_builder_run(builder, &route, hosts, &task.request);
        pool_free(task.request.pool);
        if (!task.excerpt.row_count && attempt == 0)
            return (text_list){0};
        if (task.excerpt.row_count && add_excerpt(builder, &task.excerpt, step, attempt > 0)) {
            VEC_PUSH(pool, builder->description.pages, "timeline");
            return events_to_describe(pool, &task.excerpt);
        }
        range = crowded_part(&task.excerpt);
        pool_free(scratch);
    }
    VEC_PUSH(pool, builder->description.notes, "The timeline is left out, because it has too many events at once.");
    return (text_list){0};
}
