/* chrome_json.h - reads Chrome trace JSON, as Kineto, JAX, TensorFlow and others write it: plain, gzip or zstd. */
#pragma once

#include "processing/model/host.h"

/* Fills and finishes `host`. `file` is padded (mapping.h) and lives as long as the host.
 * Fails with ERR_NOT_A_PROFILE for JSON that is not a trace, ERR_CORRUPT if no event is whole, or ERR_LIMIT. */
void trace_read(struct host *host, struct str file);

/* For tests: the text is read in chunks of this size, which changes no result. 0, the default, is the fastest size.
 * Set it while no file is being read. */
void trace_set_chunk_bytes(size_t bytes);
