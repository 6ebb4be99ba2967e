#include "processing/analysis/summary/kept.h"

#include "processing/analysis/exposed.h"
#include "processing/analysis/idleness.h"
#include "processing/analysis/memory_findings.h"
#include "processing/analysis/op_totals.h"
#include "processing/analysis/precision.h"
#include "processing/analysis/roofline.h"
#include "processing/analysis/slow_steps.h"
#include "processing/analysis/syncs.h"

/* Those that take a pass over the events, are small beside them, and leave little else in the pool. */
static const struct digest_type *const kept_types[] = {
    &usage_digest,
    &totals_digests[SIDE_DEVICE],
    &totals_digests[SIDE_HOST],
    &early_totals_digest,
    &precision_digest,
    &roofline_steps_digest,
    &idleness_digest,
    &slow_cause_digest,
    &collective_names_digest,
    &copy_names_digest,
    &memory_findings_digest,
    &syncs_digest,
};

struct keeper {
    struct session_host member;
    struct session session;
    struct lazy digests[COUNT_OF(kept_types)];
};

static void *make_keeper(struct pool *pool, const void *host)
{
    struct keeper *keeper = NEW(pool, struct keeper);
    keeper->member = (struct session_host){.name = "", .file_name = "", .host = host};
    keeper->session = (struct session){.hosts = &keeper->member, .host_count = 1};
    return keeper;
}

struct order {
    const struct keeper *keeper;
    const struct digest_type *type;
};

static void *map_digest(struct pool *pool, const void *context)
{
    const struct order *order = context;
    struct host_work *work =
        work_new(pool, &(struct scope){.session = &order->keeper->session}, &order->keeper->member);
    work->uses_kept = true;
    void *digest = pool_small(pool, order->type->size);
    order->type->map(work, digest);
    return digest;
}

const void *kept_digest(const struct host *host, const struct digest_type *type)
{
    for (size_t i = 0; i < COUNT_OF(kept_types); i++)
        if (kept_types[i] == type) {
            struct keeper *keeper = (struct keeper *)host_cached(host, make_keeper);
            return lazy_get(&keeper->digests[i], host->pool, map_digest, &(struct order){keeper, type});
        }
    return NULL;
}
