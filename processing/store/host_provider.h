/* host_provider.h - lends hosts to a request that does not keep them all in memory.
 *
 * A request about a large session is answered from summaries. When a summary lacks what is asked, such as a range of
 * time or the events themselves, the host is loaded, used and released again. Every loan belongs to the provider's
 * pool, so no host outlives its provider, whatever fails. Any thread may call these. */
#pragma once

#include "processing/store/host_file.h"

struct host_provider;

/* What becomes of a host that was not in the host cache before, once it is released. */
enum host_retention {
    RETAIN_NEVER,
    RETAIN_IF_ROOM, /* while under half of the memory limit is in use, so that a pass over a fleet evicts nothing */
    RETAIN_ALWAYS,  /* until the host cache evicts it */
};

/* Whether RETAIN_IF_ROOM would keep a host now. */
bool host_retention_has_room(void);

struct host_provider_options {
    const struct host_file *files; /* by host number */
    enum host_retention retention; /* the least that any loan gets */
    bool names_file;               /* the message of a failed load begins with the file's path */
    bool will_be_drawn;            /* as in struct load_options */
};

/* The provider is freed with `pool`. */
struct host_provider *host_provider_new(struct pool *pool, struct host_provider_options options);

const struct host_file *host_provider_file(const struct host_provider *provider, size_t number);

/* Loads the host, calls `visit`, and releases the host and `scratch`, also after a failure of either step. */
void host_provider_visit(struct host_provider *provider, size_t number,
                         void (*visit)(void *context, struct pool *scratch, const struct host *), void *context);

struct host_loan {
    struct pool *pool; /* freeing it releases the host; it is freed with the provider at the latest */
    const struct host *host;
    const struct host_cache_entry *entry;
};

/* Loads the host, for a caller that needs it for longer than one call. Fails as loading does. */
struct host_loan host_provider_lend(struct host_provider *provider, size_t number, enum host_retention retention);

/* Whether a file was cut or overwritten while its host was on loan. Nothing that was computed from the provider's hosts
 * may be used after that. */
bool host_provider_was_overwritten(struct host_provider *provider);
