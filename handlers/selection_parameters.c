#include "handlers/selection_parameters.h"

#include "handlers/common_parameters.h"
#include "handlers/needed_hosts.h"
#include "handlers/power/power_inputs.h"
#include "processing/aggregate/host_info.h"
#include "processing/analysis/power/tracks.h"
#include "processing/analysis/timeline/track_listing.h"
#include "processing/derive/derived_tracks.h"

static void require_device(const struct request *request, const struct selection *selection)
{
    struct buffer known = {.pool = request->pool};
    VEC_EACH (member, selection->hosts)
        VEC_EACH (device, member_info(*member)->devices->all) {
            if (selection_has_device(selection, device))
                return;
            if (member == selection->hosts.items)
                buffer_add_format(&known, "%s%s", known.size ? ", " : "", device->name);
        }
    fail(ERR_BAD_REQUEST, "no device is named \"%.80s\". The devices are: %s", selection->device,
         known.size ? buffer_text(&known) : "none");
}

struct selection request_timeline_selection(const struct request *request)
{
    const struct session *session = request->session;
    const char *host = parameter_text(request, &host_parameter);
    struct selection selection = {.session = session, .device = parameter_text(request, &device_parameter)};
    const bool *chosen = request_host_numbers(request, session->host_count);
    struct selection named = selection;
    for (const struct session_host *member = session->hosts; member < session->hosts + session->host_count; member++) {
        if (!member_is_readable(member) || (host && !text_is(host, member->name)) ||
            (chosen && !chosen[member->number]))
            continue;
        VEC_PUSH(request->pool, named.hosts, member);
        if (member->host || session->is_summarized)
            VEC_PUSH(request->pool, selection.hosts, member);
    }
    if (host && named.hosts.count == 0)
        fail(ERR_BAD_REQUEST, "no host is named \"%.80s\". The timeline view lists the hosts", host);
    if (selection.device)
        require_device(request, &named);
    selection.has_window = parameter_is_given(request, &start_parameter) || parameter_is_given(request, &end_parameter);
    selection.window = (struct interval){session->dense_start_ps, session->dense_end_ps};
    if (!selection.has_window)
        return selection;
    selection.window.start_ps = parameter_time_ps(request, &start_parameter, 0);
    selection.window.end_ps =
        parameter_time_ps(request, &end_parameter, MAX(session->duration_ps + 1, selection.window.start_ps));
    if (selection.window.end_ps < selection.window.start_ps)
        fail(ERR_BAD_REQUEST, "end_ns comes before start_ns");
    return selection;
}

struct selection request_selection(const struct request *request)
{
    struct selection selection = request_timeline_selection(request);
    const struct session *session = selection.session;
    size_t kept = 0;
    VEC_EACH (member, selection.hosts)
        if (!(*member)->is_auxiliary)
            selection.hosts.items[kept++] = *member;
    /* A request that names only auxiliary hosts is about those hosts. */
    selection.hosts.count = kept ? kept : selection.hosts.count;
    if (session->is_slice) {
        int64_t start_ps = MAX(selection.window.start_ps, session->dense_start_ps);
        selection.window =
            (struct interval){start_ps, MAX(start_ps, MIN(selection.window.end_ps, session->dense_end_ps))};
        selection.has_window = true;
    }
    return selection;
}

/* Parses a track's id (see timeline/ids.h) at `*at` and moves past it. Returns false if there is no such track. */
static bool take_track(const struct request *request, const char **at, struct session_track *found)
{
    const struct session *session = request->session;
    size_t host_number, number;
    if (!text_take_number(at, &host_number) || host_number >= session->host_count || !text_take_char(at, '-'))
        return false;
    const struct host *host = session->hosts[host_number].host;
    if (text_take_char(at, 'w')) {
        *found = (struct session_track){.member = &session->hosts[host_number]};
        if (text_take_number(at, &number))
            found->track =
                power_find_track(request->pool, session, request_power_alignment(request), found->member, number);
        return found->track != NULL;
    }
    bool computed = text_take_char(at, 'd');
    if (!host || !text_take_number(at, &number) ||
        number >= (computed ? host_derived_tracks(host)->count : host->tracks.count))
        return false;
    *found = (struct session_track){&session->hosts[host_number],
                                    computed ? host_derived_tracks(host)->items[number] : host->tracks.items[number]};
    return true;
}

track_list select_tracks(const struct request *request, const struct selection *selection,
                         const struct parameter_spec *spec, bool with_derived)
{
    const char *at = parameter_text(request, spec);
    if (!at)
        return tracks_in_selection(request->pool, selection, with_derived);
    track_list tracks = {0};
    struct map seen = {0};
    do {
        const char *id = at;
        struct session_track found;
        if (!take_track(request, &at, &found) || (*at && *at != ','))
            fail(ERR_BAD_REQUEST, "%s: there is no track \"%.*s\". The timeline view lists the tracks", spec->name,
                 (int)MIN(strcspn(id, ","), 80), id);
        if (map_number(request->pool, &seen, hash_pair((uintptr_t)found.track, found.member->number)) == tracks.count)
            VEC_PUSH(request->pool, tracks, found);
    } while (text_take_char(&at, ','));
    return tracks;
}

struct event_ref select_event(const struct request *request, const struct parameter_spec *spec,
                              const struct session_host **member)
{
    const char *id = parameter_text(request, spec), *at = id;
    if (!*id || id[strspn(id, "0123456789d-")])
        fail(ERR_BAD_REQUEST, "id: \"%.80s\" is not an event's id, which looks like 0-12-345", id);
    struct session_track found;
    size_t index;
    if (!take_track(request, &at, &found) || !text_take_char(&at, '-') || !text_take_number(&at, &index) || *at ||
        index >= found.track->count || found.track->role == ROLE_COUNTER)
        fail(ERR_NOT_FOUND, "id: there is no event \"%.80s\". The events view lists them", id);
    *member = found.member;
    return (struct event_ref){found.track, (uint32_t)index};
}
