#include "capture/protocol.h"

#include <errno.h>
#include <stdlib.h>

#include "processing/read/xplane/wire.h"

enum { PREFIX_BYTES = 5, LONGEST_VARINT = 10 };

enum {
    REQUEST_DURATION_MS = WIRE_TAG(1, WIRE_VARINT),
    REQUEST_TOOL = WIRE_TAG(3, WIRE_BYTES),
    REQUEST_OPTIONS = WIRE_TAG(4, WIRE_BYTES),
    REQUEST_ROOT = WIRE_TAG(5, WIRE_BYTES),
    REQUEST_SESSION = WIRE_TAG(6, WIRE_BYTES),
    REQUEST_HOST_NAME = WIRE_TAG(7, WIRE_BYTES),
    REQUEST_EMIT_XSPACE = WIRE_TAG(9, WIRE_VARINT),

    OPTIONS_DATASET_OPS = WIRE_TAG(1, WIRE_VARINT),
    OPTIONS_HOST_LEVEL = WIRE_TAG(2, WIRE_VARINT),
    OPTIONS_DEVICE_LEVEL = WIRE_TAG(3, WIRE_VARINT),
    OPTIONS_PYTHON_LEVEL = WIRE_TAG(4, WIRE_VARINT),
    OPTIONS_VERSION = WIRE_TAG(5, WIRE_VARINT),
    OPTIONS_HLO = WIRE_TAG(7, WIRE_VARINT),
    OPTIONS_DURATION_MS = WIRE_TAG(9, WIRE_VARINT),
    OPTIONS_ADVANCED = WIRE_TAG(12, WIRE_BYTES),

    ADVANCED_KEY = WIRE_TAG(1, WIRE_BYTES),
    ADVANCED_VALUE = WIRE_TAG(2, WIRE_BYTES),
    VALUE_TEXT = WIRE_TAG(1, WIRE_BYTES),
    VALUE_BOOL = WIRE_TAG(2, WIRE_VARINT),
    VALUE_INTEGER = WIRE_TAG(3, WIRE_VARINT),

    REPLY_EMPTY = WIRE_TAG(7, WIRE_VARINT),
    REPLY_XSPACE = WIRE_TAG(8, WIRE_BYTES),
};

static void add_varint(struct buffer *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        buffer_add_char(out, (char)(value | 0x80));
    buffer_add_char(out, (char)value);
}

static void add_number(struct buffer *out, unsigned tag, uint64_t value)
{
    add_varint(out, tag);
    add_varint(out, value);
}

static void add_bytes(struct buffer *out, unsigned tag, struct str bytes)
{
    add_number(out, tag, bytes.size);
    buffer_add(out, bytes);
}

static struct str encode_option(struct pool *pool, const struct tracer_option *option)
{
    struct buffer value = {.pool = pool}, entry = {.pool = pool};
    char *end;
    errno = 0;
    long long integer = strtoll(option->value, &end, 10);
    if (end != option->value && !*end && !errno)
        add_number(&value, VALUE_INTEGER, (uint64_t)integer);
    else if (text_is(option->value, "true") || text_is(option->value, "false"))
        add_number(&value, VALUE_BOOL, *option->value == 't');
    else
        add_bytes(&value, VALUE_TEXT, str_of(option->value));
    add_bytes(&entry, ADVANCED_KEY, str_of(option->key));
    add_bytes(&entry, ADVANCED_VALUE, buffer_str(&value));
    return buffer_str(&entry);
}

/* There is no start time: a host whose clock is behind would sleep until then, with its profiler locked. */
static struct str encode_options(struct pool *pool, const struct capture_plan *plan)
{
    struct buffer out = {.pool = pool};
    add_number(&out, OPTIONS_VERSION, 1); /* without it, all the others are ignored */
    add_number(&out, OPTIONS_DATASET_OPS, true);
    add_number(&out, OPTIONS_HOST_LEVEL, (uint64_t)plan->levels[TRACER_HOST]);
    add_number(&out, OPTIONS_DEVICE_LEVEL, (uint64_t)plan->levels[TRACER_DEVICE]);
    add_number(&out, OPTIONS_PYTHON_LEVEL, (uint64_t)plan->levels[TRACER_PYTHON]);
    add_number(&out, OPTIONS_HLO, !plan->omits_hlo);
    add_number(&out, OPTIONS_DURATION_MS, (uint64_t)plan->duration_ms);
    VEC_EACH (option, plan->options)
        add_bytes(&out, OPTIONS_ADVANCED, encode_option(pool, option));
    return buffer_str(&out);
}

struct str request_encode(struct pool *pool, const struct capture_plan *plan, const char *root, const char *session,
                          const char *name)
{
    struct buffer out = {.pool = pool};
    buffer_add(&out, (struct str){(const char[PREFIX_BYTES]){0}, PREFIX_BYTES});
    add_number(&out, REQUEST_DURATION_MS, (uint64_t)plan->duration_ms);
    add_bytes(&out, REQUEST_TOOL, str_of("xplane.pb"));
    add_bytes(&out, REQUEST_OPTIONS, encode_options(pool, plan));
    add_bytes(&out, REQUEST_ROOT, str_of(text_clean(pool, str_of(root))));
    add_bytes(&out, REQUEST_SESSION, str_of(session));
    add_bytes(&out, REQUEST_HOST_NAME, str_of(name));
    add_number(&out, REQUEST_EMIT_XSPACE, true);
    for (size_t at = PREFIX_BYTES - 1, size = out.size - PREFIX_BYTES; at; at--, size >>= 8)
        out.data[at] = (char)size;
    return buffer_str(&out);
}

static void move_to(struct reply_reader *reader, enum reply_place place, uint64_t number)
{
    reader->place = place == AT_BODY && !number ? AT_TAG : place;
    reader->number = number;
    reader->count = 0;
}

static void read_prefix(struct reply_reader *reader, uint8_t byte)
{
    if (reader->count == 0 && byte)
        reader->flaw = byte == 1 ? "it is compressed, which was not asked for" : "it is not a gRPC message";
    reader->message_bytes = reader->message_bytes << 8 | byte;
    if (++reader->count == PREFIX_BYTES)
        move_to(reader, AT_TAG, 0);
}

static void end_varint(struct reply_reader *reader)
{
    uint64_t number = reader->number, type = number & 7;
    if (reader->place == AT_VALUE) {
        if (reader->tag == REPLY_EMPTY)
            reader->says_empty = number;
        move_to(reader, AT_TAG, 0);
    } else if (reader->place == AT_LENGTH) {
        reader->has_xspace |= reader->tag == REPLY_XSPACE;
        move_to(reader, AT_BODY, number);
    } else if (number >= 8 && (type == WIRE_VARINT || type == WIRE_BYTES)) {
        reader->tag = number;
        move_to(reader, type == WIRE_VARINT ? AT_VALUE : AT_LENGTH, 0);
    } else if (number >= 8 && (type == WIRE_FIXED64 || type == WIRE_FIXED32)) {
        reader->tag = number;
        move_to(reader, AT_BODY, type == WIRE_FIXED64 ? 8 : 4);
    } else {
        reader->flaw = "it is not a protocol buffer";
    }
}

static void read_varint(struct reply_reader *reader, uint8_t byte)
{
    reader->number |= (uint64_t)(byte & 0x7f) << (7 * reader->count++);
    if (byte < 0x80)
        end_varint(reader);
    else if (reader->count == LONGEST_VARINT)
        reader->flaw = "it is not a protocol buffer";
}

static struct str take(struct str *input, size_t size)
{
    struct str taken = {input->data, size};
    *input = (struct str){input->data + size, input->size - size};
    return taken;
}

struct str reply_read(struct reply_reader *reader, struct str *input)
{
    while (input->size && !reader->flaw) {
        uint64_t left = reader->message_bytes - reader->read_bytes;
        if (reader->place == AT_PREFIX) {
            read_prefix(reader, (uint8_t)*take(input, 1).data);
        } else if (!left || (reader->place == AT_BODY && reader->number > left)) {
            reader->flaw = "it runs past its own length";
        } else if (reader->place == AT_BODY) {
            struct str run = take(input, (size_t)MIN(input->size, reader->number));
            reader->read_bytes += run.size;
            move_to(reader, AT_BODY, reader->number - run.size);
            if (reader->tag == REPLY_XSPACE)
                return run;
        } else {
            reader->read_bytes++;
            read_varint(reader, (uint8_t)*take(input, 1).data);
        }
    }
    take(input, input->size);
    return (struct str){"", 0};
}

bool reply_is_whole(const struct reply_reader *reader)
{
    return !reader->flaw && reader->place == AT_TAG && !reader->count && reader->read_bytes == reader->message_bytes;
}
