/* buffer_rows.h - the rows of the tables `buffers` and `buffer_groups`, and other sums over a memory plan. */
#pragma once

#include "processing/analysis/memory/memory_plan.h"
#include "processing/analysis/program/provenance.h"
#include "processing/model/host.h"
#include "processing/model/row_id.h"

struct buffer_row {
    const char *name, *kind, *op, *opcode, *shape, *note;
    struct provenance from;
    uint64_t group_id; /* only in the row of a group */
    int64_t id, count, size_bytes, unpadded_bytes, padding_bytes, offset_bytes, first_point, last_point;
};

typedef VEC(struct buffer_row) buffer_rows;

enum buffer_group { BUFFERS_SINGLY, BUFFERS_BY_KIND, BUFFERS_BY_SCOPE, BUFFERS_BY_SOURCE };

enum { ALL_POINTS = -1 };

/* The id of the group with this name. */
uint64_t buffer_group_id(enum buffer_group grouping, const char *name);

/* Lists the buffers that are alive at `point`, or at ALL_POINTS, and are in all of the groups `within`, which get their
 * names. A group's row has only its id, name, kind, count and sizes. */
buffer_rows buffer_rows_build(struct pool *pool, const struct memory_plan *plan, int64_t point,
                              enum buffer_group grouping, row_groups within);

/* The padding in the buffers that are alive at the peak. */
int64_t plan_padding_bytes(const struct memory_plan *plan);

/* The size of the program's allocations in one memory space. */
int64_t memory_space_allocated_bytes(const struct program *program, int64_t memory_space);

/* Whether the host's first device is a TPU, whose memory spaces have names of their own. */
bool host_has_tpu_memory_spaces(const struct host *host);
