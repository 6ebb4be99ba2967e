#include "processing/read/chrome_json/layout.h"

#include "processing/base/sort.h"
#include "processing/model/track_builder.h"

#define DEVICE_ROLE_BITS (1U << ROLE_STREAM | 1U << ROLE_NOTES)

/* A pid. If Kineto uses one pid both for a device and for a process of the host, there are two of these. */
struct trace_pid {
    const char *pid;
    bool has_streams, is_host_side;
    int64_t sort_index;
    struct process *process;
};

struct trace_thread {
    struct trace_pid *owner;
    const char *tid;
    enum source_type type;
    unsigned role_bits;
    size_t row_count;
    int64_t sort_index;
    struct trace_thread *merged_into; /* or NULL */
    struct track *track;

    /* give_rows() uses the rest. */
    size_t rows_given;
    const struct trace_chunk *last_chunk;
    struct record_source *filler;
};

struct trace_layout {
    struct host *host;
    struct pool *pool;
    struct map metadata_by_key, owners, threads_by_hash;
    VEC(struct trace_thread *) threads;
};

static uint64_t hash_ids(const char *pid, const char *tid, uint64_t seed)
{
    return hash_text(tid, hash_text(pid, seed));
}

/* The last value wins, except that the label of a device is not replaced by "CPU". */
static void add_metadata(struct trace_layout *layout, const struct trace_metadata *metadata)
{
    const char *tid = text_starts(metadata->subject, "process_") ? "" : metadata->tid;
    struct map_slot *slot = map_claim(layout->pool, &layout->metadata_by_key,
                                      hash_ids(metadata->pid, tid, hash_text(metadata->subject, 0)));
    if (!slot->pointer || !text_is(metadata->subject, "process_labels.labels") || !text_is(metadata->value, "CPU"))
        slot->pointer = (void *)metadata->value;
}

static const char *metadata_value(const struct trace_layout *layout, const char *pid, const char *tid,
                                  const char *subject)
{
    const char *value = map_get_pointer(&layout->metadata_by_key, hash_ids(pid, tid, hash_text(subject, 0)));
    return value ? value : "";
}

static int64_t sort_index_of(const char *text)
{
    wide_t index;
    return decimal_parse(str_of(text), 0, &index) ? (int64_t)MAX(INT64_MIN, MIN(index, INT64_MAX)) : 0;
}

static struct trace_pid *find_owner(struct trace_layout *layout, const char *pid, bool is_host_side)
{
    struct map_slot *slot = map_claim(layout->pool, &layout->owners, hash_text(pid, is_host_side));
    if (!slot->pointer) {
        struct trace_pid *owner = NEW(layout->pool, struct trace_pid);
        *owner = (struct trace_pid){.pid = pid, .is_host_side = is_host_side};
        owner->sort_index = sort_index_of(metadata_value(layout, pid, "", "process_sort_index.sort_index"));
        slot->pointer = owner;
    }
    return slot->pointer;
}

/* A tool that merges the traces of ranks puts a label before each pid, as in "[TP01] 0". Every rank counts its
 * correlation ids and sequence numbers from the same start, so the ids under each label are moved to a range of their
 * own. Real ids stay far below the bits that are added. */
static uint64_t id_offset_of(const char *pid)
{
    const char *label_end = *pid == '[' ? strchr(pid, ']') : NULL;
    return label_end ? hash_bytes(pid, (size_t)(label_end - pid), 0) >> 1 & ~(((uint64_t)1 << 36) - 1) : 0;
}

static void add_source(struct trace_layout *layout, struct record_source *source)
{
    struct map_slot *slot =
        map_claim(layout->pool, &layout->threads_by_hash, hash_ids(source->pid, source->tid, source->type));
    if (!slot->pointer) {
        struct trace_thread *thread = NEW(layout->pool, struct trace_thread);
        *thread = (struct trace_thread){
            .owner = find_owner(layout, source->pid, false), .tid = source->tid, .type = source->type};
        VEC_PUSH(layout->pool, layout->threads, thread);
        slot->pointer = thread;
    }
    struct trace_thread *thread = source->thread = slot->pointer;
    source->id_offset = id_offset_of(source->pid);
    thread->row_count += source->row_count;
    thread->role_bits |= source->role_bits;
    /* While CUPTI reads counters, Kineto writes a range in place of each kernel. */
    unsigned device_bits = source->has_counters ? DEVICE_ROLE_BITS : 1U << ROLE_STREAM;
    thread->owner->has_streams |= source->type == SOURCE_THREAD && source->role_bits & device_bits;
}

static bool is_thread(const struct trace_thread *thread)
{
    return thread->type == SOURCE_THREAD || thread->type == SOURCE_HOST_WORK;
}

/* Moves the host's work out of a device's pid. That work is joined with the other events of its thread, unless those
 * events are the device's. */
static void separate_host_work(struct trace_layout *layout, struct trace_thread *thread)
{
    const char *pid = thread->owner->pid;
    bool on_device = thread->owner->has_streams;
    if (is_thread(thread))
        thread->sort_index = sort_index_of(metadata_value(layout, pid, thread->tid, "thread_sort_index.sort_index"));
    if (on_device && (thread->type == SOURCE_HOST_WORK || thread->type == SOURCE_MEMORY))
        thread->owner = find_owner(layout, pid, true);
    if (thread->type != SOURCE_HOST_WORK)
        return;
    struct trace_thread *rest = map_get_pointer(&layout->threads_by_hash, hash_ids(pid, thread->tid, SOURCE_THREAD));
    if (rest && !(on_device && rest->role_bits & DEVICE_ROLE_BITS)) {
        rest->merged_into = thread;
        thread->row_count += rest->row_count;
        thread->role_bits |= rest->role_bits;
        rest->row_count = 0;
    }
}

static int compare_ids(const char *a, const char *b)
{
    int order = text_compare_natural(a, b);
    return order ? order : strcmp(a, b);
}

static int compare_threads(const void *left, const void *right)
{
    const struct trace_thread *a = *(struct trace_thread *const *)left, *b = *(struct trace_thread *const *)right;
    if (a->owner != b->owner) {
        int order = COMPARE(a->owner->sort_index, b->owner->sort_index);
        order = order ? order : compare_ids(a->owner->pid, b->owner->pid);
        return order ? order : COMPARE(a->owner->is_host_side, b->owner->is_host_side);
    }
    int order = is_thread(a) && is_thread(b) ? COMPARE(a->sort_index, b->sort_index) : COMPARE(a->type, b->type);
    order = order ? order : compare_ids(a->tid, b->tid);
    return order ? order : COMPARE(a->type, b->type);
}

/* Returns a name such as "Thread 7" if the id is a number, and otherwise the id itself. */
static const char *name_for_id(struct pool *pool, const char *noun, const char *id)
{
    wide_t number;
    if (!*id)
        return noun;
    return decimal_parse(str_of(id), 0, &number) ? text_format(pool, "%s %s", noun, id) : id;
}

static struct str trimmed(const char *text)
{
    struct str str = str_of(text);
    while (str.size && str.data[str.size - 1] == ' ')
        str.size--;
    return str;
}

static void add_process(struct trace_layout *layout, struct trace_pid *owner)
{
    const char *name = metadata_value(layout, owner->pid, "", "process_name.name");
    const char *label = metadata_value(layout, owner->pid, "", "process_labels.labels");
    const char *exported = metadata_value(layout, owner->pid, "", "process_name.ridgeline_role");
    if (owner->has_streams && !*exported)
        name = *label && !text_is(label, "CPU") ? label : text_format(layout->pool, "GPU %s", owner->pid);
    name = *name ? name : name_for_id(layout->pool, "Process", owner->pid);

    struct process *process = owner->process = host_add_process(layout->host, str_of(name));
    process->sort_index = owner->sort_index;
    if (owner->has_streams)
        process_set_is_device(process, true);
    if (*exported) {
        process->is_auxiliary = text_is(exported, "auxiliary_device");
        process_set_is_device(process, process->is_auxiliary || text_is(exported, "device"));
        process->model =
            text_copy(layout->host->pool, str_of(metadata_value(layout, owner->pid, "", "process_name.model")));
    } else if (owner->has_streams) {
        property_add(layout->host->pool, &process->properties, str_of("id"), str_of(owner->pid));
    }
}

static enum role thread_role(const struct trace_layout *layout, const struct trace_thread *thread,
                             const struct track *track)
{
    const char *exported = metadata_value(layout, thread->owner->pid, thread->tid, "thread_name.ridgeline_role");
    for (enum role role = 0; role < ROLE_COUNTER; role++)
        if (text_is(exported, role_name(role)))
            return role;
    if (thread->role_bits & 1U << ROLE_STREAM)
        return ROLE_STREAM;
    if (thread->owner->has_streams || (thread->role_bits & 1U << ROLE_NOTES && thread->type == SOURCE_THREAD))
        return ROLE_NOTES;
    return role_from_line_name(track->process->kind, track->name);
}

static void add_track(struct trace_layout *layout, struct trace_thread *thread)
{
    struct host *host = layout->host;
    struct trace_pid *owner = thread->owner;
    if (!owner->process)
        add_process(layout, owner);
    if (is_thread(thread)) {
        struct str name = trimmed(metadata_value(layout, owner->pid, thread->tid, "thread_name.name"));
        const char *noun = thread->role_bits & 1U << ROLE_STREAM ? "Stream" : "Thread";
        name = name.size ? name : str_of(name_for_id(layout->pool, noun, thread->tid));
        thread->track = host_add_track(host, owner->process, name, ROLE_THREAD);
        thread->track->role = thread_role(layout, thread, thread->track);
    } else if (thread->type == SOURCE_ASYNC) {
        const char *name = text_format(layout->pool, "Async%s%s", *thread->tid ? ": " : "", thread->tid);
        thread->track = host_add_track(host, owner->process, str_of(name), ROLE_NOTES);
    } else {
        thread->track = host_add_track(host, owner->process, str_of(thread->tid), ROLE_COUNTER);
        thread->track->derived = thread->type == SOURCE_MEMORY;
    }
    struct track *track = thread->track;
    track->sort_index = thread->sort_index;
    unsigned columns = track->role == ROLE_COUNTER ? 0 : TRACK_FILE_OFFSETS | TRACK_TAGS;
    if (thread->type == SOURCE_MEMORY)
        columns |= TRACK_ORIGINS | TRACK_MEMORY_EVENTS;
    if (track->role == ROLE_OPS)
        columns |= TRACK_DRIFTS;
    track_allocate(track, thread->row_count, columns);
}

static void give_rows(const struct trace_chunk *chunk, struct record_source *source)
{
    struct trace_thread *thread = source->thread->merged_into ? source->thread->merged_into : source->thread;
    if (thread->last_chunk != chunk) {
        thread->last_chunk = chunk;
        thread->filler = source;
        source->next_row = thread->rows_given;
    }
    source->track = thread->track;
    source->filler = thread->filler;
    thread->rows_given += source->row_count;
}

void layout_tracks(struct trace_assembly *assembly)
{
    struct trace_layout layout = {.host = assembly->host, .pool = pool_new(assembly->scratch)};
    VEC_EACH (chunk, assembly->chunks)
        VEC_EACH (metadata, (*chunk)->metadata)
            add_metadata(&layout, metadata);
    VEC_EACH (chunk, assembly->chunks)
        VEC_EACH (source, (*chunk)->sources)
            add_source(&layout, source);
    VEC_EACH (thread, layout.threads)
        separate_host_work(&layout, *thread);
    VEC_SORT(layout.threads, compare_threads);
    VEC_EACH (thread, layout.threads)
        if ((*thread)->row_count)
            add_track(&layout, *thread);
    VEC_EACH (chunk, assembly->chunks)
        VEC_EACH (source, (*chunk)->sources) {
            give_rows(*chunk, source);
            if (source->has_counters && source->track)
                map_claim(assembly->scratch, &assembly->tracks_with_counters, (uintptr_t)source->track)->value = 1;
        }
    pool_free(layout.pool);
}
