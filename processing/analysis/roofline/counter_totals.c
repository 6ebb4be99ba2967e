#include "processing/analysis/roofline/counter_totals.h"

#include <math.h>

#include "processing/analysis/timeline/curve.h"
#include "processing/base/sort.h"
#include "processing/derive/arguments.h"
#include "processing/derive/attribution/attribution.h"
#include "processing/model/cursor.h"

typedef VEC(const struct launch *) launch_list;

struct totalling {
    struct pool *pool;
    const struct selection *selection;
    enum counter_group group;
    struct counter_table out;
    const struct host *launches_host; /* whose `launches` these are */
    launch_list launches;
};

track_list counters_in_selection(struct pool *pool, const struct selection *selection)
{
    track_list counters = {0};
    VEC_EACH (member, selection->hosts)
        VEC_EACH (track, (*member)->host->tracks)
            if ((*track)->role == ROLE_COUNTER && !(*track)->memory &&
                (!selection->device || text_is((*track)->process->name, selection->device)))
                VEC_PUSH(pool, counters, (struct session_track){*member, *track});
    return counters;
}

/* NVIDIA's sums and Kineto's own counts are of one range alone. Of any other counter that is not known. */
static bool adds_up(const char *name)
{
    return strstr(name, "__") && (text_ends_any_case(name, ".sum") || text_starts(name, "kineto__"));
}

static bool is_range(struct event_ref event)
{
    return event.track && text_is(event_get(event).label->category, "cuda_profiler_range");
}

/* Without the kernels' own times, Kineto cuts the capture into equal parts. */
static bool is_evenly_spaced(const struct track *ranges)
{
    if (ranges->count <= 2)
        return false;
    int64_t first_ps = event_duration(event_at(ranges, 0));
    return first_ps == event_duration(event_at(ranges, 1)) &&
           first_ps == event_duration(event_at(ranges, ranges->count - 1));
}

static int compare_launches(const void *a, const void *b)
{
    struct event x = event_get((*(const struct launch *const *)a)->event);
    struct event y = event_get((*(const struct launch *const *)b)->event);
    return x.start_ps != y.start_ps ? COMPARE(x.start_ps, y.start_ps) : COMPARE(event_tag(x), event_tag(y));
}

/* A range has no correlation id. If there are as many launches of kernels as ranges, they are in the same order. */
static const struct op_site *site_of_range(struct totalling *totalling, const struct host *host, struct event_ref range)
{
    const struct attribution *attribution = host_attribution(host);
    if (totalling->launches_host != host) {
        totalling->launches_host = host;
        totalling->launches.count = 0;
        VEC_EACH (launch, attribution->launches)
            if (strstr(event_get(launch->event).label->name, "LaunchKernel"))
                VEC_PUSH(totalling->pool, totalling->launches, launch);
        VEC_SORT(totalling->launches, compare_launches);
    }
    if (!totalling->launches.items || totalling->launches.count != range.track->count)
        return NULL;
    uint32_t run = totalling->launches.items[range.index]->run;
    return run ? attribution->runs.items[run - 1].site : NULL;
}

/* An event that is named after its counter lies on a line that is named after the kernel. */
static const char *kernel_name(const struct track *counter, struct event_ref event)
{
    if (!event.track || text_is(event.track->name, "_counters_"))
        return NULL;
    const char *name = event_get(event).label->name;
    return text_is(name, counter->name) ? event.track->name : name;
}

/* A row keeps the op only if all its samples have the same. */
static void note_op(struct totalling *totalling, struct counter_row *row, const struct host *host,
                    struct event_ref event)
{
    const struct op_site *site = NULL;
    if (event.track)
        site =
            is_range(event) ? site_of_range(totalling, host, event) : attribution_site(host_attribution(host), event);
    if (site && row->count == 0) {
        row->op = site->name;
        row->program_id = site->program_id;
    } else if (!site || (row->op && !text_is(row->op, site->name))) {
        row->op = row->program_id = NULL;
    }
}

static void add_sample(struct counter_row *row, struct session_track counter, size_t index)
{
    struct counter_point point = counter_point_at(counter.track, index);
    double value = point.value;
    if (isnan(value))
        return;
    row->last_ps = (wide_t)point.time_ps + counter.member->offset_ps;
    if (row->count++ == 0)
        row->first_ps = row->last_ps;
    if (value > row->greatest) {
        row->greatest = value;
        row->event.event.index = (uint32_t)index; /* of the sample, until the row is finished */
    }
    row->least = MIN(row->least, value);
    row->total += value;
    row->last = value;
}

static void finish_rows(struct totalling *totalling, struct session_track counter, size_t from)
{
    double total = 0;
    for (size_t i = from; i < totalling->out.rows.count; i++)
        total += totalling->out.rows.items[i].total;
    for (size_t i = from; i < totalling->out.rows.count; i++) {
        struct counter_row *row = &totalling->out.rows.items[i];
        row->event = (struct session_event){counter.member, track_sample_event(counter.track, row->event.event.index)};
        row->mean = row->total / (double)row->count;
        row->total = adds_up(counter.track->name) ? row->total : NAN;
        row->share = totalling->group == BY_COUNTER ? NAN : row->total / total;
    }
}

static void add_counter(struct totalling *totalling, struct session_track counter)
{
    struct pool *pool = totalling->pool;
    const struct track *track = counter.track;
    const struct host *host = counter.member->host;
    struct sample_range samples =
        counter_samples_in(track, selection_event_window(totalling->selection, counter.member), false);
    if (samples.from == samples.to)
        return;
    struct counter_row blank = {.name = track->name,
                                .counter = track->name,
                                .id = text_format(pool, "%u-%u", counter.member->number, track->number),
                                .host = counter.member->name,
                                .process = track->process->name,
                                .least = INFINITY,
                                .greatest = -INFINITY};
    struct event_ref first = track_sample_event(track, samples.from);
    event_arguments(pool, host, first, (const char *const[]){"performance_counter_description"}, 1, &blank.description);
    totalling->out.has_even_ranges |= is_range(first) && is_evenly_spaced(first.track);
    size_t from = totalling->out.rows.count;
    struct map kernels = {0};
    for (size_t i = samples.from; i < samples.to; i++) {
        size_t number = from;
        struct event_ref event = {0};
        if (totalling->group != BY_COUNTER) {
            event = track_sample_event(track, i);
            blank.name = kernel_name(track, event);
            if (!blank.name && totalling->group == BY_KERNEL)
                continue;
            blank.name = blank.name ? blank.name : track->name;
            number +=
                totalling->group == BY_KERNEL ? map_number(pool, &kernels, hash_text(blank.name, 0)) : i - samples.from;
        }
        if (!totalling->out.rows.items || number == totalling->out.rows.count)
            VEC_PUSH(pool, totalling->out.rows, blank);
        note_op(totalling, &totalling->out.rows.items[number], host, event);
        add_sample(&totalling->out.rows.items[number], counter, i);
    }
    pool_release(pool, kernels.slots);
    finish_rows(totalling, counter, from);
}

struct counter_table total_counters(struct pool *pool, const struct selection *selection, track_list counters,
                                    enum counter_group group)
{
    struct totalling totalling = {.pool = pool, .selection = selection, .group = group};
    VEC_EACH (counter, counters)
        add_counter(&totalling, *counter);
    return totalling.out;
}
