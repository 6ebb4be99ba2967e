/* timeline.c - the `timeline` view. */
#include "handlers/dump_access.h"
#include "handlers/power/power_inputs.h"
#include "handlers/reply_fields.h"
#include "handlers/selection_parameters.h"
#include "handlers/session_access.h"
#include "handlers/timeline/host_rows.h"
#include "handlers/views.h"
#include "processing/aggregate/host_info.h"
#include "processing/aggregate/host_labels.h"
#include "processing/aggregate/host_visit.h"
#include "processing/analysis/kernel/inside_kernels.h"
#include "processing/analysis/power/tracks.h"
#include "processing/analysis/serving/serving_signs.h"
#include "processing/analysis/timeline/ids.h"
#include "processing/analysis/timeline/session_diagnostics.h"
#include "processing/analysis/timeline/tile.h"
#include "processing/analysis/timeline/track_listing.h"
#include "processing/model/tiles/counter_index.h"

const struct view_interface timeline_interface = {
    .parameters = PARAMETERS(&hosts_parameter),
};

static void write_counter_range(struct buffer *out, const struct track *track)
{
    struct value_range range = counter_extremes(track, (struct sample_range){0, track->count});
    json_add_number(out, "min", range.least);
    json_add_number(out, "max", range.greatest);
    json_add_text(out, "unit", text_ends_any_case(track->name, "(bytes)") ? "bytes" : NULL);
}

static void write_track(struct buffer *out, const struct session_host *member, const struct track *track)
{
    json_open(out, NULL, '{');
    json_add_text(out, "id", track_id(out->pool, member, track));
    json_add_text(out, "host", member->name);
    json_add_text(out, "process", track->process->name);
    json_add_text(out, "process_id", process_id(out->pool, member, track->process));
    json_add_text(out, "name", track->name);
    json_add_bool(out, "derived", track->derived);
    json_add_text(out, "role", role_name(track->role));
    json_add_bool(out, "device", track->process->is_device);
    json_add_bool(out, "lead", track_is_lead_thread((struct session_track){member, track}));
    json_add_bool(out, "bookkeeping", track_is_bookkeeping(track));
    json_add_integer(out, "lanes", (int64_t)track_lanes(track)->count);
    json_add_integer(out, "event_count", (int64_t)track->count);
    json_add_ns(out, "busy_ns", track_lanes(track)->busy_ps);
    if (track->role == ROLE_COUNTER)
        write_counter_range(out, track);
    json_close(out, '}');
}

static void write_hosts(struct buffer *out, const struct selection *selection, bool is_folded)
{
    const struct session *session = selection->session;
    bool *is_shown = NEW_ARRAY(out->pool, bool, session->host_count);
    VEC_EACH (member, selection->hosts)
        is_shown[(*member)->number] = !is_folded;
    const char *const *labels = session_host_labels(out->pool, session);
    json_open(out, "hosts", '[');
    for (const struct session_host *member = session->hosts; member < session->hosts + session->host_count; member++) {
        const struct host_info *info = member_info(member);
        if (!info)
            continue;
        json_open(out, NULL, '{');
        json_add_text(out, "id", member->id);
        json_add_text(out, "name", member->name);
        json_add_text(out, "label", labels[member->number]);
        json_add_integer(out, "number", member->number);
        json_add_bool(out, "shown", is_shown[member->number]);
        json_add_text(out, "track", host_row_id(out->pool, member));
        json_add_text(out, "file", member->file_name);
        json_add_text(out, "format", info->format);
        json_add_ns(out, "start_ns",
                    member->extent.has_events ? member_session_ps(member, member->extent.first_ps) : TIME_UNKNOWN);
        json_add_ns(out, "clock_offset_ns", session_clock_offset_ps(session, member));
        json_add_number(out, "clock_drift_ppm", member->drift * 1e6);
        json_open(out, "devices", '[');
        VEC_EACH (device, info->devices->all)
            json_add_text(out, NULL, device->name);
        json_close(out, ']');
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void write_blind_ranges(struct buffer *out, const struct session_host *member)
{
    VEC_EACH (range, member->host->blind_ranges) {
        json_open(out, NULL, '{');
        json_add_text(out, "host", member->name);
        json_add_text(out, "process_id", process_id(out->pool, member, range->process));
        json_add_ns(out, "start_ns", member_session_ps(member, range->start_ps));
        json_add_ns(out, "end_ns", member_session_ps(member, range->end_ps));
        json_close(out, '}');
    }
}

/* The buffers hold the items of the reply's two lists, without their brackets. */
struct track_writer {
    const struct power_alignment *power;
    struct buffer tracks, blind_ranges;
};

static void *lay_out_host(void *context, struct pool *scratch, const struct selection *one)
{
    track_list *tracks = NEW(scratch, track_list);
    *tracks = tracks_lay_out(scratch, one);
    power_add_tracks(scratch, one, ((const struct track_writer *)context)->power, tracks);
    tracks_sort_for_display(*tracks);
    return tracks;
}

static void write_host_tracks(void *context, struct pool *scratch, const struct selection *one, void *tracks)
{
    (void)scratch;
    struct track_writer *writer = context;
    VEC_EACH (each, *(track_list *)tracks)
        write_track(&writer->tracks, each->member, each->track);
    write_blind_ranges(&writer->blind_ranges, visited_member(one));
}

static void write_items(struct buffer *out, const char *key, const struct buffer *items)
{
    json_open(out, key, '[');
    if (items->size)
        buffer_add(out, buffer_str(items));
    json_close(out, ']');
}

static void write_work(struct buffer *out, const struct selection *selection)
{
    struct interval work = selection_work_interval(selection);
    if (work.start_ps > work.end_ps)
        json_add_null(out, "work");
    else
        write_interval(out, "work", work);
}

static void write_parallelism_signs(struct buffer *out, const struct session *session)
{
    unsigned signs = 0;
    for (const struct session_host *member = session->hosts; member < session->hosts + session->host_count; member++)
        signs |= member_is_readable(member) ? member_info(member)->parallelism_signs : 0;
    json_add_bool(out, "has_pipeline", signs & SIGN_PIPELINE);
    json_add_bool(out, "has_experts", signs & SIGN_EXPERTS);
    json_add_bool(out, "has_slice_transfers", signs & SIGN_SLICES);
}

void handle_timeline(struct request *request)
{
    const struct session *session = request->session;
    struct buffer *out = &request->body;
    struct selection selection = request_timeline_selection(request);
    bool is_folded = request_folds_hosts(request);
    struct track_writer writer = {request_power_alignment(request), {.pool = request->pool}, {.pool = request->pool}};
    if (is_folded)
        write_host_rows(&writer.tracks, &selection);
    else
        hosts_visit(request->pool, &selection,
                    &(struct host_visitor){.map = lay_out_host, .add = write_host_tracks, .context = &writer});

    json_open(out, NULL, '{');
    json_add_text(out, "id", session->id);
    json_add_text(out, "name", session->name);
    json_add_text(out, "version", session->version);
    json_add_text(out, "step_marker", request->opened ? request->opened->version->markers.names.step : NULL);
    json_add_text(out, "input_marker", request->opened ? request->opened->version->markers.names.input : NULL);
    json_add_ns(out, "duration_ns", session->duration_ps);
    json_add_integer(out, "event_count", selection_count_events(&selection));
    json_add_bool(out, "has_programs", session_has_programs(session));
    json_add_bool(out, "has_kernel_insides", session_has_kernel_insides(session, request_dump_files(request)));
    json_add_bool(out, "has_serving", session_shows_serving(session));
    write_parallelism_signs(out, session);
    json_add_bool(out, "partial", session_is_partial(session));
    write_interval(out, "focus", (struct interval){session->dense_start_ps, session->dense_end_ps});
    write_work(out, &selection);
    json_add_integer(out, "max_level", tile_deepest_level(session));
    json_add_bool(out, "folded", is_folded);
    json_add_text(out, "busy_track", FLEET_ROW_ID);
    write_hosts(out, &selection, is_folded);
    write_items(out, "tracks", &writer.tracks);
    write_items(out, "blind_ranges", &writer.blind_ranges);
    write_diagnostics(out, session);
    if (writer.tracks.size == 0 && selection.hosts.count)
        json_add_text(
            out, "unavailable",
            "The capture holds no events. Check that the work ran between the profiler's start and its stop.");
    json_close(out, '}');
}
