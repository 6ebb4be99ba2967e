/* Decides which processes and tracks a trace has, and their names, roles and order. Metadata may come anywhere in the
 * file, so this waits for all of it. */
#include "processing/base/sort.h"
#include "processing/read/chrome_json/assemble.h"

#define DEVICE_ROLE_BITS (1U << ROLE_STREAM | 1U << ROLE_NOTES)

/* A pid. One that Kineto uses both for a device and for a process of the host is two owners. */
struct owner {
    const char *pid;
    bool has_streams, is_twin;
    int64_t sort_index;
    struct process *process;
};

struct thread {
    struct owner *owner;
    const char *tid;
    enum source_type type;
    unsigned role_bits;
    size_t row_count;
    int64_t sort_index;
    struct thread *merged_into; /* or NULL */
    struct track *track;

    /* While rows are handed out. */
    size_t rows_given;
    const struct chunk *last_chunk;
    struct source *filler;
};

struct layout {
    struct host *host;
    struct pool *pool;
    struct map notes, owners, threads_by_hash;
    VEC(struct thread *) threads;
};

static uint64_t hash_ids(const char *pid, const char *tid, uint64_t seed)
{
    return hash_text(tid, hash_text(pid, seed));
}

/* The last note wins, except that a device's label is kept over "CPU". */
static void add_note(struct layout *layout, const struct note *note)
{
    const char *tid = text_starts(note->subject, "process_") ? "" : note->tid;
    struct map_slot *slot =
        map_claim(layout->pool, &layout->notes, hash_ids(note->pid, tid, hash_text(note->subject, 0)));
    if (!slot->pointer || !text_is(note->subject, "process_labels.labels") || !text_is(note->value, "CPU"))
        slot->pointer = (void *)note->value;
}

static const char *note_on(const struct layout *layout, const char *pid, const char *tid, const char *subject)
{
    const char *value = map_get_pointer(&layout->notes, hash_ids(pid, tid, hash_text(subject, 0)));
    return value ? value : "";
}

static int64_t sort_index_of(const char *text)
{
    wide_t index;
    return decimal_parse(str_of(text), 0, &index) ? (int64_t)MAX(INT64_MIN, MIN(index, INT64_MAX)) : 0;
}

static struct owner *find_owner(struct layout *layout, const char *pid, bool is_twin)
{
    struct map_slot *slot = map_claim(layout->pool, &layout->owners, hash_text(pid, is_twin));
    if (!slot->pointer) {
        struct owner *owner = NEW(layout->pool, struct owner);
        *owner = (struct owner){.pid = pid, .is_twin = is_twin};
        owner->sort_index = sort_index_of(note_on(layout, pid, "", "process_sort_index.sort_index"));
        slot->pointer = owner;
    }
    return slot->pointer;
}

static void add_source(struct layout *layout, struct source *source)
{
    struct map_slot *slot =
        map_claim(layout->pool, &layout->threads_by_hash, hash_ids(source->pid, source->tid, source->type));
    if (!slot->pointer) {
        struct thread *thread = NEW(layout->pool, struct thread);
        *thread =
            (struct thread){.owner = find_owner(layout, source->pid, false), .tid = source->tid, .type = source->type};
        VEC_PUSH(layout->pool, layout->threads, thread);
        slot->pointer = thread;
    }
    struct thread *thread = source->thread = slot->pointer;
    thread->row_count += source->row_count;
    thread->role_bits |= source->role_bits;
    /* While CUPTI reads counters, Kineto writes a range in place of each kernel. */
    unsigned device_bits = source->has_counters ? DEVICE_ROLE_BITS : 1U << ROLE_STREAM;
    thread->owner->has_streams |= source->type == SOURCE_THREAD && source->role_bits & device_bits;
}

static bool is_thread(const struct thread *thread)
{
    return thread->type == SOURCE_THREAD || thread->type == SOURCE_HOST_WORK;
}

/* Moves the host's work out of a device, and joins it with the other events of its thread unless those are a device's.
 */
static void settle_thread(struct layout *layout, struct thread *thread)
{
    const char *pid = thread->owner->pid;
    bool on_device = thread->owner->has_streams;
    if (is_thread(thread))
        thread->sort_index = sort_index_of(note_on(layout, pid, thread->tid, "thread_sort_index.sort_index"));
    if (on_device && (thread->type == SOURCE_HOST_WORK || thread->type == SOURCE_MEMORY))
        thread->owner = find_owner(layout, pid, true);
    if (thread->type != SOURCE_HOST_WORK)
        return;
    struct thread *rest = map_get_pointer(&layout->threads_by_hash, hash_ids(pid, thread->tid, SOURCE_THREAD));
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
    const struct thread *a = *(struct thread *const *)left, *b = *(struct thread *const *)right;
    if (a->owner != b->owner) {
        int order = COMPARE(a->owner->sort_index, b->owner->sort_index);
        order = order ? order : compare_ids(a->owner->pid, b->owner->pid);
        return order ? order : COMPARE(a->owner->is_twin, b->owner->is_twin);
    }
    int order = is_thread(a) && is_thread(b) ? COMPARE(a->sort_index, b->sort_index) : COMPARE(a->type, b->type);
    order = order ? order : compare_ids(a->tid, b->tid);
    return order ? order : COMPARE(a->type, b->type);
}

/* "Thread 7" for a number, and the id itself for a word. */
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

static void add_process(struct layout *layout, struct owner *owner)
{
    const char *name = note_on(layout, owner->pid, "", "process_name.name");
    const char *label = note_on(layout, owner->pid, "", "process_labels.labels");
    const char *exported = note_on(layout, owner->pid, "", "process_name.ridgeline_role");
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
        process->model = text_copy(layout->host->pool, str_of(note_on(layout, owner->pid, "", "process_name.model")));
    } else if (owner->has_streams) {
        property_add(layout->host->pool, &process->properties, str_of("id"), str_of(owner->pid));
    }
}

static enum role thread_role(const struct layout *layout, const struct thread *thread, const struct track *track)
{
    const char *exported = note_on(layout, thread->owner->pid, thread->tid, "thread_name.ridgeline_role");
    for (enum role role = 0; role < ROLE_COUNTER; role++)
        if (text_is(exported, role_name(role)))
            return role;
    if (thread->role_bits & 1U << ROLE_STREAM)
        return ROLE_STREAM;
    if (thread->owner->has_streams || (thread->role_bits & 1U << ROLE_NOTES && thread->type == SOURCE_THREAD))
        return ROLE_NOTES;
    return role_from_line_name(track->process->kind, track->name);
}

static void add_track(struct layout *layout, struct thread *thread)
{
    struct host *host = layout->host;
    struct owner *owner = thread->owner;
    if (!owner->process)
        add_process(layout, owner);
    if (is_thread(thread)) {
        struct str name = trimmed(note_on(layout, owner->pid, thread->tid, "thread_name.name"));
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

static void give_rows(const struct chunk *chunk, struct source *source)
{
    struct thread *thread = source->thread->merged_into ? source->thread->merged_into : source->thread;
    if (thread->last_chunk != chunk) {
        thread->last_chunk = chunk;
        thread->filler = source;
        source->next_row = thread->rows_given;
    }
    source->track = thread->track;
    source->filler = thread->filler;
    thread->rows_given += source->row_count;
}

void layout_tracks(struct assembly *assembly)
{
    struct layout layout = {.host = assembly->host, .pool = pool_new(assembly->scratch)};
    VEC_EACH (chunk, assembly->chunks)
        VEC_EACH (note, (*chunk)->notes)
            add_note(&layout, note);
    VEC_EACH (chunk, assembly->chunks)
        VEC_EACH (source, (*chunk)->sources)
            add_source(&layout, source);
    VEC_EACH (thread, layout.threads)
        settle_thread(&layout, *thread);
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
