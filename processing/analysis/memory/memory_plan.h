/* memory_plan.h - a program's buffer assignment in one memory space, replayed in program order. */
#pragma once

#include "processing/model/program.h"

enum buffer_kind { BUFFER_PARAMETER, BUFFER_OUTPUT, BUFFER_CONSTANT, BUFFER_TEMPORARY, BUFFER_KIND_COUNT };

/* A piece of memory, for as long as it is in use. Values that share it at one time count once. */
struct lifetime {
    const struct value *value; /* the one that it is shown as, or NULL */
    enum buffer_kind kind;
    bool is_aliased;   /* a parameter whose memory also holds an output */
    bool is_estimated; /* the compiler left no account of it, so its points come from the schedule */
    uint32_t first_point, last_point;
    int64_t offset_bytes; /* with the allocations laid end to end, temporaries last */
    int64_t size_bytes, padding_bytes;
};

/* A moment in the program: one for each instruction, and more where one frees and then takes memory. */
struct plan_point {
    const struct instruction *instruction;
    int64_t used_bytes;
};

struct memory_plan {
    int64_t memory_space;
    VEC(struct lifetime) lifetimes;
    VEC(struct plan_point) points; /* never empty */
    uint32_t peak_point;           /* the first of equals */
    int64_t peak_bytes, allocated_bytes, aliased_bytes, thread_local_bytes;
    struct plan_part {
        int64_t size_bytes, padding_bytes, count;
    } parts[BUFFER_KIND_COUNT]; /* at the peak; the sizes add up to it */
};

/* The spaces that have allocations, ascending. */
struct numbers memory_spaces(struct pool *pool, const struct program *program);

struct memory_plan plan_memory(struct pool *pool, const struct program *program, int64_t memory_space);

/* Where an instruction runs; for one inside a fusion, where that does. -1 if it never runs. */
int64_t plan_point_of(const struct memory_plan *plan, const struct instruction *instruction);

const char *buffer_kind_name(enum buffer_kind kind);

static inline bool lifetime_holds(const struct lifetime *lifetime, uint32_t point)
{
    return lifetime->first_point <= point && point <= lifetime->last_point;
}
