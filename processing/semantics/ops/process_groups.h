/* process_groups.h - what PyTorch's description of a process group and its list of ranks say.
 *
 * A trace's header lists the groups of its rank. The reader keeps each as a property of the host, whose key is
 * PROCESS_GROUP_PROPERTY followed by the group's name, and whose value is the description and the ranks:
 * "mesh_pp [0,8,16]". */
#pragma once

#include "processing/base/text.h"

#define PROCESS_GROUP_PROPERTY "process_group."

/* Both are "" if unknown. */
struct process_group {
    const char *description, *ranks;
};

struct process_group process_group_from_property(struct pool *pool, const char *value);

/* Whether the description is one that the user or a library gave. */
bool process_group_is_described(const char *description);

typedef VEC(uint32_t) rank_list;

/* Parses "[0, 8, 16]". PyTorch cuts a long list to "[0, 1, 2, ..., 127]", which is completed if its steps are even and
 * lead to `size` ranks. The result is empty if the ranks are unknown. */
rank_list process_group_ranks(struct pool *pool, const char *ranks, uint32_t size);

enum group_purpose {
    GROUP_PURPOSE_UNSTATED, /* the default group, or one without a description */
    GROUP_PURPOSE_PIPELINE, /* the stages of one pipeline, in order */
    GROUP_PURPOSE_OTHER,
};

enum group_purpose process_group_purpose(const char *description);

/* Returns the ranks of the stages if a host's property lists a pipeline's group, and otherwise none. */
rank_list property_pipeline_ranks(struct pool *pool, const char *key, const char *value);

/* The name of the job's only group, given the header's `pg_count`; "" if there may be several. */
const char *process_group_only_name(const char *group_count);
