/* group_shape.h - how the members of a collective's group lie among all the devices or ranks of a job.
 *
 * A group that runs along some axes of a mesh is a grid: {0,1,8,9} has a dimension of 2 members at stride 1, and one of
 * 2 at stride 8. The shape tells groups apart where the capture records no name for them. */
#pragma once

#include "processing/semantics/ops/replica_groups.h"

enum { MAX_GROUP_DIMENSIONS = 8 };

struct group_shape {
    uint32_t size;            /* of the group; 0 if unknown */
    uint32_t dimension_count; /* 0 if the members are unknown, or form no grid */
    struct group_dimension {
        uint32_t size, stride;
    } dimensions[MAX_GROUP_DIMENSIONS]; /* the smallest stride first */
};

/* Members that do not ascend form no grid. */
struct group_shape group_shape_of_members(const uint32_t *members, size_t count);

/* The groups form a grid only if they all have the same shape. The cost is linear in the number of devices. */
struct group_shape group_shape_of_replicas(struct pool *pool, struct replica_groups groups);

/* Such as "4 devices, stride 2" for the noun "device". Returns "" if the size is unknown. */
const char *group_shape_text(struct pool *pool, struct group_shape shape, const char *noun);
