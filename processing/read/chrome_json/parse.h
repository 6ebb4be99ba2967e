/* parse.h - a whole file into chunks, on all cores. The records are the same however the text is divided. */
#pragma once

#include "processing/read/chrome_json/chunk.h"
#include "processing/read/chrome_json/text_store.h"

/* Returns the chunks, in the order of the file and in `scratch`. Raises the diagnostics of damage and repair, and fails
 * as trace_read() does. `chunk_bytes` is 0 for the size that is fastest. */
chunk_list parse_file(struct host *host, struct pool *scratch, struct str file, size_t chunk_bytes,
                      struct store **store);
