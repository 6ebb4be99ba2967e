/* encoding.h - turns the bytes of a text file into UTF-8. */
#pragma once

#include "processing/base/text.h"

/* A padded copy (io/mapping.h) of the text, without a byte order mark. The bytes may be UTF-8 or UTF-16, and may end
 * anywhere. Fails with ERR_CORRUPT if they are empty or are not text. */
struct str tabular_decode(struct pool *pool, struct str bytes);

/* The byte order mark that fits the start of a file in UTF-16, whether or not the file has one; otherwise "". */
const char *tabular_utf16_mark(struct str bytes);
