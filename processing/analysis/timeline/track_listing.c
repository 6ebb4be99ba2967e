#include "processing/analysis/timeline/track_listing.h"

#include "processing/aggregate/host_info.h"
#include "processing/base/sort.h"
#include "processing/derive/derived_tracks.h"
#include "processing/model/cursor.h"
#include "processing/model/tiles/counter_index.h"
#include "processing/semantics/host/overhead_names.h"

bool track_is_on_selected_device(const struct selection *selection, const struct host *host, const struct track *track)
{
    if (!selection->device || text_is(track->process->name, selection->device))
        return true;
    for (size_t i = 0; host && i < host_devices(host)->all.count; i++) {
        const struct device *device = &host_devices(host)->all.items[i];
        if (selection_has_device(selection, device) &&
            (device_owns_track(device, track) || (selection->adds_host_tracks && !track->process->is_device)))
            return true;
    }
    return false;
}

static void keep_filtered(struct pool *pool, const struct selection *selection, track_list *tracks)
{
    size_t kept = 0;
    VEC_EACH (each, *tracks) {
        const char *description = text_format(pool, "%s %s %s %s", selection->host_labels[each->member->number],
                                              each->member->name, each->track->process->name, each->track->name);
        if (text_has_any_case(description, selection->track_filter))
            tracks->items[kept++] = *each;
    }
    tracks->count = kept;
}

track_list tracks_in_selection(struct pool *pool, const struct selection *selection, bool with_derived)
{
    track_list tracks = {0};
    VEC_EACH (member, selection->hosts) {
        if (selection->tracks && !selection->tracks->is_whole_host[(*member)->number]) {
            VEC_EACH (each, selection->tracks->listed)
                if (each->member == *member)
                    VEC_PUSH(pool, tracks, *each);
            continue;
        }
        const struct host *host = (*member)->host;
        VEC_EACH (track, host->tracks)
            if ((with_derived || !(*track)->derived) && track_is_on_selected_device(selection, host, *track))
                VEC_PUSH(pool, tracks, (struct session_track){*member, *track});
        if (!with_derived)
            continue;
        VEC_EACH (track, *host_derived_tracks(host))
            if (track_is_on_selected_device(selection, host, *track))
                VEC_PUSH(pool, tracks, (struct session_track){*member, *track});
    }
    if (selection->track_filter)
        keep_filtered(pool, selection, &tracks);
    return tracks;
}

struct layout_task {
    const struct selection *selection;
    size_t host_count; /* the first items derive this many hosts' tracks, and the others lay out `tracks` */
    track_list tracks;
};

static void run_layout_item(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const struct layout_task *task = context;
    const struct track *track = index < task->host_count ? NULL : task->tracks.items[index - task->host_count].track;
    if (!track)
        host_derived_tracks(task->selection->hosts.items[index]->host);
    else if (track->role == ROLE_COUNTER)
        counter_extremes(track, (struct sample_range){0}); /* The first call builds the counter's index. */
    else
        track_lanes(track);
}

static int compare_sizes(const void *a, const void *b)
{
    return COMPARE(((const struct session_track *)b)->track->count, ((const struct session_track *)a)->track->count);
}

/* The first pass lays out the files' tracks while the derived tracks are being made, and the second pass lays out the
 * derived tracks. Large tracks go first, to even out the load. */
track_list tracks_lay_out(struct pool *pool, const struct selection *selection)
{
    struct layout_task task = {.selection = selection};
    for (int with_derived = 0; with_derived < 2; with_derived++) {
        task.host_count = with_derived ? 0 : selection->hosts.count;
        task.tracks = tracks_in_selection(pool, selection, with_derived);
        VEC_SORT(task.tracks, compare_sizes);
        parallel_for(task.host_count + task.tracks.count, run_layout_item, &task);
    }
    return task.tracks;
}

static int display_rank(const struct track *track)
{
    static const int ranks[ROLE_COUNT] = {
        [ROLE_STEPS] = 0,     [ROLE_MODULES] = 1, [ROLE_OPS] = 2,   [ROLE_STREAM] = 2,  [ROLE_INSIDE_KERNEL] = 3,
        [ROLE_ASYNC_OPS] = 4, [ROLE_THREAD] = 5,  [ROLE_NOTES] = 6, [ROLE_COUNTER] = 7, [ROLE_OUTLIERS] = 8};
    return ranks[track->role];
}

static int compare_display_order(const void *a, const void *b)
{
    const struct session_track *x = a, *y = b;
    if (x->member != y->member)
        return COMPARE(x->member->number, y->member->number);
    if (x->track->process != y->track->process)
        return COMPARE(x->track->process->number, y->track->process->number);
    if (display_rank(x->track) != display_rank(y->track))
        return display_rank(x->track) - display_rank(y->track);
    if (x->track->label_table != y->track->label_table)
        return track_is_computed(x->member->host, x->track) ? -1 : 1;
    if (x->track->is_logged != y->track->is_logged)
        return x->track->is_logged ? 1 : -1;
    return COMPARE(x->track->number, y->track->number);
}

void tracks_sort_for_display(track_list tracks)
{
    VEC_SORT(tracks, compare_display_order);
}

int64_t selection_count_events(const struct selection *selection)
{
    uint64_t count = 0;
    VEC_EACH (member, selection->hosts)
        count += member_info(*member)->event_count;
    return (int64_t)count;
}

bool track_is_lead_thread(struct session_track track)
{
    VEC_EACH (lead, host_devices(track.member->host)->lead_threads)
        if (*lead == track.track)
            return true;
    return false;
}

bool track_is_bookkeeping(const struct track *track)
{
    if (track->role != ROLE_THREAD)
        return false;
    EACH_EVENT (event, events_of(track, ANY_TRAITS))
        if (!event_is_profiler_bookkeeping(event.label->category, event.label->name))
            return false;
    return track->count > 0;
}

struct interval selection_work_interval(const struct selection *selection)
{
    struct interval work = {INT64_MAX, INT64_MIN};
    VEC_EACH (member, selection->hosts) {
        const struct host_info *info = member_info(*member);
        if (info->has_work)
            work = (struct interval){MIN(work.start_ps, member_session_ps(*member, info->work.start_ps)),
                                     MAX(work.end_ps, member_session_ps(*member, info->work.end_ps))};
    }
    return work;
}

bool session_has_programs(const struct session *session)
{
    for (const struct session_host *member = session->hosts; member < session->hosts + session->host_count; member++)
        if (member_is_readable(member) && member_info(member)->program_count)
            return true;
    return false;
}
