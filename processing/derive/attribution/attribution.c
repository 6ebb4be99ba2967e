#include "processing/derive/attribution/attribution.h"

#include "processing/derive/attribution/builder.h"

bool label_executes_program(const struct label *label)
{
    return strstr(label->name, "ExecuteThunks") || strstr(label->name, "XLA GPU module");
}

static void *attribute(struct pool *pool, const void *context)
{
    const struct host *host = context;
    struct attribution *out = NEW(pool, struct attribution);
    struct attributor builder = {.pool = pool, .scratch = pool_new(pool), .host = host, .out = out};
    builder.uses = NEW_ARRAY(builder.scratch, uint32_t, host->labels->all.count);
    out->by_label = NEW_ARRAY(pool, const struct op_site *, host->labels->all.count);
    out->run_of = NEW_ARRAY(pool, uint32_t *, host->tracks.count);
    out->site_of = NEW_ARRAY(pool, uint32_t *, host->tracks.count);
    VEC_EACH (label, host->labels->all)
        if ((*label)->kind == KIND_OP || ((*label)->traits & DEVICE_WORK_BITS && site_is_in_label(*label)))
            out->by_label[(*label)->id] = keep_site(&builder, site_from_label(pool, host, *label));
    VEC_EACH (track, host->tracks)
        if ((*track)->role == ROLE_THREAD && (*track)->stats.traits & (KIND_BIT(KIND_OPERATOR) | KIND_BIT(KIND_LAUNCH)))
            attribute_thread(&builder, *track);
    attribute_operators(&builder);
    VEC_EACH (track, host->tracks)
        if ((*track)->role == ROLE_STREAM)
            attribute_stream(&builder, *track);
    attribute_compiled_ops(&builder);
    pool_free(builder.scratch);
    return out;
}

const struct attribution *host_attribution(const struct host *host)
{
    return host_memoize(host, attribute);
}

const struct launch *attribution_launch(const struct attribution *attribution, struct event_ref event)
{
    uint64_t tag = event_tag(event_get(event)), number = tag ? map_get(&attribution->launch_by_tag, tag) : 0;
    return number ? &attribution->launches.items[number - 1] : NULL;
}
