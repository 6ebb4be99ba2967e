/* export.c - tracks and a time range, streamed out as Chrome trace JSON that reads back as the same spans. */
#include <inttypes.h>

#include "handlers/select.h"
#include "handlers/views.h"
#include "processing/base/sort.h"
#include "processing/model/cursor.h"

enum { PIECE_BYTES = 256 << 10, PS_PER_US_DIGITS = 6 };

/* A chosen track. Its pid and tid count from 1. */
struct line {
    const struct track *track;
    size_t pid, tid;
    uint32_t *indices; /* of the events to write, in the order of the file */
    size_t count, done;
};

struct link {
    const struct line *line;
    struct flow_point point;
};

/* One host at a time, in these stages. */
enum stage { STAGE_NAMES, STAGE_EVENTS, STAGE_SAMPLES, STAGE_FLOWS, STAGE_DONE };

struct exporter {
    struct pool *pool;
    struct selection selection;
    track_list tracks;
    size_t hosts_begun, pid_count, tid_count;
    bool has_head, has_events;
    struct buffer *out;

    struct pool *host_pool;
    const struct session_host *member;
    struct interval window;
    enum stage stage;
    size_t position, sample; /* within the stage */
    VEC(struct line) lines;
    VEC(uint32_t) heap; /* of the lines that have events left, by the place of the next */
    VEC(struct link) links;
    const struct line *linking;
    bool has_long_name;
};

static void write_microseconds(struct buffer *out, const char *key, int64_t ps)
{
    json_key(out, key);
    char *room = buffer_room(out, DECIMAL_MAX_BYTES);
    out->size += (size_t)(decimal_write_scaled(room, ps, PS_PER_US_DIGITS) - room);
}

static void open_event(struct exporter *job, const char *phase, const char *name, const struct line *line)
{
    struct buffer *out = job->out;
    buffer_add_text(out, job->has_events ? ",\n{" : "\n{");
    job->has_events = true;
    json_add_text(out, "ph", phase);
    json_add_text(out, "name", name);
    json_add_integer(out, "pid", (int64_t)line->pid);
    json_add_integer(out, "tid", (int64_t)line->tid);
}

static void open_timed_event(struct exporter *job, const char *phase, const char *name, const struct line *line,
                             int64_t time_ps)
{
    open_event(job, phase, name, line);
    write_microseconds(job->out, "ts", time_ps + job->member->offset_ps);
}

static void write_sort_index(struct exporter *job, const char *name, const struct line *line, size_t index)
{
    open_event(job, "M", name, line);
    buffer_add_format(job->out, ",\"args\":{\"sort_index\":%zu}}", index);
}

static void write_process(struct exporter *job, const struct line *line)
{
    const struct process *process = line->track->process;
    const char *name = process->name;
    if (job->selection.hosts.count > 1)
        name = text_format(job->host_pool, "%s %s", job->member->name, name);
    open_event(job, "M", "process_name", line);
    json_open(job->out, "args", '{');
    json_add_text(job->out, "name", name);
    json_add_text(job->out, "ridgeline_role",
                  process->is_auxiliary ? "auxiliary_device"
                  : process->is_device  ? "device"
                                        : "host");
    if (*process->model)
        json_add_text(job->out, "model", process->model);
    buffer_add_text(job->out, "}}");
    write_sort_index(job, "process_sort_index", line, line->pid);
}

static void write_names(struct exporter *job, const struct line *line)
{
    const struct track *track = line->track;
    if (line->pid > job->pid_count) {
        job->pid_count = line->pid;
        write_process(job, line);
    }
    if (track->role == ROLE_COUNTER)
        return;
    open_event(job, "M", "thread_name", line);
    json_open(job->out, "args", '{');
    json_add_text(job->out, "name", track->name);
    /* Derived events and those whose times are not real must not count as work when the export is opened. */
    json_add_text(job->out, "ridgeline_role",
                  role_name(track->derived || track->role == ROLE_OUTLIERS ? ROLE_NOTES : track->role));
    buffer_add_text(job->out, "}}");
    write_sort_index(job, "thread_sort_index", line, line->tid);
}

static void write_argument(void *context, struct str key, struct str json)
{
    struct exporter *job = context;
    job->has_long_name |= str_is(key, "long_name");
    json_key(job->out, NULL);
    json_quote(job->out, key);
    buffer_add_char(job->out, ':');
    buffer_add(job->out, json);
}

static void write_event(struct exporter *job, const struct line *line, uint32_t index)
{
    struct buffer *out = job->out;
    const struct track *track = line->track;
    struct event event = event_at(track, index);
    const struct label *label = event.label;
    const struct host *host = job->member->host;
    open_timed_event(job, event_duration(event) ? "X" : "i", label->name, line, event.start_ps);
    if (event_duration(event))
        write_microseconds(out, "dur", event_duration(event));
    else
        json_add_text(out, "s", "t");
    if (*label->category)
        json_add_text(out, "cat", label->category);
    json_open(out, "args", '{');
    job->has_long_name = false;
    if (!track->derived)
        host->reader->read_arguments(host, event.ref, job->host_pool, write_argument, job);
    if (!job->has_long_name && *label->facts[FACT_LONG_NAME])
        json_add_text(out, "long_name", label->facts[FACT_LONG_NAME]);
    buffer_add_text(out, "}}");
}

/* Events go out in the order of their file, in which the text of a compressed trace is cheap to read. */
static uint64_t next_place(const struct line *line)
{
    return track_file_offset(line->track, line->indices[line->done]);
}

static bool line_precedes(const void *context, uint32_t a, uint32_t b)
{
    const struct line *lines = context;
    uint64_t place_a = next_place(&lines[a]), place_b = next_place(&lines[b]);
    return place_a != place_b ? place_a < place_b : a < b;
}

static bool write_next_event(struct exporter *job)
{
    if (!job->heap.count)
        return false;
    struct line *line = &job->lines.items[job->heap.items[0]];
    write_event(job, line, line->indices[line->done++]);
    if (line->done == line->count)
        job->heap.items[0] = job->heap.items[--job->heap.count];
    if (job->heap.count)
        heap_sink(job->heap.items, job->heap.count, 0, line_precedes, job->lines.items);
    return true;
}

/* The last sample before the range goes too, since it gives the value at the range's start. */
static bool write_next_sample(struct exporter *job)
{
    if (job->position == job->lines.count)
        return false;
    const struct line *line = &job->lines.items[job->position];
    const struct track *track = line->track;
    if (track->role == ROLE_COUNTER && !job->sample)
        job->sample = MAX(track_count_before(track, job->window.start_ps), 1) - 1;
    if (track->role != ROLE_COUNTER || job->sample >= track->count ||
        counter_point_at(track, job->sample).time_ps >= job->window.end_ps) {
        job->position++;
        job->sample = 0;
        return true;
    }
    open_timed_event(job, "C", track->name, line, counter_point_at(track, job->sample).time_ps);
    json_open(job->out, "args", '{');
    json_add_number(job->out, "value", counter_point_at(track, job->sample++).value);
    buffer_add_text(job->out, "}}");
    return true;
}

static void write_link(struct exporter *job, const struct link *link)
{
    const struct flow_point *point = &link->point;
    const char *phase = !point->is_sink ? "s" : point->is_source ? "t" : "f";
    open_timed_event(job, phase, "flow", link->line, point->time_ps);
    buffer_add_format(job->out, ",\"cat\":\"flow\",\"id\":\"0x%" PRIx64 "\"%s}", hash_pair(job->hosts_begun, point->id),
                      *phase == 'f' && !point->binds_to_next ? ",\"bp\":\"e\"" : "");
}

static void add_argument_link(void *context, uint32_t index, enum link_type type, uint64_t id, bool is_source)
{
    struct exporter *job = context;
    const struct track *track = job->linking->track;
    struct event event = event_at(track, index);
    struct flow_point point = {hash_pair(type, id), event.start_ps, track, is_source, !is_source, false};
    if (type != LINK_RUN && interval_touches(job->window, event.start_ps, event.end_ps))
        VEC_PUSH(job->host_pool, job->links, (struct link){job->linking, point});
}

static void find_links(struct exporter *job)
{
    const struct host *host = job->member->host;
    struct map lines_by_track = {0};
    VEC_EACH (line, job->lines) {
        if (!line->count || line->track->derived)
            continue;
        map_claim(job->host_pool, &lines_by_track, (uintptr_t)line->track)->pointer = line;
        job->linking = line;
        if (host->reader->read_links)
            host->reader->read_links(host, line->track, add_argument_link, job);
    }
    for (size_t i = 0; i < host->flow_points.count; i++) {
        const struct flow_point *point = &host->flow_points.items[i];
        const struct line *line = map_get_pointer(&lines_by_track, (uintptr_t)point->track);
        if (line && interval_touches(job->window, point->time_ps, point->time_ps))
            VEC_PUSH(job->host_pool, job->links, (struct link){line, *point});
    }
}

struct choice {
    const struct track *track;
    const uint32_t *indices;
};

static bool record_precedes(const void *context, uint32_t a, uint32_t b)
{
    const struct choice *choice = context;
    return track_row(choice->track, choice->indices[a]) < track_row(choice->track, choice->indices[b]);
}

static void choose_events(struct exporter *job, struct line *line)
{
    const struct track *track = line->track;
    VEC(uint32_t) chosen = {0};
    if (track->role != ROLE_COUNTER)
        EACH_EVENT (event, events_touching(track, job->window, ANY_TRAITS))
            VEC_PUSH(job->host_pool, chosen, event.ref.index);
    line->count = chosen.count;
    line->indices = sorted_order(job->host_pool, chosen.count, record_precedes, &(struct choice){track, chosen.items});
    for (size_t i = 0; i < chosen.count; i++)
        line->indices[i] = chosen.items[line->indices[i]];
    pool_release(job->host_pool, chosen.items);
}

static void add_lines(struct exporter *job)
{
    struct map processes = {0}, seen = {0};
    VEC_EACH (chosen, job->tracks) {
        if (chosen->member != job->member || map_claim(job->host_pool, &seen, (uintptr_t)chosen->track)->value++)
            continue;
        size_t process = map_number(job->host_pool, &processes, (uintptr_t)chosen->track->process);
        struct line line = {.track = chosen->track, .pid = job->pid_count + process + 1, .tid = ++job->tid_count};
        choose_events(job, &line);
        VEC_PUSH(job->host_pool, job->lines, line);
        if (line.count) {
            VEC_PUSH(job->host_pool, job->heap, (uint32_t)job->lines.count - 1);
            heap_raise(job->heap.items, job->heap.count - 1, line_precedes, job->lines.items);
        }
    }
}

static void begin_host(struct exporter *job)
{
    pool_free(job->host_pool);
    job->host_pool = pool_new(job->pool);
    job->member = job->selection.hosts.items[job->hosts_begun++];
    job->window = selection_chosen_window(&job->selection, job->member);
    job->stage = STAGE_NAMES;
    memset(&job->lines, 0, sizeof job->lines);
    memset(&job->heap, 0, sizeof job->heap);
    memset(&job->links, 0, sizeof job->links);
    add_lines(job);
    find_links(job);
}

/* Takes one step of the stage, or returns false at its end. */
static bool write_next(struct exporter *job)
{
    switch (job->stage) {
    case STAGE_NAMES:
        if (job->position < job->lines.count)
            write_names(job, &job->lines.items[job->position]);
        return job->position++ < job->lines.count;
    case STAGE_EVENTS:
        return write_next_event(job);
    case STAGE_SAMPLES:
        return write_next_sample(job);
    default:
        if (job->position < job->links.count)
            write_link(job, &job->links.items[job->position]);
        return job->position++ < job->links.count;
    }
}

static bool write_piece(void *state, struct buffer *out)
{
    struct exporter *job = state;
    job->out = out;
    if (!job->has_head)
        buffer_add_text(out, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
    job->has_head = true;
    while (out->size < PIECE_BYTES) {
        if (job->stage == STAGE_DONE && job->hosts_begun == job->selection.hosts.count) {
            buffer_add_text(out, "\n]}\n");
            return false;
        }
        if (job->stage == STAGE_DONE) {
            begin_host(job);
        } else if (!write_next(job)) {
            job->stage++;
            job->position = 0;
        }
    }
    return true;
}

void handle_export(struct request *request)
{
    struct exporter *job = NEW(request->pool, struct exporter);
    *job = (struct exporter){.pool = request->pool, .selection = request_selection(request), .stage = STAGE_DONE};
    job->tracks = select_tracks(request, &job->selection, "tracks", false);
    request->download_name = "export.trace.json";
    request->stream = write_piece;
    request->stream_state = job;
}
