/* hlo_opcode.h - the opcodes of XLA's HLO, and their properties.
 *
 * To add an opcode, add it to the enum below and to the table in hlo_opcode.c. Both are in the order of the opcodes'
 * names, because hlo_opcode_from_name() is a binary search. */
#pragma once

#include "processing/semantics/collective.h"

// clang-format off
enum hlo_opcode {
    /* An opcode that is not listed. HLO text writes an asynchronous op as any opcode with a suffix, such as
     * "slice-start", so the suffix is recognised even then. Keep the opcode's text beside the enum to show it. */
    HLO_UNKNOWN, HLO_UNKNOWN_START, HLO_UNKNOWN_UPDATE, HLO_UNKNOWN_DONE,

    HLO_ABS, HLO_ACOS, HLO_ACOSH, HLO_ADD, HLO_AFTER_ALL, HLO_ALL_GATHER, HLO_ALL_GATHER_DONE, HLO_ALL_GATHER_START,
    HLO_ALL_REDUCE, HLO_ALL_REDUCE_DONE, HLO_ALL_REDUCE_START, HLO_ALL_TO_ALL, HLO_AND, HLO_ASIN, HLO_ASINH,
    HLO_ASYNC_DONE, HLO_ASYNC_START, HLO_ASYNC_UPDATE, HLO_ATAN2, HLO_ATANH, HLO_BATCH_NORM_GRAD,
    HLO_BATCH_NORM_INFERENCE, HLO_BATCH_NORM_TRAINING, HLO_BITCAST, HLO_BITCAST_CONVERT, HLO_BROADCAST, HLO_CALL,
    HLO_CBRT, HLO_CEIL, HLO_CLAMP, HLO_COLLECTIVE_BROADCAST, HLO_COLLECTIVE_PERMUTE, HLO_COLLECTIVE_PERMUTE_DONE,
    HLO_COLLECTIVE_PERMUTE_START, HLO_COMPARE, HLO_COMPLEX, HLO_CONCATENATE, HLO_CONDITIONAL, HLO_CONSTANT, HLO_CONVERT,
    HLO_CONVOLUTION, HLO_COPY, HLO_COPY_DONE, HLO_COPY_START, HLO_COSH, HLO_COSINE, HLO_COUNT_LEADING_ZEROS,
    HLO_CUSTOM_CALL, HLO_DIVIDE, HLO_DOT, HLO_DYNAMIC_SLICE, HLO_DYNAMIC_UPDATE_SLICE, HLO_ERF, HLO_EXPONENTIAL,
    HLO_EXPONENTIAL_MINUS_ONE, HLO_FFT, HLO_FLOOR, HLO_FUSION, HLO_GATHER, HLO_GET_TUPLE_ELEMENT, HLO_IMAG, HLO_INFEED,
    HLO_IOTA, HLO_IS_FINITE, HLO_LOG, HLO_LOG_PLUS_ONE, HLO_LOGISTIC, HLO_MAP, HLO_MAXIMUM, HLO_MINIMUM, HLO_MULTIPLY,
    HLO_NEGATE, HLO_NOT, HLO_OPT_BARRIER, HLO_OR, HLO_OUTFEED, HLO_PAD, HLO_PARAMETER, HLO_PARTITION_ID, HLO_POPCNT,
    HLO_POWER, HLO_RAGGED_ALL_TO_ALL, HLO_RAGGED_DOT, HLO_REAL, HLO_RECV, HLO_RECV_DONE, HLO_REDUCE,
    HLO_REDUCE_PRECISION, HLO_REDUCE_SCATTER, HLO_REDUCE_WINDOW, HLO_REMAINDER, HLO_REPLICA_ID, HLO_RESHAPE,
    HLO_REVERSE, HLO_RNG, HLO_RNG_BIT_GENERATOR, HLO_RNG_GET_AND_UPDATE_STATE, HLO_ROUND_NEAREST_AFZ,
    HLO_ROUND_NEAREST_EVEN, HLO_RSQRT, HLO_SCALED_DOT, HLO_SCATTER, HLO_SELECT, HLO_SELECT_AND_SCATTER, HLO_SEND,
    HLO_SEND_DONE, HLO_SHIFT_LEFT, HLO_SHIFT_RIGHT_ARITHMETIC, HLO_SHIFT_RIGHT_LOGICAL, HLO_SIGN, HLO_SINE, HLO_SINH,
    HLO_SLICE, HLO_SORT, HLO_SQRT, HLO_SUBTRACT, HLO_TAN, HLO_TANH, HLO_TOPK, HLO_TRANSPOSE, HLO_TUPLE, HLO_WHILE,
    HLO_XOR,

    HLO_OPCODE_COUNT
};
// clang-format on

enum hlo_trait {
    HLO_ELEMENTWISE = 1 << 0,
    HLO_NO_FLOPS = 1 << 1,         /* XLA counts no FLOPs for data movement or for transcendental functions */
    HLO_DENSE_PRODUCT = 1 << 2,    /* a dot of any kind, or a convolution */
    HLO_CONTROL_FLOW = 1 << 3,     /* the computations that it calls run as ops of their own */
    HLO_MOVES_NO_DATA = 1 << 4,    /* it only names, regroups or orders values */
    HLO_ALIASES_OPERANDS = 1 << 5, /* its result is, or holds, the memory of its operands */
    HLO_READS_SLICE = 1 << 6,      /* it reads only as much of its first operand as it returns */
    HLO_UPDATES_IN_PLACE = 1 << 7, /* it overwrites part of its first operand */
    HLO_REARRANGES = 1 << 8,       /* it writes the same elements again, perhaps in another order */
    HLO_REPLICA_GROUPS = 1 << 9,   /* it has a replica_groups attribute */
    /* The parts of an asynchronous op. */
    HLO_STARTS = 1 << 10,
    HLO_CONTINUES = 1 << 11,
    HLO_FINISHES = 1 << 12,
};

enum hlo_opcode hlo_opcode_from_name(struct str name);

/* The name in HLO text, such as "all-reduce". An unknown opcode gives "". */
const char *hlo_opcode_name(enum hlo_opcode opcode);

/* Whether the opcode has at least one of `traits`, which are bits of enum hlo_trait. */
bool hlo_opcode_has(enum hlo_opcode opcode, unsigned traits);

/* An "-update" counts as ASYNC_WHOLE, because it neither starts nor ends a transfer. */
enum async_phase hlo_opcode_phase(enum hlo_opcode opcode);

/* The collective that the opcode runs, starts or finishes, or COLLECTIVE_UNKNOWN if the opcode is no collective. */
enum collective_type hlo_opcode_collective(enum hlo_opcode opcode);
