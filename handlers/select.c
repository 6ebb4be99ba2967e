#include "handlers/select.h"

#include <stdlib.h>

#include "handlers/needed_hosts.h"
#include "handlers/power/power_inputs.h"
#include "processing/aggregate/host_info.h"
#include "processing/analysis/power/tracks.h"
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

struct selection request_selection(const struct request *request)
{
    const struct session *session = request->session;
    const char *host = request_text(request, "host");
    struct selection selection = {.session = session, .device = request_text(request, "device")};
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
    selection.has_window = request_text(request, "start_ns") || request_text(request, "end_ns");
    selection.window = (struct interval){session->dense_start_ps, session->dense_end_ps};
    if (!selection.has_window)
        return selection;
    selection.window.start_ps = request_time(request, "start_ns", 0);
    selection.window.end_ps = request_time(request, "end_ns", MAX(session->duration_ps + 1, selection.window.start_ps));
    if (selection.window.end_ps < selection.window.start_ps)
        fail(ERR_BAD_REQUEST, "end_ns comes before start_ns");
    return selection;
}

/* A track's id is its host's number and its own, with "d" before that of a computed one: "0-12", "0-d3". One from a
 * power log has "w". */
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
                power_find_track(request->pool, session, request_power_placement(request), found->member, number);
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

static bool track_is_in_scope(const struct selection *selection, const struct host *host, const struct track *track)
{
    if (!selection->device || text_is(track->process->name, selection->device))
        return true;
    VEC_EACH (device, host_devices(host)->all) {
        if (!selection_has_device(selection, device))
            continue;
        if (!device->is_cpu && device->process == track->process)
            return true;
        VEC_EACH (own, device->tracks)
            if (*own == track)
                return true;
    }
    return false;
}

static track_list all_tracks(struct pool *pool, const struct selection *selection, bool with_derived)
{
    track_list tracks = {0};
    VEC_EACH (member, selection->hosts) {
        const struct host *host = (*member)->host;
        VEC_EACH (track, host->tracks)
            if ((with_derived || !(*track)->derived) && track_is_in_scope(selection, host, *track))
                VEC_PUSH(pool, tracks, (struct session_track){*member, *track});
        if (!with_derived)
            continue;
        VEC_EACH (track, *host_derived_tracks(host))
            if (track_is_in_scope(selection, host, *track))
                VEC_PUSH(pool, tracks, (struct session_track){*member, *track});
    }
    return tracks;
}

track_list select_tracks(const struct request *request, const struct selection *selection, const char *key,
                         bool with_derived)
{
    const char *at = request_text(request, key);
    if (!at)
        return all_tracks(request->pool, selection, with_derived);
    track_list tracks = {0};
    struct map seen = {0};
    do {
        const char *id = at;
        struct session_track found;
        if (!take_track(request, &at, &found) || (*at && *at != ','))
            fail(ERR_BAD_REQUEST, "%s: there is no track \"%.*s\". The timeline view lists the tracks", key,
                 (int)MIN(strcspn(id, ","), 80), id);
        if (map_number(request->pool, &seen, hash_pair((uintptr_t)found.track, found.member->number)) == tracks.count)
            VEC_PUSH(request->pool, tracks, found);
    } while (text_take_char(&at, ','));
    return tracks;
}

struct event_ref select_event(const struct request *request, const struct session_host **member)
{
    const char *id = request_required(request, "id"), *at = id;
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

const char *track_id(struct pool *pool, const struct session_host *member, const struct track *track)
{
    return text_format(pool, "%u-%s%u", member->number,
                       track->is_logged                         ? "w"
                       : track_is_computed(member->host, track) ? "d"
                                                                : "",
                       track->number);
}

const char *event_id(struct pool *pool, const struct session_host *member, struct event_ref event)
{
    if (!event.track)
        return NULL;
    return text_format(pool, "%u-%s%u-%u", member->number, track_is_computed(member->host, event.track) ? "d" : "",
                       event.track->number, event.index);
}
