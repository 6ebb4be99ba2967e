#include "capture/reply.h"

#include <protobuf-c/protobuf-c.h>

#include "capture/request.h"

enum { LONGEST_VARINT = 10 };

/* These are the tags of the two fields that are read. All other fields are skipped. */
enum {
    REPLY_EMPTY = 7 << 3 | PROTOBUF_C_WIRE_TYPE_VARINT,
    REPLY_XSPACE = 8 << 3 | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED,
};

static void move_to(struct reply_reader *reader, enum reply_state state, uint64_t number)
{
    reader->state = state == AT_BODY && !number ? AT_TAG : state;
    reader->number = number;
    reader->count = 0;
}

static void read_prefix(struct reply_reader *reader, uint8_t byte)
{
    if (reader->count == 0 && byte)
        reader->error = byte == 1 ? "it is compressed, which was not asked for" : "it is not a gRPC message";
    reader->message_bytes = reader->message_bytes << 8 | byte;
    if (++reader->count == GRPC_PREFIX_BYTES)
        move_to(reader, AT_TAG, 0);
}

static void end_varint(struct reply_reader *reader)
{
    uint64_t number = reader->number, type = number & 7;
    if (reader->state == AT_VALUE) {
        if (reader->tag == REPLY_EMPTY)
            reader->says_empty = number;
        move_to(reader, AT_TAG, 0);
    } else if (reader->state == AT_LENGTH) {
        reader->has_xspace |= reader->tag == REPLY_XSPACE;
        move_to(reader, AT_BODY, number);
    } else if (number >= 8 && (type == PROTOBUF_C_WIRE_TYPE_VARINT || type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)) {
        reader->tag = number;
        move_to(reader, type == PROTOBUF_C_WIRE_TYPE_VARINT ? AT_VALUE : AT_LENGTH, 0);
    } else if (number >= 8 && (type == PROTOBUF_C_WIRE_TYPE_64BIT || type == PROTOBUF_C_WIRE_TYPE_32BIT)) {
        reader->tag = number;
        move_to(reader, AT_BODY, type == PROTOBUF_C_WIRE_TYPE_64BIT ? 8 : 4);
    } else {
        reader->error = "it is not a protocol buffer";
    }
}

static void read_varint(struct reply_reader *reader, uint8_t byte)
{
    reader->number |= (uint64_t)(byte & 0x7f) << (7 * reader->count++);
    if (byte < 0x80)
        end_varint(reader);
    else if (reader->count == LONGEST_VARINT)
        reader->error = "it is not a protocol buffer";
}

static struct str take(struct str *input, size_t size)
{
    struct str taken = {input->data, size};
    *input = (struct str){input->data + size, input->size - size};
    return taken;
}

struct str reply_read(struct reply_reader *reader, struct str *input)
{
    while (input->size && !reader->error) {
        uint64_t left = reader->message_bytes - reader->read_bytes;
        if (reader->state == AT_PREFIX) {
            read_prefix(reader, (uint8_t)*take(input, 1).data);
        } else if (!left || (reader->state == AT_BODY && reader->number > left)) {
            reader->error = "it runs past its own length";
        } else if (reader->state == AT_BODY) {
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
    return !reader->error && reader->state == AT_TAG && !reader->count && reader->read_bytes == reader->message_bytes;
}
