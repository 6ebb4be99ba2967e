#include "processing/semantics/hlo_opcode.h"

#include <stdlib.h>

enum { FIRST_NAMED = HLO_UNKNOWN_DONE + 1 };

static const struct hlo_opcode_info {
    const char *name;
    unsigned traits;
    enum collective_type collective;
} opcodes[HLO_OPCODE_COUNT] = {
    [HLO_UNKNOWN] = {.name = ""},
    [HLO_UNKNOWN_START] = {.name = "", HLO_STARTS},
    [HLO_UNKNOWN_UPDATE] = {.name = "", HLO_CONTINUES},
    [HLO_UNKNOWN_DONE] = {.name = "", HLO_FINISHES},
    [HLO_ABS] = {.name = "abs", HLO_ELEMENTWISE},
    [HLO_ACOS] = {.name = "acos", HLO_ELEMENTWISE | HLO_NO_FLOPS},
    [HLO_ACOSH] = {.name = "acosh", HLO_ELEMENTWISE | HLO_NO_FLOPS},
    [HLO_ADD] = {.name = "add", HLO_ELEMENTWISE},
    [HLO_AFTER_ALL] = {.name = "after-all", HLO_MOVES_NO_DATA},
    [HLO_ALL_GATHER] = {.name = "all-gather", HLO_NO_FLOPS | HLO_REPLICA_GROUPS, COLLECTIVE_ALL_GATHER},
    [HLO_ALL_GATHER_DONE] = {.name = "all-gather-done", HLO_FINISHES, COLLECTIVE_ALL_GATHER},
    [HLO_ALL_GATHER_START] = {.name = "all-gather-start",
                              HLO_NO_FLOPS | HLO_REPLICA_GROUPS | HLO_STARTS,
                              COLLECTIVE_ALL_GATHER},
    [HLO_ALL_REDUCE] = {.name = "all-reduce", HLO_REPLICA_GROUPS, COLLECTIVE_ALL_REDUCE},
    [HLO_ALL_REDUCE_DONE] = {.name = "all-reduce-done", HLO_FINISHES, COLLECTIVE_ALL_REDUCE},
    [HLO_ALL_REDUCE_START] = {.name = "all-reduce-start", HLO_REPLICA_GROUPS | HLO_STARTS, COLLECTIVE_ALL_REDUCE},
    [HLO_ALL_TO_ALL] = {.name = "all-to-all", HLO_NO_FLOPS | HLO_REPLICA_GROUPS, COLLECTIVE_ALL_TO_ALL},
    [HLO_AND] = {.name = "and", HLO_ELEMENTWISE},
    [HLO_ASIN] = {.name = "asin", HLO_ELEMENTWISE | HLO_NO_FLOPS},
    [HLO_ASINH] = {.name = "asinh", HLO_ELEMENTWISE | HLO_NO_FLOPS},
    [HLO_ASYNC_DONE] = {.name = "async-done", HLO_FINISHES},
    [HLO_ASYNC_START] = {.name = "async-start", HLO_STARTS},
    [HLO_ASYNC_UPDATE] = {.name = "async-update", HLO_CONTINUES},
    [HLO_ATAN2] = {.name = "atan2", HLO_ELEMENTWISE | HLO_NO_FLOPS},
    [HLO_ATANH] = {.name = "atanh", HLO_ELEMENTWISE | HLO_NO_FLOPS},
    [HLO_BATCH_NORM_GRAD] = {.name = "batch-norm-grad"},
    [HLO_BATCH_NORM_INFERENCE] = {.name = "batch-norm-inference"},
    [HLO_BATCH_NORM_TRAINING] = {.name = "batch-norm-training"},
    [HLO_BITCAST] = {.name = "bitcast", HLO_NO_FLOPS | HLO_MOVES_NO_DATA | HLO_ALIASES_OPERANDS},
    [HLO_BITCAST_CONVERT] = {.name = "bitcast-convert", HLO_ELEMENTWISE},
    [HLO_BROADCAST] = {.name = "broadcast", HLO_NO_FLOPS},
    [HLO_CALL] = {.name = "call", HLO_CONTROL_FLOW},
    [HLO_CBRT] = {.name = "cbrt", HLO_ELEMENTWISE | HLO_NO_FLOPS},
    [HLO_CEIL] = {.name = "ceil", HLO_ELEMENTWISE},
    [HLO_CLAMP] = {.name = "clamp", HLO_ELEMENTWISE},
    [HLO_COLLECTIVE_BROADCAST] = {.name = "collective-broadcast",
                                  HLO_NO_FLOPS | HLO_REPLICA_GROUPS,
                                  COLLECTIVE_BROADCAST},
    [HLO_COLLECTIVE_PERMUTE] = {.name = "collective-permute", HLO_NO_FLOPS, COLLECTIVE_PERMUTE},
    [HLO_COLLECTIVE_PERMUTE_DONE] = {.name = "collective-permute-done", HLO_FINISHES, COLLECTIVE_PERMUTE},
    [HLO_COLLECTIVE_PERMUTE_START] = {.name = "collective-permute-start",
                                      HLO_NO_FLOPS | HLO_STARTS,
                                      COLLECTIVE_PERMUTE},
    [HLO_COMPARE] = {.name = "compare", HLO_ELEMENTWISE},
    [HLO_COMPLEX] = {.name = "complex", HLO_ELEMENTWISE},
    [HLO_CONCATENATE] = {.name = "concatenate", HLO_NO_FLOPS},
    [HLO_CONDITIONAL] = {.name = "conditional", HLO_CONTROL_FLOW},
    [HLO_CONSTANT] = {.name = "constant", HLO_NO_FLOPS | HLO_MOVES_NO_DATA},
    [HLO_CONVERT] = {.name = "convert", HLO_ELEMENTWISE},
    [HLO_CONVOLUTION] = {.name = "convolution", HLO_DENSE_PRODUCT},
    [HLO_COPY] = {.name = "copy", HLO_NO_FLOPS | HLO_REARRANGES},
    [HLO_COPY_DONE] = {.name = "copy-done", HLO_FINISHES},
    [HLO_COPY_START] = {.name = "copy-start", HLO_NO_FLOPS | HLO_STARTS},
    [HLO_COSH] = {.name = "cosh", HLO_ELEMENTWISE | HLO_NO_FLOPS},
    [HLO_COSINE] = {.name = "cosine", HLO_ELEMENTWISE | HLO_NO_FLOPS},
    [HLO_COUNT_LEADING_ZEROS] = {.name = "count-leading-zeros", HLO_ELEMENTWISE},
    [HLO_CUSTOM_CALL] = {.name = "custom-call"},
    [HLO_DIVIDE] = {.name = "divide", HLO_ELEMENTWISE},
    [HLO_DOT] = {.name = "dot", HLO_DENSE_PRODUCT},
    [HLO_DYNAMIC_SLICE] = {.name = "dynamic-slice", HLO_NO_FLOPS | HLO_READS_SLICE},
    [HLO_DYNAMIC_UPDATE_SLICE] = {.name = "dynamic-update-slice",
                                  HLO_NO_FLOPS | HLO_ALIASES_OPERANDS | HLO_UPDATES_IN_PLACE},
    [HLO_ERF] = {.name = "erf", HLO_ELEMENTWISE | HLO_NO_FLOPS},
    [HLO_EXPONENTIAL] = {.name = "exponential", HLO_ELEMENTWISE | HLO_NO_FLOPS},
    [HLO_EXPONENTIAL_MINUS_ONE] = {.name = "exponential-minus-one", HLO_ELEMENTWISE | HLO_NO_FLOPS},
    [HLO_FFT] = {.name = "fft"},
    [HLO_FLOOR] = {.name = "floor", HLO_ELEMENTWISE},
    [HLO_FUSION] = {.name = "fusion"},
    [HLO_GATHER] = {.name = "gather", HLO_NO_FLOPS | HLO_READS_SLICE},
    [HLO_GET_TUPLE_ELEMENT] = {.name = "get-tuple-element",
                               HLO_NO_FLOPS | HLO_MOVES_NO_DATA | HLO_ALIASES_OPERANDS | HLO_READS_SLICE},
    [HLO_IMAG] = {.name = "imag", HLO_ELEMENTWISE},
    [HLO_INFEED] = {.name = "infeed"},
    [HLO_IOTA] = {.name = "iota", HLO_NO_FLOPS},
    [HLO_IS_FINITE] = {.name = "is-finite", HLO_ELEMENTWISE},
    [HLO_LOG] = {.name = "log", HLO_ELEMENTWISE | HLO_NO_FLOPS},
    [HLO_LOG_PLUS_ONE] = {.name = "log-plus-one", HLO_ELEMENTWISE | HLO_NO_FLOPS},
    [HLO_LOGISTIC] = {.name = "logistic", HLO_ELEMENTWISE | HLO_NO_FLOPS},
    [HLO_MAP] = {.name = "map"},
    [HLO_MAXIMUM] = {.name = "maximum", HLO_ELEMENTWISE},
    [HLO_MINIMUM] = {.name = "minimum", HLO_ELEMENTWISE},
    [HLO_MULTIPLY] = {.name = "multiply", HLO_ELEMENTWISE},
    [HLO_NEGATE] = {.name = "negate", HLO_ELEMENTWISE},
    [HLO_NOT] = {.name = "not", HLO_ELEMENTWISE},
    [HLO_OPT_BARRIER] = {.name = "opt-barrier", HLO_MOVES_NO_DATA | HLO_ALIASES_OPERANDS},
    [HLO_OR] = {.name = "or", HLO_ELEMENTWISE},
    [HLO_OUTFEED] = {.name = "outfeed"},
    [HLO_PAD] = {.name = "pad", HLO_NO_FLOPS},
    [HLO_PARAMETER] = {.name = "parameter", HLO_NO_FLOPS | HLO_MOVES_NO_DATA},
    [HLO_PARTITION_ID] = {.name = "partition-id", HLO_NO_FLOPS | HLO_MOVES_NO_DATA},
    [HLO_POPCNT] = {.name = "popcnt", HLO_ELEMENTWISE},
    [HLO_POWER] = {.name = "power", HLO_ELEMENTWISE | HLO_NO_FLOPS},
    [HLO_RAGGED_ALL_TO_ALL] = {.name = "ragged-all-to-all", HLO_REPLICA_GROUPS, COLLECTIVE_ALL_TO_ALL},
    [HLO_RAGGED_DOT] = {.name = "ragged-dot", HLO_DENSE_PRODUCT},
    [HLO_REAL] = {.name = "real", HLO_ELEMENTWISE},
    [HLO_RECV] = {.name = "recv", 0, COLLECTIVE_RECV},
    [HLO_RECV_DONE] = {.name = "recv-done", HLO_FINISHES, COLLECTIVE_RECV},
    [HLO_REDUCE] = {.name = "reduce"},
    [HLO_REDUCE_PRECISION] = {.name = "reduce-precision", HLO_ELEMENTWISE},
    [HLO_REDUCE_SCATTER] = {.name = "reduce-scatter", HLO_REPLICA_GROUPS, COLLECTIVE_REDUCE_SCATTER},
    [HLO_REDUCE_WINDOW] = {.name = "reduce-window"},
    [HLO_REMAINDER] = {.name = "remainder", HLO_ELEMENTWISE},
    [HLO_REPLICA_ID] = {.name = "replica-id", HLO_NO_FLOPS | HLO_MOVES_NO_DATA},
    [HLO_RESHAPE] = {.name = "reshape", HLO_NO_FLOPS},
    [HLO_REVERSE] = {.name = "reverse", HLO_NO_FLOPS},
    [HLO_RNG] = {.name = "rng", HLO_NO_FLOPS},
    [HLO_RNG_BIT_GENERATOR] = {.name = "rng-bit-generator", HLO_NO_FLOPS},
    [HLO_RNG_GET_AND_UPDATE_STATE] = {.name = "rng-get-and-update-state", HLO_NO_FLOPS},
    [HLO_ROUND_NEAREST_AFZ] = {.name = "round-nearest-afz", HLO_ELEMENTWISE},
    [HLO_ROUND_NEAREST_EVEN] = {.name = "round-nearest-even", HLO_ELEMENTWISE},
    [HLO_RSQRT] = {.name = "rsqrt", HLO_ELEMENTWISE | HLO_NO_FLOPS},
    [HLO_SCALED_DOT] = {.name = "scaled-dot", HLO_DENSE_PRODUCT},
    [HLO_SCATTER] = {.name = "scatter", HLO_UPDATES_IN_PLACE},
    [HLO_SELECT] = {.name = "select", HLO_ELEMENTWISE},
    [HLO_SELECT_AND_SCATTER] = {.name = "select-and-scatter"},
    [HLO_SEND] = {.name = "send", 0, COLLECTIVE_SEND},
    [HLO_SEND_DONE] = {.name = "send-done", HLO_FINISHES, COLLECTIVE_SEND},
    [HLO_SHIFT_LEFT] = {.name = "shift-left", HLO_ELEMENTWISE},
    [HLO_SHIFT_RIGHT_ARITHMETIC] = {.name = "shift-right-arithmetic", HLO_ELEMENTWISE},
    [HLO_SHIFT_RIGHT_LOGICAL] = {.name = "shift-right-logical", HLO_ELEMENTWISE},
    [HLO_SIGN] = {.name = "sign", HLO_ELEMENTWISE},
    [HLO_SINE] = {.name = "sine", HLO_ELEMENTWISE | HLO_NO_FLOPS},
    [HLO_SINH] = {.name = "sinh", HLO_ELEMENTWISE | HLO_NO_FLOPS},
    [HLO_SLICE] = {.name = "slice", HLO_NO_FLOPS | HLO_READS_SLICE},
    [HLO_SORT] = {.name = "sort"},
    [HLO_SQRT] = {.name = "sqrt", HLO_ELEMENTWISE | HLO_NO_FLOPS},
    [HLO_SUBTRACT] = {.name = "subtract", HLO_ELEMENTWISE},
    [HLO_TAN] = {.name = "tan", HLO_ELEMENTWISE | HLO_NO_FLOPS},
    [HLO_TANH] = {.name = "tanh", HLO_ELEMENTWISE | HLO_NO_FLOPS},
    [HLO_TOPK] = {.name = "topk"},
    [HLO_TRANSPOSE] = {.name = "transpose", HLO_NO_FLOPS | HLO_REARRANGES},
    [HLO_TUPLE] = {.name = "tuple", HLO_NO_FLOPS | HLO_MOVES_NO_DATA | HLO_ALIASES_OPERANDS},
    [HLO_WHILE] = {.name = "while", HLO_CONTROL_FLOW | HLO_ALIASES_OPERANDS},
    [HLO_XOR] = {.name = "xor", HLO_ELEMENTWISE},
};

static int compare_name(const void *key, const void *row)
{
    const struct str *name = key;
    const char *known = ((const struct hlo_opcode_info *)row)->name;
    size_t size = strlen(known);
    int order = memcmp(name->data, known, MIN(name->size, size));
    return order ? order : (name->size > size) - (name->size < size);
}

static bool has_suffix(struct str name, const char *suffix)
{
    size_t size = strlen(suffix);
    return name.size >= size && memcmp(name.data + name.size - size, suffix, size) == 0;
}

enum hlo_opcode hlo_opcode_from_name(struct str name)
{
    const struct hlo_opcode_info *row =
        bsearch(&name, opcodes + FIRST_NAMED, HLO_OPCODE_COUNT - FIRST_NAMED, sizeof *opcodes, compare_name);
    if (row)
        return (enum hlo_opcode)(row - opcodes);
    if (has_suffix(name, "-start"))
        return HLO_UNKNOWN_START;
    if (has_suffix(name, "-update"))
        return HLO_UNKNOWN_UPDATE;
    return has_suffix(name, "-done") ? HLO_UNKNOWN_DONE : HLO_UNKNOWN;
}

const char *hlo_opcode_name(enum hlo_opcode opcode)
{
    return opcodes[opcode].name;
}

bool hlo_opcode_has(enum hlo_opcode opcode, unsigned traits)
{
    return opcodes[opcode].traits & traits;
}

enum async_phase hlo_opcode_phase(enum hlo_opcode opcode)
{
    if (hlo_opcode_has(opcode, HLO_STARTS))
        return ASYNC_START;
    return hlo_opcode_has(opcode, HLO_FINISHES) ? ASYNC_DONE : ASYNC_WHOLE;
}

enum collective_type hlo_opcode_collective(enum hlo_opcode opcode)
{
    return opcodes[opcode].collective;
}
