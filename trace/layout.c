#include "trace/layout.h"

#include <stdlib.h>
#include <string.h>

enum { BUCKETS = 1021 };

struct layout_builder {
    const ridgeline_trace_capture *capture;
    struct capture_layout *layout;
    struct layout_line *buckets[BUCKETS];
};

static struct layout_line *find_line(struct layout_builder *builder, uint32_t device, enum line_kind kind, uint32_t key)
{
    struct layout_line **bucket = &builder->buckets[(device * 31 + key) % BUCKETS];
    for (struct layout_line *line = *bucket; line; line = line->next_in_bucket)
        if (line->device == device && line->kind == kind && line->key == key)
            return line;
    struct capture_layout *layout = builder->layout;
    if (layout->count == layout->capacity) {
        struct layout_line **lines = realloc(layout->lines, (layout->capacity * 2 + 16) * sizeof *lines);
        if (!lines)
            return NULL;
        layout->lines = lines;
        layout->capacity = layout->capacity * 2 + 16;
    }
    struct layout_line *line = malloc(sizeof *line);
    if (!line)
        return NULL;
    *line = (struct layout_line){device, kind, key, {0}, *bucket};
    return layout->lines[layout->count++] = *bucket = line;
}

static bool add_record(struct layout_line *line, size_t offset)
{
    if (!line)
        return false;
    struct record_places *places = &line->records;
    if (places->count == places->capacity) {
        uint32_t *items = realloc(places->items, (places->capacity * 2 + 8) * sizeof *items);
        if (!items)
            return false;
        places->items = items;
        places->capacity = places->capacity * 2 + 8;
    }
    places->items[places->count++] = (uint32_t)(offset / UNIT);
    return true;
}

static bool read_chunk(struct layout_builder *builder, size_t offset, const struct chunk_record *chunk)
{
    struct layout_line *thread = NULL;
    for (size_t at = offset + sizeof *chunk; at < offset + chunk->bytes;) {
        const void *record = record_at(builder->capture, at / UNIT);
        const struct placed_record *placed = record;
        const struct value_record *value = record;
        uint32_t head = *(const uint32_t *)record;
        builder->layout->has_unnamed |= head_name(head) == NAME_TOO_MANY;
        switch (head_kind(head)) {
        case RECORD_NONE:
            return true;
        case RECORD_THREAD:
            at += sizeof(struct thread_record);
            break;
        case RECORD_REGION:
            thread = thread ? thread : find_line(builder, 0, LINE_THREAD, (uint32_t)chunk->thread);
            if (!add_record(thread, at))
                return false;
            at += sizeof(struct event_record);
            break;
        case RECORD_SPAN:
        case RECORD_SAMPLE:
            if (!add_record(find_line(builder, placed->device, LINE_TRACK, placed->track), at))
                return false;
            at += sizeof *placed;
            break;
        case RECORD_PROPERTY:
            if (!add_record(find_line(builder, value->link, LINE_PROPERTIES, 0), at))
                return false;
            at += sizeof *value + whole_units(value->size);
            break;
        default:
            at += sizeof *value + (head_kind(head) == RECORD_TEXT ? whole_units(value->size) : 0);
        }
    }
    return true;
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_events(const void *a, const void *b, void *capture)
{
    const struct event_record *x = record_at(capture, *(const uint32_t *)a),
                              *y = record_at(capture, *(const uint32_t *)b);
    if (x->start_ns != y->start_ns)
        return COMPARE(x->start_ns, y->start_ns);
    bool are_spans = head_kind(x->head) == RECORD_SPAN && head_kind(y->head) == RECORD_SPAN;
    return are_spans && x->end_ns != y->end_ns ? COMPARE(y->end_ns, x->end_ns) : COMPARE(x, y);
}

static uint32_t first_place(const struct layout_line *line)
{
    return line->records.count ? line->records.items[0] : 0;
}

static int compare_lines(const void *a, const void *b)
{
    const struct layout_line *x = *(struct layout_line *const *)a, *y = *(struct layout_line *const *)b;
    if (x->device == y->device)
        return COMPARE(first_place(x), first_place(y));
    int order =
        !x->device || !y->device ? 0 : strverscmp(ridgeline_name_text(x->device), ridgeline_name_text(y->device));
    return order ? order : COMPARE(x->device, y->device);
}

bool ridgeline_lay_out(const ridgeline_trace_capture *capture, struct capture_layout *layout)
{
    struct layout_builder builder = {.capture = capture, .layout = layout};
    for (size_t i = 0; i < MAX_LOSSES; i++)
        if (!find_line(&builder, capture->losses[i].device, LINE_PROPERTIES, 0))
            return false;
    for (size_t offset = 0; offset < capture->used;) {
        const struct chunk_record *chunk = record_at(capture, offset / UNIT);
        if (!read_chunk(&builder, offset, chunk))
            return false;
        offset += chunk->bytes;
    }
    qsort(layout->lines, layout->count, sizeof *layout->lines, compare_lines);
    for (size_t i = 0; i < layout->count; i++) {
        struct record_places *events = &layout->lines[i]->records;
        /* A thread's events were recorded in order, so only tracks need sorting. */
        if (layout->lines[i]->kind == LINE_TRACK)
            qsort_r(events->items, events->count, sizeof *events->items, compare_events, (void *)capture);
    }
    return true;
}

void ridgeline_layout_free(struct capture_layout *layout)
{
    for (size_t i = 0; i < layout->count; i++) {
        free(layout->lines[i]->records.items);
        free(layout->lines[i]);
    }
    free(layout->lines);
}
