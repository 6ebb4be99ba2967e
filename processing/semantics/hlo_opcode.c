#include "processing/semantics/hlo_opcode.h"

#include <stdlib.h>

enum { FIRST_NAMED = HLO_UNKNOWN_DONE + 1 };

static const struct hlo_opcode_info {
    const char *name;
    unsigned traits;
    enum collective_type collective;
} opcodes[HLO_OPCODE_COUNT] = {
    [HLO_UNKNOWN] = {""},
    [HLO_UNKNOWN_START] = {"", HLO_STARTS},
    [HLO_UNKNOWN_UPDATE] = {"", HLO_CONTINUES},
    [HLO_UNKNOWN_DONE] = {"", HLO_FINISHES},
    [HLO_ABS] = {"abs", HLO_ELEMENTWISE},
    [HLO_ACOS] = {"acos", HLO_ELEMENTWISE | HLO_NO_FLOPS},
    [HLO_ACOSH] = {"acosh", HLO_ELEMENTWISE | HLO_NO_FLOPS},
    [HLO_ADD] = {"add", HLO_ELEMENTWISE},
    [HLO_AFTER_ALL] = {"after-all", HLO_MOVES_NO_DATA},
    [HLO_ALL_GATHER] = {"all-gather", HLO_NO_FLOPS | HLO_REPLICA_GROUPS, COLLECTIVE_ALL_GATHER},
    [HLO_ALL_GATHER_DONE] = {"all-gather-done", HLO_FINISHES, COLLECTIVE_ALL_GATHER},
    [HLO_ALL_GATHER_START] = {"all-gather-start", HLO_NO_FLOPS | HLO_REPLICA_GROUPS | HLO_STARTS,
                              COLLECTIVE_ALL_GATHER},
    [HLO_ALL_REDUCE] = {"all-reduce", HLO_REPLICA_GROUPS, COLLECTIVE_ALL_REDUCE},
    [HLO_ALL_REDUCE_DONE] = {"all-reduce-done", HLO_FINISHES, COLLECTIVE_ALL_REDUCE},
    [HLO_ALL_REDUCE_START] = {"all-reduce-start", HLO_REPLICA_GROUPS | HLO_STARTS, COLLECTIVE_ALL_REDUCE},
    [HLO_ALL_TO_ALL] = {"all-to-all", HLO_NO_FLOPS | HLO_REPLICA_GROUPS, COLLECTIVE_ALL_TO_ALL},
    [HLO_AND] = {"and", HLO_ELEMENTWISE},
    [HLO_ASIN] = {"asin", HLO_ELEMENTWISE | HLO_NO_FLOPS},
    [HLO_ASINH] = {"asinh", HLO_ELEMENTWISE | HLO_NO_FLOPS},
    [HLO_ASYNC_DONE] = {"async-done", HLO_FINISHES},
    [HLO_ASYNC_START] = {"async-start", HLO_STARTS},
    [HLO_ASYNC_UPDATE] = {"async-update", HLO_CONTINUES},
    [HLO_ATAN2] = {"atan2", HLO_ELEMENTWISE | HLO_NO_FLOPS},
    [HLO_ATANH] = {"atanh", HLO_ELEMENTWISE | HLO_NO_FLOPS},
    [HLO_BATCH_NORM_GRAD] = {"batch-norm-grad"},
    [HLO_BATCH_NORM_INFERENCE] = {"batch-norm-inference"},
    [HLO_BATCH_NORM_TRAINING] = {"batch-norm-training"},
    [HLO_BITCAST] = {"bitcast", HLO_NO_FLOPS | HLO_MOVES_NO_DATA | HLO_ALIASES_OPERANDS},
    [HLO_BITCAST_CONVERT] = {"bitcast-convert", HLO_ELEMENTWISE},
    [HLO_BROADCAST] = {"broadcast", HLO_NO_FLOPS},
    [HLO_CALL] = {"call", HLO_CONTROL_FLOW},
    [HLO_CBRT] = {"cbrt", HLO_ELEMENTWISE | HLO_NO_FLOPS},
    [HLO_CEIL] = {"ceil", HLO_ELEMENTWISE},
    [HLO_CLAMP] = {"clamp", HLO_ELEMENTWISE},
    [HLO_COLLECTIVE_BROADCAST] = {"collective-broadcast", HLO_NO_FLOPS | HLO_REPLICA_GROUPS, COLLECTIVE_BROADCAST},
    [HLO_COLLECTIVE_PERMUTE] = {"collective-permute", HLO_NO_FLOPS, COLLECTIVE_PERMUTE},
    [HLO_COLLECTIVE_PERMUTE_DONE] = {"collective-permute-done", HLO_FINISHES, COLLECTIVE_PERMUTE},
    [HLO_COLLECTIVE_PERMUTE_START] = {"collective-permute-start", HLO_NO_FLOPS | HLO_STARTS, COLLECTIVE_PERMUTE},
    [HLO_COMPARE] = {"compare", HLO_ELEMENTWISE},
    [HLO_COMPLEX] = {"complex", HLO_ELEMENTWISE},
    [HLO_CONCATENATE] = {"concatenate", HLO_NO_FLOPS},
    [HLO_CONDITIONAL] = {"conditional", HLO_CONTROL_FLOW},
    [HLO_CONSTANT] = {"constant", HLO_NO_FLOPS | HLO_MOVES_NO_DATA},
    [HLO_CONVERT] = {"convert", HLO_ELEMENTWISE},
    [HLO_CONVOLUTION] = {"convolution", HLO_DENSE_PRODUCT},
    [HLO_COPY] = {"copy", HLO_NO_FLOPS | HLO_REARRANGES},
    [HLO_COPY_DONE] = {"copy-done", HLO_FINISHES},
    [HLO_COPY_START] = {"copy-start", HLO_NO_FLOPS | HLO_STARTS},
    [HLO_COSH] = {"cosh", HLO_ELEMENTWISE | HLO_NO_FLOPS},
    [HLO_COSINE] = {"cosine", HLO_ELEMENTWISE | HLO_NO_FLOPS},
    [HLO_COUNT_LEADING_ZEROS] = {"count-leading-zeros", HLO_ELEMENTWISE},
    [HLO_CUSTOM_CALL] = {"custom-call"},
    [HLO_DIVIDE] = {"divide", HLO_ELEMENTWISE},
    [HLO_DOT] = {"dot", HLO_DENSE_PRODUCT},
    [HLO_DYNAMIC_SLICE] = {"dynamic-slice", HLO_NO_FLOPS | HLO_READS_SLICE},
    [HLO_DYNAMIC_UPDATE_SLICE] = {"dynamic-update-slice", HLO_NO_FLOPS | HLO_ALIASES_OPERANDS | HLO_UPDATES_IN_PLACE},
    [HLO_ERF] = {"erf", HLO_ELEMENTWISE | HLO_NO_FLOPS},
    [HLO_EXPONENTIAL] = {"exponential", HLO_ELEMENTWISE | HLO_NO_FLOPS},
    [HLO_EXPONENTIAL_MINUS_ONE] = {"exponential-minus-one", HLO_ELEMENTWISE | HLO_NO_FLOPS},
    [HLO_FFT] = {"fft"},
    [HLO_FLOOR] = {"floor", HLO_ELEMENTWISE},
    [HLO_FUSION] = {"fusion"},
    [HLO_GATHER] = {"gather", HLO_NO_FLOPS | HLO_READS_SLICE},
    [HLO_GET_TUPLE_ELEMENT] = {"get-tuple-element",
                               HLO_NO_FLOPS | HLO_MOVES_NO_DATA | HLO_ALIASES_OPERANDS | HLO_READS_SLICE},
    [HLO_IMAG] = {"imag", HLO_ELEMENTWISE},
    [HLO_INFEED] = {"infeed"},
    [HLO_IOTA] = {"iota", HLO_NO_FLOPS},
    [HLO_IS_FINITE] = {"is-finite", HLO_ELEMENTWISE},
    [HLO_LOG] = {"log", HLO_ELEMENTWISE | HLO_NO_FLOPS},
    [HLO_LOG_PLUS_ONE] = {"log-plus-one", HLO_ELEMENTWISE | HLO_NO_FLOPS},
    [HLO_LOGISTIC] = {"logistic", HLO_ELEMENTWISE | HLO_NO_FLOPS},
    [HLO_MAP] = {"map"},
    [HLO_MAXIMUM] = {"maximum", HLO_ELEMENTWISE},
    [HLO_MINIMUM] = {"minimum", HLO_ELEMENTWISE},
    [HLO_MULTIPLY] = {"multiply", HLO_ELEMENTWISE},
    [HLO_NEGATE] = {"negate", HLO_ELEMENTWISE},
    [HLO_NOT] = {"not", HLO_ELEMENTWISE},
    [HLO_OPT_BARRIER] = {"opt-barrier", HLO_MOVES_NO_DATA | HLO_ALIASES_OPERANDS},
    [HLO_OR] = {"or", HLO_ELEMENTWISE},
    [HLO_OUTFEED] = {"outfeed"},
    [HLO_PAD] = {"pad", HLO_NO_FLOPS},
    [HLO_PARAMETER] = {"parameter", HLO_NO_FLOPS | HLO_MOVES_NO_DATA},
    [HLO_PARTITION_ID] = {"partition-id", HLO_NO_FLOPS | HLO_MOVES_NO_DATA},
    [HLO_POPCNT] = {"popcnt", HLO_ELEMENTWISE},
    [HLO_POWER] = {"power", HLO_ELEMENTWISE | HLO_NO_FLOPS},
    [HLO_RAGGED_ALL_TO_ALL] = {"ragged-all-to-all", HLO_REPLICA_GROUPS, COLLECTIVE_ALL_TO_ALL},
    [HLO_RAGGED_DOT] = {"ragged-dot", HLO_DENSE_PRODUCT},
    [HLO_REAL] = {"real", HLO_ELEMENTWISE},
    [HLO_RECV] = {"recv", 0, COLLECTIVE_RECV},
    [HLO_RECV_DONE] = {"recv-done", HLO_FINISHES, COLLECTIVE_RECV},
    [HLO_REDUCE] = {"reduce"},
    [HLO_REDUCE_PRECISION] = {"reduce-precision", HLO_ELEMENTWISE},
    [HLO_REDUCE_SCATTER] = {"reduce-scatter", HLO_REPLICA_GROUPS, COLLECTIVE_REDUCE_SCATTER},
    [HLO_REDUCE_WINDOW] = {"reduce-window"},
    [HLO_REMAINDER] = {"remainder", HLO_ELEMENTWISE},
    [HLO_REPLICA_ID] = {"replica-id", HLO_NO_FLOPS | HLO_MOVES_NO_DATA},
    [HLO_RESHAPE] = {"reshape", HLO_NO_FLOPS},
    [HLO_REVERSE] = {"reverse", HLO_NO_FLOPS},
    [HLO_RNG] = {"rng", HLO_NO_FLOPS},
    [HLO_RNG_BIT_GENERATOR] = {"rng-bit-generator", HLO_NO_FLOPS},
    [HLO_RNG_GET_AND_UPDATE_STATE] = {"rng-get-and-update-state", HLO_NO_FLOPS},
    [HLO_ROUND_NEAREST_AFZ] = {"round-nearest-afz", HLO_ELEMENTWISE},
    [HLO_ROUND_NEAREST_EVEN] = {"round-nearest-even", HLO_ELEMENTWISE},
    [HLO_RSQRT] = {"rsqrt", HLO_ELEMENTWISE | HLO_NO_FLOPS},
    [HLO_SCALED_DOT] = {"scaled-dot", HLO_DENSE_PRODUCT},
    [HLO_SCATTER] = {"scatter", HLO_UPDATES_IN_PLACE},
    [HLO_SELECT] = {"select", HLO_ELEMENTWISE},
    [HLO_SELECT_AND_SCATTER] = {"select-and-scatter"},
    [HLO_SEND] = {"send", 0, COLLECTIVE_SEND},
    [HLO_SEND_DONE] = {"send-done", HLO_FINISHES, COLLECTIVE_SEND},
    [HLO_SHIFT_LEFT] = {"shift-left", HLO_ELEMENTWISE},
    [HLO_SHIFT_RIGHT_ARITHMETIC] = {"shift-right-arithmetic", HLO_ELEMENTWISE},
    [HLO_SHIFT_RIGHT_LOGICAL] = {"shift-right-logical", HLO_ELEMENTWISE},
    [HLO_SIGN] = {"sign", HLO_ELEMENTWISE},
    [HLO_SINE] = {"sine", HLO_ELEMENTWISE | HLO_NO_FLOPS},
    [HLO_SINH] = {"sinh", HLO_ELEMENTWISE | HLO_NO_FLOPS},
    [HLO_SLICE] = {"slice", HLO_NO_FLOPS | HLO_READS_SLICE},
    [HLO_SORT] = {"sort"},
    [HLO_SQRT] = {"sqrt", HLO_ELEMENTWISE | HLO_NO_FLOPS},
    [HLO_SUBTRACT] = {"subtract", HLO_ELEMENTWISE},
    [HLO_TAN] = {"tan", HLO_ELEMENTWISE | HLO_NO_FLOPS},
    [HLO_TANH] = {"tanh", HLO_ELEMENTWISE | HLO_NO_FLOPS},
    [HLO_TOPK] = {"topk"},
    [HLO_TRANSPOSE] = {"transpose", HLO_NO_FLOPS | HLO_REARRANGES},
    [HLO_TUPLE] = {"tuple", HLO_NO_FLOPS | HLO_MOVES_NO_DATA | HLO_ALIASES_OPERANDS},
    [HLO_WHILE] = {"while", HLO_CONTROL_FLOW | HLO_ALIASES_OPERANDS},
    [HLO_XOR] = {"xor", HLO_ELEMENTWISE},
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
