/* host_cache.h - the hosts that are in memory. Any thread may call these, except where noted.
 *
 * An entry is one file at one stamp. It is loaded once however many ask, and stays while anyone holds it. Entries that
 * nobody holds are evicted, least recently used first, when the memory budget runs out. */
#pragma once

#include "handlers/request.h"
#include "processing/read/load.h"

struct host_cache_entry;

/* The HLO files that are loaded with a file. Its stamp must cover them. */
struct companions {
    program_files programs;
    bool stand_alone; /* the file is one of them, and no capture */
};

/* Call these while there is one thread. */
void host_cache_open(size_t memory_limit_bytes);
void host_cache_close(void);

/* Holds the entry until `pool` is freed, adding it if need be. It loads nothing. */
struct host_cache_entry *host_cache_hold(struct pool *pool, const char *path, uint64_t stamp);
/* The same if the entry is there and loaded, or failed; otherwise NULL. */
struct host_cache_entry *host_cache_hold_resident(struct pool *pool, const char *path, uint64_t stamp);
/* Frees the entry now, unless someone holds it. */
void host_cache_drop(const char *path, uint64_t stamp);
/* The stamp of the file's most recently used entry that is loaded or has failed, or 0. */
uint64_t host_cache_last_stamp(const char *path);

/* The held entries that one request needs in memory at once. Some may be NULL. */
struct host_cache_group {
    struct host_cache_entry *const *entries;
    size_t count;
};

/* The host of a held entry of `group`, loading it or waiting for whoever does. NULL, with `err` filled, if it cannot be
 * loaded. It is ERR_CHANGED unless the file is as `mark` says or has only grown, and then the marked part is read. Bad
 * content is remembered. After ERR_CHANGED, ERR_IO and ERR_NO_MEMORY the next call tries again, unless the group has
 * been seen to need more memory than there is to be had: then it fails at once, and nothing is evicted. */
const struct host *host_cache_load_among(struct host_cache_entry *entry, struct host_cache_group group,
                                         struct file_mark mark, const struct companions *companions, struct error *err);
/* The same for a host that is needed alone. */
const struct host *host_cache_load(struct host_cache_entry *entry, struct file_mark mark,
                                   const struct companions *companions, struct error *err);

/* The host if it is loaded already, or NULL. */
const struct host *host_cache_peek(struct host_cache_entry *entry);

/* Whether the file was cut or overwritten in place under a loaded host, whose arguments are still read from it.
 * Growing, renaming over it and deleting it do no harm. Once this is true, the entry is not found again. */
bool host_cache_is_overwritten(struct host_cache_entry *entry);

/* Never waits. A load of the same file at another stamp counts, since a growing file is always behind. */
struct load_status host_cache_status(struct pool *pool, const char *path, uint64_t stamp);
