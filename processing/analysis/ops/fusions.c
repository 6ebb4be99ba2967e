#include "processing/analysis/ops/fusions.h"

#include "processing/analysis/ops/host_op_totals.h"
#include "processing/analysis/ops/op_tree.h"

struct fusion_contents {
    uint64_t key;
    fused_ops ops;
};

typedef VEC(struct fusion_contents) fusion_list;

static uint64_t fusion_key(const struct op_site *site)
{
    return hash_text(site->module, op_key(site->name, site->program_id));
}

static void map_fusions(struct aggregator *aggregator, void *aggregate)
{
    site_totals totals = aggregator_site_totals(aggregator, SIDE_DEVICE, false);
    struct map seen = {0};
    VEC_EACH (total, totals) {
        struct fusion_contents fusion = {.key = fusion_key(total->site)};
        size_t known = seen.count;
        if (total->site->origin != SITE_HLO || map_number(aggregator->pool, &seen, fusion.key) < known)
            continue;
        instruction_list parts = fused_instructions(aggregator->pool, total);
        VEC_EACH (part, parts)
            VEC_PUSH(aggregator->pool, fusion.ops, (struct fused_op){(*part)->name, (*part)->opcode});
        if (parts.count)
            VEC_PUSH(aggregator->pool, *(fusion_list *)aggregate, fusion);
    }
}

static void code_fusions(struct codec *codec, const struct host_info *info, void *aggregate)
{
    (void)info;
    CODE_EACH (codec, fusion, *(fusion_list *)aggregate) {
        code_key(codec, &fusion->key);
        CODE_EACH (codec, op, fusion->ops) {
            code_text(codec, &op->name);
            code_text(codec, &op->opcode);
        }
    }
}

const struct host_aggregate_type fusions_aggregate = {
    .name = "fusions", .size = sizeof(fusion_list), .map = map_fusions, .code = code_fusions};

fused_ops fusions_find(struct fusion_cache *fusions, const struct site_total *total)
{
    if (total->site->origin != SITE_HLO)
        return (fused_ops){0};
    struct pool *pool = fusions->reduction->pool;
    size_t known = fusions->places.count;
    if (map_number(pool, &fusions->places, total->place) == known) {
        const fusion_list *list = reduction_aggregate(fusions->reduction, total->place, &fusions_aggregate);
        VEC_EACH (fusion, *list)
            map_claim(pool, &fusions->by_op, hash_pair(fusion->key, total->place))->pointer = fusion;
    }
    const struct fusion_contents *fusion =
        map_get_pointer(&fusions->by_op, hash_pair(fusion_key(total->site), total->place));
    return fusion ? fusion->ops : (fused_ops){0};
}
