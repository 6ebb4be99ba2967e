#include "processing/semantics/collective.h"

#include <ctype.h>
#include <math.h>

#include "processing/semantics/name_match.h"

static const struct {
    const char *name;
    bool ends_together;
} types[COLLECTIVE_TYPE_COUNT] = {
    [COLLECTIVE_UNKNOWN] = {"other", true},
    [COLLECTIVE_ALL_REDUCE] = {"all-reduce", true},
    [COLLECTIVE_ALL_GATHER] = {"all-gather", true},
    [COLLECTIVE_REDUCE_SCATTER] = {"reduce-scatter", true},
    [COLLECTIVE_ALL_TO_ALL] = {"all-to-all", true},
    [COLLECTIVE_SEND_RECV] = {"send-recv", true},
    [COLLECTIVE_PERMUTE] = {"collective-permute", false},
    [COLLECTIVE_BROADCAST] = {"broadcast", false},
    [COLLECTIVE_REDUCE] = {"reduce", false},
    [COLLECTIVE_SEND] = {"send", false},
    [COLLECTIVE_RECV] = {"recv", false},
    [COLLECTIVE_BARRIER] = {"barrier", true},
    [COLLECTIVE_PLANNING] = {"other", false},
};

/* A name, without its dashes and underscores, has the type of the first row whose part it contains. */
static const struct {
    const char *part;
    enum collective_type type;
} spellings[] = {
    {"dispatchlayout", COLLECTIVE_PLANNING}, /* DeepEP */
    {"preparestart", COLLECTIVE_PLANNING},   /* XLA on TPUs, before a collective on the SparseCore */
    {"a2aprepare", COLLECTIVE_PLANNING},     /* TensorRT-LLM */
    {"a2asanitize", COLLECTIVE_PLANNING},
    /* Transformer Engine's userbuffers */
    {"kuserbuffersinc", COLLECTIVE_PLANNING},
    {"kuserbuffersdummy", COLLECTIVE_PLANNING},
    {"inplacegpurrrs", COLLECTIVE_REDUCE_SCATTER},
    {"inplacegpumcrs", COLLECTIVE_REDUCE_SCATTER},
    {"inplacegpurrag", COLLECTIVE_ALL_GATHER},
    {"inplacegpurwag", COLLECTIVE_ALL_GATHER},
    {"inplacegpumcag", COLLECTIVE_ALL_GATHER},
    {"suminplacegpu", COLLECTIVE_ALL_REDUCE},
    /* PyTorch's symmetric memory */
    {"putsignal", COLLECTIVE_SEND},
    {"waitsignal", COLLECTIVE_RECV},
    /* Exchanges between experts */
    {"moea2a", COLLECTIVE_ALL_TO_ALL},
    {"epdispatch", COLLECTIVE_ALL_TO_ALL},
    {"epcombine", COLLECTIVE_ALL_TO_ALL},
    {"devicesync", COLLECTIVE_BARRIER},
    /* The usual names */
    {"reducescatter", COLLECTIVE_REDUCE_SCATTER},
    {"psumscatter", COLLECTIVE_REDUCE_SCATTER},
    {"allreduce", COLLECTIVE_ALL_REDUCE},
    {"allgather", COLLECTIVE_ALL_GATHER},
    {"alltoall", COLLECTIVE_ALL_TO_ALL},
    {"all2all", COLLECTIVE_ALL_TO_ALL},
    {"sendrecv", COLLECTIVE_SEND_RECV},
    {"permute", COLLECTIVE_PERMUTE},
    {"broadcast", COLLECTIVE_BROADCAST},
    {"barrier", COLLECTIVE_BARRIER},
    {"notify", COLLECTIVE_BARRIER},
    {"::dispatch", COLLECTIVE_ALL_TO_ALL},
    {"::combine", COLLECTIVE_ALL_TO_ALL},
    {"send", COLLECTIVE_SEND},
    {"recv", COLLECTIVE_RECV},
    {"psum", COLLECTIVE_ALL_REDUCE},
    {"pmax", COLLECTIVE_ALL_REDUCE},
    {"pmin", COLLECTIVE_ALL_REDUCE},
    {"collectonstream", COLLECTIVE_ALL_GATHER},
    {"rdxnonstream", COLLECTIVE_ALL_REDUCE},
    {"synconstream", COLLECTIVE_BARRIER},
    {"syncallonstream", COLLECTIVE_BARRIER},
    {"devicereduce", COLLECTIVE_ALL_REDUCE},
    {"quickreduce", COLLECTIVE_ALL_REDUCE},
    {"reduce", COLLECTIVE_REDUCE},
};

/* A kernel communicates if one of these, in any letter case, begins a word of its name. */
static const char *const kernel_parts[] = {
    /* Libraries */
    "nccl", "pnccl", "rccl", "msccl", "oneccl", "nvshmem", "rocshmem", "symmetric_memory::", "multimem_", "userbuffers",
    "kuserbuffers", "dpsk::ep::", "deep_ep::", "hybrid_ep::",
    /* Collectives */
    "allreduce", "all_reduce", "allgather", "all_gather", "reducescatter", "reduce_scatter", "alltoall", "all_to_all",
    "all2all", "cross_device_reduce", "quickreduce", "MultiGpuBarrier", "moeA2A", "EpDispatchIn", "EpCombineIn",
    /* NVSHMEM's kernels, which are in no namespace */
    "barrier_on_stream", "barrier_all_on_stream", "sync_on_stream", "sync_all_on_stream", "broadcast_on_stream",
    "collect_on_stream", "fcollect_on_stream", "rdxn_on_stream", NULL};

/* XLA names an op after its opcode or after the JAX primitive that it came from. */
static const char *const op_stems[] = {"all-reduce",
                                       "all-gather",
                                       "all-to-all",
                                       "ragged-all-to-all",
                                       "reduce-scatter",
                                       "collective",
                                       "send",
                                       "recv",
                                       "async-collective",
                                       "psum",
                                       "psum_invariant",
                                       "psum2",
                                       "pmax",
                                       "pmin",
                                       "ppermute",
                                       "all_gather",
                                       "all_to_all",
                                       "reduce_scatter",
                                       "psum_scatter",
                                       "ragged_all_to_all",
                                       "all_gather_invariant",
                                       NULL};

const char *collective_type_name(enum collective_type type)
{
    return types[type].name;
}

bool collective_ends_together(enum collective_type type)
{
    return types[type].ends_together;
}

bool collective_is_between_peers(enum collective_type type)
{
    return type == COLLECTIVE_SEND || type == COLLECTIVE_RECV || type == COLLECTIVE_SEND_RECV;
}

bool collective_size_varies(enum collective_type type)
{
    return type == COLLECTIVE_ALL_TO_ALL || type == COLLECTIVE_SEND_RECV;
}

bool collective_size_is_limit(const char *name)
{
    return strstr(name, "ragged");
}

double collective_sent_bytes(enum collective_type type, double in_bytes, double out_bytes, double group_size)
{
    double share_of_others = group_size >= 1 ? (group_size - 1) / group_size : NAN;
    switch (type) {
    case COLLECTIVE_ALL_REDUCE:
        return 2 * share_of_others * in_bytes;
    case COLLECTIVE_ALL_GATHER:
        return share_of_others * out_bytes;
    case COLLECTIVE_REDUCE_SCATTER:
    case COLLECTIVE_ALL_TO_ALL:
        return share_of_others * in_bytes;
    case COLLECTIVE_SEND_RECV:
    case COLLECTIVE_PERMUTE:
    case COLLECTIVE_BROADCAST:
    case COLLECTIVE_REDUCE:
    case COLLECTIVE_SEND:
    case COLLECTIVE_RECV:
        return group_size == 1 ? 0 : fmax(in_bytes, out_bytes);
    default:
        return NAN;
    }
}

enum collective_type collective_type_from_name(const char *name)
{
    char letters[200];
    size_t size = 0;
    for (; *name && size + 1 < sizeof letters; name++)
        if (*name != '-' && *name != '_')
            letters[size++] = *name;
    letters[size] = '\0';
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (strcasestr(letters, spellings[i].part))
            return spellings[i].type;
    return COLLECTIVE_UNKNOWN;
}

enum async_phase async_phase_from_name(const char *name)
{
    /* XLA appends ".call-start" to the name of an op that it wraps, and a number to any other name. */
    const char *wrapper = strstr(name, ".call-");
    name = wrapper ? wrapper + 1 : name;
    struct str stem = {name, strcspn(name, ".")};
    const char *dash = memrchr(stem.data, '-', stem.size);
    struct str last = dash ? str_between(dash, stem.data + stem.size) : str_of("");
    return str_is(last, "-start")    ? ASYNC_START
           : str_is(last, "-update") ? ASYNC_UPDATE
           : str_is(last, "-done")   ? ASYNC_DONE
                                     : ASYNC_WHOLE;
}

enum async_phase collective_phase(const char *opcode, const char *op_name)
{
    const char *name = *opcode && !text_is(opcode, "fusion") ? opcode : op_name;
    struct str stem = {name, strcspn(name, ".")};
    return str_is(stem, "send") || str_is(stem, "recv") ? ASYNC_START : async_phase_from_name(name);
}

/* Whether a word of a snake_case or CamelCase name can begin at `at`. "small_gather" has no word "all". */
static bool begins_word(const char *name, const char *at)
{
    return at == name || !isalpha((unsigned char)at[-1]) ||
           (isupper((unsigned char)*at) && (islower((unsigned char)at[-1]) || islower((unsigned char)at[1])));
}

bool kernel_is_collective(const char *kernel_name)
{
    /* torch.compile names its own kernels after the ops around them, collectives included. */
    if (text_starts(kernel_name, "triton_") && strstr(kernel_name, "_fused"))
        return false;
    /* Template arguments and parameters may mention a collective although the kernel is none, so only the text before
     * them counts. */
    char head[200];
    size_t size = MIN(function_name_size(kernel_name), sizeof head - 1);
    memcpy(head, kernel_name, size);
    head[size] = '\0';
    for (const char *const *part = kernel_parts; *part; part++)
        for (const char *at = head; (at = strcasestr(at, *part)); at++)
            if (begins_word(head, at))
                return true;
    /* Some versions of PyTorch give the barrier of symmetric memory no namespace, but its parameters identify it. */
    return strstr(kernel_name, "barrier_kernel(unsigned int**, int, int, int");
}

bool op_is_collective(const char *name_or_category)
{
    const char *prefix = "prepare_start_";
    return name_has_stem(name_or_category + (text_starts(name_or_category, prefix) ? strlen(prefix) : 0), op_stems);
}

bool annotation_is_collective(const char *name)
{
    return text_starts_one_of(name, NAME_LIST("nccl:", "gloo:", "xccl:", "hccl:"));
}

bool collective_crosses_slices(struct str hlo_line)
{
    return str_find(hlo_line, "xla_megascale");
}
