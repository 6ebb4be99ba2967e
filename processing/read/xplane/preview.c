#include "processing/read/xplane/preview.h"

#include <inttypes.h>

#include "processing/base/sort.h"
#include "processing/base/system.h"
#include "processing/read/xplane/layout.h"
#include "processing/read/xplane/line_events.h"
#include "processing/semantics/classify/counter_samples.h"

enum {
    MIN_PREVIEWED_BYTES = 64 << 10,
    MIN_SHARED_BYTES = 8 << 20, /* of a line that several cores index */
    TAIL_BYTES = 16 << 10,
    SEARCHED_BYTES = 4 << 10,
    PROVING_EVENTS = 16, /* that must follow each other where events seem to begin */
    SAMPLE_STRIDE = 8,   /* within a full block, one event in this many is looked at for the origin */
};

/* Returns false for an event that has no time. */
static bool read_times(struct wire event, wide_t *offset_ps, int64_t *duration_ps)
{
    *offset_ps = *duration_ps = 0;
    for (struct wire_field field; wire_next(&event, &field) == WIRE_OK;)
        if (field.tag == EVENT_OFFSET_PS)
            *offset_ps = (int64_t)field.value;
        else if (field.tag == EVENT_DURATION_PS)
            *duration_ps = (int64_t)field.value;
        else if (field.tag == EVENT_OCCURRENCES)
            return false;
    return true;
}

/* Returns a place after `in.at` at which an event seems to begin, or NULL. A stat looks like an event, but the next
 * event follows an event's last stat, so a walk that begins at a stat soon falls into step. */
static const uint8_t *find_event(struct wire in)
{
    for (const uint8_t *end = in.at + MIN(in.end - in.at, SEARCHED_BYTES); in.at < end; in.at++) {
        struct wire rest = in;
        struct wire_field field;
        size_t count = 0;
        while (count < PROVING_EVENTS && *rest.at == LINE_EVENT && wire_next(&rest, &field) == WIRE_OK &&
               *field.body.at == EVENT_METADATA_ID)
            count++;
        if (count == PROVING_EVENTS)
            return rest.at;
    }
    return NULL;
}

/* Reads fields until it has met `most_events` events, and returns how many it met. The preview's times are offsets. */
static size_t read_part(struct xline_preview *preview, struct wire *in, size_t most_events)
{
    size_t count = 0;
    for (struct wire_field field; count < most_events && wire_next(in, &field) == WIRE_OK;) {
        wide_t offset_ps;
        int64_t duration_ps;
        xline_fields_add(&preview->fields, &field);
        count += field.tag == LINE_EVENT;
        if (field.tag == LINE_EVENT && read_times(field.body, &offset_ps, &duration_ps)) {
            preview->first_ps = MIN(preview->first_ps, offset_ps);
            preview->last_ps = MAX(preview->last_ps, offset_ps + duration_ps);
        }
    }
    return count;
}

/* Returns NULL if the line does not look as writers make lines. */
static const struct xline_preview *preview_line(struct pool *pool, struct wire body)
{
    size_t size = (size_t)(body.end - body.at);
    struct xline_preview preview = {
        .middle = find_event((struct wire){body.at + size / 2, body.end}), .first_ps = INT64_MAX, .last_ps = INT64_MIN};
    struct wire head = body, tail = {find_event((struct wire){body.end - TAIL_BYTES, body.end}), body.end};
    if (!preview.middle || !tail.at || read_part(&preview, &head, BLOCK_EVENTS) < BLOCK_EVENTS)
        return NULL;
    size_t read_bytes = (size_t)(head.at - body.at) + (size_t)(tail.end - tail.at);
    size_t read_count = BLOCK_EVENTS + read_part(&preview, &tail, SIZE_MAX);
    if (tail.at != tail.end)
        return NULL;
    preview.event_count = (size_t)((double)size * (double)read_count / (double)read_bytes);
    preview.first_ps += (wide_t)preview.fields.timestamp_ns * 1000;
    preview.last_ps += (wide_t)preview.fields.timestamp_ns * 1000;
    return memcpy(NEW(pool, struct xline_preview), &preview, sizeof preview);
}

struct line_survey {
    struct xspace *space;
    size_t max_previewed_bytes;
};

static void survey_line(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const struct line_survey *survey = context;
    struct xline *line = survey->space->lines.items[index];
    size_t size = wire_str(line->body).size;
    if (size >= MIN_PREVIEWED_BYTES && size <= survey->max_previewed_bytes && !line->is_cut)
        line->preview = preview_line(survey->space->host->pool, line->body);
    while (!line->preview && xline_scan_block(line))
        continue;
}

/* One core indexes all of a line that has a preview. So a line that would keep the other cores waiting is scanned. */
void xspace_survey_lines(struct xspace *space, bool may_preview)
{
    size_t cores = system_core_count();
    size_t share_bytes = cores == 1 ? SIZE_MAX : MAX(space->file.size / (2 * cores), MIN_SHARED_BYTES);
    parallel_for(space->lines.count, survey_line, &(struct line_survey){space, may_preview ? share_bytes : 0});
}

struct str xline_track_name(const struct xline *line, const struct xline_fields *fields)
{
    struct str name = fields->display_name.size ? fields->display_name : fields->name;
    return name.size ? name : str_of(text_format(line->plane->space->host->pool, "Thread %" PRIu64, fields->id));
}

bool xline_confirm_preview(const struct xline *line)
{
    if (!line->preview)
        return true;
    struct track *track = line->track;
    const char *expected_name = track->name;
    track->name = text_clean(track->pool, xline_track_name(line, &line->fields));
    return line->fields.timestamp_ns == line->preview->fields.timestamp_ns &&
           role_from_line_name(track->process->kind, track->name) == track->role &&
           classify_is_counter_line(track->name) == classify_is_counter_line(expected_name);
}

struct weighted_time {
    wide_t time_ps;
    size_t weight;
};

static int compare_samples(const void *a, const void *b)
{
    return COMPARE(((const struct weighted_time *)a)->time_ps, ((const struct weighted_time *)b)->time_ps);
}

/* The origin is the weighted median of some events from the middle of each line. */
wide_t xspace_find_origin(const struct xspace *space)
{
    struct pool *scratch = pool_new(space->host->pool);
    VEC(struct weighted_time) samples = {0};
    size_t total = 0;
    VEC_EACH (each, space->lines) {
        const struct xline *line = *each;
        size_t count = line->preview ? line->preview->event_count : line->count;
        if (count == 0)
            continue;
        struct wire in = line->preview ? (struct wire){line->preview->middle, line->body.end}
                                       : xline_from_block(line, (line->blocks.count - 1) / 2);
        size_t weight = count < BLOCK_EVENTS ? 1 : blocks_for(count) * SAMPLE_STRIDE, left = BLOCK_EVENTS;
        wide_t line_ps = (wide_t)xline_expected_fields(line)->timestamp_ns * 1000, offset_ps;
        int64_t duration_ps;
        for (struct wire_field field; left > 0 && wire_next(&in, &field) == WIRE_OK; left--)
            if (field.tag == LINE_EVENT && (count < BLOCK_EVENTS || left % SAMPLE_STRIDE == 0) &&
                read_times(field.body, &offset_ps, &duration_ps)) {
                VEC_PUSH(scratch, samples, (struct weighted_time){line_ps + offset_ps, weight});
                total += weight;
            }
    }
    VEC_SORT(samples, compare_samples);
    wide_t origin_ps = 0;
    size_t seen = 0;
    for (size_t i = 0; i < samples.count && seen <= total / 2; i++) {
        origin_ps = samples.items[i].time_ps;
        seen += samples.items[i].weight;
    }
    pool_free(scratch);
    return origin_ps;
}
