#include "processing/read/power/pieces.h"

#include "processing/io/file.h"
#include "processing/io/mapping.h"
#include "processing/read/tabular/encoding.h"

static size_t read_or_fail(const char *path, int64_t offset, char *out, size_t capacity)
{
    ssize_t size = file_read_at(path, offset, out, capacity);
    if (size < 0)
        fail(ERR_IO, "%s", strerror((int)-size));
    return (size_t)size;
}

struct log_source log_source_open(const char *path, int64_t size_bytes)
{
    char head[2];
    size_t size = read_or_fail(path, 0, head, sizeof head);
    return (struct log_source){path, size_bytes, tabular_utf16_mark((struct str){head, size})};
}

struct str log_read_bytes(struct pool *pool, const struct log_source *source, int64_t offset, int64_t size)
{
    char *bytes = pool_alloc(pool, (size_t)size + 1, 1);
    return (struct str){bytes, read_or_fail(source->path, offset, bytes, (size_t)size)};
}

/* Returns the size up to the last `character` and with it, or 0. */
static size_t size_through_last(const struct log_source *source, struct str bytes, char character)
{
    const char little[] = {character, 0}, big[] = {0, character};
    const char *unit = *source->byte_order_mark == '\xfe' ? big : little;
    size_t width = *source->byte_order_mark ? 2 : 1, size = bytes.size - bytes.size % width;
    while (size && memcmp(bytes.data + size - width, unit, width) != 0)
        size -= width;
    return size;
}

struct str log_cut_piece(struct pool *pool, const struct log_source *source, int64_t offset, int64_t wanted_bytes)
{
    for (;; wanted_bytes *= 2) {
        int64_t left = source->size_bytes - offset;
        struct str bytes = log_read_bytes(pool, source, offset, MIN(wanted_bytes, left));
        if ((int64_t)bytes.size < MIN(wanted_bytes, left))
            fail(ERR_IO, "it became shorter while it was read");
        if (left <= wanted_bytes)
            return bytes;
        /* Old Macintosh programs end lines with a carriage return, and JSON may be all on one line. */
        for (const char *end = "\n\r}"; *end; end++) {
            size_t size = size_through_last(source, bytes, *end);
            if (size)
                return (struct str){bytes.data, size};
        }
        pool_release(pool, (void *)bytes.data);
    }
}

struct str log_decode_piece(struct pool *pool, const struct log_source *source, int64_t offset, struct str bytes)
{
    if (offset == 0)
        return tabular_decode(pool, bytes);
    struct buffer marked = {.pool = pool};
    buffer_add_text(&marked, source->byte_order_mark);
    size_t width = MAX(marked.size, 1), padding = 0;
    bytes.size -= bytes.size % width;
    while (padding < bytes.size && (!bytes.data[padding] || bytes.data[padding] == '\x1a'))
        padding++;
    if (padding == bytes.size)
        return mapping_copy(pool, str_of(""));
    buffer_add(&marked, bytes);
    return tabular_decode(pool, buffer_str(&marked));
}
