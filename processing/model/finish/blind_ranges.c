#include "processing/model/finish/blind_ranges.h"

#include "processing/model/cursor.h"
#include "processing/semantics/host/collector_loss.h"

static void add_blind_range(struct host *host, const struct process *process, int64_t start_ps, int64_t end_ps)
{
    diagnose(&host->diagnostics, DIAG_DROPPED_EVENTS, 1, NO_OFFSET);
    if (start_ps < end_ps)
        VEC_PUSH(host->pool, host->blind_ranges, (struct blind_range){process, start_ps, end_ps});
}

/* The first start of device work after `from_ps`, or the end of the capture if there is none. A NULL `process` stands
 * for all devices. */
static int64_t next_work_ps(const struct host *host, const struct process *process, int64_t from_ps)
{
    int64_t next_ps = host->dense_last_ps;
    VEC_EACH (each, host->tracks) {
        const struct track *track = *each;
        if (!(track->stats.traits & DEVICE_WORK_BITS) || (process && track->process != process))
            continue;
        size_t at = track_count_before(track, from_ps + 1);
        if (at < track->count)
            next_ps = MIN(next_ps, track_start(track, at));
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
    const char *what = loss_argument_subject(key);
    if (what && json.size && is_digit(json.data[0]) && (json.size > 1 || json.data[0] != '0'))
        diagnose_detail(&report->host->diagnostics, DIAG_DROPPED_EVENTS,
                        str_of(text_format(report->scratch, "%s missing from %s: %.*s.", what, report->process->name,
                                           (int)json.size, json.data)));
}

/* A marker on a thread is about all devices, unless the marker says that host events were lost. A marker without a
 * duration lasts until the next device work. */
static void read_loss_marker(struct host *host, const struct track *track, size_t index)
{
    enum loss_marker marker = loss_marker_from_name(track_label(track, index)->name);
    const struct process *process =
        track->process->is_device || marker == LOSS_MARKER_HOST_EVENTS ? track->process : NULL;
    int64_t start_ps = track_start(track, index);
    add_blind_range(host, process, start_ps,
                    track_duration(track, index) > 1 ? track_end(track, index) : next_work_ps(host, process, start_ps));
    if (marker == LOSS_MARKER_FOREIGN)
        return;
    struct loss_report report = {host, pool_new(host->pool), track->process};
    host->reader->read_arguments(host, (struct event_ref){track, (uint32_t)index}, report.scratch, report_loss,
                                 &report);
    pool_free(report.scratch);
}

static void find_dropped_ranges(struct host *host)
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

/* Unless a marker says when the device lost its entries, they may be missing anywhere. A count that is not on a device
 * is about all devices. */
static void report_dropped_traces(struct host *host, const struct process *process, double count)
{
    const struct process *device = process && process->is_device ? process : NULL;
    bool is_timed = false;
    VEC_EACH (range, host->blind_ranges)
        is_timed |= range->process == device || !range->process ||
                    (!device && range->process->is_device && !blind_range_is_untimed(host, range));
    add_blind_range(host, device, host->dense_first_ps, is_timed ? host->dense_first_ps : host->dense_last_ps);
    diagnose_detail(
        &host->diagnostics, DIAG_DROPPED_EVENTS,
        str_of(text_format(host->pool, "Trace entries missing from %s: %.0f.%s", process ? process->name : "the host",
                           count, is_timed ? "" : " The file does not say when, so idle time is unknown.")));
}

static void read_dropped_total(struct host *host, const struct process *process, const property_list *properties)
{
    VEC_EACH (property, *properties)
        if (key_counts_dropped_traces(str_of(property->key)) && fact_to_count(property->value) > 0)
            report_dropped_traces(host, process, fact_to_count(property->value));
}

static void find_dropped_traces(struct host *host)
{
    read_dropped_total(host, NULL, &host->properties);
    VEC_EACH (process, host->processes)
        read_dropped_total(host, *process, &(*process)->properties);
    VEC_EACH (track, host->tracks) {
        if ((*track)->role != ROLE_COUNTER || !key_counts_dropped_traces(str_of((*track)->name)))
            continue;
        double count = 0;
        for (size_t i = 0; i < (*track)->count; i++)
            count += MAX(track_sample_value(*track, i), 0);
        if (plausible_count(count) > 0)
            report_dropped_traces(host, (*track)->process, count);
    }
}

/* If a file is cut short, nothing is known of a device after its last event. */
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

/* A writer that stops at a limit keeps the earliest events, so nothing is known after the latest start. */
static void find_capped_range(struct host *host)
{
    if (host->diagnostics.by_code[DIAG_EVENT_CAP].count == 0)
        return;
    int64_t from_ps = host->dense_first_ps;
    VEC_EACH (track, host->tracks)
        if ((*track)->role != ROLE_COUNTER && (*track)->count)
            from_ps = MAX(from_ps, event_at(*track, (*track)->count - 1).start_ps);
    if (from_ps < host->dense_last_ps)
        VEC_PUSH(host->pool, host->blind_ranges, (struct blind_range){NULL, from_ps, host->dense_last_ps});
}

void blind_ranges_find(struct host *host)
{
    find_dropped_ranges(host);
    find_dropped_traces(host);
    find_cut_ranges(host);
    find_capped_range(host);
}
