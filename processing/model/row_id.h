/* row_id.h - the id of a row that has no short name of its own, such as an op, a kernel or a group of buffers.
 *
 * An id is the hash by which the row's members were grouped. It depends on what the row stands for, and never on the
 * row's position, on the selection or on which other hosts exist. Clients see 16 hexadecimal digits. 0 is no id. */
#pragma once

#include "processing/base/text.h"

/* NULL for 0. */
const char *row_id_text(struct pool *pool, uint64_t id);

/* Returns 0 if the text is not an id. */
uint64_t row_id_parse(struct str text);

/* A group to which a request is narrowed. `type` and `name` are NULL until a member of the group is found. */
struct row_group {
    uint64_t id;
    const char *type, *name;
};

typedef VEC(struct row_group) row_groups;

/* Counts the groups that are `own`, which is a group of some member, and gives them its type and name. */
size_t row_groups_match(row_groups groups, struct row_group own);
