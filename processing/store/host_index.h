/* host_index.h - keeps a loaded host in the cache on disk, so that its file need not be read through again.
 *
 * An index holds all that a reader made of the file, the lanes of every track, and the tracks that were computed for
 * the timeline. For an XSpace that is little, since the events stay in the file. For trace JSON it includes the events.
 * docs/internals/summary-format.md describes the file. Any thread may call these, except where noted. */
#pragma once

#include "processing/store/host_file.h"

/* Call it while there is only one thread. Indexes are neither read nor written until it has been called. */
void host_index_enable(bool is_enabled);

/* Whether an index of the file would be kept. A small file is read sooner than its index is checked. */
bool host_index_is_wanted(const struct host_file *file);

/* The path of the file's index, or NULL if none is wanted. */
const char *host_index_path(struct pool *pool, const struct host_file *file);

/* Whether the index claims to be that of the file as it is now. Only its header is read. */
bool host_index_is_fresh(struct pool *scratch, const struct host_file *file);

/* Returns what load_host() would for `bytes`, the content of the file. Returns NULL if the index is missing, stale or
 * damaged, or does not fit in memory. */
struct host *host_index_read(struct pool *pool, const struct host_file *file, struct str bytes);

/* Writes the index of a host that was loaded from `file`, unless the file has changed since. `computed` is as in
 * host_code(). Returns 0 or an errno. */
int host_index_write(struct pool *scratch, const struct host_file *file, const struct host *host,
                     struct track *const *computed, size_t computed_count);
