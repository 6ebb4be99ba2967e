#include "processing/model/host.h"

#include <assert.h>

#include "processing/semantics/host/collector_loss.h"

struct host *host_new(struct pool *pool, _Atomic(float) *progress)
{
    struct host *host = NEW(pool, struct host);
    host->pool = pool;
    host->progress = progress ? progress : pool_small(pool, sizeof *progress);
    host->labels = label_table_new(pool);
    return host;
}

struct process *host_add_process(struct host *host, struct str name)
{
    struct process *process = NEW(host->pool, struct process);
    process->name = text_clean(host->pool, name);
    process->kind = process_kind_from_name(process->name);
    process->is_device = process_kind_is_device(process->kind);
    process->is_auxiliary = process->kind == PROCESS_SPARSE_CORE;
    process->model = "";
    process->number = (uint32_t)host->processes.count;
    VEC_PUSH(host->pool, host->processes, process);
    return process;
}

void process_set_is_device(struct process *process, bool is_device)
{
    process->is_device = is_device;
    process->kind = is_device ? device_kind_from_name(process->name) : PROCESS_HOST;
}

struct track *host_add_track(struct host *host, struct process *process, struct str name, enum role role)
{
    struct track *track = NEW(host->pool, struct track);
    track->name = text_clean(host->pool, name);
    track->process = process;
    track->label_table = host->labels;
    track->role = role;
    track->pool = host->pool;
    track->number = (uint32_t)host->tracks.count;
    VEC_PUSH(host->pool, host->tracks, track);
    return track;
}

void property_add(struct pool *pool, property_list *list, struct str key, struct str value)
{
    enum { MAX_PROPERTIES = 256 };
    const char *clean_key = text_clean(pool, key);
    if (value.size && list->count < MAX_PROPERTIES && !*property_get(list, clean_key))
        VEC_PUSH(pool, *list, (struct property){clean_key, text_clean(pool, value)});
}

const char *property_get(const property_list *list, const char *key)
{
    VEC_EACH (property, *list)
        if (text_is(property->key, key))
            return property->value;
    return "";
}

void host_add_collector_message(struct host *host, struct str message)
{
    enum { MAX_MESSAGE_BYTES = 400 };
    const char *text = text_clean(host->pool, (struct str){message.data, MIN(message.size, MAX_MESSAGE_BYTES)});
    diagnose(&host->diagnostics, DIAG_COLLECTOR_MESSAGE, 1, NO_OFFSET);
    diagnose_detail(&host->diagnostics, DIAG_COLLECTOR_MESSAGE, str_of(text));
    host->lost_device_events |= collector_message_reports_loss(text);
}

void host_diagnose_event(struct host *host, enum diagnostic_code code, struct event_ref event)
{
    const struct track *track = event.track;
    diagnose(&host->diagnostics, code, 1,
             track_has_file_offsets(track) ? track_file_offset(track, event.index) : NO_OFFSET);
    if (host->diagnostics.by_code[code].count > DIAGNOSTIC_OFFSETS)
        return;
    const char *name = text_shorten(host->pool, track_label(track, event.index)->name, 60);
    diagnose_detail(&host->diagnostics, code, str_of(text_format(host->pool, "“%s”", name)));
}

static void *group_tracks(struct pool *pool, const void *context)
{
    const struct host *host = context;
    struct map *by_process = NEW(pool, struct map);
    VEC_EACH (track, host->tracks) {
        track_vec *list = map_get_pointer(by_process, (uintptr_t)(*track)->process);
        if (!list) {
            list = NEW(pool, track_vec);
            map_claim(pool, by_process, (uintptr_t)(*track)->process)->pointer = list;
        }
        VEC_PUSH(pool, *list, *track);
    }
    return by_process;
}

track_vec process_tracks(const struct host *host, const struct process *process)
{
    const track_vec *list = map_get_pointer(host_memoize(host, group_tracks), (uintptr_t)process);
    return list ? *list : (track_vec){0};
}

const struct track *process_track(const struct host *host, const struct process *process, enum role role)
{
    track_vec tracks = process_tracks(host, process);
    VEC_EACH (track, tracks)
        if ((*track)->role == role)
            return *track;
    return NULL;
}

void host_fail_as_overwritten(const struct host *host)
{
    atomic_store(&((struct host *)host)->is_overwritten, true);
    fail(ERR_CHANGED, "a file of the session was overwritten while it was open. Ask again");
}

bool host_is_partial(const struct host *host)
{
    return diagnostics_show_loss(&host->diagnostics);
}

const void *host_memoize(const struct host *host, void *(*build)(struct pool *, const void *))
{
    struct host_memo_slot *slot = ((struct host *)host)->cache;
    for (;; slot++) {
        assert(slot < host->cache + HOST_MEMO_SLOTS);
        uintptr_t key = atomic_load(&slot->key);
        if (key == 0 && atomic_compare_exchange_strong(&slot->key, &key, (uintptr_t)build))
            break;
        if (key == (uintptr_t)build)
            break;
    }
    return lazy_get(&slot->lazy, host->pool, build, host);
}
