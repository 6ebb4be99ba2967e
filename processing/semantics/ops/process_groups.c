#include "processing/semantics/ops/process_groups.h"

#include "processing/semantics/name_match.h"

enum { MAX_RANK = 1 << 20 };

struct process_group process_group_from_property(struct pool *pool, const char *value)
{
    const char *ranks = strrchr(value, '[');
    if (!ranks || ranks == value)
        return (struct process_group){"", ""};
    return (struct process_group){text_copy(pool, str_between(value, ranks - 1)), ranks};
}

bool process_group_is_described(const char *description)
{
    return *description && !text_is(description, "undefined");
}

static rank_list complete_ranks(struct pool *pool, rank_list ranks, const char *rest, uint32_t size)
{
    if (ranks.count < 2 || size > MAX_RANK || ranks.count > size || ranks.items[1] <= ranks.items[0])
        return (rank_list){0};
    uint64_t first = ranks.items[0], stride = ranks.items[1] - first;
    size_t last;
    rest += strspn(rest, "., ");
    bool is_even = text_take_number(&rest, &last) && last <= MAX_RANK && last == first + (size - 1) * stride;
    for (size_t i = 0; is_even && i < size; i++) {
        if (i == ranks.count)
            VEC_PUSH(pool, ranks, (uint32_t)(first + i * stride));
        is_even = ranks.items[i] == first + i * stride;
    }
    return is_even ? ranks : (rank_list){0};
}

rank_list process_group_ranks(struct pool *pool, const char *ranks, uint32_t size)
{
    rank_list list = {0};
    if (!text_take_char(&ranks, '['))
        return list;
    for (size_t rank; text_take_number(&ranks, &rank) && rank <= MAX_RANK; ranks += strspn(ranks, ", "))
        VEC_PUSH(pool, list, (uint32_t)rank);
    return *ranks == ']' ? list : text_starts(ranks, "...") ? complete_ranks(pool, list, ranks, size) : (rank_list){0};
}

/* Megatron writes PIPELINE_MODEL_PARALLEL_GROUP, and a device mesh "mesh_" before the name of its dimension. Both also
 * have groups that span the pipeline and something else. */
enum group_purpose process_group_purpose(const char *description)
{
    if (!process_group_is_described(description) ||
        text_starts_one_of(description, NAME_LIST("default_pg", "mesh_default", "mesh_dim_")))
        return GROUP_PURPOSE_UNSTATED;
    bool spans_more =
        name_has_word(description, NAME_LIST("tensor", "expert", "data", "context", "tp", "ep", "dp", "cp", "fsdp"));
    return !spans_more && name_has_word(description, NAME_LIST("pipeline", "pipe", "pp", "stage", "stages"))
               ? GROUP_PURPOSE_PIPELINE
               : GROUP_PURPOSE_OTHER;
}

rank_list property_pipeline_ranks(struct pool *pool, const char *key, const char *value)
{
    if (!text_starts(key, PROCESS_GROUP_PROPERTY))
        return (rank_list){0};
    struct process_group group = process_group_from_property(pool, value);
    bool is_pipeline = process_group_purpose(group.description) == GROUP_PURPOSE_PIPELINE;
    return is_pipeline ? process_group_ranks(pool, group.ranks, 0) : (rank_list){0};
}

/* PyTorch names its groups by counting from 0. */
const char *process_group_only_name(const char *group_count)
{
    return text_is(group_count, "1") ? "0" : "";
}
