#include "capture/verify.h"

#include "processing/io/mapping.h"
#include "processing/read/load.h"

struct file_check {
    struct pool *pool;
    const char *path;
    bool has_events;
};

static void load_and_check(void *context)
{
    struct file_check *check = context;
    const struct host *host = load_host(check->pool, mapping_open(check->pool, check->path), (struct load_options){0});
    check->has_events = host->tracks.count > 0;
    if (host_is_partial(host))
        fail(ERR_CORRUPT, "it is damaged or cut short");
}

enum saved_file_state verify_saved_file(struct pool *pool, const char *path, struct error *err)
{
    struct file_check check = {pool_new(pool), path, false};
    bool is_whole = guard_run(load_and_check, &check, err);
    pool_free(check.pool);
    /* Only what is known to be bad content may be deleted, so trouble with memory or the disk does not count. */
    if (is_whole || err->code == ERR_NO_MEMORY || err->code == ERR_IO)
        return SAVED_WHOLE;
    return check.has_events || err->code == ERR_LIMIT ? SAVED_DAMAGED : SAVED_UNREADABLE;
}
