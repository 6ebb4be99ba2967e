/* power_index.h - reads logs of nvidia-smi, rocm-smi, amd-smi and xpu-smi, and plain tables of time and watts.
 *
 * A log may run for weeks and still be growing, while a capture needs seconds of it. So the log is read in pieces, and
 * its readings are not kept. The index holds each meter's statistics and, for each piece, its times and the reader's
 * state at its start. When the file grows, reading goes on from the last piece. The readings of a range come from
 * reading again the pieces that touch it. Memory is that of one piece, plus some 300 bytes for each piece.
 *
 * An index never changes once it is built, so any thread may read it. */
#pragma once

#include "processing/model/power/power_log.h"

enum { POWER_PIECE_BYTES = 256 << 10 };

/* Indexes the first `size_bytes` of a file. `earlier` is NULL, or an index of the same file when it was shorter, and is
 * used as far as the file still begins alike. A log that cannot be read without guessing gets a `failure`. This fails
 * with ERR_IO or ERR_NO_MEMORY. */
const struct power_index *power_index_build(struct pool *pool, const char *path, int64_t size_bytes,
                                            int64_t piece_bytes, const struct power_index *earlier);

const struct power_log *power_index_log(const struct power_index *index);
size_t power_index_size_bytes(const struct power_index *index);

/* Returns a meter for each of the log's, which has nothing but the readings that hold within the range and a few around
 * it. The log must have times and no failure. This fails with ERR_IO if the file has changed. */
struct meter *power_index_load(struct pool *pool, const struct power_index *index, struct interval_ns range);

/* A hash of all that decides the result of power_index_load(). It stays the same as the file grows beyond the range. */
uint64_t power_index_range_key(const struct power_index *index, struct interval_ns range);
