/* timeline.c - the `timeline` view. */
#include "handlers/common.h"
#include "handlers/power/power_inputs.h"
#include "handlers/views.h"
#include "processing/aggregate/host_info.h"
#include "processing/analysis/power/tracks.h"
#include "processing/base/sort.h"
#include "processing/derive/derived_tracks.h"
#include "processing/model/buckets.h"
#include "processing/model/cursor.h"

struct preparing {
    const struct selection *selection;
    size_t host_count; /* the first tasks derive this many hosts' tracks; the others lay out `tracks` */
    track_list tracks;
};

static void prepare(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const struct preparing *preparing = context;
    if (index < preparing->host_count)
        host_derived_tracks(preparing->selection->hosts.items[index]->host);
    else
        track_lanes(preparing->tracks.items[index - preparing->host_count].track);
}

static int compare_sizes(const void *a, const void *b)
{
    return COMPARE(((const struct session_track *)b)->track->count, ((const struct session_track *)a)->track->count);
}

/* Lays out the files' tracks while the others are derived, and then those. Large tracks go first, to even the load. */
static track_list prepare_tracks(const struct request *request, const struct selection *selection)
{
    struct preparing preparing = {.selection = selection};
    for (int with_derived = 0; with_derived < 2; with_derived++) {
        preparing.host_count = with_derived ? 0 : selection->hosts.count;
        preparing.tracks = select_tracks(request, selection, "tracks", with_derived);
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
        summary_add_range(&range, counter_point_at(track, i).value, counter_point_at(track, i).value);
    json_add_number(out, "min", range.least);
    json_add_number(out, "max", range.greatest);
    json_add_text(out, "unit", text_ends_any_case(track->name, "(bytes)") ? "bytes" : NULL);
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
    json_add_text(out, "id", track_id(out->pool, member, track));
    json_add_text(out, "host", member->name);
    json_add_text(out, "process", track->process->name);
    json_add_text(out, "process_id", process_id(out->pool, member, track->process));
    json_add_text(out, "name", track->name);
    json_add_bool(out, "derived", track->derived);
    json_add_text(out, "role", role_name(track->role));
    json_add_bool(out, "device", track->process->is_device);
    json_add_bool(out, "lead", leads);
    json_add_integer(out, "lanes", (int64_t)track_lanes(track)->count);
    json_add_integer(out, "event_count", (int64_t)track->count);
    json_add_ns(out, "busy_ns", track_lanes(track)->busy_ps);
    if (track->role == ROLE_COUNTER)
        write_counter_range(out, track);
    json_close(out, '}');
}

static void write_hosts(struct buffer *out, const struct selection *selection)
{
    const struct session *session = selection->session;
    bool *is_shown = NEW_ARRAY(out->pool, bool, session->host_count);
    VEC_EACH (member, selection->hosts)
        is_shown[(*member)->number] = true;
    json_open(out, "hosts", '[');
    for (const struct session_host *member = session->hosts; member < session->hosts + session->host_count; member++) {
        const struct host_info *info = member_info(member);
        if (!info)
            continue;
        json_open(out, NULL, '{');
        json_add_text(out, "name", member->name);
        json_add_integer(out, "number", member->number);
        json_add_bool(out, "shown", is_shown[member->number]);
        json_add_text(out, "file", member->file_name);
        json_add_text(out, "format", info->format);
        json_add_ns(out, "clock_offset_ns", session_clock_offset_ps(session, member));
        json_open(out, "devices", '[');
        VEC_EACH (device, info->devices->all)
            json_add_text(out, NULL, device->name);
        json_close(out, ']');
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void write_blind_ranges(struct buffer *out, const struct selection *selection)
{
    json_open(out, "blind_ranges", '[');
    VEC_EACH (each, selection->hosts) {
        const struct session_host *member = *each;
        VEC_EACH (range, member->host->blind_ranges) {
            json_open(out, NULL, '{');
            json_add_text(out, "host", member->name);
            json_add_text(out, "process_id", process_id(out->pool, member, range->process));
            json_add_ns(out, "start_ns", range->start_ps + member->offset_ps);
            json_add_ns(out, "end_ns", range->end_ps + member->offset_ps);
            json_close(out, '}');
        }
    }
    json_close(out, ']');
}

/* From the first event of the devices' tracks to the last. The CPU's threads do not tell, since they hold more. */
static void write_work(struct buffer *out, const struct selection *selection)
{
    struct interval work = {INT64_MAX, INT64_MIN};
    VEC_EACH (member, selection->hosts)
        VEC_EACH (device, host_devices((*member)->host)->all)
            VEC_EACH (track, device->tracks)
                if (!device->is_cpu && (*track)->count) {
                    work.start_ps = MIN(work.start_ps, (*track)->stats.first_ps + (*member)->offset_ps);
                    work.end_ps = MAX(work.end_ps, (*track)->stats.last_ps + (*member)->offset_ps);
                }
    if (work.start_ps > work.end_ps) {
        json_add_null(out, "work");
        return;
    }
    json_open(out, "work", '{');
    json_add_ns(out, "start_ns", work.start_ps);
    json_add_ns(out, "end_ns", work.end_ps);
    json_close(out, '}');
}

static bool has_programs(const struct session *session)
{
    for (const struct session_host *member = session->hosts; member < session->hosts + session->host_count; member++)
        if (member_is_readable(member) && member_info(member)->program_count)
            return true;
    return false;
}

static bool is_partial(const struct session *session)
{
    for (const struct session_host *member = session->hosts; member < session->hosts + session->host_count; member++)
        if (member_is_readable(member) && diagnostics_show_loss(member_info(member)->diagnostics))
            return true;
    return false;
}

void handle_timeline(struct request *request)
{
    const struct session *session = request->session;
    struct buffer *out = &request->body;
    struct selection selection = request_selection(request);
    track_list tracks = prepare_tracks(request, &selection);
    power_add_tracks(request->pool, &selection, request_power_placement(request), &tracks);
    VEC_SORT(tracks, compare_reading_order);

    int64_t event_count = 0, max_level = 0;
    VEC_EACH (each, tracks)
        event_count += each->track->derived || each->track->role == ROLE_COUNTER ? 0 : (int64_t)each->track->count;
    while (session->duration_ps >> (max_level + TILE_BITS + 1) > 0)
        max_level++;

    json_open(out, NULL, '{');
    json_add_text(out, "id", session->id);
    json_add_text(out, "name", session->name);
    json_add_text(out, "version", session->version);
    json_add_ns(out, "duration_ns", session->duration_ps);
    json_add_integer(out, "event_count", event_count);
    json_add_bool(out, "has_programs", has_programs(session));
    json_add_bool(out, "partial", is_partial(session));
    json_open(out, "focus", '{');
    json_add_ns(out, "start_ns", session->dense_start_ps);
    json_add_ns(out, "end_ns", session->dense_end_ps);
    json_close(out, '}');
    write_work(out, &selection);
    json_add_integer(out, "max_level", max_level);
    write_hosts(out, &selection);
    json_open(out, "tracks", '[');
    VEC_EACH (each, tracks)
        write_track(out, each->member, each->track);
    json_close(out, ']');
    write_blind_ranges(out, &selection);
    write_diagnostics(out, session);
    if (tracks.count == 0 && selection.hosts.count)
        json_add_text(
            out, "unavailable",
            "The capture holds no events. Check that the work ran between the profiler's start and its stop.");
    json_close(out, '}');
}
