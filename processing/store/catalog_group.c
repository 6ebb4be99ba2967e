/* Turns the candidates of one folder into sessions: which are profiles, which repeat another file, and which are later
 * captures of the same worker. */
#include <strings.h>

#include "processing/base/sort.h"
#include "processing/read/formats.h"
#include "processing/store/catalog_internal.h"

/* NULL for a profile. What has a profile's name and no better explanation is kept, so that its reader can say what is
 * wrong with it. */
static const char *reason_to_skip(struct pool *pool, const struct catalog_file *file)
{
    bool is_claimed = file->is_explicit || name_is_xplane(file->name);
    switch (file->sniff.content) {
    case CONTENT_FORMAT:
    case CONTENT_TRACE:
        return NULL;
    case CONTENT_UNDECIDED:
        if (is_claimed || strcasestr(file->name, "trace"))
            return NULL;
        return "No trace event is near its start. If it is a trace, give its own path or put \"trace\" in its name.";
    case CONTENT_OTHER_JSON:
        return "It is JSON but not a trace: it has no \"traceEvents\" and no events with \"ph\".";
    case CONTENT_FOREIGN:
        return file->sniff.what;
    case CONTENT_UNKNOWN:
        return name_is_xplane(file->name) ? NULL : "It is neither an XSpace nor trace JSON.";
    case CONTENT_EMPTY:
        return name_is_xplane(file->name) ? "It is empty. The profiler leaves an empty XSpace when a capture passes "
                                            "2 GiB: record fewer steps."
                                          : "It is empty.";
    case CONTENT_UNREADABLE:
        break;
    }
    return text_format(pool, "It cannot be read: %s.", strerror(file->sniff.error_number));
}

static const char *format_of(const struct catalog_file *file)
{
    if (file->sniff.format)
        return file->sniff.format->name;
    return file->sniff.content != CONTENT_TRACE && name_is_xplane(file->name) ? "xplane" : "trace";
}

static bool is_xplane(const struct catalog_file *file)
{
    return text_is(format_of(file), "xplane");
}

static bool is_compressed(const struct catalog_file *file)
{
    return name_without_compression(file->name).size < strlen(file->name);
}

/* JAX writes this beside the host's own files when asked for a link to Perfetto. */
static bool is_perfetto_copy(const struct catalog_file *file)
{
    return strcasecmp(file->stem, "perfetto_trace") == 0;
}

static bool is_pytorch(const struct catalog_file *file)
{
    return file->sniff.is_kineto || strcasestr(file->name, ".pt.trace.");
}

/* The profiles of a folder, indexed by what makes one of them stand for another. */
struct originals {
    struct map xplanes_by_stem, empty_xplanes_by_stem, plain_by_name, by_real_path;
    const struct catalog_file *from_jax;
};

static void index_original(struct pool *pool, struct originals *originals, struct catalog_file *file)
{
    if (is_xplane(file))
        map_claim(pool, &originals->xplanes_by_stem, hash_text(file->stem, 0))->pointer = file;
    if (!is_compressed(file))
        map_claim(pool, &originals->plain_by_name, hash_text(file->name, 0))->pointer = file;
    struct map_slot *slot = map_claim(pool, &originals->by_real_path, hash_text(file->real_path, 0));
    if (!slot->value || !file->is_link)
        slot->pointer = file;
    if (!is_perfetto_copy(file) && (is_xplane(file) || (strcasestr(file->name, ".trace.json") && !is_pytorch(file))))
        originals->from_jax = file;
}

/* The file that holds the same capture as `file` and is read instead, or NULL. */
static const struct catalog_file *original_of(const struct originals *originals, const struct catalog_file *file)
{
    struct str plain = name_without_compression(file->name);
    const struct catalog_file *candidates[] = {
        is_xplane(file) ? NULL : map_get_pointer(&originals->xplanes_by_stem, hash_text(file->stem, 0)),
        map_get_pointer(&originals->plain_by_name, hash_bytes(plain.data, plain.size, 0)),
        map_get_pointer(&originals->by_real_path, hash_text(file->real_path, 0)),
        is_perfetto_copy(file) ? originals->from_jax : NULL,
    };
    for (size_t i = 0; i < COUNT_OF(candidates); i++)
        if (candidates[i] && candidates[i] != file)
            return candidates[i];
    return NULL;
}

static file_list choose_profiles(struct catalog *catalog, struct pool *scratch, const struct folder *folder)
{
    struct originals originals = {0};
    file_list profiles = {0}, chosen = {0};
    VEC_EACH (item, folder->files) {
        struct catalog_file *file = *item;
        const char *reason = reason_to_skip(scratch, file);
        if (reason) {
            catalog_skip(catalog, file->path, reason);
            if (file->sniff.content == CONTENT_EMPTY && name_is_xplane(file->name))
                map_claim(scratch, &originals.empty_xplanes_by_stem, hash_text(file->stem, 0))->pointer = file;
        } else {
            index_original(scratch, &originals, file);
            VEC_PUSH(scratch, profiles, file);
        }
    }
    VEC_EACH (item, profiles) {
        struct catalog_file *file = *item;
        const struct catalog_file *original = original_of(&originals, file);
        if (original) {
            catalog_skip(catalog, file->path,
                         text_format(scratch, "%s holds the same capture and is read instead.", original->name));
            continue;
        }
        const struct catalog_file *empty = map_get_pointer(&originals.empty_xplanes_by_stem, hash_text(file->stem, 0));
        if (empty)
            file->note = text_format(catalog->pool,
                                     "%s is empty, which happens when a capture passes 2 GiB, so %s is shown instead.",
                                     empty->name, file->name);
        file->format = format_of(file);
        VEC_PUSH(scratch, chosen, file);
        map_claim(catalog->pool, &catalog->files_by_id, hash_text(file->id, 0))->pointer = file;
    }
    return chosen;
}

/* Files without a rank are one worker's if their names say so, or if one process wrote them. Containers give the same
 * process id to different workers, so a number in the name, as in "worker3", keeps those apart. */
static uint64_t worker_of(struct pool *pool, struct map *workers_by_clue, const struct catalog_file *file)
{
    if (file->sniff.rank != NO_NUMBER)
        return hash_pair(1, (uint64_t)file->sniff.rank);
    if (!is_pytorch(file))
        return hash_text(file->name, 2);
    uint64_t by_name = hash_pair(3, name_worker(file->stem)), by_process = by_name;
    if (file->sniff.pid != NO_NUMBER)
        by_process = hash_pair(hash_pair(4, (uint64_t)file->sniff.pid), name_numbered_roles(file->stem));
    uint64_t worker = map_get(workers_by_clue, by_name);
    worker = worker ? worker : map_get(workers_by_clue, by_process);
    worker = worker ? worker : by_name | 1; /* a map cannot hold 0 */
    map_claim(pool, workers_by_clue, by_name)->value = worker;
    map_claim(pool, workers_by_clue, by_process)->value = worker;
    return worker;
}

static int compare_by_capture_time(const void *left, const void *right)
{
    const struct catalog_file *a = *(struct catalog_file *const *)left, *b = *(struct catalog_file *const *)right;
    struct str a_time = name_timestamp(a->stem), b_time = name_timestamp(b->stem);
    int order =
        a_time.size == b_time.size ? memcmp(a_time.data, b_time.data, a_time.size) : COMPARE(a_time.size, b_time.size);
    order = order ? order : text_compare_natural(a->name, b->name);
    return order ? order : strcmp(a->name, b->name);
}

static void add_key(struct catalog *catalog, const char *key, struct catalog_session *session)
{
    map_claim(catalog->pool, &catalog->sessions_by_key, hash_text(key, 0))->pointer = session;
}

/* A capture answers to an id made from its first file, and the first capture to the folder's id as well, so that links
 * hold when a folder gains a second capture or loses an old one. */
static void add_session(struct catalog *catalog, const struct folder *folder, file_list files, size_t number,
                        size_t count)
{
    struct pool *pool = catalog->pool;
    struct catalog_session *session = NEW(pool, struct catalog_session);
    const struct catalog_file *first = files.items[0];
    const char *folder_id = catalog_id(pool, "folder", folder->real_path);
    const char *capture_id = catalog_id(pool, "capture", first->id);
    session->id = count == 1 ? folder_id : capture_id;
    if (files.count == 1 && (count > 1 || first->is_explicit) && !catalog_is_program(first))
        session->name = text_format(pool, "%s/%s", folder->name, first->stem);
    else if (count > 1)
        session->name = text_format(pool, "%s (capture %zu)", folder->name, number + 1);
    else
        session->name = text_copy(pool, str_of(folder->name));
    catalog_fill_session(pool, session, files);
    VEC_PUSH(pool, catalog->sessions, session);
    add_key(catalog, capture_id, session);
    if (number == 0)
        add_key(catalog, folder_id, session);
}

/* PyTorch puts one capture after another in a folder. Any other folder is one capture. */
static void note_losses(struct catalog *catalog, struct pool *scratch, const struct folder *folder, bool has_profiles)
{
    struct pool *pool = catalog->pool;
    VEC_EACH (item, folder->files) {
        const struct catalog_file *file = *item;
        const char *reason = reason_to_skip(scratch, file);
        bool is_alone = is_pytorch(file) && folder->files.count > 1 && name_timestamp(file->stem).size;
        if (!reason || !(is_pytorch(file) || name_is_xplane(file->name)) || (has_profiles && !is_alone))
            continue;
        VEC_PUSH(pool, catalog->losses,
                 (struct catalog_loss){is_alone ? text_format(pool, "%s/%s", folder->name, file->stem)
                                                : text_copy(pool, str_of(folder->name)),
                                       text_format(pool, "%s: %s", file->name, reason), file->modified_s});
        has_profiles = true;
    }
}

void catalog_group(struct catalog *catalog, struct pool *scratch, const struct folder *folder)
{
    file_list profiles = choose_profiles(catalog, scratch, folder);
    note_losses(catalog, scratch, folder, profiles.count > 0);
    VEC_EACH (program, folder->programs) {
        (*program)->format = "hlo";
        (*program)->programs = folder->programs;
        map_claim(catalog->pool, &catalog->files_by_id, hash_text((*program)->id, 0))->pointer = *program;
    }
    VEC_EACH (file, profiles)
        (*file)->programs = folder->programs;
    if (!profiles.count && folder->programs.count)
        VEC_PUSH(scratch, profiles, folder->programs.items[0]);
    if (!profiles.count)
        VEC_EACH (skip, folder->by_products)
            catalog_skip(catalog, skip->path, skip->reason);

    VEC_SORT(profiles, compare_by_capture_time);
    struct map counts_by_worker = {0}, workers_by_clue = {0};
    VEC(file_list) captures = {0};
    VEC_EACH (file, profiles) {
        uint64_t worker = worker_of(scratch, &workers_by_clue, *file);
        size_t number = map_claim(scratch, &counts_by_worker, worker)->value++;
        while (number >= captures.count)
            VEC_PUSH(scratch, captures, (file_list){0});
        VEC_PUSH(scratch, captures.items[number], *file);
    }
    for (size_t i = 0; i < captures.count; i++)
        add_session(catalog, folder, captures.items[i], i, captures.count);
}
