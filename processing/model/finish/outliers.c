#include "processing/model/finish/outliers.h"

#include "processing/base/interval.h"
#include "processing/base/sort.h"
#include "processing/model/track_builder.h"

#define SECOND_PS ((int64_t)1000000000000)

enum {
    MAX_OUTLIERS_PER_SIDE = 256,
    OUTLIER_GAP_RATIO = 100, /* a gap must be this many times as long as the dense part */
};

static int compare_spans(const void *a, const void *b)
{
    const struct interval *x = a, *y = b;
    return x->start_ps != y->start_ps ? COMPARE(x->start_ps, y->start_ps) : COMPARE(x->end_ps, y->end_ps);
}

/* A longer gap than this sets events apart from a core of this length. */
static int64_t far_gap_ps(int64_t core_ps)
{
    return (int64_t)MIN(MAX((wide_t)core_ps * OUTLIER_GAP_RATIO, 60 * SECOND_PS), TIME_LIMIT_PS * 4);
}

/* Returns the range of starts that remains when a few events at either end are left out because a gap longer than
 * `*far_ps` separates them from the rest. Only the first and last few events of each track can be such outliers, so
 * only those are looked at. */
static struct interval find_dense_starts(struct host *host, struct pool *scratch, int64_t *far_ps)
{
    size_t total = 0;
    VEC_EACH (track, host->tracks)
        total += (*track)->role != ROLE_COUNTER ? (*track)->count : 0;
    size_t few = MIN(total / 3, MAX_OUTLIERS_PER_SIDE);
    VEC(struct interval) edges = {0};
    VEC_EACH (each, host->tracks) {
        const struct track *track = *each;
        for (size_t i = 0; track->role != ROLE_COUNTER && i < track->count; i++) {
            VEC_PUSH(scratch, edges, (struct interval){track_start(track, i), track_end(track, i)});
            if (i == few && track->count > 2 * (few + 1))
                i = track->count - few - 2;
        }
    }
    *far_ps = TIME_LIMIT_PS * 4;
    if (edges.count == 0)
        return (struct interval){host->first_ps, host->last_ps};
    size_t low = few, high = edges.count - 1 - few;
    int64_t *starts = NEW_ARRAY(scratch, int64_t, edges.count);
    struct interval all = {INT64_MAX, INT64_MIN};
    for (size_t i = 0; i < edges.count; i++) {
        starts[i] = edges.items[i].start_ps;
        all = (struct interval){MIN(all.start_ps, starts[i]), MAX(all.end_ps, starts[i])};
    }
    struct interval core = {quantile(starts, edges.count, ((double)low + 0.5) / (double)edges.count), 0};
    core.end_ps = quantile(starts, edges.count, ((double)high + 0.5) / (double)edges.count);
    pool_release(scratch, starts);
    *far_ps = far_gap_ps(core.end_ps - core.start_ps);
    /* Nearly always no start is far from the core, and then nothing has to be sorted. */
    if (core.start_ps - all.start_ps <= *far_ps && all.end_ps - core.end_ps <= *far_ps)
        return all;
    VEC_SORT(edges, compare_spans);
    const struct interval *spans = edges.items;
    /* A span of a believable length, such as a compilation, bridges a gap. */
    int64_t believable_ps = MAX(*far_ps, 3600 * SECOND_PS), reach_ps = INT64_MIN;
    size_t first = 0;
    for (size_t i = 0; i < edges.count; i++) {
        if (i > 0 && spans[i].start_ps - reach_ps > *far_ps && (i <= low || i > high)) {
            if (i > high)
                return (struct interval){spans[first].start_ps, spans[i - 1].start_ps};
            first = i;
        }
        bool believable = spans[i].end_ps - spans[i].start_ps <= believable_ps;
        reach_ps = MAX(reach_ps, believable ? spans[i].end_ps : spans[i].start_ps);
    }
    return (struct interval){spans[first].start_ps, VEC_LAST(edges).start_ps};
}

/* Whether the host is too short for any event to be far from the core. The core of all events is at least as long as
 * that of one track, which takes two events to measure, so nearly every host is spared find_dense_starts(). */
static bool is_surely_dense(const struct host *host)
{
    const struct track *largest = NULL;
    VEC_EACH (track, host->tracks)
        if ((*track)->role != ROLE_COUNTER && (!largest || (*track)->count > largest->count))
            largest = *track;
    int64_t core_ps = 0;
    if (largest && largest->count > 2 * (size_t)MAX_OUTLIERS_PER_SIDE)
        core_ps = track_start(largest, largest->count - 1 - MAX_OUTLIERS_PER_SIDE) -
                  track_start(largest, MAX_OUTLIERS_PER_SIDE);
    return host->last_ps - host->first_ps <= far_gap_ps(core_ps);
}

void outliers_find_dense_range(struct host *host)
{
    if (is_surely_dense(host))
        return;
    struct pool *scratch = pool_new(host->pool);
    int64_t far_ps;
    struct interval dense = find_dense_starts(host, scratch, &far_ps);
    pool_free(scratch);
    if (dense.start_ps - host->first_ps <= far_ps && host->last_ps - dense.end_ps <= far_ps)
        return;
    int64_t latest_end_ps = dense.end_ps + MAX(far_ps, 3600 * SECOND_PS);
    host->dense_first_ps = dense.start_ps;
    host->dense_last_ps = dense.end_ps;
    VEC_EACH (each, host->tracks) {
        const struct track *track = *each;
        for (size_t i = 0; track->role != ROLE_COUNTER && i < track->count; i++) {
            int64_t start_ps = track_start(track, i), end_ps = track_end(track, i);
            if (start_ps >= dense.start_ps && start_ps <= dense.end_ps && end_ps <= latest_end_ps) {
                host->dense_last_ps = MAX(host->dense_last_ps, end_ps);
                continue;
            }
            host_diagnose_event(host, DIAG_OUTLIERS, (struct event_ref){track, (uint32_t)i});
        }
    }
}

static int compare_far_events(const void *a, const void *b)
{
    const struct far_event *x = a, *y = b;
    return x->process != y->process ? COMPARE(x->process->number, y->process->number)
                                    : COMPARE(x->file_offset, y->file_offset);
}

static void add_outlier_track(struct host *host, const struct far_event *far, size_t count)
{
    struct track *track = host_add_track(host, far->process, str_of("Outliers"), ROLE_OUTLIERS);
    track->reader_data = far->reader_data;
    track_allocate(track, count, TRACK_FILE_OFFSETS);
    for (size_t i = 0; i < count; i++) {
        int64_t duration_ps =
            far[i].duration_ps < TIME_LIMIT_PS ? far[i].duration_ps : host->dense_last_ps - host->dense_first_ps;
        track_set_span(track, i, far[i].label_id, host->dense_first_ps, duration_ps);
        track_set_file_offset(track, i, far[i].file_offset);
        host_diagnose_event(host, DIAG_FAR_OUTLIERS, (struct event_ref){track, (uint32_t)i});
    }
    track_finish(track);
    track->stats.traits = 0; /* the track's times are not real, so no analysis may choose it */
    host->last_ps = MAX(host->last_ps, track->stats.last_ps);
}

void outliers_add_tracks(struct host *host, struct far_event *far, size_t far_count)
{
    sort_items(far, far_count, sizeof *far, compare_far_events);
    for (size_t from = 0, to = 0; from < far_count; from = to) {
        while (to < far_count && far[to].process == far[from].process)
            to++;
        add_outlier_track(host, far + from, to - from);
    }
}
