#include "processing/semantics/ops/group_shape.h"

/* How far the member at this position lies from the group's first member. */
static uint64_t member_offset(const struct group_shape *shape, size_t position)
{
    uint64_t offset = 0;
    for (size_t i = 0; i < shape->dimension_count; position /= shape->dimensions[i++].size)
        offset += (uint64_t)(position % shape->dimensions[i].size) * shape->dimensions[i].stride;
    return offset;
}

struct group_shape group_shape_of_members(const uint32_t *members, size_t count)
{
    struct group_shape shape = {.size = (uint32_t)count}, irregular = shape;
    /* Each dimension repeats the block of members that the dimensions before it span. */
    for (size_t block = 1; block < count; block *= shape.dimensions[shape.dimension_count++].size) {
        if (shape.dimension_count == MAX_GROUP_DIMENSIONS || members[block] <= members[block - 1])
            return irregular;
        uint64_t stride = members[block] - members[0], size = 2;
        while (size * block < count && members[size * block] == members[0] + size * stride)
            size++;
        if (count % (size * block))
            return irregular;
        shape.dimensions[shape.dimension_count] = (struct group_dimension){(uint32_t)size, (uint32_t)stride};
    }
    for (size_t i = 0; i < count; i++)
        if (members[i] != members[0] + member_offset(&shape, i))
            return irregular;
    return shape;
}

struct group_shape group_shape_of_replicas(struct pool *pool, struct replica_groups groups)
{
    VEC(uint32_t) members = {0};
    for (uint32_t device = 0; device < groups.device_count; device++)
        if (groups.group_numbers[device] == 0)
            VEC_PUSH(pool, members, device);
    struct group_shape shape = group_shape_of_members(members.items, members.count), irregular = {.size = groups.size};
    uint32_t *firsts = NEW_ARRAY(pool, uint32_t, groups.count), *sizes = NEW_ARRAY(pool, uint32_t, groups.count);
    for (uint32_t device = 0; device < groups.device_count; device++) {
        uint32_t group = groups.group_numbers[device];
        if (group == NO_REPLICA_GROUP)
            continue;
        firsts[group] = sizes[group] ? firsts[group] : device;
        if (device != firsts[group] + member_offset(&shape, sizes[group]++))
            return irregular;
    }
    for (uint32_t group = 0; group < groups.count; group++)
        if (sizes[group] != shape.size)
            return irregular;
    return shape;
}

const char *group_shape_text(struct pool *pool, struct group_shape shape, const char *noun)
{
    if (shape.dimension_count == 0)
        return shape.size ? text_format(pool, "%u %s%s", shape.size, noun, shape.size > 1 ? "s" : "") : "";
    struct buffer text = {.pool = pool};
    for (size_t i = shape.dimension_count; i-- > 0;)
        buffer_add_format(&text, "%u%s", shape.dimensions[i].size, i ? " × " : "");
    buffer_add_format(&text, " %ss, stride%s ", noun, shape.dimension_count > 1 ? "s" : "");
    for (size_t i = shape.dimension_count; i-- > 0;)
        buffer_add_format(&text, "%u%s", shape.dimensions[i].stride, i > 1 ? ", " : i ? " and " : "");
    return buffer_text(&text);
}
