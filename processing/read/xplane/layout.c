#include "processing/read/xplane/layout.h"

/* Raises a diagnostic if a message stopped at damage. A cut at the end of the file is reported once, by
 * xspace_read_planes(). */
static void diagnose_stop(const struct xspace *space, enum wire_result result, struct wire rest, bool is_cut)
{
    if (result == WIRE_BAD || (result == WIRE_SHORT && !is_cut))
        diagnose_loss(&space->host->diagnostics, DIAG_DAMAGED, xspace_offset(space, rest.at),
                      (uint64_t)(rest.end - rest.at));
}

static struct wire read_entry(struct wire entry, uint64_t *key)
{
    struct wire value = {0};
    *key = 0;
    for (struct wire_field field; wire_next(&entry, &field) == WIRE_OK;)
        if (field.tag == ENTRY_KEY)
            *key = field.value;
        else if (field.tag == ENTRY_VALUE)
            value = field.body;
    return value;
}

static void add_stat_type(struct pool *pool, struct xplane *plane, struct wire entry)
{
    uint64_t id;
    struct wire metadata = read_entry(entry, &id);
    struct xstat_type *type = NEW(pool, struct xstat_type);
    type->name = str_of("");
    for (struct wire_field field; wire_next(&metadata, &field) == WIRE_OK;)
        if (field.tag == METADATA_NAME)
            type->name = wire_str(field.body);
    type->key = classify_key(type->name);
    map_claim(pool, &plane->stat_types, id)->pointer = type;
    if (id < SMALL_IDS)
        plane->small_keys[id] = (uint8_t)type->key;
}

static void add_event_type(struct pool *pool, struct xplane *plane, struct wire entry)
{
    uint64_t id;
    struct xevent_type *type = NEW(pool, struct xevent_type);
    type->metadata = read_entry(entry, &id);
    map_claim(pool, &plane->event_types, id)->pointer = type;
}

static void add_line(struct xspace *space, struct xplane *plane, struct wire body, bool is_cut)
{
    struct xline *line = NEW(space->host->pool, struct xline);
    *line =
        (struct xline){.plane = plane, .body = body, .unscanned = body, .is_cut = is_cut, .number = space->lines.count};
    VEC_PUSH(space->host->pool, space->lines, line);
}

static void read_plane(struct xspace *space, struct wire in, bool is_cut)
{
    struct pool *pool = space->host->pool;
    struct xplane *plane = NEW(pool, struct xplane);
    plane->space = space;
    plane->body = in;
    plane->is_cut = is_cut;
    plane->name = str_of("");
    memset(plane->small_keys, KEY_OTHER, sizeof plane->small_keys);
    VEC_PUSH(pool, space->planes, plane);
    struct wire_field field;
    enum wire_result result;
    while ((result = wire_next(&in, &field)) == WIRE_OK)
        if (field.tag == PLANE_NAME)
            plane->name = wire_str(field.body);
        else if (field.tag == PLANE_LINE)
            add_line(space, plane, field.body, false);
        else if (field.tag == PLANE_EVENT_METADATA)
            add_event_type(pool, plane, field.body);
        else if (field.tag == PLANE_STAT_METADATA)
            add_stat_type(pool, plane, field.body);
    if (result == WIRE_SHORT && field.tag == PLANE_LINE && field.body.at)
        add_line(space, plane, field.body, true);
    diagnose_stop(space, result, in, is_cut);
}

/* Steps over events of under 128 bytes, which nearly all are, up to the next block. */
HOT_INLINE const uint8_t *skip_short_events(const uint8_t *at, const uint8_t *end, size_t *count)
{
    size_t number = *count;
    while (number % BLOCK_EVENTS && end - at > 130 && at[0] == LINE_EVENT && at[1] < 0x80) {
        __builtin_prefetch(at + 2048);
        at += 2 + (size_t)at[1];
        number++;
    }
    *count = number;
    return at;
}

void xline_fields_add(struct xline_fields *fields, const struct wire_field *field)
{
    if (field->tag == LINE_ID)
        fields->id = field->value;
    else if (field->tag == LINE_TIMESTAMP_NS)
        fields->timestamp_ns = (int64_t)field->value;
    else if (field->tag == LINE_NAME)
        fields->name = wire_str(field->body);
    else if (field->tag == LINE_DISPLAY_NAME)
        fields->display_name = wire_str(field->body);
}

bool xline_scan_block(struct xline *line)
{
    const struct xspace *space = line->plane->space;
    struct wire in = line->unscanned;
    size_t count = 0;
    enum wire_result result = WIRE_OK;
    for (struct wire_field field; count < BLOCK_EVENTS;) {
        const uint8_t *field_start = in.at;
        if ((result = wire_next(&in, &field)) != WIRE_OK)
            break;
        if (field.tag != LINE_EVENT) {
            xline_fields_add(&line->fields, &field);
            continue;
        }
        if (count++ == 0)
            VEC_PUSH(space->host->pool, line->blocks, (struct xblock){.offset = xspace_offset(space, field_start)});
        in.at = skip_short_events(in.at, in.end, &count);
    }
    diagnose_stop(space, result, in, line->is_cut);
    line->unscanned.at = result == WIRE_OK ? in.at : in.end;
    line->count += count;
    return count > 0;
}

void xspace_read_planes(struct xspace *space)
{
    struct host *host = space->host;
    struct wire in = wire_of(space->file);
    struct wire_field field;
    enum wire_result result;
    while ((result = wire_next(&in, &field)) == WIRE_OK)
        if (field.tag == SPACE_PLANE)
            read_plane(space, field.body, false);
        else if (field.tag == SPACE_ERROR || field.tag == SPACE_WARNING)
            host_add_collector_message(host, wire_str(field.body));
        else if (field.tag == SPACE_HOSTNAME)
            property_add(host->pool, &host->properties, str_of("host_name"), wire_str(field.body));
    if (result == WIRE_SHORT) {
        diagnose(&host->diagnostics, DIAG_CUT_SHORT, 1, space->file.size);
        if (field.tag == SPACE_PLANE && field.body.at)
            read_plane(space, field.body, true);
    }
    diagnose_stop(space, result, in, true);
}
