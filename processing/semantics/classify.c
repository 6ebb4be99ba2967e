#include "processing/semantics/classify.h"

#include "processing/semantics/vocabulary.h"

/* NVIDIA names a metric after its unit: "sm__cycles_active.avg". */
static bool is_metric(struct str key)
{
    size_t at = 0;
    while (at < key.size && ((key.data[at] >= 'a' && key.data[at] <= 'z') || is_digit(key.data[at])))
        at++;
    return at > 0 && key.size > at + 2 && key.data[at] == '_' && key.data[at + 1] == '_';
}

enum key classify_key(struct str key)
{
    static const struct {
        const char *name;
        int key;
    } keys[] = {
        {"long_name", FACT_LONG_NAME},
        {"hlo_op", FACT_HLO_OP},
        {"hlo_category", FACT_HLO_CATEGORY},
        {"hlo_module", FACT_MODULE},
        {"program_id", FACT_PROGRAM},
        {"tf_op", FACT_FRAMEWORK_OP},
        {"level 0", FACT_FRAMEWORK_OP},
        {"name", FACT_OP_NAME},
        {"annotation", FACT_OP_NAME},
        {"source", FACT_SOURCE},
        {"source_stack", FACT_STACK},
        {"Call stack", FACT_STACK},
        {"Input Dims", FACT_SHAPES},
        {"Input dims", FACT_SHAPES},
        {"Input type", FACT_TYPES},
        {"Input Strides", FACT_STRIDES},
        {"Concrete Inputs", FACT_CONCRETE_INPUTS},
        {"kernel_details", FACT_KERNEL_DETAILS},
        {"memcpy_details", FACT_COPY_DETAILS},
        {"memset_details", FACT_COPY_DETAILS},
        {"Memset_details", FACT_COPY_DETAILS},
        {"bytes", FACT_COPY_BYTES},
        {"Collective name", FACT_COLLECTIVE},
        {"In msg nelems", FACT_IN_ELEMENTS},
        {"Out msg nelems", FACT_OUT_ELEMENTS},
        {"dtype", FACT_ELEMENT_TYPE},
        {"Group size", FACT_GROUP_SIZE},
        {"grid", FACT_GRID},
        {"block", FACT_BLOCK},
        {"registers per thread", FACT_REGISTERS},
        {"shared memory", FACT_SHARED_BYTES},
        {"est. achieved occupancy %", FACT_OCCUPANCY},
        {"flops", FACT_FLOPS},
        {"model_flops", FACT_MODEL_FLOPS},
        {"bytes_accessed", FACT_BYTES},
        {"memory_access_breakdown", FACT_MEMORY_BREAKDOWN},
        {"device_ordinal", FACT_DEVICE},
        {"step_num", FACT_STEP},
        {"correlation", KEY_CORRELATION},
        {"correlation_id", KEY_CORRELATION},
        {"Sequence number", KEY_SEQUENCE},
        {"run_id", KEY_RUN},
        {"bytes_allocated", KEY_BYTES_IN_USE},
        {"Total Allocated", KEY_BYTES_IN_USE},
        {"bytes_reserved", KEY_BYTES_RESERVED},
        {"Total Reserved", KEY_BYTES_RESERVED},
        {"allocation_bytes", KEY_BYTES_CHANGED},
        {"Bytes", KEY_BYTES_CHANGED},
        {"fragmentation", KEY_FRAGMENTATION},
        {"addr", KEY_ADDRESS},
        {"Addr", KEY_ADDRESS},
        {"counter_value", KEY_COUNTER_VALUE},
        {"allocator_name", KEY_ALLOCATOR},
        {"index_on_host", KEY_ALLOCATOR},
        {"Device Id", KEY_ALLOCATOR},
        {"Device Type", KEY_ALLOCATOR_TYPE},
        {"device_duration_ps", KEY_DEVICE_DURATION},
        {"_p", KEY_PRODUCER},
        {"_pt", KEY_PRODUCER_TYPE},
        {"_c", KEY_CONSUMER},
        {"_ct", KEY_CONSUMER_TYPE},
    };
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (str_is(key, keys[i].name))
            return (enum key)keys[i].key;
    return is_metric(key) ? KEY_METRIC : KEY_OTHER;
}

struct str classify_copy_size(struct str details)
{
    const char *end = details.data + details.size, *at = str_find(details, "size:");
    at = at ? at : str_find(details, "num_bytes:");
    if (!at)
        return str_of("");
    const char *from = (const char *)memchr(at, ':', (size_t)(end - at)) + 1;
    for (at = from; at < end && is_digit(*at);)
        at++;
    return str_between(from, at);
}

void classify_process(struct process *process)
{
    const char *name = strstr(process->name, "/device:");
    process->is_device = name && !strstr(name, "Megascale") && !text_starts(name, "/device:CPU");
    process->is_auxiliary = process->is_device && strstr(name, "SparseCore");
}

/* A TPU's firmware names the line, and each event on it, after the meter. */
static bool is_firmware_meter(const char *name)
{
    static const char *const meters[] = {" FW Power Meter", " FW Max Temperature", " FW Throttle", NULL};
    return text_has_one_of(name, meters);
}

bool classify_is_counter_line(const char *line_name)
{
    return text_is(line_name, "_counters_") || is_firmware_meter(line_name);
}

struct str classify_counter(struct str key, const struct label *label, bool on_counter_line)
{
    static const char *const others[] = {"device_offset_ps", "device_duration_ps", "group_id", "performance_counter_id",
                                         "Time Scale Multiplier"};
    if (str_is(key, "counter_value"))
        return str_of(label->name);
    for (size_t i = 0; on_counter_line && i < COUNT_OF(others); i++)
        on_counter_line = !str_is(key, others[i]);
    if (on_counter_line && is_firmware_meter(label->name))
        return str_of(label->name);
    return on_counter_line || is_metric(key) ? key : str_of("");
}

enum role classify_line(const struct process *process, const char *line_name)
{
    static const struct {
        const char *name;
        enum role role;
    } lines[] = {
        {"Steps", ROLE_STEPS},
        {"Sparse Core Steps", ROLE_STEPS},
        {"XLA Modules", ROLE_MODULES},
        {"Sparse Core Modules", ROLE_MODULES},
        {"XLA Ops", ROLE_OPS},
        {"Sparse Core Ops", ROLE_OPS},
        {"Async XLA Ops", ROLE_ASYNC_OPS},
        {"TensorFlow Ops", ROLE_NOTES},
        {"Framework Ops", ROLE_NOTES},
        {"TensorFlow Name Scope", ROLE_NOTES},
        {"Framework Name Scope", ROLE_NOTES},
        {"Source code", ROLE_NOTES},
        {"XLA TraceMe", ROLE_NOTES},
        {"_counters_", ROLE_NOTES},
    };
    bool is_gpu = strstr(process->name, "/device:GPU"), is_tpu = strstr(process->name, "/device:TPU");
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        if (!text_is(line_name, lines[i].name))
            continue;
        /* A GPU's "XLA Ops" line is derived from its streams, which are the work itself. */
        bool is_work = lines[i].role == ROLE_OPS;
        return is_work && (is_gpu || !process->is_device) ? ROLE_NOTES : lines[i].role;
    }
    if (!process->is_device)
        return ROLE_THREAD;
    return text_starts(line_name, "Stream") || (!is_gpu && !is_tpu) ? ROLE_STREAM : ROLE_NOTES;
}

static const struct category {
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
    {"privateuse1_runtime", KIND_LAUNCH, ROLE_THREAD},
    {"privateuse1_driver", KIND_LAUNCH, ROLE_THREAD},
    {"Trace", KIND_SPAN, ROLE_THREAD},
};

static const struct category *find_category(struct str name)
{
    for (size_t i = 0; i < COUNT_OF(categories); i++)
        if (str_is(name, categories[i].name))
            return &categories[i];
    return NULL;
}

enum role classify_category(struct str category)
{
    const struct category *known = find_category(category);
    return known ? known->role : ROLE_THREAD;
}

/* The start of a text, terminated: enough to tell what it is. */
struct head {
    char text[320];
};

static struct head head_of(struct str str)
{
    struct head head;
    size_t size = MIN(str.size, sizeof head.text - 1);
    if (size)
        memcpy(head.text, str.data, size);
    head.text[size] = '\0';
    return head;
}

/* TensorFlow writes an op as "scope/name:Type" and shows it as "Type". */
static bool is_tensorflow_op(const struct label_draft *draft)
{
    struct str full = draft->facts[FACT_LONG_NAME];
    size_t size = draft->name.size;
    return size > 0 && full.size > size + 1 && full.data[full.size - size - 1] == ':' &&
           full.data[full.size - size - 2] != ':' && memcmp(full.data + full.size - size, draft->name.data, size) == 0;
}

static enum kind kind_in_kineto(const struct category *category, const char *name)
{
    if (category->role == ROLE_THREAD && text_starts(name, "ProfilerStep#"))
        return KIND_STEP;
    if (category->kind == KIND_OPERATOR && name_is_user_range(name))
        return KIND_ANNOTATION;
    if (category->kind == KIND_OP && text_starts(name, "event_"))
        return KIND_SPAN;
    return category->kind == KIND_OP && text_starts(name, "dma_") ? KIND_COPY : category->kind;
}

static enum kind kind_on_thread(const struct label_draft *draft, const char *name, bool has_correlation)
{
    if (draft->facts[FACT_STEP].size || text_starts(name, "ProfilerStep#"))
        return KIND_STEP;
    if (has_correlation)
        return KIND_LAUNCH;
    if (name[0] == '$')
        return KIND_PYTHON;
    if (text_starts(name, "Iterator::"))
        return KIND_INPUT_STAGE;
    /* A GPU's host threads carry the op's name too, but only the CPU runtime names the event after it. */
    struct str op = draft->facts[FACT_HLO_OP];
    if (op.size && op.size == draft->name.size && memcmp(op.data, draft->name.data, op.size) == 0)
        return KIND_OP;
    return is_tensorflow_op(draft) ? KIND_OPERATOR : KIND_SPAN;
}

static enum kind kind_on_stream(const struct label_draft *draft, const char *name, bool has_correlation)
{
    if (draft->facts[FACT_KERNEL_DETAILS].size)
        return KIND_KERNEL;
    if (draft->facts[FACT_COPY_DETAILS].size || name_is_copy(name))
        return KIND_COPY;
    return has_correlation ? KIND_KERNEL : KIND_OP; /* the JSON that TensorFlow writes leaves the details out */
}

static enum kind find_kind(const struct label_draft *draft, const char *name, enum role role, bool has_correlation)
{
    if (name_marks_dropped_events(name))
        return KIND_DROPPED;
    if (text_is(name, "[memory]") || text_is(name, "[OutOfMemory]") || text_is(name, "MemoryAllocation") ||
        text_is(name, "MemoryDeallocation"))
        return KIND_ALLOCATION;
    const struct category *category = find_category(draft->category);
    if (category)
        return kind_in_kineto(category, name);
    switch (role) {
    case ROLE_THREAD:
        return kind_on_thread(draft, name, has_correlation);
    case ROLE_STREAM:
        return draft->category.size ? KIND_SPAN : kind_on_stream(draft, name, has_correlation);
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

static enum activity find_activity(const struct label_draft *draft, const char *name, enum role role)
{
    switch (draft->kind) {
    case KIND_COPY:
        return ACTIVITY_COPY;
    case KIND_KERNEL:
        if (name_is_collective_kernel(name))
            return ACTIVITY_COMMUNICATION;
        if (activity_of_op(head_of(draft->facts[FACT_HLO_OP]).text, "") == ACTIVITY_COMMUNICATION)
            return ACTIVITY_COMMUNICATION;
        return name_is_copy(name) ? ACTIVITY_COPY : ACTIVITY_COMPUTE;
    case KIND_OP:
        /* What goes to another slice passes through the host, and is filed under "host send" or "host recv". */
        if (str_find(draft->facts[FACT_HLO_CATEGORY], "host ") &&
            str_find(draft->facts[FACT_LONG_NAME], "xla_megascale"))
            return ACTIVITY_COMMUNICATION;
        return activity_of_op(name, head_of(draft->facts[FACT_HLO_CATEGORY]).text);
    case KIND_LAUNCH:
        return strstr(name, "Synchronize") ? ACTIVITY_SYNC : ACTIVITY_LAUNCH;
    case KIND_STEP:
    case KIND_MODULE:
    case KIND_ALLOCATION:
    case KIND_INPUT_STAGE:
    case KIND_DROPPED:
        return ACTIVITY_OTHER;
    default:
        break;
    }
    if (role == ROLE_ASYNC_OPS)
        return activity_of_op(name, head_of(draft->facts[FACT_HLO_CATEGORY]).text);
    if (str_is(draft->category, "Trace"))
        return ACTIVITY_PROFILER;
    if (role != ROLE_THREAD)
        return ACTIVITY_OTHER;
    enum activity activity = activity_of_host_call(name, draft->kind);
    return activity == ACTIVITY_OTHER && draft->kind == KIND_OPERATOR ? ACTIVITY_COMPUTE : activity;
}

const struct label *classify_label(struct label_table *table, struct label_draft *draft, enum role role,
                                   bool has_correlation)
{
    struct head name = head_of(draft->name);
    has_correlation |= draft->kind == KIND_LAUNCH; /* a label that is classified again, with its real role */
    draft->kind = find_kind(draft, name.text, role, has_correlation);
    draft->activity = find_activity(draft, name.text, role);
    if (!draft->facts[FACT_COPY_BYTES].size && draft->facts[FACT_COPY_DETAILS].size)
        draft->facts[FACT_COPY_BYTES] = classify_copy_size(draft->facts[FACT_COPY_DETAILS]);
    return label_intern(table, draft);
}
