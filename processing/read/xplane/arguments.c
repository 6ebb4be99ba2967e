#include "processing/read/xplane/arguments.h"

#include <inttypes.h>
#include <math.h>

#include "processing/base/json_writer.h"
#include "processing/io/mapping.h"
#include "processing/read/xplane/leading_fields.h"
#include "processing/read/xplane/stats.h"
#include "processing/semantics/device/megascale.h"

#define LARGEST_EXACT_INTEGER ((uint64_t)1 << 53)

/* Writes how many groups a DcnCollectiveInfoProto lists, and how many members the first has. */
static void write_slice_groups(struct buffer *out, struct wire in)
{
    enum {
        ENDPOINT_GROUP = WIRE_TAG(2, WIRE_BYTES),
        PAIR = WIRE_TAG(3, WIRE_BYTES),
        ENDPOINT = WIRE_TAG(1, WIRE_BYTES)
    };
    size_t count = 0, size = 0;
    for (struct wire_field group, member; wire_next(&in, &group) == WIRE_OK;) {
        if ((group.tag != ENDPOINT_GROUP && group.tag != PAIR) || count++)
            continue;
        while (wire_next(&group.body, &member) == WIRE_OK)
            size += member.tag == ENDPOINT;
        size = group.tag == PAIR ? 2 : size;
    }
    buffer_add_format(out, MEGASCALE_GROUPS_FORMAT, count, size);
}

static void write_stat(struct buffer *out, const struct xplane *plane, const struct xstat *stat)
{
    char digits[DECIMAL_MAX_BYTES];
    double number = 0;
    uint64_t magnitude =
        stat->value.tag == STAT_SIGNED && (int64_t)stat->value.value < 0 ? -stat->value.value : stat->value.value;
    if (stat->value.tag == 0)
        buffer_add_text(out, "null");
    else if (stat->value.tag == STAT_BYTES && str_is(stat_type_of(plane, stat->id)->name, MEGASCALE_GROUPS_KEY))
        write_slice_groups(out, stat->value.body);
    else if (stat->value.tag == STAT_BYTES)
        buffer_add_format(out, "\"<%" PRIu64 " bytes>\"", stat->value.value);
    else if (stat_number(stat, &number) &&
             (stat->value.tag == STAT_DOUBLE ? isfinite(number) : magnitude <= LARGEST_EXACT_INTEGER))
        buffer_add(out, stat_text(plane, stat, digits));
    else
        json_quote(out, stat_text(plane, stat, digits));
}

/* Finds the body of an event. The body is empty if the file has been truncated since loading. */
static struct wire find_event(const struct xspace *space, const struct track *track, size_t index)
{
    const struct xline *line = track->reader_data;
    struct wire in = wire_of(space->file);
    size_t to_skip = 0;
    if (track_has_file_offsets(track)) {
        in.at += track_file_offset(track, index);
        mapping_fetch(space->lazy, (struct str){(const char *)in.at, 0}); /* The padding holds the event's length. */
    } else {
        in = xline_from_block(line, track_row(track, index) / BLOCK_EVENTS);
        to_skip = track_row(track, index) % BLOCK_EVENTS;
    }
    for (struct wire_field field; wire_next(&in, &field) == WIRE_OK;)
        if (field.tag == LINE_EVENT && to_skip-- == 0)
            return field.body;
    return (struct wire){0};
}

struct xstat_visitor {
    const struct xplane *plane;
    struct buffer value;
    struct map seen;
    argument_fn *visit;
    void *context;
};

static void visit_stats(struct xstat_visitor *arguments, struct wire in, uint64_t stat_tag)
{
    struct pool *pool = arguments->value.pool;
    for (struct wire_field field; wire_next(&in, &field) == WIRE_OK;) {
        if (field.tag != stat_tag)
            continue;
        struct xstat stat = stat_read(field.body);
        struct str name = stat_type_of(arguments->plane, stat.id)->name;
        if (name.size == 0)
            name = str_of(text_format(pool, "stat %" PRIu64, stat.id));
        /* Keys must be unique. An event's own stat hides a stat of its metadata, and a stat that the event repeats gets
         * a number. */
        uint64_t repeats = map_claim(pool, &arguments->seen, hash_bytes(name.data, name.size, 0))->value++;
        if (repeats && stat_tag == METADATA_STAT)
            continue;
        if (repeats)
            name = str_of(text_format(pool, "%s (%" PRIu64 ")", text_clean(pool, name), repeats + 1));
        arguments->value.size = 0;
        write_stat(&arguments->value, arguments->plane, &stat);
        arguments->visit(arguments->context, name, buffer_str(&arguments->value));
    }
}

static void read_arguments(const struct host *host, struct event_ref event, struct pool *scratch, argument_fn *visit,
                           void *context)
{
    const struct xline *line = event.track->reader_data;
    struct xstat_visitor arguments = {
        .plane = line->plane, .value = {.pool = scratch}, .visit = visit, .context = context};
    struct wire body = find_event(host->reader_data, event.track, event.index);
    if (body.at)
        mapping_fetch(line->plane->space->lazy, wire_str(body));
    visit_stats(&arguments, body, EVENT_STAT);
    uint64_t id = 0;
    for (struct wire_field field; wire_next(&body, &field) == WIRE_OK;)
        if (field.tag == EVENT_METADATA_ID)
            id = field.value;
    const struct xevent_type *type = map_get_pointer(&line->plane->event_types, id);
    if (type)
        visit_stats(&arguments, type->metadata, METADATA_STAT);
    pool_release(scratch, arguments.value.data);
    pool_release(scratch, arguments.seen.slots);
}

/* Reads the key and the value of an event's next stat. Returns false after the last stat. */
HOT_INLINE bool next_link_stat(const struct xplane *plane, struct wire *event, enum key *key, uint64_t *value)
{
    for (struct wire_field field; wire_next(event, &field) == WIRE_OK;) {
        if (field.tag != EVENT_STAT)
            continue;
        if (read_short_integer(field.body, value)) {
            *key = plane->small_keys[field.body.at[1]];
            return true;
        }
        struct xstat stat = stat_read(field.body);
        *key = stat.id < SMALL_IDS ? plane->small_keys[stat.id] : stat_type_of(plane, stat.id)->key;
        *value = stat.value.value;
        return true;
    }
    return false;
}

/* An event may produce, or consume, several things of one type. */
static void visit_links(const struct xplane *plane, struct wire event, uint32_t index, link_fn *visit, void *context)
{
    uint64_t values[KEY_OTHER + 1], present = 0, repeated = 0, value;
    values[KEY_PRODUCER_TYPE] = values[KEY_CONSUMER_TYPE] = values[KEY_PRODUCER] = values[KEY_CONSUMER] =
        values[KEY_RUN] = 0;
    enum key key;
    for (struct wire in = event; next_link_stat(plane, &in, &key, &value);) {
        values[key] = value;
        repeated |= present & KEY_BIT(key);
        present |= KEY_BIT(key);
    }
    if (present & KEY_BIT(KEY_RUN))
        visit(context, index, LINK_RUN, values[KEY_RUN], false);
    for (int produces = 1; produces >= 0; produces--) {
        enum key own = produces ? KEY_PRODUCER : KEY_CONSUMER;
        uint64_t type = values[produces ? KEY_PRODUCER_TYPE : KEY_CONSUMER_TYPE];
        if (present & ~repeated & KEY_BIT(own))
            visit(context, index, LINK_CONTEXT, hash_pair(type, values[own]), produces);
        for (struct wire in = event; repeated & KEY_BIT(own) && next_link_stat(plane, &in, &key, &value);)
            if (key == own)
                visit(context, index, LINK_CONTEXT, hash_pair(type, value), produces);
    }
}

static void read_links(const struct host *host, const struct track *track, link_fn *visit, void *context)
{
    (void)host;
    const struct xline *line = track->reader_data;
    if (!line || track->role == ROLE_OUTLIERS || track->role == ROLE_OPS)
        return;
    int64_t starts[BLOCK_EVENTS], ends[BLOCK_EVENTS];
    struct leading_fields fields = {.starts = starts, .ends = ends, .checks = true};
    size_t read_block = SIZE_MAX;
    for (uint32_t i = 0; i < track->count; i++) {
        size_t row = track_row(track, i), block = row / BLOCK_EVENTS, at = row % BLOCK_EVENTS;
        if (!line->blocks.items[block].has_links)
            continue;
        if (block != read_block)
            leading_fields_read(&fields, line, read_block = block);
        if (fields.rest_bytes[at] == 0)
            continue;
        const uint8_t *event_start;
        struct wire in = {fields.bounds[at], line->body.end};
        visit_links(line->plane,
                    fields.rest_bytes[at] > 0 ? leading_fields_rest(&fields, at) : next_event(&in, &event_start), i,
                    visit, context);
    }
}

const struct reader xplane_reader = {"xplane", read_arguments, read_links};
