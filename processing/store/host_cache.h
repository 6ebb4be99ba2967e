/* host_cache.h - the hosts that are in memory.
 *
 * Design. The host is the unit that is loaded and evicted. An entry is one file at one stamp, so a file that changes
 * gets a new entry, and requests that hold the old one finish with the bytes that they began with. The stamp covers the
 * user's markers too. At most two idle entries of one file are kept, however many markers are tried.
 *
 *     LOAD_UNLOADED --> LOAD_LOADING --> LOAD_READY
 *           ^               |   |
 *           +---------------+   +------> LOAD_FAILED    (bad content is remembered; ERR_IO is tried again)
 *       out of memory, or the file changed
 *
 * Invariants:
 *  1. An entry is loaded once, however many threads ask for it. The others wait.
 *  2. An entry that anyone holds is never evicted, and its host never changes, so readers take no lock.
 *  3. An entry that nobody holds is idle. When an allocation anywhere would pass the memory limit, the budget evicts
 *     idle entries, least recently used first, before it fails (base/budget.h).
 *  4. Because of 3, nothing allocates while it holds the cache's lock.
 *
 * Ownership: a hold belongs to the pool that was passed in, so a failure releases it. The entry owns the host, the
 * mapping of its file, and everything that is built on the host later.
 *
 * Cost: finding an entry is a hash lookup under one lock. Loading and freeing happen outside that lock.
 *
 * Any thread may call these, except where noted. */
#pragma once

#include "processing/store/host_file.h"

enum load_state { LOAD_UNLOADED, LOAD_LOADING, LOAD_READY, LOAD_FAILED };

struct load_status {
    enum load_state state;
    double progress;     /* 0 to 1 */
    const char *failure; /* NULL unless the state is LOAD_FAILED */
};

struct host_cache_entry;

/* Call these two while there is only one thread. */
void host_cache_open(size_t memory_limit_bytes);
void host_cache_close(void);

/* Holds the file's entry until `pool` is freed, and adds the entry if need be. It loads nothing. */
struct host_cache_entry *host_cache_hold(struct pool *pool, const struct host_file *file);

/* Holds the file's entry only if it has been loaded or has failed. Otherwise it returns NULL. */
struct host_cache_entry *host_cache_hold_resident(struct pool *pool, const struct host_file *file);

/* Frees the file's entry now, unless someone holds it. */
void host_cache_drop(const struct host_file *file);

/* The stamp of the most recently used entry for this host_file_key() and these markers that has been loaded or has
 * failed; 0 if there is none. */
uint64_t host_cache_last_stamp(uint64_t path_hash, uint64_t markers_hash);

/* The held entries that one request needs in memory at the same time. Some of the pointers may be NULL. */
struct host_cache_group {
    struct host_cache_entry *const *entries;
    size_t count;
};

/* Returns the host of a held entry of `group`, after loading it or waiting for the thread that does. If it cannot be
 * loaded, this fills `err` and returns NULL. `will_be_drawn` is as in struct load_options.
 *
 * A file that has only grown since it was examined is read up to its size at that time. Any other change is
 * ERR_CHANGED. If the group is already known to need more memory than evicting could free, the load fails at once with
 * ERR_NO_MEMORY, and nothing is evicted in vain. */
const struct host *host_cache_load(struct host_cache_entry *entry, struct host_cache_group group,
                                   const struct host_file *file, bool will_be_drawn, struct error *err);

/* Returns the host if it is loaded already, and otherwise NULL. */
const struct host *host_cache_peek(struct host_cache_entry *entry);

/* The most memory that a held entry's host has taken, with all that was built on it. */
size_t host_cache_peak_bytes(const struct host_cache_entry *entry);

/* Whether the file was cut or overwritten in place under a loaded host, which still reads event arguments from it.
 * Appending to the file, renaming another over it and deleting it do no harm. Once this has returned true, lookups no
 * longer find the entry. */
bool host_cache_is_overwritten(struct host_cache_entry *entry);

/* Returns true only once for each entry, so that the index of a host is written, or tried, once. */
bool host_cache_take_unwritten(struct host_cache_entry *entry);

/* Never waits. A load of the same path at another stamp counts too, because a growing file never keeps its stamp. */
struct load_status host_cache_status(struct pool *pool, const struct host_file *file);
