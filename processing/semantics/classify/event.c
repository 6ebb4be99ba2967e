#include "processing/semantics/classify/event.h"

#include "processing/semantics/classify/host_activity.h"
#include "processing/semantics/classify/op_activity.h"
#include "processing/semantics/collective.h"
#include "processing/semantics/name_match.h"
#include "processing/semantics/serving/iteration_names.h"

static bool name_is_copy(const char *name)
{
    return text_starts_one_of(name, NAME_LIST("Memcpy", "Memset", "MEMCPY", "MEMSET", "memcpy", "memset",
                                              "__amd_rocclr_copy", "__amd_rocclr_fill"));
}

static bool name_marks_dropped_events(const char *name)
{
    return strlen(name) < 40 && (strcasestr(name, "buffers dropped") || strcasestr(name, "buffer overflow") ||
                                 strcasestr(name, "events dropped") || strcasestr(name, "dropped events"));
}

/* Old Kineto traces file the ranges that PyTorch or the user named under the category of operators. */
static bool name_is_user_range(const char *name)
{
    return text_starts_one_of(name, NAME_LIST("enumerate(DataLoader)", "Optimizer.", "DistributedDataParallel.", "##"));
}

static const struct kineto_category {
    const char *name;
    enum kind kind;
    enum role role;
} categories[] = {
    {"kernel", KIND_KERNEL, ROLE_STREAM},
    {"Kernel", KIND_KERNEL, ROLE_STREAM},
    {"gpu_memcpy", KIND_COPY, ROLE_STREAM},
    {"gpu_memset", KIND_COPY, ROLE_STREAM},
    {"Memcpy", KIND_COPY, ROLE_STREAM},
    {"Memset", KIND_COPY, ROLE_STREAM},
    {"mtia_ccp_events", KIND_OP, ROLE_STREAM},
    {"hpu_op", KIND_OP, ROLE_STREAM},
    {"collective_comm", KIND_OP, ROLE_STREAM},
    {"xpu_sync", KIND_SPAN, ROLE_THREAD},
    {"gpu_user_annotation", KIND_ANNOTATION, ROLE_NOTES},
    {"cuda_sync", KIND_SPAN, ROLE_NOTES},
    {"cuda_profiler_range", KIND_SPAN, ROLE_NOTES},
    {"cpu_op", KIND_OPERATOR, ROLE_THREAD},
    {"Operator", KIND_OPERATOR, ROLE_THREAD},
    {"user_annotation", KIND_ANNOTATION, ROLE_THREAD},
    {"python_function", KIND_PYTHON, ROLE_THREAD},
    {"cuda_runtime", KIND_LAUNCH, ROLE_THREAD},
    {"cuda_driver", KIND_LAUNCH, ROLE_THREAD},
    {"Runtime", KIND_LAUNCH, ROLE_THREAD},
    {"mtia_runtime", KIND_LAUNCH, ROLE_THREAD},
    {"xpu_runtime", KIND_LAUNCH, ROLE_THREAD},
    {"xpu_driver", KIND_LAUNCH, ROLE_THREAD},
    {"privateuse1_runtime", KIND_LAUNCH, ROLE_THREAD},
    {"privateuse1_driver", KIND_LAUNCH, ROLE_THREAD},
    {"Trace", KIND_SPAN, ROLE_THREAD},
};

static const struct kineto_category inference_call = {"Session", KIND_STEP, ROLE_THREAD};

static const struct kineto_category *find_category(struct str category, struct str name)
{
    /* Intel's profiler files the host's calls into its communication library under the category of collectives. */
    if (str_is(category, "collective_comm") && str_find(name, "xccl::") == name.data)
        category = str_of("user_annotation");
    /* ONNX Runtime writes a node's work as NAME_kernel_time, and the waits around that work under other names. */
    if (str_is(category, "Node") && str_find(name, "_kernel_time"))
        category = str_of("cpu_op");
    if (str_is(category, "Session") && str_is(name, "model_run"))
        return &inference_call;
    for (size_t i = 0; i < COUNT_OF(categories); i++)
        if (str_is(category, categories[i].name))
            return &categories[i];
    return NULL;
}

enum role classify_category(struct str category, struct str name)
{
    const struct kineto_category *known = find_category(category, name);
    return known ? known->role : ROLE_THREAD;
}

/* A terminated copy of the start of a text, which is enough to classify the text. */
struct name_head {
    char text[320];
};

static struct name_head head_of(struct str str)
{
    struct name_head head;
    size_t size = MIN(str.size, sizeof head.text - 1);
    if (size)
        memcpy(head.text, str.data, size);
    head.text[size] = '\0';
    return head;
}

/* PyTorch's legacy profiler writes operators and the user's ranges alike. An operator has a namespace or is a node of
 * the backward pass. Before PyTorch 1.7 operators had no namespace, so the common ones are known by name. */
static bool is_legacy_operator(const char *name)
{
    static const char *const bare_names[] = {
        "abs",         "add",        "addcdiv", "addcmul", "addmm",        "baddbmm", "bmm",    "cat", "clamp",
        "clone",       "contiguous", "copy",    "div",     "dropout",      "einsum",  "empty",  "exp", "fill",
        "gather",      "gelu",       "gru",     "index",   "index_select", "item",    "linear", "log", "lstm",
        "masked_fill", "matmul",     "max",     "mean",    "min",          "mm",      "mul",    "neg", "norm",
        "pow",         "relu",       "reshape", "sigmoid", "sort",         "sqrt",    "stack",  "sub", "sum",
        "tanh",        "threshold",  "to",      "topk",    "transpose",    "view",    "where",  "zero"};
    for (size_t i = 0; i < COUNT_OF(bare_names); i++) {
        const char *rest = text_starts(name, bare_names[i]) ? name + strlen(bare_names[i]) : NULL;
        if (rest && (!*rest || text_is(rest, "_") || text_is(rest, "_backward")))
            return true;
    }
    return text_has_one_of(name, NAME_LIST("::", "Backward")) ||
           text_starts_one_of(name, NAME_LIST("conv1d", "conv2d", "conv3d", "convolution", "_convolution", "cudnn_",
                                              "mkldnn_", "thnn_", "native_", "batch_norm", "layer_norm", "max_pool",
                                              "avg_pool", "adaptive_avg_pool", "softmax", "_softmax", "log_softmax",
                                              "_log_softmax", "nll_loss", "mse_loss", "embedding_"));
}

const char *category_implied_by_process(struct str pid, struct str event_name)
{
    bool is_on_gpu = str_is(pid, "CUDA functions");
    if (!is_on_gpu && !str_is(pid, "CPU functions") && !str_is(pid, "CPU Functions"))
        return "";
    struct name_head name = head_of(event_name);
    if (is_on_gpu)
        return name_is_user_range(name.text) || text_starts(name.text, "ProfilerStep#") ? "gpu_user_annotation"
                                                                                        : "kernel";
    if (text_starts(name.text, "cuda") && name.text[4] >= 'A' && name.text[4] <= 'Z')
        return "cuda_runtime";
    return is_legacy_operator(name.text) ? "cpu_op" : "user_annotation";
}

/* TensorFlow writes an op as "scope/name:Type" and shows it as "Type". */
static bool is_tensorflow_op(const struct unclassified_event *event)
{
    struct str full = event->facts[FACT_LONG_NAME];
    size_t size = event->name.size;
    return size > 0 && full.size > size + 1 && full.data[full.size - size - 1] == ':' &&
           full.data[full.size - size - 2] != ':' && memcmp(full.data + full.size - size, event->name.data, size) == 0;
}

/* A serving engine's annotation marks a turn of its loop. Its name differs with each batch, so as a scope it would keep
 * the same op of two iterations apart. */
static bool name_marks_step(const char *name)
{
    return text_starts(name, "ProfilerStep#") || name_marks_iteration(name);
}

static enum kind kind_in_kineto(const struct kineto_category *category, const char *name)
{
    if (category->role == ROLE_THREAD && name_marks_step(name))
        return KIND_STEP;
    if (category->kind == KIND_OPERATOR && name_is_user_range(name))
        return KIND_ANNOTATION;
    if (category->kind == KIND_OP && text_starts(name, "event_"))
        return KIND_SPAN;
    bool copies = text_starts_one_of(name, NAME_LIST("dma_", "Dma")) || name_is_copy(name);
    return category->kind == KIND_OP && copies ? KIND_COPY : category->kind;
}

static enum kind kind_on_thread(const struct unclassified_event *event, const char *name)
{
    if (event->facts[FACT_STEP].size || name_marks_step(name))
        return KIND_STEP;
    if (event->has_correlation)
        return KIND_LAUNCH;
    if (name[0] == '$')
        return KIND_PYTHON;
    if (text_starts(name, "Iterator::") || event->facts[FACT_INPUT_STAGE].size)
        return KIND_INPUT_STAGE;
    /* A GPU's host threads carry the op's name too, but only the CPU runtime names the event after it. */
    struct str op = event->facts[FACT_HLO_OP];
    if (op.size && op.size == event->name.size && memcmp(op.data, event->name.data, op.size) == 0)
        return KIND_OP;
    return is_tensorflow_op(event) ? KIND_OPERATOR : KIND_SPAN;
}

static enum kind kind_on_stream(const struct unclassified_event *event, const char *name)
{
    if (event->facts[FACT_KERNEL_DETAILS].size)
        return KIND_KERNEL;
    if (event->facts[FACT_COPY_DETAILS].size || name_is_copy(name))
        return KIND_COPY;
    return event->has_correlation ? KIND_KERNEL : KIND_OP; /* the JSON that TensorFlow writes leaves the details out */
}

static enum kind find_kind(const struct unclassified_event *event, const char *name)
{
    if (name_marks_dropped_events(name))
        return KIND_DROPPED;
    if (text_is(name, "[memory]") || text_is(name, "[OutOfMemory]") || text_is(name, "MemoryAllocation") ||
        text_is(name, "MemoryDeallocation"))
        return KIND_ALLOCATION;
    const struct kineto_category *category = find_category(event->category, event->name);
    if (category)
        return kind_in_kineto(category, name);
    switch (event->role) {
    case ROLE_THREAD:
        return kind_on_thread(event, name);
    case ROLE_STREAM:
        return event->category.size ? KIND_SPAN : kind_on_stream(event, name);
    case ROLE_OPS:
        return KIND_OP;
    case ROLE_MODULES:
        return KIND_MODULE;
    case ROLE_STEPS:
        return KIND_STEP;
    default:
        return KIND_SPAN;
    }
}

static enum activity find_activity(const struct unclassified_event *event, const char *name, enum kind kind)
{
    switch (kind) {
    case KIND_COPY:
        return ACTIVITY_COPY;
    case KIND_KERNEL:
        if (kernel_is_collective(name))
            return ACTIVITY_COMMUNICATION;
        if (activity_of_op(head_of(event->facts[FACT_HLO_OP]).text, "") == ACTIVITY_COMMUNICATION)
            return ACTIVITY_COMMUNICATION;
        return name_is_copy(name) ? ACTIVITY_COPY : ACTIVITY_COMPUTE;
    case KIND_OP:
        if (str_is(event->category, "collective_comm") ||
            (str_is(event->category, "hpu_op") && kernel_is_collective(name)))
            return ACTIVITY_COMMUNICATION;
        /* A transfer to another slice passes through the host, and is filed under "host send" or "host recv". */
        if (str_find(event->facts[FACT_HLO_CATEGORY], "host ") &&
            collective_crosses_slices(event->facts[FACT_LONG_NAME]))
            return ACTIVITY_COMMUNICATION;
        return activity_of_op(name, head_of(event->facts[FACT_HLO_CATEGORY]).text);
    case KIND_LAUNCH:
        return text_has_one_of(name, NAME_LIST("Synchronize", "urEventWait", "urQueueFinish")) ? ACTIVITY_SYNC
                                                                                               : ACTIVITY_LAUNCH;
    case KIND_INPUT_STAGE:
        /* The loop calls Grain's stages itself, but waits for tf.data's in an op that takes the next batch. */
        return event->facts[FACT_INPUT_STAGE].size ? ACTIVITY_INPUT : ACTIVITY_OTHER;
    case KIND_STEP:
    case KIND_MODULE:
    case KIND_ALLOCATION:
    case KIND_DROPPED:
        return ACTIVITY_OTHER;
    default:
        break;
    }
    if (event->role == ROLE_ASYNC_OPS)
        return activity_of_op(name, head_of(event->facts[FACT_HLO_CATEGORY]).text);
    if (str_is(event->category, "Trace"))
        return ACTIVITY_PROFILER;
    if (str_is(event->category, "xpu_sync"))
        return ACTIVITY_SYNC;
    if (event->role != ROLE_THREAD)
        return ACTIVITY_OTHER;
    enum activity activity = activity_of_host_call(name, kind);
    return activity == ACTIVITY_OTHER && kind == KIND_OPERATOR ? ACTIVITY_COMPUTE : activity;
}

struct event_class classify_event(const struct unclassified_event *event)
{
    struct name_head name = head_of(event->name);
    enum kind kind = find_kind(event, name.text);
    return (struct event_class){kind, find_activity(event, name.text, kind)};
}
