/* group_reach.h - whether the members of a collective share a node, which decides the link that limits its rate. */
#pragma once

#include "processing/analysis/ceilings/ceiling_set.h"
#include "processing/analysis/fleet/collective_instances.h"

/* `group_size` is 0 if unknown, and `ceilings` are those of a member. The cost does not grow with a large group. */
enum link_reach instance_reach(const struct fleet *fleet, const struct collective_instance *instance,
                               uint32_t group_size, const struct ceilings *ceilings);
