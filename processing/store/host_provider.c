#include "processing/store/host_provider.h"

#include <assert.h>

#include "processing/store/host_cache.h"

static void drop_from_cache(void *object)
{
    const struct host_file *file = *(const struct host_file **)object;
    if (file)
        host_cache_drop(file);
}

struct overwrite_check {
    struct host_provider *provider;
    struct host_cache_entry *entry;
};

static void check_for_overwrite(void *object)
{
    const struct overwrite_check *check = object;
    if (host_cache_is_overwritten(check->entry))
        atomic_store(&check->provider->was_overwritten, true);
    atomic_fetch_sub(&check->provider->hosts_in_use, 1);
}

const struct host *host_provider_load(struct host_provider *provider, struct pool *pool, size_t number)
{
    const struct host_file *file = &provider->files[number];
    /* Clean-ups run newest first: the file is checked, then the entry is released, and then it is dropped. */
    const struct host_file **to_drop = pool_defer(pool, sizeof(const struct host_file *), drop_from_cache);
    struct host_cache_entry *entry = host_cache_hold(pool, file);
    struct overwrite_check *check = pool_defer(pool, sizeof *check, check_for_overwrite);
    *check = (struct overwrite_check){provider, entry};
    atomic_fetch_add(&provider->hosts_in_use, 1);

    bool was_loaded = host_cache_peek(entry);
    if (was_loaded && host_cache_is_overwritten(entry))
        fail(ERR_CHANGED, "%s changed while it was in use", file->path);
    if (host_file_is_only_in_memory(file) && !host_cache_hold_resident(pool, file))
        fail(ERR_CHANGED, "it was deleted, and is no longer in memory");
    struct error err;
    const struct host *host = host_cache_load(entry, (struct host_cache_group){&entry, 1}, file, &err);
    if (!host)
        fail_with(&err);
    *to_drop = was_loaded ? NULL : file;
    return host;
}

bool host_provider_was_overwritten(struct host_provider *provider)
{
    assert(atomic_load(&provider->hosts_in_use) == 0);
    return atomic_load(&provider->was_overwritten);
}
