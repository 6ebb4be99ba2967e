/* parse.h - reads a whole file into chunks, on all cores. The records do not depend on how the text is divided. */
#pragma once

#include "processing/read/chrome_json/chunk.h"
#include "processing/read/chrome_json/text_store.h"

/* Returns the chunks in the order of the file; they live in `scratch`. Raises the diagnostics for damage and repairs,
 * and fails as chrome_json_read() does. `chunk_bytes` is as for chrome_json_set_chunk_bytes(). */
chunk_list parse_chunks(struct host *host, struct pool *scratch, struct str file, size_t chunk_bytes,
                        struct text_store **store);
