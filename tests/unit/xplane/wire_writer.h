/* wire_writer.h - writes protobuf fields by hand, for tests that need exact bytes. */
#pragma once

#include "tests/unit/unit.h"

static inline void put_varint(struct buffer *out, uint64_t value)
{
    for (; value > 127; value >>= 7)
        buffer_add_char(out, (char)(value | 128));
    buffer_add_char(out, (char)value);
}

static inline void put_number(struct buffer *out, unsigned tag, uint64_t value)
{
    put_varint(out, tag);
    put_varint(out, value);
}

static inline void put_bytes(struct buffer *out, unsigned tag, struct str body)
{
    put_number(out, tag, body.size);
    buffer_add(out, body);
}

static inline struct str nested(unsigned tag, struct str body)
{
    struct buffer out = {.pool = test_pool};
    put_bytes(&out, tag, body);
    return buffer_str(&out);
}
