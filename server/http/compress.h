/* compress.h - gzip and zstd for replies, set for latency rather than size. */
#pragma once

#include "processing/base/text.h"

enum encoding { ENCODING_IDENTITY, ENCODING_GZIP, ENCODING_ZSTD };

/* The best that an Accept-Encoding header allows. It may be NULL. */
enum encoding encoding_choose(const char *accepted);
bool encoding_is_accepted(const char *accepted, enum encoding encoding);
const char *encoding_name(enum encoding encoding);

struct compressor;

/* One gzip member or one zstd frame. Freed with `pool`. One thread at a time. */
struct compressor *compressor_new(struct pool *pool, enum encoding encoding);

/* Adds the compressed form of `text` to `out`. Some may be held back until the call that `is_last`. */
void compressor_write(struct compressor *compressor, struct str text, bool is_last, struct buffer *out);
