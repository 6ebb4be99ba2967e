/* finish.c - host_finish(): what is done to every host after its reader. */
#include "processing/base/sort.h"
#include "processing/model/allocations.h"
#include "processing/model/host.h"
#include "processing/model/track_builder.h"

#define SECOND_PS ((int64_t)1000000000000)

enum {
    MAX_OUTLIERS_PER_SIDE = 256,
    OUTLIER_GAP_RATIO = 100, /* times the length of the dense part */
    LATE_END_COVERS = 8,
};

static void sort_track(void *context, size_t index, unsigned worker)
{
    (void)worker;
    track_finish(((struct host *)context)->tracks.items[index]);
}

static uint64_t place_of(const struct track *track, size_t index)
{
    return track_has_file_offsets(track) ? track_file_offset(track, index) : NO_OFFSET;
}

static void name_in_detail(struct host *host, enum diagnostic_code code, const struct label *label)
{
    if (host->diagnostics.by_code[code].count <= DIAGNOSTIC_OFFSETS)
        diagnose_detail(&host->diagnostics, code,
                        str_of(text_format(host->pool, "“%s”", text_shorten(host->pool, label->name, 60))));
}

static void find_extent(struct host *host)
{
    size_t kept = 0;
    host->first_ps = INT64_MAX;
    host->last_ps = INT64_MIN;
    VEC_EACH (track, host->tracks)
        if ((*track)->count) {
            host->first_ps = MIN(host->first_ps, (*track)->stats.first_ps);
            host->last_ps = MAX(host->last_ps, (*track)->stats.last_ps);
            host->tracks.items[kept++] = *track;
        }
    host->tracks.count = kept;
    if (kept == 0)
        host->first_ps = host->last_ps = 0;
    host->dense_first_ps = host->first_ps;
    host->dense_last_ps = host->last_ps;
}

struct span {
    int64_t start_ps, end_ps;
};

static int compare_spans(const void *a, const void *b)
{
    const struct span *x = a, *y = b;
    return x->start_ps != y->start_ps ? COMPARE(x->start_ps, y->start_ps) : COMPARE(x->end_ps, y->end_ps);
}

/* The range of starts that remains when a few events that are far from all the rest are left out, and that distance. */
static struct span find_dense_starts(struct host *host, struct pool *scratch, int64_t *far_ps)
{
    size_t total = 0;
    VEC_EACH (track, host->tracks)
        total += (*track)->role != ROLE_COUNTER ? (*track)->count : 0;
    size_t few = MIN(total / 3, MAX_OUTLIERS_PER_SIDE);
    VEC(struct span) edges = {0};
    VEC_EACH (each, host->tracks) {
        const struct track *track = *each;
        for (size_t i = 0; track->role != ROLE_COUNTER && i < track->count; i++) {
            VEC_PUSH(scratch, edges, (struct span){track->columns.starts[i], track_end(track, i)});
            if (i == few && track->count > 2 * (few + 1))
                i = track->count - few - 2;
        }
    }
    *far_ps = TIME_LIMIT_PS * 4;
    if (edges.count == 0)
        return (struct span){host->first_ps, host->last_ps};
    VEC_SORT(edges, compare_spans);
    const struct span *spans = edges.items;
    size_t low = few, high = edges.count - 1 - few;
    wide_t core_ps = spans[high].start_ps - spans[low].start_ps;
    *far_ps = (int64_t)MIN(MAX(core_ps * OUTLIER_GAP_RATIO, 60 * SECOND_PS), *far_ps);
    /* A span of a believable length, such as a compilation, bridges a gap. */
    int64_t believable_ps = MAX(*far_ps, 3600 * SECOND_PS), reach_ps = INT64_MIN;
    size_t first = 0;
    for (size_t i = 0; i < edges.count; i++) {
        if (i > 0 && spans[i].start_ps - reach_ps > *far_ps && (i <= low || i > high)) {
            if (i > high)
                return (struct span){spans[first].start_ps, spans[i - 1].start_ps};
            first = i;
        }
        bool believable = spans[i].end_ps - spans[i].start_ps <= believable_ps;
        reach_ps = MAX(reach_ps, believable ? spans[i].end_ps : spans[i].start_ps);
    }
    return (struct span){spans[first].start_ps, VEC_LAST(edges).start_ps};
}

static void find_dense_range(struct host *host)
{
    struct pool *scratch = pool_new(host->pool);
    int64_t far_ps;
    struct span dense = find_dense_starts(host, scratch, &far_ps);
    pool_free(scratch);
    if (dense.start_ps - host->first_ps <= far_ps && host->last_ps - dense.end_ps <= far_ps)
        return;
    int64_t latest_end_ps = dense.end_ps + MAX(far_ps, 3600 * SECOND_PS);
    host->dense_first_ps = dense.start_ps;
    host->dense_last_ps = dense.end_ps;
    VEC_EACH (each, host->tracks) {
        const struct track *track = *each;
        for (size_t i = 0; track->role != ROLE_COUNTER && i < track->count; i++) {
            int64_t start_ps = track->columns.starts[i], end_ps = track_end(track, i);
            if (start_ps >= dense.start_ps && start_ps <= dense.end_ps && end_ps <= latest_end_ps) {
                host->dense_last_ps = MAX(host->dense_last_ps, end_ps);
                continue;
            }
            diagnose(&host->diagnostics, DIAG_OUTLIERS, 1, place_of(track, i));
            name_in_detail(host, DIAG_OUTLIERS, track_label(track, i));
        }
    }
}

static int compare_far_events(const void *a, const void *b)
{
    const struct far_event *x = a, *y = b;
    return x->process != y->process ? COMPARE(x->process->number, y->process->number) : COMPARE(x->place, y->place);
}

static void add_outlier_track(struct host *host, const struct far_event *far, size_t count)
{
    struct track *track = host_add_track(host, far->process, str_of("Outliers"), ROLE_OUTLIERS);
    track->reader_data = far->reader_data;
    track_allocate(track, count, TRACK_FILE_OFFSETS);
    for (size_t i = 0; i < count; i++) {
        int64_t duration_ps =
            far[i].duration_ps < TIME_LIMIT_PS ? far[i].duration_ps : host->dense_last_ps - host->dense_first_ps;
        track_set_span(track, i, far[i].label, host->dense_first_ps, duration_ps);
        track_set_file_offset(track, i, far[i].place);
        diagnose(&host->diagnostics, DIAG_FAR_OUTLIERS, 1, far[i].place);
        name_in_detail(host, DIAG_FAR_OUTLIERS, track_label(track, i));
    }
    track_finish(track);
    track->stats.traits = 0; /* its times are not real, so no analysis may look at it */
    host->last_ps = MAX(host->last_ps, track->stats.last_ps);
}

static void find_late_ends(struct host *host, const struct track *track)
{
    for (size_t i = 0; i + LATE_END_COVERS < track->count; i++) {
        size_t later = i + LATE_END_COVERS;
        if (track_end(track, later) < track_end(track, i) && track_label(track, i)->kind == KIND_KERNEL) {
            diagnose(&host->diagnostics, DIAG_LATE_END, 1, place_of(track, i));
            name_in_detail(host, DIAG_LATE_END, track_label(track, i));
        }
    }
}

static void add_blind_range(struct host *host, const struct process *process, int64_t start_ps, int64_t end_ps)
{
    diagnose(&host->diagnostics, DIAG_DROPPED_EVENTS, 1, NO_OFFSET);
    if (start_ps < end_ps)
        VEC_PUSH(host->pool, host->blind_ranges, (struct blind_range){process, start_ps, end_ps});
}

/* When device work next starts, at or after `from_ps`; the end of the capture if it never does. */
static int64_t next_work(const struct host *host, const struct process *process, int64_t from_ps)
{
    int64_t next_ps = host->dense_last_ps;
    VEC_EACH (each, host->tracks) {
        const struct track *track = *each;
        if (!(track->stats.traits & DEVICE_WORK_BITS) || (process && track->process != process))
            continue;
        size_t at = lower_bound(track->columns.starts, track->count, from_ps + 1);
        if (at < track->count)
            next_ps = MIN(next_ps, track->columns.starts[at]);
    }
    return next_ps;
}

struct loss_report {
    struct host *host;
    struct pool *scratch;
    const struct process *process;
};

static void report_loss(void *context, struct str key, struct str json)
{
    const struct loss_report *report = context;
    const char *what = str_is(key, "dropped_events") ? "Events" : str_is(key, "dropped_arguments") ? "Arguments" : NULL;
    if (what && json.size && is_digit(json.data[0]) && !str_is(json, "0"))
        diagnose_detail(&report->host->diagnostics, DIAG_DROPPED_EVENTS,
                        str_of(text_format(report->scratch, "%s missing from %s: %.*s.", what, report->process->name,
                                           (int)json.size, json.data)));
}

/* A marker on a thread is about the devices, unless it is the tracing library's. Those also say how much is missing. */
static void read_loss_marker(struct host *host, const struct track *track, size_t index)
{
    const char *name = track_label(track, index)->name;
    bool is_of_host = text_is(name, "Host events dropped");
    const struct process *process = track->process->is_device || is_of_host ? track->process : NULL;
    int64_t start_ps = track->columns.starts[index];
    add_blind_range(host, process, start_ps,
                    track_duration(track, index) > 1 ? track_end(track, index) : next_work(host, process, start_ps));
    if (!is_of_host && !text_is(name, "Device events dropped"))
        return;
    struct loss_report report = {host, pool_new(host->pool), track->process};
    host->reader->read_arguments(host, (struct event_ref){track, (uint32_t)index}, report.scratch, report_loss,
                                 &report);
    pool_free(report.scratch);
}

static void find_blind_ranges(struct host *host)
{
    int64_t last_work_ps = host->dense_first_ps;
    VEC_EACH (each, host->tracks) {
        const struct track *track = *each;
        if (track->stats.traits & DEVICE_WORK_BITS)
            last_work_ps = MAX(last_work_ps, track->stats.last_ps);
        for (size_t i = 0; track->stats.traits & KIND_BIT(KIND_DROPPED) && i < track->count; i++)
            if (track_label(track, i)->kind == KIND_DROPPED)
                read_loss_marker(host, track, i);
    }
    if (host->lost_device_events && host->diagnostics.by_code[DIAG_DROPPED_EVENTS].count == 0) {
        add_blind_range(host, NULL, last_work_ps, host->dense_last_ps);
        diagnose_detail(&host->diagnostics, DIAG_DROPPED_EVENTS,
                        str_of("The file does not say when, so the time after the last device event is marked."));
    }
}

/* What a device did after its last event in a file that is cut short is unknown. */
static void find_cut_ranges(struct host *host)
{
    if (host->diagnostics.by_code[DIAG_CUT_SHORT].count == 0)
        return;
    int64_t *last_ps = NEW_ARRAY(host->pool, int64_t, host->processes.count);
    for (size_t i = 0; i < host->processes.count; i++)
        last_ps[i] = INT64_MIN;
    VEC_EACH (track, host->tracks)
        if ((*track)->stats.traits & DEVICE_WORK_BITS)
            last_ps[(*track)->process->number] = MAX(last_ps[(*track)->process->number], (*track)->stats.last_ps);
    VEC_EACH (process, host->processes) {
        int64_t from_ps = last_ps[(*process)->number];
        if ((*process)->is_device && !(*process)->is_whole && from_ps > INT64_MIN && from_ps < host->dense_last_ps)
            VEC_PUSH(host->pool, host->blind_ranges, (struct blind_range){*process, from_ps, host->dense_last_ps});
    }
}

void host_finish(struct host *host, struct far_event *far, size_t far_count)
{
    parallel_for(host->tracks.count, sort_track, host);
    find_extent(host);
    allocations_finish(host);
    find_dense_range(host);
    VEC_EACH (track, host->tracks)
        if ((*track)->role == ROLE_STREAM)
            find_late_ends(host, *track);
    find_blind_ranges(host);
    find_cut_ranges(host);

    sort_items(far, far_count, sizeof *far, compare_far_events);
    for (size_t from = 0, to = 0; from < far_count; from = to) {
        while (to < far_count && far[to].process == far[from].process)
            to++;
        add_outlier_track(host, far + from, to - from);
    }
    for (size_t i = 0; i < host->tracks.count; i++)
        host->tracks.items[i]->number = (uint32_t)i;
    atomic_store(host->progress, 1.0F);
}
