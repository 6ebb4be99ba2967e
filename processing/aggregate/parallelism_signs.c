#include "processing/aggregate/parallelism_signs.h"

#include "processing/semantics/collective.h"
#include "processing/semantics/device/megascale.h"
#include "processing/semantics/ops/expert_ops.h"
#include "processing/semantics/ops/process_groups.h"

struct label_signs {
    bool has_collectives, has_pairs, has_all_to_alls, has_slices, has_experts;
};

static void note_label(struct label_signs *signs, const struct label *label)
{
    if (label->activity != ACTIVITY_COMMUNICATION) {
        signs->has_slices |= label->kind != KIND_OP && megascale_message_kind(label->name) != MESSAGE_NONE;
        return;
    }
    enum collective_type type = collective_type_from_name(label->facts[FACT_COLLECTIVE]);
    type = type == COLLECTIVE_UNKNOWN ? collective_type_from_name(label->name) : type;
    bool is_xla = label->kind == KIND_OP || *label->facts[FACT_HLO_OP];
    signs->has_collectives = true;
    signs->has_all_to_alls |= type == COLLECTIVE_ALL_TO_ALL;
    signs->has_pairs |= !is_xla && collective_is_between_peers(type);
    signs->has_slices |=
        is_xla && collective_is_between_peers(type) && collective_crosses_slices(str_of(label->facts[FACT_LONG_NAME]));
}

static bool label_names_experts(const struct label *label)
{
    if (label->kind == KIND_ANNOTATION || label->kind == KIND_PYTHON)
        return scope_is_in_experts(label->name);
    return label->activity == ACTIVITY_COMPUTE &&
           (op_name_is_expert_product(label->name) || scope_is_in_experts(label->facts[FACT_FRAMEWORK_OP]) ||
            scope_is_in_experts(label->facts[FACT_OP_NAME]));
}

static bool lists_pipeline_group(struct pool *pool, const struct host *host)
{
    VEC_EACH (property, host->properties)
        if (property_pipeline_ranks(pool, property->key, property->value).count > 1)
            return true;
    return false;
}

unsigned host_parallelism_signs(struct pool *pool, const struct host *host)
{
    struct label_signs signs = {0};
    /* Another thread may be adding the labels of a computed track. Nothing that can fail runs under the lock. */
    pthread_mutex_lock(&host->labels->lock);
    VEC_EACH (label, host->labels->all)
        note_label(&signs, *label);
    /* Names are searched for experts only if tokens are exchanged, because the search is the dear part. */
    for (size_t i = 0; signs.has_all_to_alls && !signs.has_experts && i < host->labels->all.count; i++)
        signs.has_experts = label_names_experts(host->labels->all.items[i]);
    pthread_mutex_unlock(&host->labels->lock);
    /* NCCL runs an all-to-all with the kernel that sends and receives. */
    bool has_pipeline =
        (signs.has_pairs && !signs.has_all_to_alls) || (signs.has_collectives && lists_pipeline_group(pool, host));
    return (has_pipeline ? SIGN_PIPELINE : 0) | (signs.has_experts ? SIGN_EXPERTS : 0) |
           (signs.has_slices ? SIGN_SLICES : 0);
}
