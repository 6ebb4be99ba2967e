/* codec.h - serializes plain data. A single function describes a value for both writing and reading, so the two
 * cannot disagree.
 *
 * Writing leaves the value unchanged. Reading fills a zeroed value, checks every number against its range, and fails
 * with ERR_CORRUPT if one is outside it. Texts that are read point into the input. */
#pragma once

#include "processing/base/decimal.h"

struct codec {
    struct pool *pool;
    struct buffer *out; /* NULL when reading */
    const unsigned char *at, *end;
};

_Noreturn void codec_fail(void);

static inline void codec_require(bool is_sound)
{
    if (UNLIKELY(!is_sound))
        codec_fail();
}

void codec_put(struct codec *codec, uint64_t value);
uint64_t codec_take(struct codec *codec);

/* When writing, this writes `value` and returns it. When reading, it ignores `value` and returns what it read. */
HOT_INLINE uint64_t codec_pass(struct codec *codec, uint64_t value)
{
    if (codec->out) {
        codec_put(codec, value);
        return value;
    }
    return codec->at < codec->end && *codec->at < 0x80 ? *codec->at++ : codec_take(codec);
}

HOT_INLINE uint64_t codec_pass_below(struct codec *codec, uint64_t value, uint64_t limit)
{
    value = codec_pass(codec, value);
    codec_require(codec->out || value < limit);
    return value;
}

/* Codes a bool, an enum or a number of any width that lies from 0 up to `limit`. */
#define CODE_BELOW(codec, place, limit)                                                                                \
    do {                                                                                                               \
        uint64_t coded = codec_pass_below((codec), (uint64_t)(place), (limit));                                        \
        if (!(codec)->out)                                                                                             \
            (place) = (__typeof__(place))coded;                                                                        \
    } while (0)

#define CODE_BOOL(codec, place) CODE_BELOW(codec, place, 2)

HOT_INLINE void code_integer(struct codec *codec, int64_t *value, int64_t least, int64_t most)
{
    uint64_t folded = codec_pass(codec, ((uint64_t)*value << 1) ^ (*value < 0 ? UINT64_MAX : 0));
    if (codec->out)
        return;
    *value = (int64_t)((folded >> 1) ^ (folded & 1 ? UINT64_MAX : 0));
    codec_require(*value >= least && *value <= most);
}

/* The value must lie within 2^100 of zero, which leaves room to add up the values of all hosts. */
void code_wide(struct codec *codec, wide_t *value);
void code_double(struct codec *codec, double *value);
/* Codes a hash as eight plain bytes, since a varint of it would be longer. */
void code_key(struct codec *codec, uint64_t *key);
void code_bytes(struct codec *codec, struct str *bytes);
void code_text(struct codec *codec, const char **text);
void code_text_or_null(struct codec *codec, const char **text);

/* Codes the number of items that follow. Each item takes at least a byte, which bounds what a reader will allocate. */
size_t code_count(struct codec *codec, size_t count);

/* Loops `item` over a VEC, which is allocated when reading. */
#define CODE_EACH(codec, item, vec)                                                                                    \
    if ((codec)->out) {                                                                                                \
        code_count((codec), (vec).count);                                                                              \
    } else {                                                                                                           \
        (vec).count = (vec).capacity = code_count((codec), 0);                                                         \
        (vec).items = pool_alloc((codec)->pool, (vec).count, sizeof *(vec).items);                                     \
    }                                                                                                                  \
    VEC_EACH (item, vec)
