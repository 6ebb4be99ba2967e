#include "processing/semantics/vocabulary.h"

#include <ctype.h>

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

bool name_is_collective_kernel(const char *name)
{
    static const char *const parts[] = {
        "nccl",        "rccl",       "msccl",         "nvshmem",
        "dpsk::ep::",  "deep_ep::",  "allreduce",     "all_reduce",
        "allgather",   "all_gather", "reducescatter", "reduce_scatter",
        "alltoall",    "all_to_all", "all2all",       "cross_device_reduce",
        "quickreduce", "oneccl",
    };
    /* torch.compile names its own kernels after the ops around them, collectives included. */
    if (text_starts(name, "triton_") && strstr(name, "_fused"))
        return false;
    /* Template arguments and parameters may mention a collective without the kernel being one. */
    char head[128];
    size_t size = MIN(strcspn(name + (text_starts(name, "void (") ? 6 : name[0] == '('), "<("), sizeof head - 8);
    size += text_starts(name, "void (") ? 6 : name[0] == '(';
    memcpy(head, name, size);
    head[size] = '\0';
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (strcasestr(head, parts[i]))
            return true;
    return false;
}

bool name_is_copy(const char *name)
{
    return text_starts_one_of(name, LIST("Memcpy", "Memset", "MEMCPY", "MEMSET", "memcpy", "memset",
                                         "__amd_rocclr_copy", "__amd_rocclr_fill"));
}

bool name_marks_dropped_events(const char *name)
{
    return strlen(name) < 40 && (strcasestr(name, "buffers dropped") || strcasestr(name, "buffer overflow") ||
                                 strcasestr(name, "events dropped") || strcasestr(name, "dropped events"));
}

bool name_is_user_range(const char *name)
{
    return text_starts_one_of(name, LIST("enumerate(DataLoader)", "Optimizer.", "DistributedDataParallel.", "##"));
}

/* Whether `name` is one of the opcodes, or made from it: "while", "while.3", "all-reduce-start". */
static bool is_named_after(const char *name, const char *const *opcodes)
{
    for (; *opcodes; opcodes++)
        if (text_starts(name, *opcodes) && strchr(".- ", name[strlen(*opcodes)]))
            return true;
    return false;
}

enum activity activity_of_op(const char *name, const char *category)
{
    const char *const *collectives =
        LIST("all-reduce", "all-gather", "all-to-all", "ragged-all-to-all", "reduce-scatter", "collective", "send",
             "recv", "async-collective", "psum", "psum_invariant", "psum2", "pmax", "pmin", "ppermute", "all_gather",
             "all_to_all", "reduce_scatter", "psum_scatter");
    const char *const *copies =
        LIST("copy", "async-copy", "outfeed", "host send", "host recv", "slice-start", "slice-done",
             "dynamic-slice-start", "dynamic-slice-done", "dynamic-update-slice-start", "dynamic-update-slice-done");
    name += name[0] == '%';
    if (is_named_after(category, copies))
        return ACTIVITY_COPY;
    if (is_named_after(category, collectives) || is_named_after(name, collectives))
        return ACTIVITY_COMMUNICATION;
    if (is_named_after(name, copies))
        return ACTIVITY_COPY;
    const char *opcode = *category ? category : name;
    if (is_named_after(opcode, LIST("infeed")))
        return ACTIVITY_INPUT;
    return is_named_after(opcode, LIST("while", "call", "conditional", "cond")) ? ACTIVITY_CONTROL : ACTIVITY_COMPUTE;
}

/* Whether one of the words of an identifier, in snake_case or CamelCase, is in the list. */
static bool has_word(const char *name, const char *const *words)
{
    while (*name) {
        size_t size = 0;
        while (isalpha((unsigned char)name[size]) &&
               !(size > 0 && isupper((unsigned char)name[size]) && islower((unsigned char)name[size - 1])))
            size++;
        for (const char *const *word = words; size && *word; word++)
            if (strlen(*word) == size && strncasecmp(name, *word, size) == 0)
                return true;
        name += MAX(size, 1);
    }
    return false;
}

/* A Python frame is "$file.py:12 function" in JAX and "file.py(12): function" in PyTorch. */
static const char *function_of(const char *name, enum kind kind)
{
    const char *space = kind == KIND_PYTHON ? strrchr(name, ' ') : NULL;
    return space ? space + 1 : name;
}

static bool waits_for_input(const char *name, enum kind kind)
{
    if (text_has_one_of(name, LIST("enumerate(DataLoader)", "IteratorGetNext", "enumerate(DataPipe)")))
        return true;
    if (kind == KIND_OPERATOR || strstr(name, "::") || name[0] == '<')
        return false;
    const char *function = function_of(name, kind);
    if (strstr(name, "utils/data/")) /* the stages of PyTorch's DataLoader */
        return is_named_after(function, LIST("__next__", "_next_data", "fetch", "_try_get_data", "default_collate",
                                             "pin_memory", "__getitem__", "__getitems__"));
    if (text_is(function, "__next__"))
        return text_has_one_of(name, LIST("loader", "dataset", "iterator_ops", "input_pipeline", "dataloading"));
    if (kind != KIND_PYTHON && (has_word(name, LIST("dataloader", "dataloading")) || strcasecmp(name, "input") == 0))
        return true;
    if (text_starts(function, "train_") || text_starts(function, "run_"))
        return false;
    /* Many libraries have a get_data or a get_fastpath_data that reads no input. */
    if (kind == KIND_PYTHON && has_word(function, LIST("get")) && has_word(function, LIST("data")))
        return has_word(function, LIST("next", "batch", "train", "training", "eval", "input"));
    return has_word(function, LIST("load", "loading", "loader", "fetch", "read", "next", "get", "wait")) &&
           has_word(function, LIST("batch", "batches", "minibatch", "data", "dataset", "examples")) &&
           !has_word(function, LIST("size", "ptr", "type", "dim", "dims", "axis", "parallel", "norm", "format", "dist",
                                    "sharding", "step"));
}

static bool compiles(const char *name, enum kind kind)
{
    if (kind == KIND_OPERATOR && (text_is(name, "dynamo") || text_is(name, "entire_frame_compile")))
        return true;
    if (text_has_one_of(name, LIST("dynamo_timed", "XlaCompile", "Client::Compile", "Client_Compile", "RunHloPasses",
                                   "RunBackend", "TpuCompile", "Compiler::Compile", "CompileAndLoad")))
        return true;
    return text_starts_one_of(function_of(name, kind),
                              LIST("backend_compile", "compile_or_get_cached", "lower_sharding_computation",
                                   "trace_to_jaxpr", "lower_jaxpr_to_module", "compile_fx",
                                   "_compile_and_write_cache"));
}

enum activity activity_of_host_call(const char *name, enum kind kind)
{
    const char *function = function_of(name, kind);
    if (waits_for_input(name, kind))
        return ACTIVITY_INPUT;
    if (compiles(name, kind))
        return ACTIVITY_COMPILE;
    if (text_starts_one_of(function, LIST("start_trace", "stop_trace", "Activity Buffer Request", "Buffer Flush")))
        return ACTIVITY_PROFILER;
    if (text_has_one_of(function, LIST("block_until_ready", "try_to_block", "BlockUntilReady", "BlockHostUntil",
                                       "Synchronize", "synchronize", "aten::item", "_local_scalar_dense")) ||
        (strstr(function, "Await") && !strstr(function, "Awaitable")))
        return ACTIVITY_SYNC;
    if (text_starts_one_of(name, LIST("nccl:", "gloo:", "c10d::", "record_param_comms", "Collective")) ||
        (kind == KIND_OPERATOR && strstr(name, "::") && name_is_collective_kernel(name)))
        return ACTIVITY_COMMUNICATION;
    if (text_has_one_of(function, LIST("device_put", "DevicePut", "TransferToDevice", "TransferFromDevice",
                                       "BufferFromHost", "ToLiteral", "CopyToMemory", "Linearize", "Delinearize")))
        return ACTIVITY_COPY;
    if (text_has_one_of(name, LIST("PjitFunction", "Executable::Execute", "Executable_Execute")))
        return ACTIVITY_LAUNCH;
    return ACTIVITY_OTHER;
}
