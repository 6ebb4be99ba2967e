/* timeline.c - the `timeline` view. */
#include "handlers/common.h"
#include "handlers/power_inputs.h"
#include "handlers/views.h"
#include "processing/analysis/derived.h"
#include "processing/analysis/power/tracks.h"
#include "processing/base/sort.h"
#include "processing/model/buckets.h"

struct preparing {
    const struct scope *scope;
    size_t host_count; /* the first tasks derive this many hosts' tracks; the others lay out `tracks` */
    track_list tracks;
};

static void prepare(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const struct preparing *preparing = context;
    if (index < preparing->host_count)
        host_derived_tracks(preparing->scope->hosts.items[index]->host);
    else
        track_lanes(preparing->tracks.items[index - preparing->host_count].track);
}

static int compare_sizes(const void *a, const void *b)
{
    return COMPARE(((const struct session_track *)b)->track->count, ((const struct session_track *)a)->track->count);
}

/* Lays out the files' tracks while the others are derived, and then those. Large tracks go first, to even the load. */
static track_list prepare_tracks(const struct request *request, const struct scope *scope)
{
    struct preparing preparing = {.scope = scope};
    for (int with_derived = 0; with_derived < 2; with_derived++) {
        preparing.host_count = with_derived ? 0 : scope->hosts.count;
        preparing.tracks = select_tracks(request, scope, "tracks", with_derived);
        VEC_SORT(preparing.tracks, compare_sizes);
        parallel_for(preparing.host_count + preparing.tracks.count, prepare, &preparing);
    }
    return preparing.tracks;
}

/* From the whole to the part: steps, programs, scopes, ops, then the streams that ran them. */
static int reading_rank(const struct track *track)
{
    static const int ranks[ROLE_COUNT] = {
        [ROLE_STEPS] = 0,  [ROLE_MODULES] = 1, [ROLE_OPS] = 3,     [ROLE_STREAM] = 3,  [ROLE_ASYNC_OPS] = 4,
        [ROLE_THREAD] = 5, [ROLE_NOTES] = 6,   [ROLE_COUNTER] = 7, [ROLE_OUTLIERS] = 8};
    return ranks[track->role];
}

static int compare_reading_order(const void *a, const void *b)
{
    const struct session_track *x = a, *y = b;
    if (x->member != y->member)
        return COMPARE(x->member->number, y->member->number);
    if (x->track->process != y->track->process)
        return COMPARE(x->track->process->number, y->track->process->number);
    if (reading_rank(x->track) != reading_rank(y->track))
        return reading_rank(x->track) - reading_rank(y->track);
    if (x->track->label_table != y->track->label_table)
        return track_is_computed(x->member->host, x->track) ? -1 : 1;
    if (x->track->is_logged != y->track->is_logged)
        return x->track->is_logged ? 1 : -1;
    return COMPARE(x->track->number, y->track->number);
}

static void write_counter_range(struct buffer *out, const struct track *track)
{
    struct block_summary range = COUNTER_SUMMARY_EMPTY;
    for (size_t i = 0; i < track->count; i++)
        summary_add_range(&range, track->values[i], track->values[i]);
    json_number(out, "min", range.least);
    json_number(out, "max", range.greatest);
    json_text(out, "unit", text_ends_any_case(track->name, "(bytes)") ? "bytes" : NULL);
}

static const char *process_id(struct pool *pool, const struct session_host *member, const struct process *process)
{
    return process ? text_format(pool, "%u-p%u", member->number, process->number) : NULL;
}

static void write_track(struct buffer *out, const struct session_host *member, const struct track *track)
{
    bool leads = false;
    VEC_EACH (lead, host_devices(member->host)->lead_threads)
        leads |= *lead == track;
    json_open(out, NULL, '{');
    json_text(out, "id", track_id(out->pool, member, track));
    json_text(out, "host", member->name);
    json_text(out, "process", track->process->name);
    json_text(out, "process_id", process_id(out->pool, member, track->process));
    json_text(out, "name", track->name);
    json_bool(out, "derived", track->derived);
    json_text(out, "role", role_name(track->role));
    json_bool(out, "device", track->process->is_device);
    json_bool(out, "lead", leads);
    json_integer(out, "lanes", (int64_t)track_lanes(track)->count);
    json_integer(out, "event_count", (int64_t)track->count);
    json_ns(out, "busy_ns", track_lanes(track)->busy_ps);
    if (track->role == ROLE_COUNTER)
        write_counter_range(out, track);
    json_close(out, '}');
}

static void write_hosts(struct buffer *out, const struct scope *scope)
{
    const struct session *session = scope->session;
    bool *is_shown = NEW_ARRAY(out->pool, bool, session->host_count);
    VEC_EACH (member, scope->hosts)
        is_shown[(*member)->number] = true;
    json_open(out, "hosts", '[');
    for (const struct session_host *member = session->hosts; member < session->hosts + session->host_count; member++) {
        const struct host *outline = member_outline(member);
        if (!outline)
            continue;
        json_open(out, NULL, '{');
        json_text(out, "name", member->name);
        json_integer(out, "number", member->number);
        json_bool(out, "shown", is_shown[member->number]);
        json_text(out, "file", member->file_name);
        json_text(out, "format", outline->reader->format);
        json_ns(out, "clock_offset_ns", session_clock_offset_ps(session, member));
        json_open(out, "devices", '[');
        VEC_EACH (device, host_devices(outline)->all)
            json_text(out, NULL, device->name);
        json_close(out, ']');
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void write_blind_ranges(struct buffer *out, const struct scope *scope)
{
    json_open(out, "blind_ranges", '[');
    VEC_EACH (each, scope->hosts) {
        const struct session_host *member = *each;
        VEC_EACH (range, member->host->blind_ranges) {
            json_open(out, NULL, '{');
            json_text(out, "host", member->name);
            json_text(out, "process_id", process_id(out->pool, member, range->process));
            json_ns(out, "start_ns", range->start_ps + member->offset_ps);
            json_ns(out, "end_ns", range->end_ps + member->offset_ps);
            json_close(out, '}');
        }
    }
    json_close(out, ']');
}

/* From the first event of the devices' tracks to the last. The CPU's threads do not tell, since they hold more. */
static void write_work(struct buffer *out, const struct scope *scope)
{
    struct window work = {INT64_MAX, INT64_MIN};
    VEC_EACH (member, scope->hosts)
        VEC_EACH (device, host_devices((*member)->host)->all)
            VEC_EACH (track, device->tracks)
                if (!device->is_cpu && (*track)->count) {
                    work.start_ps = MIN(work.start_ps, (*track)->survey.first_ps + (*member)->offset_ps);
                    work.end_ps = MAX(work.end_ps, (*track)->survey.last_ps + (*member)->offset_ps);
                }
    if (work.start_ps > work.end_ps) {
        json_null(out, "work");
        return;
    }
    json_open(out, "work", '{');
    json_ns(out, "start_ns", work.start_ps);
    json_ns(out, "end_ns", work.end_ps);
    json_close(out, '}');
}

static bool has_programs(const struct session *session)
{
    for (const struct session_host *member = session->hosts; member < session->hosts + session->host_count; member++)
        if (member_outline(member) && member_outline(member)->programs.count)
            return true;
    return false;
}

static bool is_partial(const struct session *session)
{
    for (const struct session_host *member = session->hosts; member < session->hosts + session->host_count; member++)
        if (member_outline(member) && host_is_partial(member_outline(member)))
            return true;
    return false;
}

void handle_timeline(struct request *request)
{
    const struct session *session = request->session;
    struct buffer *out = &request->body;
    struct scope scope = select_scope(request);
    track_list tracks = prepare_tracks(request, &scope);
    power_add_tracks(request->pool, &scope, request_power_placement(request), &tracks);
    VEC_SORT(tracks, compare_reading_order);

    int64_t event_count = 0, max_level = 0;
    VEC_EACH (each, tracks)
        event_count += each->track->derived || each->track->role == ROLE_COUNTER ? 0 : (int64_t)each->track->count;
    while (session->duration_ps >> (max_level + TILE_BITS + 1) > 0)
        max_level++;

    json_open(out, NULL, '{');
    json_text(out, "id", session->id);
    json_text(out, "name", session->name);
    json_text(out, "version", session->version);
    json_ns(out, "duration_ns", session->duration_ps);
    json_integer(out, "event_count", event_count);
    json_bool(out, "has_programs", has_programs(session));
    json_bool(out, "partial", is_partial(session));
    json_open(out, "focus", '{');
    json_ns(out, "start_ns", session->dense_start_ps);
    json_ns(out, "end_ns", session->dense_end_ps);
    json_close(out, '}');
    write_work(out, &scope);
    json_integer(out, "max_level", max_level);
    write_hosts(out, &scope);
    json_open(out, "tracks", '[');
    VEC_EACH (each, tracks)
        write_track(out, each->member, each->track);
    json_close(out, ']');
    write_blind_ranges(out, &scope);
    write_diagnostics(out, session);
    if (tracks.count == 0 && scope.hosts.count)
        json_text(out, "unavailable",
                  "The capture holds no events. Check that the work ran between the profiler's start and its stop.");
    json_close(out, '}');
}
