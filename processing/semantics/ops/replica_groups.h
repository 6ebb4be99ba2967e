/* replica_groups.h - which devices meet in an XLA collective, from the text of its groups.
 *
 * HLO writes groups in three ways. All of these put the devices 0 and 2 in one group, and 1 and 3 in another:
 *
 *     {{0,2},{1,3}}
 *     [2,2]<=[2,2]T(1,0)
 *     mesh['x'=2,'y'=2] {'x'}
 *
 * A collective-permute lists pairs of a source and a target instead. Its groups are the sets of devices that those
 * pairs connect. Devices are numbered as the program sees them, which need not be the order of the hardware. */
#pragma once

#include "processing/base/text.h"

#define NO_REPLICA_GROUP UINT32_MAX

struct replica_groups {
    uint32_t *group_numbers; /* by device: a number below `count`, or NO_REPLICA_GROUP */
    uint32_t device_count;
    uint32_t count, size; /* of the groups, and of the largest group */
};

/* The text of the groups or of the pairs among an instruction's attributes; empty if there is none. */
struct str replica_groups_find(const char *attributes);

/* The result is all zeros if the text is "{}", which stands for all devices, or is malformed, or names more than a
 * million devices. The cost is linear in the number of devices. */
struct replica_groups replica_groups_parse(struct pool *pool, const char *text, bool lists_pairs);
