#include "processing/base/codec.h"

enum { MOST_VARINT_BYTES = 10, WIDE_BITS = 100 };

void codec_fail(void)
{
    fail(ERR_CORRUPT, "a summary is damaged");
}

void codec_put(struct codec *codec, uint64_t value)
{
    char *start = buffer_room(codec->out, MOST_VARINT_BYTES), *at = start;
    for (; value >= 0x80; value >>= 7)
        *at++ = (char)(value | 0x80);
    *at++ = (char)value;
    codec->out->size += (size_t)(at - start);
}

uint64_t codec_take(struct codec *codec)
{
    uint64_t value = 0;
    const unsigned char *at = codec->at;
    for (unsigned shift = 0; shift < 64 && at < codec->end; shift += 7) {
        value |= (uint64_t)(*at & 0x7f) << shift;
        if (*at++ < 0x80) {
            codec->at = at;
            return value;
        }
    }
    codec_fail();
}

/* The lowest bit says whether a second number, with the high bits, follows. */
void code_wide(struct codec *codec, wide_t *value)
{
    const wide_t low_limit = (wide_t)1 << 63;
    bool is_long = *value < 0 || *value >= low_limit;
    uint64_t low = codec_pass(codec, (uint64_t)*value << 1 | is_long);
    int64_t high = (int64_t)(*value >> 63), most = (int64_t)1 << (WIDE_BITS - 63);
    if (low & 1)
        code_integer(codec, &high, -most, most);
    if (!codec->out)
        *value = (wide_t)high * low_limit + (low >> 1);
}

/* A round number has zeros in its low bytes, so reversing the bytes gives it a short varint. */
void code_double(struct codec *codec, double *value)
{
    uint64_t bits;
    memcpy(&bits, value, sizeof bits);
    bits = __builtin_bswap64(codec_pass(codec, __builtin_bswap64(bits)));
    if (!codec->out)
        memcpy(value, &bits, sizeof bits);
}

void code_key(struct codec *codec, uint64_t *key)
{
    if (codec->out) {
        buffer_add(codec->out, (struct str){(const char *)key, sizeof *key});
        return;
    }
    codec_require((size_t)(codec->end - codec->at) >= sizeof *key);
    memcpy(key, codec->at, sizeof *key);
    codec->at += sizeof *key;
}

size_t code_count(struct codec *codec, size_t count)
{
    count = codec_pass(codec, count);
    codec_require(codec->out || count <= (size_t)(codec->end - codec->at));
    return count;
}

void code_bytes(struct codec *codec, struct str *bytes)
{
    size_t size = code_count(codec, bytes->size);
    if (codec->out) {
        buffer_add(codec->out, *bytes);
        return;
    }
    *bytes = (struct str){(const char *)codec->at, size};
    codec->at += size;
}

void code_text(struct codec *codec, const char **text)
{
    if (codec->out) {
        code_bytes(codec, &(struct str){*text, strlen(*text) + 1});
        return;
    }
    struct str bytes = {0};
    code_bytes(codec, &bytes);
    codec_require(bytes.size && !bytes.data[bytes.size - 1]);
    bytes.size--;
    *text = str_is_clean(bytes) ? bytes.data : text_clean(codec->pool, bytes);
}

void code_text_or_null(struct codec *codec, const char **text)
{
    bool has_text = codec_pass_below(codec, *text != NULL, 2);
    if (codec->out ? *text != NULL : has_text)
        code_text(codec, text);
}
