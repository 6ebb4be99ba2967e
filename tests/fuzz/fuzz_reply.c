/* The libFuzzer target for a profiler's gRPC reply. However it is cut into pieces, the streaming reader must agree with
 * a plain one that sees it whole. */
#include <stdlib.h>

#include "capture/protocol.h"
#include "processing/read/xplane/wire.h"
#include "tests/fuzz/harness.h"

enum { PREFIX_BYTES = 5 };

struct verdict {
    bool is_whole, says_empty, has_xspace;
    char *xspace; /* with room for all the input */
    size_t size;
};

static void keep(struct verdict *verdict, const void *bytes, size_t size)
{
    memcpy(verdict->xspace + verdict->size, bytes, size);
    verdict->size += size;
}

static bool next_varint(const uint8_t **at, const uint8_t *end, uint64_t *value)
{
    *value = 0;
    for (int shift = 0; shift < 64 && *at < end; shift += 7) {
        *value |= (uint64_t)(**at & 0x7f) << shift;
        if (*(*at)++ < 0x80)
            return true;
    }
    return false;
}

static bool read_whole(const uint8_t *data, size_t size, struct verdict *verdict)
{
    if (size < PREFIX_BYTES || data[0] ||
        ((size_t)data[1] << 24 | (size_t)data[2] << 16 | (size_t)data[3] << 8 | data[4]) != size - PREFIX_BYTES)
        return false;
    for (const uint8_t *at = data + PREFIX_BYTES, *end = data + size; at < end;) {
        uint64_t tag, number;
        if (!next_varint(&at, end, &tag) || tag < 8)
            return false;
        uint64_t type = tag & 7;
        if (type == WIRE_FIXED64 || type == WIRE_FIXED32)
            number = type == WIRE_FIXED64 ? 8 : 4;
        else if ((type != WIRE_VARINT && type != WIRE_BYTES) || !next_varint(&at, end, &number))
            return false;
        if (tag == WIRE_TAG(7, WIRE_VARINT))
            verdict->says_empty = number != 0;
        if (type == WIRE_VARINT)
            continue;
        if (number > (uint64_t)(end - at))
            return false;
        if (tag == WIRE_TAG(8, WIRE_BYTES)) {
            verdict->has_xspace = true;
            keep(verdict, at, number);
        }
        at += number;
    }
    return true;
}

static void read_in_pieces(const uint8_t *data, size_t size, size_t piece_bytes, struct verdict *verdict)
{
    struct reply_reader reader = {0};
    for (size_t at = 0; at < size; at += piece_bytes) {
        for (struct str piece = {(const char *)data + at, MIN(piece_bytes, size - at)}; piece.size;) {
            struct str before = piece, run = reply_read(&reader, &piece);
            REQUIRE(piece.size < before.size && piece.data + piece.size == before.data + before.size);
            REQUIRE(!run.size || (run.data >= before.data && run.data + run.size == piece.data));
            REQUIRE(reader.read_bytes <= reader.message_bytes);
            keep(verdict, run.data, run.size);
        }
    }
    verdict->is_whole = reply_is_whole(&reader);
    verdict->says_empty = reader.says_empty;
    verdict->has_xspace = reader.has_xspace;
}

static void compare_readers(const uint8_t *data, size_t size)
{
    struct verdict plain = {.xspace = malloc(size + 1)};
    char *room = malloc(size + 1);
    REQUIRE(plain.xspace && room);
    plain.is_whole = read_whole(data, size, &plain);
    const size_t pieces[] = {1, 2 + size % 61, size};
    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        struct verdict streamed = {.xspace = room};
        read_in_pieces(data, size, pieces[i], &streamed);
        REQUIRE(streamed.is_whole == plain.is_whole);
        if (plain.is_whole) {
            REQUIRE(streamed.says_empty == plain.says_empty && streamed.has_xspace == plain.has_xspace);
            REQUIRE(streamed.size == plain.size && memcmp(room, plain.xspace, plain.size) == 0);
        }
    }
    free(room);
    free(plain.xspace);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    compare_readers(data, size);
    /* Few changes leave the prefix true, so the bytes are also tried behind one that is. */
    uint8_t *framed = calloc(size + PREFIX_BYTES, 1);
    REQUIRE(framed);
    for (size_t at = PREFIX_BYTES - 1, left = size; at; at--, left >>= 8)
        framed[at] = (uint8_t)left;
    memcpy(framed + PREFIX_BYTES, data, size);
    compare_readers(framed, size + PREFIX_BYTES);
    free(framed);
    return 0;
}
