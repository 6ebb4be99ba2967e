/* summary_store.h - the folder of summaries. Any thread may call these, except where noted. */
#pragma once

#include <stdatomic.h>

#include "processing/aggregate/summary.h"
#include "processing/store/session_version.h"

/* Call it while there is one thread. `given` is the folder, or NULL for the user's cache. Nothing is created yet. */
void store_open(struct pool *pool, const char *given);

/* NULL if none was given and the user has no home. */
const char *store_folder(void);

/* Whether a summary of this file was ever written, fresh or not. */
bool store_knows(struct pool *pool, const struct session_version *session_version, size_t number);

struct stored {
    const struct summary *summary;
    bool is_new;
    const char *unsaved; /* why a new one is only in memory, or NULL */
};

/* A host's summary, made anew if the stored one is missing, stale or damaged. Fails as the loading of the file does. */
struct stored store_summary(struct pool *pool, const struct session_version *session_version, size_t number);

/* The same, without a look at the stored one. */
struct stored store_remake(struct pool *pool, const struct session_version *session_version, size_t number);

/* Holds a host until `pool` is freed. One that was not in memory before does not stay there. If its file has by
 * then been cut or overwritten in place, `was_overwritten` is set, and what was read from the host must not be used. */
const struct host *store_borrow(struct pool *pool, const struct session_version *session_version, size_t number,
                                atomic_bool *was_overwritten);
