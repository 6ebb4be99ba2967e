#include "processing/semantics/classify/host_activity.h"

#include <stdatomic.h>
#include <strings.h>

#include "processing/base/map.h"
#include "processing/semantics/collective.h"
#include "processing/semantics/name_match.h"

/* A Python frame is "$file.py:12 function" in JAX and "file.py(12): function" in PyTorch. */
static const char *function_of(const char *name, enum kind kind)
{
    const char *space = kind == KIND_PYTHON ? strrchr(name, ' ') : NULL;
    return space ? space + 1 : name;
}

static bool waits_for_input(const char *name, enum kind kind)
{
    if (text_has_one_of(name, NAME_LIST("enumerate(DataLoader)", "IteratorGetNext", "enumerate(DataPipe)")))
        return true;
    if (kind == KIND_OPERATOR || strstr(name, "::") || name[0] == '<')
        return false;
    const char *function = function_of(name, kind);
    if (strstr(name, "utils/data/")) /* the stages of PyTorch's DataLoader */
        return name_has_stem(function, NAME_LIST("__next__", "_next_data", "fetch", "_try_get_data", "default_collate",
                                                 "pin_memory", "__getitem__", "__getitems__"));
    if (text_is(function, "__next__"))
        return text_has_one_of(name, NAME_LIST("loader", "dataset", "iterator_ops", "input_pipeline", "dataloading"));
    if (kind != KIND_PYTHON &&
        (name_has_word(name, NAME_LIST("dataloader", "dataloading")) || strcasecmp(name, "input") == 0))
        return true;
    if (text_starts(function, "train_") || text_starts(function, "run_"))
        return false;
    /* Many libraries have a get_data or a get_fastpath_data that reads no input. */
    if (kind == KIND_PYTHON && name_has_word(function, NAME_LIST("get")) && name_has_word(function, NAME_LIST("data")))
        return name_has_word(function, NAME_LIST("next", "batch", "train", "training", "eval", "input"));
    return name_has_word(function, NAME_LIST("load", "loading", "loader", "fetch", "read", "next", "get", "wait")) &&
           name_has_word(function, NAME_LIST("batch", "batches", "minibatch", "data", "dataset", "examples")) &&
           !name_has_word(function, NAME_LIST("size", "ptr", "type", "dim", "dims", "axis", "parallel", "norm",
                                              "format", "dist", "sharding", "step"));
}

static bool compiles(const char *name, enum kind kind)
{
    if (kind == KIND_OPERATOR &&
        (text_is(name, "dynamo") || text_is(name, "entire_frame_compile") || text_is(name, "entire_backward_compile")))
        return true;
    if (text_has_one_of(name,
                        NAME_LIST("dynamo_timed", "XlaCompile", "Client::Compile", "Client_Compile", "RunHloPasses",
                                  "RunBackend", "TpuCompile", "Compiler::Compile", "CompileAndLoad")))
        return true;
    return text_starts_one_of(function_of(name, kind),
                              NAME_LIST("backend_compile", "compile_or_get_cached", "lower_sharding_computation",
                                        "trace_to_jaxpr", "lower_jaxpr_to_module", "compile_fx",
                                        "_compile_and_write_cache"));
}

static enum activity match_activity(const char *name, enum kind kind)
{
    const char *function = function_of(name, kind);
    if (waits_for_input(name, kind))
        return ACTIVITY_INPUT;
    if (compiles(name, kind))
        return ACTIVITY_COMPILE;
    if (text_starts_one_of(function, NAME_LIST("start_trace", "stop_trace", "Activity Buffer Request", "Buffer Flush")))
        return ACTIVITY_PROFILER;
    if (text_has_one_of(function, NAME_LIST("block_until_ready", "try_to_block", "BlockUntilReady", "BlockHostUntil",
                                            "Synchronize", "synchronize", "aten::item", "_local_scalar_dense")) ||
        (strstr(function, "Await") && !strstr(function, "Awaitable")))
        return ACTIVITY_SYNC;
    if (annotation_is_collective(name) ||
        text_starts_one_of(name, NAME_LIST("c10d::", "record_param_comms", "Collective")) ||
        (kind == KIND_OPERATOR && strstr(name, "::") && kernel_is_collective(name)))
        return ACTIVITY_COMMUNICATION;
    if (text_has_one_of(function, NAME_LIST("device_put", "DevicePut", "TransferToDevice", "TransferFromDevice",
                                            "BufferFromHost", "ToLiteral", "CopyToMemory", "Linearize", "Delinearize")))
        return ACTIVITY_COPY;
    if (text_has_one_of(name, NAME_LIST("PjitFunction", "Executable::Execute", "Executable_Execute")))
        return ACTIVITY_LAUNCH;
    return ACTIVITY_OTHER;
}

/* Matching takes some sixty searches of the name, and the hosts of a job, like the labels of an operator, share their
 * names. So recent answers are kept for the whole process, each in the low byte of its question's hash. */
enum activity activity_of_host_call(const char *name, enum kind kind)
{
    enum { SLOT_COUNT = 1 << 13, ANSWER_MASK = 0xff };
    static _Atomic(uint64_t) answers[SLOT_COUNT];
    uint64_t hash = hash_text(name, kind), question = hash & ~(uint64_t)ANSWER_MASK;
    _Atomic(uint64_t) *slot = &answers[hash % SLOT_COUNT];
    uint64_t known = atomic_load_explicit(slot, memory_order_relaxed);
    if ((known & ~(uint64_t)ANSWER_MASK) != question) {
        known = question | match_activity(name, kind);
        atomic_store_explicit(slot, known, memory_order_relaxed);
    }
    return (enum activity)(known & ANSWER_MASK);
}
