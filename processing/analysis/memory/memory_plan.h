/* memory_plan.h - a program's buffer assignment in one memory space, replayed in program order. */
#pragma once

#include "processing/model/program.h"

enum buffer_kind { BUFFER_PARAMETER, BUFFER_OUTPUT, BUFFER_CONSTANT, BUFFER_TEMPORARY, BUFFER_KIND_COUNT };

/* One range of memory, and the points during which it is in use. Values that share the range at one time count once. */
struct buffer_lifetime {
    const struct buffer_value *value; /* the value by which the range is named, or NULL */
    enum buffer_kind kind;
    bool is_aliased;                  /* a parameter whose memory also holds an output */
    bool is_estimated;                /* not in the heap trace, so the points are estimated from the schedule */
    uint32_t first_point, last_point; /* inclusive */
    int64_t offset_bytes;             /* with the allocations laid end to end, temporaries last */
    int64_t size_bytes, padding_bytes;
};

/* A moment in the program. Each scheduled instruction has one, and more if it frees memory and then allocates again. */
struct plan_point {
    const struct instruction *instruction;
    int64_t used_bytes;
};

struct memory_plan {
    int64_t memory_space;
    VEC(struct buffer_lifetime) lifetimes;
    VEC(struct plan_point) points; /* never empty */
    uint32_t peak_point;           /* the first point that reaches the peak */
    int64_t peak_bytes, allocated_bytes, aliased_bytes, thread_local_bytes;
    struct plan_part {
        int64_t size_bytes, padding_bytes, count;
    } parts[BUFFER_KIND_COUNT]; /* at the peak; the sizes add up to `peak_bytes` */
};

/* The memory spaces that have allocations, in ascending order. */
struct numbers memory_spaces(struct pool *pool, const struct program *program);

/* The plan lives in `pool` and refers to the program. The cost is O(n log n) in the number of instructions and values.
 */
struct memory_plan memory_plan_new(struct pool *pool, const struct program *program, int64_t memory_space);

/* The point with the most memory in use among those of the instruction, or of the fusion that contains it. Returns -1
 * if the instruction is not scheduled. */
int64_t plan_point_of(const struct memory_plan *plan, const struct instruction *instruction);

const char *buffer_kind_name(enum buffer_kind kind);

static inline bool lifetime_holds(const struct buffer_lifetime *lifetime, uint32_t point)
{
    return lifetime->first_point <= point && point <= lifetime->last_point;
}
