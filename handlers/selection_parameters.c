#include "handlers/selection_parameters.h"

#include "handlers/common_parameters.h"
#include "handlers/needed_hosts.h"
#include "handlers/power/power_inputs.h"
#include "handlers/widening.h"
#include "processing/aggregate/host_info.h"
#include "processing/aggregate/host_labels.h"
#include "processing/analysis/power/tracks.h"
#include "processing/analysis/time/step_selection.h"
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

/* Parses a track's id (see timeline/ids.h) at `*at` and moves past it. Returns false if there is no such track. */
static bool take_track(const struct request *request, const char **at, struct session_track *found)
{
    const struct session *session = request->session;
    size_t host_number, number;
    if (!request_take_host(request, at, &host_number) || !text_take_char(at, '-'))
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

/* Moves past "HOST-h", which stands for all tracks of a host, and marks that host. Returns false for any other text. */
static bool take_whole_host(const struct request *request, const char **at, bool *is_whole_host)
{
    const char *rest = *at;
    size_t number;
    if (!request_take_host(request, &rest, &number) || !text_take_char(&rest, '-') ||
        !text_take_char(&rest, HOST_ROW_LETTER) || (*rest && *rest != ','))
        return false;
    is_whole_host[number] = true;
    *at = rest;
    return true;
}

/* `is_whole_host` is by host number, or NULL to refuse whole hosts. */
static track_list parse_tracks(const struct request *request, const char *parameter, const char *ids,
                               bool *is_whole_host)
{
    const char *at = ids;
    track_list tracks = {0};
    struct map seen = {0};
    do {
        const char *id = at;
        struct session_track found;
        if (is_whole_host && take_whole_host(request, &at, is_whole_host))
            continue;
        if (!take_track(request, &at, &found) || (*at && *at != ','))
            fail(ERR_BAD_REQUEST, "%s: there is no track \"%.*s\". The timeline view lists the tracks", parameter,
                 (int)MIN(strcspn(id, ","), 80), id);
        if (map_number(request->pool, &seen, hash_pair((uintptr_t)found.track, found.member->number)) == tracks.count)
            VEC_PUSH(request->pool, tracks, found);
    } while (text_take_char(&at, ','));
    return tracks;
}

track_list request_tracks(const struct request *request, const struct parameter_spec *spec)
{
    return parse_tracks(request, spec->name, parameter_text(request, spec), NULL);
}

/* Marks the hosts with the ranks from `first` to `last`, all of which must be in the session. */
static void mark_ranks(const struct request *request, size_t first, size_t last, bool *is_named)
{
    const struct session *session = request->session;
    struct map found = {0};
    bool has_ranks = false;
    for (size_t i = 0, rank; i < session->host_count; i++) {
        if (!member_find_rank(&session->hosts[i], &rank))
            continue;
        has_ranks = true;
        is_named[i] |= rank >= first && rank <= last;
        map_claim(request->pool, &found, rank)->value = 1;
    }
    if (!has_ranks)
        fail(ERR_BAD_REQUEST, "host: no file of this session states a rank. Give a host's name from the timeline view");
    for (size_t rank = first; rank <= last; rank++)
        if (!map_get(&found, rank))
            fail(ERR_BAD_REQUEST, "host: no file of this session has rank %zu. The timeline view lists the hosts",
                 rank);
}

/* By host number: whether `text` is the host's name or, if it is no host's name, a list of ranks such as "rank 0,4-7"
 * that holds the host's. */
static const bool *find_named_hosts(const struct request *request, const char *text)
{
    const struct session *session = request->session;
    bool *is_named = NEW_ARRAY(request->pool, bool, session->host_count);
    for (size_t i = 0; i < session->host_count; i++)
        is_named[i] = text_is(text, session->hosts[i].name);
    if (memchr(is_named, true, session->host_count) || !text_starts(text, "rank"))
        return is_named;
    const char *at = text + strlen("rank");
    at += strspn(at, " :");
    if (!is_digit(*at))
        return is_named;
    do {
        size_t first, last;
        bool is_valid = text_take_number(&at, &first);
        last = is_valid ? first : 0;
        if (!is_valid || (text_take_char(&at, '-') && (!text_take_number(&at, &last) || last < first)) ||
            (*at && *at != ','))
            fail(ERR_BAD_REQUEST, "host: \"%.80s\" is neither a host's name nor ranks such as rank3 or rank0,4-7",
                 text);
        mark_ranks(request, first, last, is_named);
    } while (text_take_char(&at, ','));
    return is_named;
}

static void read_hosts(const struct request *request, struct selection *selection)
{
    const struct session *session = request->session;
    const char *host = parameter_text(request, &host_parameter);
    const bool *chosen = request_host_numbers(request), *is_named = host ? find_named_hosts(request, host) : NULL;
    for (const struct session_host *member = session->hosts; member < session->hosts + session->host_count; member++)
        if (member_is_readable(member) && (!host || is_named[member->number]) && (!chosen || chosen[member->number]))
            VEC_PUSH(request->pool, selection->hosts, member);
    if (host && selection->hosts.count == 0)
        fail(ERR_BAD_REQUEST, "no host%s is named \"%.80s\". The timeline view lists the hosts",
             chosen ? " among `hosts`" : "", host);
    if (selection->device)
        require_device(request, selection);
}

static struct map track_addresses(struct pool *pool, track_list tracks)
{
    struct map addresses = {0};
    VEC_EACH (each, tracks)
        map_claim(pool, &addresses, (uintptr_t)each->track)->value = 1;
    return addresses;
}

static track_list keep_selected(struct pool *pool, const struct selection *selection, track_list tracks)
{
    const struct selected_tracks *selected = selection->tracks;
    struct map listed = selected ? track_addresses(pool, selected->listed) : (struct map){0};
    bool *has_host = NEW_ARRAY(pool, bool, selection->session->host_count);
    VEC_EACH (member, selection->hosts)
        has_host[(*member)->number] = true;
    /* The timeline draws a device with its host's threads, so a list of tracks may name those. */
    struct selection with_threads = *selection;
    with_threads.adds_host_tracks = true;
    size_t kept = 0;
    VEC_EACH (each, tracks)
        if (has_host[each->member->number] &&
            track_is_on_selected_device(&with_threads, each->member->host, each->track) &&
            (!selected || selected->is_whole_host[each->member->number] || map_get(&listed, (uintptr_t)each->track)))
            tracks.items[kept++] = *each;
    tracks.count = kept;
    return tracks;
}

/* Narrows the selection to the listed tracks and to their hosts. Returns NULL if that leaves only whole hosts. */
static struct selected_tracks *read_tracks(const struct request *request, struct selection *selection)
{
    if (!parameter_is_given(request, &track_ids_parameter))
        return NULL;
    struct pool *pool = request->pool;
    bool *is_whole_host = NEW_ARRAY(pool, bool, selection->session->host_count);
    bool *has_track = NEW_ARRAY(pool, bool, selection->session->host_count);
    struct selected_tracks *tracks = NEW(pool, struct selected_tracks);
    tracks->is_whole_host = is_whole_host;
    track_list listed = keep_selected(
        pool, selection,
        parse_tracks(request, track_ids_parameter.name, parameter_text(request, &track_ids_parameter), is_whole_host));
    VEC_EACH (each, listed) {
        has_track[each->member->number] = true;
        if (!is_whole_host[each->member->number])
            VEC_PUSH(pool, tracks->listed, *each);
    }
    size_t kept = 0;
    VEC_EACH (member, selection->hosts)
        if (has_track[(*member)->number] || is_whole_host[(*member)->number])
            selection->hosts.items[kept++] = *member;
    selection->hosts.count = kept;
    if (kept == 0)
        fail(ERR_BAD_REQUEST, "tracks: none of these is on the selected hosts and device. Leave out one or the other");
    selection->tracks = tracks = tracks->listed.count ? tracks : NULL;
    return tracks;
}

static void read_range(const struct request *request, struct selection *selection)
{
    const struct session *session = request->session;
    selection->has_window =
        parameter_is_given(request, &start_parameter) || parameter_is_given(request, &end_parameter);
    selection->window = (struct interval){session->dense_start_ps, session->dense_end_ps};
    if (!selection->has_window)
        return;
    selection->window.start_ps = parameter_time_ps(request, &start_parameter, 0);
    selection->window.end_ps =
        parameter_time_ps(request, &end_parameter, MAX(session->duration_ps + 1, selection->window.start_ps));
    if (selection->window.end_ps < selection->window.start_ps)
        fail(ERR_BAD_REQUEST, "end_ns comes before start_ns");
}

static void read_step(const struct request *request, struct selection *selection)
{
    const char *text = parameter_text(request, &step_parameter), *at = text;
    if (!text)
        return;
    size_t host_number;
    struct session_step step = {0};
    if (request_take_host(request, &at, &host_number) && text_take_char(&at, '-') && text_take_char(&at, 's') &&
        text_take_number(&at, &step.number) && !*at && member_is_readable(&request->session->hosts[host_number]))
        step.member = &request->session->hosts[host_number];
    else
        step = selection_find_step(request->pool, selection, text);
    if (!step.member || !selection_narrow_to_step(request->pool, selection, step))
        fail(ERR_BAD_REQUEST, "step: no selected host has the step \"%.80s\". The steps view lists the steps", text);
}

struct selection request_timeline_selection(const struct request *request)
{
    struct selection selection = {
        .session = request->session, .device = parameter_text(request, &device_parameter), .keeps_outliers = true};
    read_hosts(request, &selection);
    read_tracks(request, &selection);
    read_range(request, &selection);
    read_step(request, &selection);
    selection.phase = (enum serving_phase)parameter_choice(request, &phase_parameter);
    return selection;
}

/* Leaves out the tracks of the selected hosts that are not in `counted`. */
static void leave_out_others(struct pool *pool, const struct selection *selection, const struct map *counted,
                             struct selected_tracks *tracks)
{
    VEC_EACH (member, selection->hosts)
        for (size_t i = 0; !tracks->is_whole_host[(*member)->number] && i < (*member)->host->tracks.count; i++)
            if (!map_get(counted, (uintptr_t)(*member)->host->tracks.items[i]))
                map_claim(pool, &tracks->left_out_tracks, (uintptr_t)(*member)->host->tracks.items[i])->value = 1;
}

/* Adds all of a selected device's work to `counted` if the view needs whole devices, or if none of that work is
 * listed. */
static void count_device_work(const struct request *request, const struct device *device, struct map *counted)
{
    size_t listed = 0;
    VEC_EACH (track, device->tracks)
        listed += map_get(counted, (uintptr_t)*track);
    if (listed == device->tracks.count || (listed && request->selection_traits & COUNTS_BY_TRACK))
        return;
    VEC_EACH (track, device->tracks)
        map_claim(request->pool, counted, (uintptr_t)*track)->value = 1;
    request_widen(request, "tracks", "This covers all tracks of the devices that the selected tracks are on.");
}

/* The tracks select the devices that own them. */
static void fit_tracks_to_devices(const struct request *request, struct selection *selection,
                                  struct selected_tracks *tracks)
{
    struct pool *pool = request->pool;
    struct map counted = track_addresses(pool, tracks->listed);
    bool has_device = false;
    VEC_EACH (member, selection->hosts) {
        bool is_whole = tracks->is_whole_host[(*member)->number];
        has_device |= is_whole;
        for (size_t i = 0; !is_whole && i < host_devices((*member)->host)->all.count; i++) {
            const struct device *device = &host_devices((*member)->host)->all.items[i];
            bool is_owner = false;
            VEC_EACH (each, tracks->listed)
                is_owner |= each->member == *member && device_owns_track(device, each->track);
            has_device |= is_owner;
            if (is_owner)
                count_device_work(request, device, &counted);
            else
                map_claim(pool, &tracks->left_out_devices, (uintptr_t)device)->value = 1;
        }
    }
    leave_out_others(pool, selection, &counted, tracks);
    if (!has_device)
        request_widen(request, "tracks", "No selected track is a device's, so this covers the tracks' whole hosts.");
    if (!has_device || (!tracks->left_out_devices.count && !(request->selection_traits & COUNTS_BY_TRACK)))
        selection->tracks = NULL;
}

/* Operators that are timed on the host run on threads, and on no device. */
static void fit_to_threads(const struct request *request, struct selection *selection, struct selected_tracks *tracks)
{
    if (selection->device)
        request_widen(request, "device", "Time on the host belongs to no device, so this covers whole hosts.");
    if (!tracks)
        return;
    bool has_thread = false;
    VEC_EACH (each, tracks->listed)
        has_thread |= each->track->role == ROLE_THREAD;
    VEC_EACH (member, selection->hosts)
        has_thread |= tracks->is_whole_host[(*member)->number];
    struct map counted = track_addresses(request->pool, tracks->listed);
    leave_out_others(request->pool, selection, &counted, tracks);
    if (has_thread)
        return;
    request_widen(request, "tracks", "No selected track is a thread, so this covers all threads of their hosts.");
    selection->tracks = NULL;
}

/* A request that names only auxiliary hosts is about those hosts. */
static void drop_auxiliary_hosts(struct selection *selection)
{
    size_t kept = 0;
    VEC_EACH (member, selection->hosts)
        if (!(*member)->is_auxiliary)
            selection->hosts.items[kept++] = *member;
    selection->hosts.count = kept ? kept : selection->hosts.count;
}

struct selection request_selection(const struct request *request)
{
    const struct session *session = request->session;
    struct selection selection = {.session = session, .device = parameter_text(request, &device_parameter)};
    read_hosts(request, &selection);
    struct selected_tracks *tracks = read_tracks(request, &selection);
    drop_auxiliary_hosts(&selection);
    const char *side = request_text(request, "side");
    if (side && text_is(side, "host"))
        fit_to_threads(request, &selection, tracks);
    else if (tracks)
        fit_tracks_to_devices(request, &selection, tracks);
    read_range(request, &selection);
    if (request->selection_traits & IGNORES_TIME && selection.has_window)
        request_widen(request, "range", "What is shown holds at any time, so the range does not narrow it.");
    if (session->is_slice) {
        int64_t start_ps = MAX(selection.window.start_ps, session->dense_start_ps);
        selection = selection_with_window(
            selection, (struct interval){start_ps, MAX(start_ps, MIN(selection.window.end_ps, session->dense_end_ps))});
    }
    read_step(request, &selection);
    if (request->selection_traits & IGNORES_TIME && selection.steps)
        request_widen(request, "step", "What is shown holds at any time, so the step does not narrow it.");
    enum serving_phase phase = (enum serving_phase)parameter_choice(request, &phase_parameter);
    if (phase && request->selection_traits & (COUNTS_BY_TRACK | COUNTS_BY_PHASE))
        selection = selection_with_phase(selection, phase);
    else if (phase)
        request_widen(
            request, "phase",
            request->selection_traits & IGNORES_TIME
                ? "What is shown holds at any time, so the phase does not narrow it."
                : "This needs unbroken time, so it covers all phases. Select one iteration as a step instead.");
    return selection;
}

struct selection request_all_hosts(const struct request *request)
{
    struct selection selection = {.session = request->session, .keeps_outliers = true};
    read_hosts(request, &selection);
    return selection;
}

void selection_narrow_to_ids(const struct request *request, struct selection *selection, const char *parameter,
                             const char *ids)
{
    struct pool *pool = request->pool;
    struct selected_tracks *tracks = NEW(pool, struct selected_tracks);
    bool *has_track = NEW_ARRAY(pool, bool, selection->session->host_count);
    tracks->is_whole_host = NEW_ARRAY(pool, bool, selection->session->host_count);
    tracks->listed = keep_selected(pool, selection, parse_tracks(request, parameter, ids, NULL));
    VEC_EACH (each, tracks->listed)
        has_track[each->member->number] = true;
    size_t kept = 0;
    VEC_EACH (member, selection->hosts)
        if (has_track[(*member)->number])
            selection->hosts.items[kept++] = *member;
    selection->hosts.count = kept;
    selection->tracks = tracks;
}

const char *id_with_host_id(const struct request *request, const char *id)
{
    const char *at = id;
    size_t number;
    if (!id || !request_take_host(request, &at, &number) || *at != '-')
        return id;
    return text_format(request->pool, "%s%s", request->session->hosts[number].id, at);
}

struct event_ref select_event(const struct request *request, const struct parameter_spec *spec,
                              const struct session_host **member)
{
    const char *id = parameter_text(request, spec), *at = id;
    if (!*id || id[strspn(id, "abcdefghijklmnopqrstuvwxyz0123456789-")] || !strchr(id, '-'))
        fail(ERR_BAD_REQUEST, "id: \"%.80s\" is not an event's id, which looks like kqzmfa-12-345", id);
    struct session_track found;
    size_t index;
    if (!take_track(request, &at, &found) || !text_take_char(&at, '-') || !text_take_number(&at, &index) || *at ||
        index >= found.track->count || found.track->role == ROLE_COUNTER)
        fail(ERR_NOT_FOUND, "id: there is no event \"%.80s\". The events view lists them", id);
    *member = found.member;
    return (struct event_ref){found.track, (uint32_t)index};
}
