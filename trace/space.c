#include "trace/space.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "trace/error.h"
#include "trace/file.h"
#include "trace/layout.h"

/* XProf shows a device that is neither a GPU nor a TPU only if its name has this prefix. */
#define DEVICE_PREFIX "/device:CUSTOM:"

/* These ids are above every thread id, because another profiler merges our lines with its own lines of the same id. */
enum { COUNTER_LINE_ID = 0x7fff0000, LOSS_LINE_ID };

/* Numbers the names that a plane uses from 1, in order of appearance, so that most ids take one byte in the file. */
struct name_numbers {
    uint32_t count;
    uint32_t by_name[NAME_IDS], names[NAME_IDS];
};

struct space_writer {
    const ridgeline_trace_capture *capture;
    bool is_part;
    struct capture_layout layout;
    struct name_numbers *events, *stats;
    char warning[2 * MESSAGE_BYTES]; /* every problem except dropped events */
};

/* The position of the writer: a plane, and possibly a line in that plane and an event in that line. */
struct space_cursor {
    const struct space_writer *space;
    size_t plane_id, first_line, end_line, line;
    const struct loss_count *loss;
    const struct event_record *event;
};

struct space_stat {
    uint32_t id;
    unsigned field;
    uint64_t value; /* for a text, its length */
    const char *text;
};

struct metadata_entry {
    uint32_t id;
    const char *name;
};

static uint32_t number_of(struct name_numbers *numbering, uint32_t name)
{
    name = name > 0 && name < NAME_IDS ? name : NAME_TOO_MANY;
    if (!numbering->by_name[name]) {
        numbering->names[numbering->count] = name;
        numbering->by_name[name] = ++numbering->count;
    }
    return numbering->by_name[name];
}

static void put_string(struct proto_output *out, unsigned field, const char *text)
{
    ridgeline_put_text(out, field, text, strlen(text));
}

static void put_stat(struct proto_output *out, const void *context)
{
    const struct space_stat *stat = context;
    put_integer(out, XSTAT_METADATA_ID, stat->id);
    if (stat->field == XSTAT_STRING)
        ridgeline_put_text(out, XSTAT_STRING, stat->text, stat->value);
    else if (stat->field == XSTAT_DOUBLE)
        put_fixed64(out, XSTAT_DOUBLE, stat->value);
    else
        put_integer(out, stat->field, stat->value);
}

static void put_number_stat(struct proto_output *out, const struct space_writer *space, uint32_t name, unsigned field,
                            uint64_t value)
{
    put_message(out, XEVENT_STAT, put_stat, &(struct space_stat){number_of(space->stats, name), field, value, NULL});
}

static void put_text_stat(struct proto_output *out, const struct space_writer *space, unsigned field, uint32_t name,
                          const char *text, size_t size)
{
    put_message(out, field, put_stat, &(struct space_stat){number_of(space->stats, name), XSTAT_STRING, size, text});
}

static void put_arguments(struct proto_output *out, const struct space_writer *space, const struct event_record *event)
{
    enum { GENERIC_CONTEXT = 0 };
    bool has_type[2] = {false, false};
    const struct value_record *last = record_at(space->capture, event->last_argument), *argument = last;
    do {
        argument = record_at(space->capture, argument->link);
        uint32_t name = head_name(argument->head);
        enum record_kind kind = head_kind(argument->head);
        /* A step that the end of the capture cut short is not marked as a step, because it would distort the step
         * times. */
        if (name == NAME_STEP_NUMBER && !event->end_ns)
            name = NAME_UNFINISHED_STEP;
        if (name == NAME_STEP_NUMBER)
            put_number_stat(out, space, NAME_IS_ROOT, XSTAT_SIGNED, 1);
        if (kind == RECORD_ID && !has_type[name == NAME_PRODUCER]) {
            has_type[name == NAME_PRODUCER] = true;
            put_number_stat(out, space, name == NAME_PRODUCER ? NAME_PRODUCER_TYPE : NAME_CONSUMER_TYPE, XSTAT_SIGNED,
                            GENERIC_CONTEXT);
        }
        if (kind == RECORD_TEXT)
            put_text_stat(out, space, XEVENT_STAT, name, (const char *)(argument + 1), argument->size);
        else
            put_number_stat(out, space, name,
                            kind == RECORD_DOUBLE ? XSTAT_DOUBLE
                            : kind == RECORD_ID   ? XSTAT_UNSIGNED
                                                  : XSTAT_SIGNED,
                            argument->integer);
    } while (argument != last);
}

static void put_name_and_times(struct proto_output *out, const struct space_writer *space, uint32_t name,
                               int64_t start_ns, int64_t end_ns)
{
    int64_t origin_ns = space->capture->start_ns, from_ns = start_ns > origin_ns ? start_ns : origin_ns;
    put_integer(out, XEVENT_METADATA_ID, number_of(space->events, name));
    put_integer(out, XEVENT_OFFSET_PS, (uint64_t)(from_ns - origin_ns) * 1000);
    if (end_ns > from_ns)
        put_integer(out, XEVENT_DURATION_PS, (uint64_t)(end_ns - from_ns) * 1000);
    if (start_ns < from_ns)
        put_number_stat(out, space, NAME_CLIPPED, XSTAT_SIGNED, (uint64_t)(from_ns - start_ns));
}

static void put_event(struct proto_output *out, const void *context)
{
    const struct space_cursor *cursor = context;
    const struct space_writer *space = cursor->space;
    const struct event_record *event = cursor->event;
    if (head_kind(event->head) == RECORD_SAMPLE) {
        put_name_and_times(out, space, head_name(event->head), event->start_ns, event->start_ns);
        /* end_ns shares its bits with the sample's value. */
        put_number_stat(out, space, NAME_COUNTER_VALUE, XSTAT_DOUBLE, (uint64_t)event->end_ns);
        return;
    }
    put_name_and_times(out, space, head_name(event->head), event->start_ns,
                       event->end_ns ? event->end_ns : space->capture->stop_ns);
    if (event->last_argument)
        put_arguments(out, space, event);
    if (!event->end_ns)
        put_number_stat(out, space, NAME_UNFINISHED, XSTAT_SIGNED, 1);
}

static void put_line_head(struct proto_output *out, const struct space_writer *space, uint64_t id, const char *name)
{
    put_integer(out, XLINE_ID, id);
    put_string(out, XLINE_NAME, name);
    if (space->is_part)
        put_integer(out, XLINE_TIMESTAMP_NS, (uint64_t)space->capture->epoch_start_ns);
}

static void put_line(struct proto_output *out, const void *context)
{
    struct space_cursor cursor = *(const struct space_cursor *)context;
    const struct space_writer *space = cursor.space;
    const struct layout_line *line = space->layout.lines[cursor.line];
    if (line->kind == LINE_THREAD) {
        const struct thread_record *thread = record_at(space->capture, line->key);
        put_line_head(out, space, thread->id, thread->name);
    } else {
        put_line_head(out, space,
                      line->key == NAME_COUNTER_LINE ? COUNTER_LINE_ID : cursor.line - cursor.first_line + 1,
                      ridgeline_name_text(line->key));
    }
    for (size_t i = 0; i < line->records.count; i++) {
        cursor.event = record_at(space->capture, line->records.items[i]);
        put_message(out, XLINE_EVENT, put_event, &cursor);
    }
}

static void put_loss(struct proto_output *out, const void *context)
{
    const struct space_cursor *cursor = context;
    put_name_and_times(out, cursor->space, cursor->loss->device ? NAME_DEVICE_LOSS : NAME_HOST_LOSS,
                       cursor->loss->start_ns, cursor->loss->end_ns);
    put_number_stat(out, cursor->space, NAME_LOST_EVENTS, XSTAT_UNSIGNED, cursor->loss->events);
    put_number_stat(out, cursor->space, NAME_LOST_ARGUMENTS, XSTAT_UNSIGNED, cursor->loss->arguments);
}

/* A loss is written as an event, because XLA keeps a plug-in's planes but discards its warnings. */
static void put_loss_line(struct proto_output *out, const void *context)
{
    put_line_head(out, ((const struct space_cursor *)context)->space, LOSS_LINE_ID,
                  ridgeline_name_text(NAME_LOSS_LINE));
    put_message(out, XLINE_EVENT, put_loss, context);
}

static void put_metadata(struct proto_output *out, const void *context)
{
    const struct metadata_entry *entry = context;
    put_integer(out, XMETADATA_ID, entry->id);
    put_string(out, XMETADATA_NAME, entry->name);
}

static void put_entry(struct proto_output *out, const void *context)
{
    put_integer(out, XENTRY_KEY, ((const struct metadata_entry *)context)->id);
    put_message(out, XENTRY_VALUE, put_metadata, context);
}

/* Writes a plane's names, and empties the numbering for the next plane or the next pass over this plane. */
static void put_names(struct proto_output *out, unsigned field, struct name_numbers *numbering)
{
    for (uint32_t i = 0; i < numbering->count; i++) {
        put_message(out, field, put_entry, &(struct metadata_entry){i + 1, ridgeline_name_text(numbering->names[i])});
        numbering->by_name[numbering->names[i]] = 0;
    }
    numbering->count = 0;
}

static void put_plane(struct proto_output *out, const void *context)
{
    struct space_cursor cursor = *(const struct space_cursor *)context;
    const struct space_writer *space = cursor.space;
    uint32_t device = space->layout.lines[cursor.first_line]->device;
    char name[256] = "/host:CPU";
    if (device)
        snprintf(name, sizeof name, DEVICE_PREFIX "%s", ridgeline_name_text(device));
    put_integer(out, XPLANE_ID, cursor.plane_id);
    put_string(out, XPLANE_NAME, name);

    for (cursor.line = cursor.first_line; cursor.line < cursor.end_line; cursor.line++) {
        const struct layout_line *line = space->layout.lines[cursor.line];
        if (line->kind != LINE_PROPERTIES)
            put_message(out, XPLANE_LINE, put_line, &cursor);
        for (size_t i = 0; line->kind == LINE_PROPERTIES && i < line->records.count; i++) {
            const struct value_record *property = record_at(space->capture, line->records.items[i]);
            put_text_stat(out, space, XPLANE_STAT, head_name(property->head), (const char *)(property + 1),
                          property->size);
        }
    }
    for (cursor.loss = space->capture->losses; cursor.loss < space->capture->losses + MAX_LOSSES; cursor.loss++)
        if (cursor.loss->device == device && (cursor.loss->events || cursor.loss->arguments))
            put_message(out, XPLANE_LINE, put_loss_line, &cursor);
    /* The warning is written as a stat, because XLA discards a plug-in's warnings. */
    if (!device && space->is_part && *space->warning)
        put_text_stat(out, space, XPLANE_STAT, NAME_WARNING, space->warning, strlen(space->warning));
    put_names(out, XPLANE_EVENT_METADATA, space->events);
    put_names(out, XPLANE_STAT_METADATA, space->stats);
}

static void put_space(struct proto_output *out, const void *context)
{
    const struct space_writer *space = context;
    const ridgeline_trace_capture *capture = space->capture;
    const struct capture_layout *layout = &space->layout;
    struct space_cursor cursor = {.space = space};
    for (; cursor.first_line < layout->count; cursor.first_line = cursor.end_line) {
        uint32_t device = layout->lines[cursor.first_line]->device;
        while (cursor.end_line < layout->count && layout->lines[cursor.end_line]->device == device)
            cursor.end_line++;
        put_message(out, XSPACE_PLANE, put_plane, &cursor);
        cursor.plane_id += device != 0;
    }
    if (space->is_part)
        return;
    ridgeline_put_origin(out, capture->epoch_start_ns,
                         capture->epoch_start_ns + (capture->stop_ns - capture->start_ns));
    if (*space->warning)
        put_string(out, XSPACE_WARNING, space->warning);
}

static void compose_warning(struct space_writer *space)
{
    const ridgeline_trace_capture *capture = space->capture;
    char *at = space->warning, *end = at + sizeof space->warning;
    if (capture->mistimed)
        at += snprintf(at, (size_t)(end - at),
                       "%" PRIu64 " device events are left out: they end before the capture or before they start, or "
                       "are not on the clock of ridgeline_trace_now(). ",
                       (uint64_t)capture->mistimed);
    if (space->layout.has_unnamed)
        at += snprintf(at, (size_t)(end - at), "The table of names is full: put what varies in an argument. ");
    if (*capture->source_failure)
        at += snprintf(at, (size_t)(end - at), "A source of device events failed: %s. ", capture->source_failure);
    if (at > space->warning)
        at[-1] = '\0';
}

static void close_space(struct space_writer *space)
{
    int code = errno;
    ridgeline_layout_free(&space->layout);
    free(space->events);
    free(space->stats);
    errno = code;
}

/* The caller must call close_space() even after a failure. */
static bool open_space(struct space_writer *space, ridgeline_trace_capture *capture, bool is_part)
{
    *space = (struct space_writer){.capture = capture, .is_part = is_part};
    if (!ridgeline_capture_finish(capture))
        return false;
    space->events = calloc(1, sizeof *space->events);
    space->stats = calloc(1, sizeof *space->stats);
    if (!space->events || !space->stats || !ridgeline_lay_out(capture, &space->layout)) {
        ridgeline_fail(ENOMEM, "there is no memory to sort the capture's events");
        return false;
    }
    compose_warning(space);
    return true;
}

static void *serialize(ridgeline_trace_capture *capture, bool is_part, size_t *size)
{
    struct space_writer space;
    struct proto_output counted = {0}, out = {0};
    if (open_space(&space, capture, is_part)) {
        put_space(&counted, &space);
        out.memory = malloc(counted.size + 1);
        if (out.memory)
            put_space(&out, &space);
        else
            ridgeline_fail(ENOMEM, "there is no memory for an XSpace of %zu bytes", counted.size);
    }
    close_space(&space);
    *size = out.size;
    return out.memory;
}

void *ridgeline_trace_serialize(ridgeline_trace_capture *capture, size_t *size)
{
    return serialize(capture, false, size);
}

void *ridgeline_serialize_part(ridgeline_trace_capture *capture, size_t *size)
{
    return serialize(capture, true, size);
}

const char *ridgeline_trace_save(ridgeline_trace_capture *capture, const char *path)
{
    struct space_writer space;
    char *file = NULL;
    if (open_space(&space, capture, false))
        file = ridgeline_write_file(path, capture->epoch_start_ns, put_space, &space);
    close_space(&space);
    if (file) {
        free(capture->saved_path);
        capture->saved_path = file;
    }
    return file;
}
