/* pieces.h - cuts a log's file into pieces of whole lines, and decodes each by itself. */
#pragma once

#include "processing/base/text.h"

struct log_source {
    const char *path;
    int64_t size_bytes;          /* later bytes are ignored */
    const char *byte_order_mark; /* of UTF-16, or "" */
};

/* All of these fail with ERR_IO if the file cannot be read. */
struct log_source log_source_open(const char *path, int64_t size_bytes);

/* Returns the bytes of the piece that begins at `offset`: about `wanted_bytes` of them, or all that are left. */
struct str log_cut_piece(struct pool *pool, const struct log_source *source, int64_t offset, int64_t wanted_bytes);

/* Returns `size` bytes from `offset`, or fewer if the file is shorter. */
struct str log_read_bytes(struct pool *pool, const struct log_source *source, int64_t offset, int64_t size);

/* Returns the text of the piece at `offset`, as tabular_decode() does. Only the first piece must hold any text. */
struct str log_decode_piece(struct pool *pool, const struct log_source *source, int64_t offset, struct str bytes);
