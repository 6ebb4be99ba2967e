/* compress.h - gzip and zstd for replies and reports, tuned for latency rather than size. */
#pragma once

#include "processing/base/text.h"

enum encoding { ENCODING_IDENTITY, ENCODING_GZIP, ENCODING_ZSTD };

/* Returns the best encoding that an Accept-Encoding header allows. `accepted` may be NULL. */
enum encoding encoding_choose(const char *accepted);
bool encoding_is_accepted(const char *accepted, enum encoding encoding);
const char *encoding_name(enum encoding encoding);

struct compressor;

/* A compressor writes one gzip member or one zstd frame, and is freed with `pool`. Only one thread at a time may use
 * it. */
struct compressor *compressor_new(struct pool *pool, enum encoding encoding);

/* Adds the compressed form of `text` to `out`. Part of it may be held back until the call that has `is_last` set. */
void compressor_write(struct compressor *compressor, struct str text, bool is_last, struct buffer *out);
