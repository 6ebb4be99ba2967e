/* stats.c - the values of stats, and the arguments and links of one event, decoded on demand. */
#include <inttypes.h>
#include <math.h>

#include "processing/base/json_writer.h"
#include "processing/read/xplane/schema.h"

#define LARGEST_EXACT_INTEGER ((uint64_t)1 << 53)

struct xstat stat_read(struct wire body)
{
    struct xstat stat = {0};
    for (struct field field; wire_next(&body, &field) == WIRE_OK;)
        if (field.tag == STAT_METADATA_ID)
            stat.id = field.value;
        else if (field.tag == STAT_DOUBLE || field.tag == STAT_UNSIGNED || field.tag == STAT_SIGNED ||
                 field.tag == STAT_STRING || field.tag == STAT_BYTES || field.tag == STAT_REFERENCE)
            stat.value = field;
    return stat;
}

const struct stat_type *stat_type_of(const struct plane *plane, uint64_t id)
{
    static const struct stat_type unknown = {{"", 0}, KEY_OTHER};
    const struct stat_type *type = map_get_pointer(&plane->stat_types, id);
    return type ? type : &unknown;
}

uint64_t stat_integer(struct wire body)
{
    struct field value = stat_read(body).value;
    wide_t parsed;
    if (value.tag == STAT_UNSIGNED || value.tag == STAT_SIGNED)
        return value.value;
    return value.tag == STAT_STRING && decimal_parse(wire_str(value.body), 0, &parsed) ? (uint64_t)parsed : UINT64_MAX;
}

bool stat_number(const struct xstat *stat, double *number)
{
    if (stat->value.tag == STAT_DOUBLE)
        memcpy(number, &stat->value.value, sizeof *number);
    else if (stat->value.tag == STAT_UNSIGNED)
        *number = (double)stat->value.value;
    else if (stat->value.tag == STAT_SIGNED)
        *number = (double)(int64_t)stat->value.value;
    else
        return false;
    return true;
}

struct str stat_text(const struct plane *plane, const struct xstat *stat, char *digits)
{
    double number = 0;
    switch (stat->value.tag) {
    case STAT_DOUBLE:
        stat_number(stat, &number);
        if (!isfinite(number))
            return str_of(isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity");
        return str_between(digits, decimal_write_double(digits, number));
    case STAT_UNSIGNED:
        return str_between(digits, decimal_write_scaled(digits, stat->value.value, 0));
    case STAT_SIGNED:
        return str_between(digits, decimal_write(digits, (int64_t)stat->value.value));
    case STAT_STRING:
        return wire_str(stat->value.body);
    case STAT_REFERENCE:
        return stat_type_of(plane, stat->value.value)->name;
    default:
        return str_of("");
    }
}

static void write_stat(struct buffer *out, const struct plane *plane, const struct xstat *stat)
{
    char digits[DECIMAL_MAX_BYTES];
    double number = 0;
    uint64_t magnitude =
        stat->value.tag == STAT_SIGNED && (int64_t)stat->value.value < 0 ? -stat->value.value : stat->value.value;
    if (stat->value.tag == 0)
        buffer_add_text(out, "null");
    else if (stat->value.tag == STAT_BYTES)
        buffer_add_format(out, "\"<%" PRIu64 " bytes>\"", stat->value.value);
    else if (stat_number(stat, &number) &&
             (stat->value.tag == STAT_DOUBLE ? isfinite(number) : magnitude <= LARGEST_EXACT_INTEGER))
        buffer_add(out, stat_text(plane, stat, digits));
    else
        json_quote(out, stat_text(plane, stat, digits));
}

/* The body of an event. It is empty if the file has since been cut. */
static struct wire find_event(const struct space *space, const struct track *track, size_t index)
{
    const struct line *line = track->reader_data;
    struct wire in = wire_of(space->file);
    size_t to_skip = 0;
    if (track_has_file_offsets(track)) {
        in.at += track_file_offset(track, index);
    } else {
        in.at = line->marks.items[track_row(track, index) / MARK_EVENTS];
        to_skip = track_row(track, index) % MARK_EVENTS;
    }
    for (struct field field; wire_next(&in, &field) == WIRE_OK;)
        if (field.tag == LINE_EVENT && to_skip-- == 0)
            return field.body;
    return (struct wire){0};
}

struct arguments {
    const struct plane *plane;
    struct buffer value;
    struct map seen;
    argument_fn *visit;
    void *context;
};

static void visit_stats(struct arguments *arguments, struct wire in, uint64_t stat_tag)
{
    struct pool *pool = arguments->value.pool;
    for (struct field field; wire_next(&in, &field) == WIRE_OK;) {
        if (field.tag != stat_tag)
            continue;
        struct xstat stat = stat_read(field.body);
        struct str name = stat_type_of(arguments->plane, stat.id)->name;
        if (name.size == 0)
            name = str_of(text_format(pool, "stat %" PRIu64, stat.id));
        /* Keys must be unique. An event's own stat hides its metadata's; one that it repeats gets a number. */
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
    const struct line *line = event.track->reader_data;
    struct arguments arguments = {.plane = line->plane, .value = {.pool = scratch}, .visit = visit, .context = context};
    struct wire body = find_event(host->reader_data, event.track, event.index);
    visit_stats(&arguments, body, EVENT_STAT);
    uint64_t id = 0;
    for (struct field field; wire_next(&body, &field) == WIRE_OK;)
        if (field.tag == EVENT_METADATA_ID)
            id = field.value;
    const struct event_type *type = map_get_pointer(&line->plane->event_types, id);
    if (type)
        visit_stats(&arguments, type->metadata, METADATA_STAT);
    pool_release(scratch, arguments.value.data);
    pool_release(scratch, arguments.seen.slots);
}

/* The key and the value of an event's next stat. False after the last. */
HOT_INLINE bool next_link_stat(const struct plane *plane, struct wire *event, enum key *key, uint64_t *value)
{
    for (struct field field; wire_next(event, &field) == WIRE_OK;) {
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
static void visit_links(const struct plane *plane, struct wire event, uint32_t index, link_fn *visit, void *context)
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
    const struct line *line = track->reader_data;
    if (!line || track->role == ROLE_OUTLIERS || track->role == ROLE_OPS)
        return;
    struct wire in = {0};
    size_t next = SIZE_MAX; /* the record that `in` has come to */
    for (uint32_t i = 0; i < track->count; i++) {
        size_t record = track_row(track, i), mark = record / MARK_EVENTS;
        if (!(line->linked[mark] >> record % MARK_EVENTS & 1))
            continue;
        if (next > record || next / MARK_EVENTS != mark) {
            in = (struct wire){line->marks.items[mark], line->body.end};
            next = mark * MARK_EVENTS;
        }
        __builtin_prefetch(in.at + 1024);
        for (struct field field; next <= record && wire_next(&in, &field) == WIRE_OK;)
            if (field.tag == LINE_EVENT && next++ == record)
                visit_links(line->plane, field.body, i, visit, context);
    }
}

const struct reader xplane_reader = {"xplane", read_arguments, read_links};
