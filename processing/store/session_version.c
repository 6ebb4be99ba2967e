#include "processing/store/session_version.h"

#include <inttypes.h>

#include "processing/base/shared.h"
#include "processing/io/build_id.h"
#include "processing/io/path.h"
#include "processing/store/dumps/batch_logs.h"
#include "processing/store/host_cache.h"
#include "processing/store/settings_files.h"

enum { REMEMBERED_VERSIONS = 64, KEYS_PER_VERSION = 3 };

struct remembered_version {
    struct shared shared;
    struct session_version version;
};

static struct lru_cache remembered = LRU_CACHE(REMEMBERED_VERSIONS * KEYS_PER_VERSION, 0);

static struct session_programs examine_programs(struct pool *pool, const struct catalog_session *session)
{
    struct session_programs programs = {.has_no_capture = session->hosts.items[0].file->is_program};
    VEC_EACH (file, session->programs) {
        struct file_version version = file_version_of((*file)->real_path);
        if (!version.stamp)
            continue;
        VEC_PUSH(pool, programs.files, (struct program_file){(*file)->name, (*file)->real_path, version});
        programs.stamp = hash_text((*file)->id, hash_pair(programs.stamp, version.stamp));
    }
    return programs;
}

static struct session_markers choose_markers(struct pool *pool, const struct catalog_session *session,
                                             struct marker_sources sources)
{
    struct markers configured = markers_override(
        settings_files_read_markers(pool, session->hosts.items[0].file->path, sources.roots), sources.flags);
    configured.batches = batch_logs_read(pool, session->hosts.items[0].file->path, sources.roots);
    struct markers names = markers_without_auto(markers_override(configured, sources.request));
    uint64_t hash = markers_hash(names);
    return (struct session_markers){names, hash, hash != markers_hash(markers_without_auto(configured))};
}

const struct session_version *session_version_new(struct pool *pool, const struct catalog_session *session,
                                                  struct marker_sources sources)
{
    struct session_version *version = NEW(pool, struct session_version);
    *version = (struct session_version){.session_id = session->id,
                                        .session_name = session->name,
                                        .files = NEW_ARRAY(pool, struct host_file, session->hosts.count),
                                        .programs = examine_programs(pool, session),
                                        .markers = choose_markers(pool, session, sources)};
    /* Browsers cache versioned replies for good, so another build of the program must give other tags. */
    uint64_t hash = hash_text(session->id, hash_text(session->name, build_id_by_stamp()));
    VEC_EACH (host, session->hosts) {
        const struct catalog_file *file = host->file;
        struct file_version now = file_version_of(file->real_path);
        uint64_t stamp = now.stamp
                             ? now.stamp ^ version->programs.stamp ^ version->markers.hash
                             : host_cache_last_stamp(host_file_key(file->real_path, host->part), version->markers.hash);
        version->files[version->file_count++] = (struct host_file){
            .host_name = host->name,
            .host_id = host->id,
            .file_name = host->part ? host->name : file->name,
            .note = file->note,
            .capture = file->capture ? file->capture->name : session->name,
            .path = file->path,
            .real_path = file->real_path,
            .stamp = stamp,
            .version = now,
            .size_bytes = (now.stamp ? now.size_bytes : file->size_bytes) / (int64_t)MAX(file->host_names.count, 1),
            .part = host->part,
            .programs = &version->programs,
            .markers = &version->markers,
        };
        hash = hash_text(file->id, hash_pair(hash, stamp) + (file->note != NULL));
    }
    version->lost_files = session->lost_files;
    VEC_EACH (lost, session->lost_files)
        hash = hash_text(lost->path, hash_text(lost->reason, hash));
    version->tag = text_format(pool, "%016" PRIx64, hash);
    return version;
}

text_list session_version_one_path_per_folder(struct pool *pool, const struct session_version *version)
{
    text_list paths = {0};
    struct map folders = {0};
    for (size_t i = 0; i < version->file_count; i++) {
        struct str folder = path_folder(version->files[i].path);
        if (map_number(pool, &folders, hash_bytes(folder.data, folder.size, 0)) == paths.count)
            VEC_PUSH(pool, paths, version->files[i].path);
    }
    return paths;
}

void session_version_fail_as_changed(const struct session_version *version)
{
    fail(ERR_CHANGED,
         "version: the files or the markers of \"%s\" have changed. Ask `timeline` for the new version, or reload the "
         "page",
         version->session_name);
}

static uint64_t cache_key(const char *tag, const char *key, struct markers requested)
{
    return hash_text(key, hash_text(tag, markers_hash(requested)));
}

const struct session_version *session_version_recall(struct pool *pool, const char *tag, const char *key,
                                                     struct markers requested)
{
    const struct remembered_version *found = lru_cache_get(&remembered, pool, cache_key(tag, key, requested));
    return found ? &found->version : NULL;
}

static void copy_text(struct pool *pool, const char **text)
{
    if (*text)
        *text = text_copy(pool, str_of(*text));
}

void session_version_copy(struct pool *pool, const struct session_version *from, struct session_version *to)
{
    *to = *from;
    copy_text(pool, &to->session_id);
    copy_text(pool, &to->session_name);
    copy_text(pool, &to->tag);
    to->markers.names = markers_copy(pool, from->markers.names);
    to->files = NEW_ARRAY(pool, struct host_file, from->file_count);
    for (size_t i = 0; i < from->file_count; i++) {
        struct host_file *file = &to->files[i];
        *file = from->files[i];
        file->programs = &to->programs;
        file->markers = &to->markers;
        const char **texts[] = {&file->host_name, &file->file_name, &file->note,   &file->path,
                                &file->real_path, &file->capture,   &file->host_id};
        for (size_t j = 0; j < COUNT_OF(texts); j++)
            copy_text(pool, texts[j]);
    }
    to->lost_files = (skip_list){0};
    VEC_EACH (lost, from->lost_files) {
        VEC_PUSH(pool, to->lost_files, *lost);
        copy_text(pool, &VEC_LAST(to->lost_files).path);
        copy_text(pool, &VEC_LAST(to->lost_files).reason);
    }
    to->programs.files = (program_files){0};
    VEC_EACH (file, from->programs.files) {
        VEC_PUSH(pool, to->programs.files, *file);
        copy_text(pool, &VEC_LAST(to->programs.files).name);
        copy_text(pool, &VEC_LAST(to->programs.files).real_path);
    }
}

void session_version_remember(struct pool *pool, const struct session_version *version, const char *key,
                              struct markers requested)
{
    if (session_version_recall(pool, version->tag, key, requested))
        return;
    struct remembered_version *copy = SHARED_NEW(pool, struct remembered_version);
    session_version_copy(copy->shared.pool, version, &copy->version);
    const char *keys[KEYS_PER_VERSION] = {version->session_name, version->session_id, key};
    for (size_t i = 0; i < KEYS_PER_VERSION; i++)
        lru_cache_add(&remembered, pool, cache_key(version->tag, keys[i], requested), &copy->shared, 0);
}

void session_version_forget_all(void)
{
    lru_cache_clear(&remembered);
}
