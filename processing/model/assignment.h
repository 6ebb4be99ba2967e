/* assignment.h - XLA's buffer assignment, which says where in memory the compiler put each value of a program. */
#pragma once

#include "processing/model/shape.h"

struct allocation;

/* What XLA calls a logical buffer: one array, or one tuple's table of pointers, that an instruction defines. */
struct buffer_value {
    const struct instruction *instruction; /* NULL if the file does not say */
    const struct shape *shape;             /* NULL if the instruction is unknown or its result has no such part */
    const char *index;                     /* the position in the instruction's tuple, such as "{1}"; or "" */
    const struct allocation *allocation;
    int64_t offset_bytes, size_bytes; /* within the allocation; the size includes padding */
};

/* A block of memory that the runtime provides for a whole run. An allocation with no flag set holds temporaries. */
struct allocation {
    int64_t size_bytes, memory_space;
    bool is_parameter, is_output, is_constant, is_thread_local;
    VEC(const struct buffer_value *) values;
};

struct heap_event {
    enum heap_change { HEAP_TAKE, HEAP_FREE, HEAP_SHARE } change;
    const struct buffer_value *value;
    const struct buffer_value *owner; /* for HEAP_SHARE, the value whose memory is reused; otherwise `value` */
};

/* The record of XLA's heap simulator: when temporaries are allocated and freed, in program order. */
struct heap_trace {
    VEC(struct heap_event) events; /* never empty */
};

/* Every value here has an allocation. All sizes add up to less than SIZE_LIMIT_BYTES, so no sum of them overflows. */
struct assignment {
    VEC(struct buffer_value) values;
    VEC(struct allocation) allocations;
    VEC(struct heap_trace) traces;
    bool is_damaged; /* the file's sizes broke that limit, so the assignment was left empty */
};
