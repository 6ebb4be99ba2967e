#include "processing/derive/attribution/attribution.h"

#include "processing/derive/attribution/compiled.h"
#include "processing/derive/attribution/graph_nodes.h"
#include "processing/derive/attribution/launch_index.h"
#include "processing/derive/attribution/operators.h"
#include "processing/derive/attribution/skipped_prefetches.h"
#include "processing/derive/attribution/streams.h"
#include "processing/derive/attribution/tensorflow_costs.h"
#include "processing/derive/attribution/threads.h"

/* The order matters. Threads give the launches and the operators' runs, the operators then get their sites and
 * costs, and work on streams finds its operator through its launch. */
static void *build_attribution(struct pool *pool, const void *context)
{
    const struct host *host = context;
    struct attribution *out = NEW(pool, struct attribution);
    struct attribution_builder builder = {.pool = pool, .scratch = pool_new(pool), .host = host, .out = out};
    VEC_PUSH(builder.scratch, builder.calls_by_number, NULL);
    builder.annotations = NEW_ARRAY(builder.scratch, span_index, host->tracks.count);
    out->by_label = NEW_ARRAY(pool, const struct op_site *, host->labels->all.count);
    out->run_of = NEW_ARRAY(pool, uint32_t *, host->tracks.count);
    out->site_of = NEW_ARRAY(pool, uint32_t *, host->tracks.count);
    VEC_EACH (label, host->labels->all)
        if ((*label)->kind == KIND_OP || ((*label)->traits & DEVICE_WORK_BITS && site_is_in_label(*label)))
            out->by_label[(*label)->id] = builder_add_site(&builder, site_from_label(pool, host, *label));
    attribute_threads(&builder);
    index_launches(&builder);
    attribute_operators(&builder);
    cost_tensorflow_ops(&builder);
    attribute_graph_nodes(&builder);
    builder.run_of_launch = NEW_ARRAY(builder.scratch, uint32_t, out->launches.count);
    VEC_EACH (track, host->tracks)
        if ((*track)->role == ROLE_STREAM)
            attribute_stream(&builder, *track);
    attribute_compiled_ops(&builder);
    attribute_skipped_prefetches(&builder);
    pool_free(builder.scratch);
    return out;
}

const struct attribution *host_attribution(const struct host *host)
{
    return host_memoize(host, build_attribution);
}
