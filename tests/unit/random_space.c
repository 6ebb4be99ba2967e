/* random_space.c - writes random XSpaces, in encodings that are valid but that no library would choose. */
#include "processing/io/mapping.h"
#include "tests/unit/unit.h"

enum { VARINT = 0, FIXED64 = 1, NESTED = 2, FIXED32 = 5, EVENT_NAMES = 6, STAT_NAMES = 8, EVENT_STAT_NAMES = 6 };

struct writer {
    struct pool *pool;
    struct dice dice;
    struct space_shape shape;
    uint64_t event_ids[EVENT_NAMES], stat_ids[STAT_NAMES]; /* of the present plane */
    unsigned line_count;
};

/* Encoded fields. */
typedef VEC(struct str) message;

static bool one_in(struct writer *writer, uint64_t times)
{
    return dice_below(&writer->dice, times) == 0;
}

static void put_varint(struct writer *writer, struct buffer *out, uint64_t value, unsigned most_bytes)
{
    unsigned least_bytes = writer->shape.unusual && one_in(writer, 12) ? 1 + dice_below(&writer->dice, most_bytes) : 1;
    for (unsigned size = 1; value > 127 || size < least_bytes; size++, value >>= 7)
        buffer_add_char(out, (char)(value | 128));
    buffer_add_char(out, (char)value);
}

static void add_field(struct writer *writer, message *to, unsigned field, unsigned type, uint64_t number,
                      struct str bytes)
{
    struct buffer out = {.pool = writer->pool};
    put_varint(writer, &out, field << 3 | type, 3);
    if (type == VARINT || type == NESTED)
        put_varint(writer, &out, number, type == VARINT ? 10 : 5);
    buffer_add(&out, bytes);
    VEC_PUSH(writer->pool, *to, buffer_str(&out));
}

static void add_number(struct writer *writer, message *to, unsigned field, uint64_t value)
{
    add_field(writer, to, field, VARINT, value, str_of(""));
}

static void add_bytes(struct writer *writer, message *to, unsigned field, struct str bytes)
{
    add_field(writer, to, field, NESTED, bytes.size, bytes);
}

/* These bytes look like the start of an event, to mislead a reader that searches for one in the middle of a line. */
static struct str decoy(void)
{
    return str_of("\x22\x06\x08\x01\x10\x05\x18\x07\x22\x06\x08\x02\x10\x06\x18\x07\x22\x06\x08\x01\x10\x07\x18\x07");
}

static void add_unknown_field(struct writer *writer, message *to)
{
    unsigned field = 13 + (unsigned)dice_any_size(&writer->dice, 12);
    switch (dice_below(&writer->dice, 4)) {
    case 0:
        add_number(writer, to, field, dice_any_size(&writer->dice, 64));
        break;
    case 1:
        add_field(writer, to, field, FIXED64, 0, (struct str){decoy().data, 8});
        break;
    case 2:
        add_field(writer, to, field, FIXED32, 0, (struct str){decoy().data, 4});
        break;
    default:
        add_bytes(writer, to, field, decoy());
    }
}

static struct str encode(struct writer *writer, message *fields)
{
    if (writer->shape.unusual && one_in(writer, 4)) {
        add_unknown_field(writer, fields);
        for (size_t i = fields->count; i > 1; i--) {
            size_t other = dice_below(&writer->dice, i);
            struct str moved = fields->items[other];
            fields->items[other] = fields->items[i - 1];
            fields->items[i - 1] = moved;
        }
    }
    struct buffer out = {.pool = writer->pool};
    VEC_EACH (field, *fields)
        buffer_add(&out, *field);
    return buffer_str(&out);
}

static void add_message(struct writer *writer, message *to, unsigned field, message *fields)
{
    add_bytes(writer, to, field, encode(writer, fields));
}

static void add_stat(struct writer *writer, message *to, unsigned field, uint64_t id)
{
    message stat = {0};
    add_number(writer, &stat, 1, id);
    uint64_t bits = dice_any_size(&writer->dice, 64);
    double real = (double)bits / 7;
    switch (dice_below(&writer->dice, 6)) {
    case 0:
        add_field(writer, &stat, 2, FIXED64, 0, (struct str){(const char *)&real, sizeof real});
        break;
    case 1:
        add_number(writer, &stat, 3, bits);
        break;
    case 2:
        add_number(writer, &stat, 4, one_in(writer, 2) ? -bits : bits);
        break;
    case 3:
        add_bytes(writer, &stat, 5, str_of(text_format(writer->pool, "t\xc3\xa9xt %*d", (int)(bits % 150), 1)));
        break;
    case 4:
        add_bytes(writer, &stat, 6, decoy());
        break;
    default:
        add_number(writer, &stat, 7, writer->stat_ids[bits % STAT_NAMES]);
    }
    add_message(writer, to, field, &stat);
}

static void add_event(struct writer *writer, message *line, uint64_t offset_ps)
{
    message event = {0};
    uint64_t id = writer->event_ids[dice_below(&writer->dice, EVENT_NAMES)];
    uint64_t duration_ps = dice_any_size(&writer->dice, 36);
    if (id)
        add_number(writer, &event, 1, id);
    bool is_aggregate = one_in(writer, 30) && !writer->shape.in_order;
    if (!is_aggregate)
        add_number(writer, &event, 2, offset_ps);
    if (duration_ps)
        add_number(writer, &event, 3, duration_ps);
    for (size_t i = 0; i < EVENT_STAT_NAMES; i++)
        if (one_in(writer, 6))
            add_stat(writer, &event, 4, writer->stat_ids[i]);
    if (is_aggregate)
        add_number(writer, &event, 5, 1 + dice_any_size(&writer->dice, 20));
    add_message(writer, line, 4, &event);
}

static void add_line(struct writer *writer, message *plane)
{
    message line = {0};
    add_number(writer, &line, 1, ++writer->line_count);
    add_bytes(writer, &line, 2, str_of(text_format(writer->pool, "line %u", writer->line_count)));
    add_number(writer, &line, 3, 1760000000000000000 + dice_any_size(&writer->dice, 30));
    bool is_sorted = one_in(writer, 2) || writer->shape.in_order;
    uint64_t offset_ps = 0;
    for (size_t left = dice_below(&writer->dice, writer->shape.most_events + 1); left; left--) {
        offset_ps = (is_sorted ? offset_ps + writer->shape.in_order : 0) + dice_any_size(&writer->dice, 36);
        add_event(writer, &line, offset_ps);
    }
    add_message(writer, plane, 3, &line);
}

static void add_entry(struct writer *writer, message *plane, unsigned field, uint64_t id, message *metadata)
{
    message entry = {0};
    add_number(writer, metadata, 1, id);
    add_number(writer, &entry, 1, id);
    add_message(writer, &entry, 2, metadata);
    add_message(writer, plane, field, &entry);
}

static void add_metadata(struct writer *writer, message *plane)
{
    for (size_t i = 0; i < EVENT_NAMES; i++) {
        message metadata = {0};
        add_bytes(writer, &metadata, 2, str_of(text_format(writer->pool, "event %zu/%u", i, writer->line_count)));
        if (one_in(writer, 3))
            add_bytes(writer, &metadata, 4, str_of(text_format(writer->pool, "shown %zu", i)));
        for (size_t stat = EVENT_STAT_NAMES; stat < STAT_NAMES; stat++)
            if (one_in(writer, 3))
                add_stat(writer, &metadata, 5, writer->stat_ids[stat]);
        add_entry(writer, plane, 4, writer->event_ids[i], &metadata);
    }
    for (size_t i = 0; i < STAT_NAMES; i++) {
        message metadata = {0};
        add_bytes(writer, &metadata, 2, str_of(text_format(writer->pool, "stat %zu", i)));
        add_entry(writer, plane, 5, writer->stat_ids[i], &metadata);
    }
}

/* Chooses random ids whose low bits differ, so that no two are equal. */
static void choose_ids(struct writer *writer, uint64_t *ids, size_t count)
{
    bool are_small = one_in(writer, 2);
    for (size_t i = 0; i < count; i++)
        ids[i] = (are_small ? 0 : dice_any_size(&writer->dice, 60) << 4) | i;
}

struct str random_space(struct pool *pool, uint64_t seed, struct space_shape shape)
{
    static const char *const names[] = {"/host:CPU", "/device:TPU:0", "/device:GPU:0", "/device:NPU:0"};
    struct writer writer = {.pool = pool_new(pool), .dice = {.seed = seed}, .shape = shape};
    struct buffer out = {.pool = writer.pool};
    for (size_t i = 0; i < 2; i++) {
        message plane = {0};
        choose_ids(&writer, writer.event_ids, EVENT_NAMES);
        choose_ids(&writer, writer.stat_ids, STAT_NAMES);
        add_number(&writer, &plane, 1, 1);
        add_bytes(&writer, &plane, 2, str_of(names[(seed + i) % COUNT_OF(names)]));
        for (size_t left = 1 + dice_below(&writer.dice, 3); left; left--)
            add_line(&writer, &plane);
        add_metadata(&writer, &plane);
        struct str body = encode(&writer, &plane);
        buffer_add_char(&out, 1 << 3 | NESTED); /* in one byte, since that tells the format */
        put_varint(&writer, &out, body.size, 5);
        buffer_add(&out, body);
    }
    struct str file = mapping_copy(pool, buffer_str(&out));
    pool_free(writer.pool);
    return file;
}
