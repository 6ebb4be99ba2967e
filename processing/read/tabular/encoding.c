#include "processing/read/tabular/encoding.h"

#include <errno.h>
#include <iconv.h>

#include "processing/io/mapping.h"

static bool starts(struct str text, const char *prefix)
{
    return text.size >= strlen(prefix) && memcmp(text.data, prefix, strlen(prefix)) == 0;
}

/* A character that the end of the bytes cuts in two is dropped, since callers may pass only the head of a file. */
static struct str convert_utf16(struct pool *pool, struct str bytes, const char *encoding)
{
    size_t in_left = bytes.size, out_left = bytes.size / 2 * 3;
    char *in = (char *)bytes.data, *text = pool_alloc(pool, out_left, 1), *out = text;
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        fail(ERR_CORRUPT, "it is UTF-16, which this system cannot convert. Save it as UTF-8");
    bool is_invalid = iconv(converter, &in, &in_left, &out, &out_left) == (size_t)-1 && errno != EINVAL;
    iconv_close(converter);
    if (is_invalid)
        fail(ERR_CORRUPT, "it begins like UTF-16, but is not text in that encoding");
    return str_between(text, out);
}

/* UTF-16 without a byte order mark shows by the zero byte of its first character. */
const char *tabular_utf16_mark(struct str bytes)
{
    if (starts(bytes, "\xff\xfe") || (bytes.size > 1 && bytes.data[0] && !bytes.data[1]))
        return "\xff\xfe";
    return starts(bytes, "\xfe\xff") || (bytes.size > 1 && !bytes.data[0] && bytes.data[1]) ? "\xfe\xff" : "";
}

struct str tabular_decode(struct pool *pool, struct str bytes)
{
    static const char byte_order_mark[] = "\ufeff";
    if (starts(bytes, "PK\3\4") || starts(bytes, "\xd0\xcf\x11\xe0"))
        fail(ERR_CORRUPT, "it is a workbook or an archive. Save the sheet as CSV");
    if (starts(bytes, "\x1f\x8b"))
        fail(ERR_CORRUPT, "it is compressed. Unpack it with gunzip");

    const char *utf16_mark = tabular_utf16_mark(bytes);
    if (*utf16_mark)
        bytes = convert_utf16(pool, bytes, *utf16_mark == '\xff' ? "UTF-16LE" : "UTF-16BE");
    while (starts(bytes, byte_order_mark))
        bytes = str_between(bytes.data + strlen(byte_order_mark), bytes.data + bytes.size);

    /* DOS ends a file with Ctrl-Z, and a writer that crashed may leave zeros. */
    while (bytes.size && (bytes.data[bytes.size - 1] == '\x1a' || !bytes.data[bytes.size - 1]))
        bytes.size--;
    if (bytes.size && memchr(bytes.data, 0, bytes.size))
        fail(ERR_CORRUPT, "it holds a NUL byte, so it is not text");
    if (!bytes.size)
        fail(ERR_CORRUPT, "it is empty");
    return mapping_copy(pool, bytes); /* unlike a mapped file, a copy cannot change while it is read */
}
