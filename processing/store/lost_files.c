#include "processing/store/lost_files.h"

#include "processing/io/file.h"
#include "processing/io/path.h"
#include "processing/read/file_names.h"

/* What the paths of some hosts' files have in common with their neighbours. Each key includes the folder. */
struct host_file_index {
    struct map folders, stems, patterns, workers;
};

struct file_keys {
    uint64_t folder, stem;
    uint64_t pattern; /* of the name without its digits, so that rank0.json and rank12.json agree */
    uint64_t worker;
};

static struct file_keys file_keys_of(struct pool *pool, const char *path)
{
    struct str folder = path_folder(path);
    const char *name = path + folder.size, *stem = text_copy(pool, name_stem(name));
    struct file_keys keys = {.folder = hash_bytes(folder.data, folder.size, 0)};
    keys.stem = hash_text(stem, keys.folder);
    keys.worker = hash_pair(keys.folder, name_worker(stem));
    keys.pattern = keys.folder;
    for (const char *at = stem; *at; at++)
        keys.pattern = is_digit(*at) ? keys.pattern : hash_pair(keys.pattern, (unsigned char)*at);
    return keys;
}

static void index_session(struct pool *pool, struct host_file_index *index, const struct catalog_session *session)
{
    VEC_EACH (host, session->hosts) {
        struct file_keys keys = file_keys_of(pool, host->file->path);
        map_claim(pool, &index->folders, keys.folder)->value = 1;
        map_claim(pool, &index->stems, keys.stem)->value = 1;
        map_claim(pool, &index->patterns, keys.pattern)->value = 1;
        map_claim(pool, &index->workers, keys.worker)->value = 1;
    }
}

static bool is_named_like_host(const struct host_file_index *index, const char *path, struct file_keys keys)
{
    const char *name = path_name(path);
    return name_is_xplane(name) || name_is_chrome_trace(name) || name_is_pytorch_trace(name) ||
           map_get(&index->patterns, keys.pattern);
}

/* Any JSON file may lie beside a capture, even the empty file into which this program's output is redirected. A file
 * is therefore lost only if its name is that of a profile. */
static bool is_lost(struct pool *pool, const struct host_file_index *index, const char *path, struct file_keys keys)
{
    const char *name = path_name(path);
    /* A trace beside the XSpace of the same name is a copy, but only the XSpace is sure to hold every event. */
    bool is_copy = (map_get(&index->stems, keys.stem) && !name_is_xplane(name)) ||
                   stem_is_perfetto_copy(text_copy(pool, name_stem(name)));
    bool is_profile = is_named_like_host(index, path, keys);
    if (!name_is_candidate(name) || is_copy || !(is_profile || name_mentions_trace(name)))
        return false;
    if (file_info(path).type != FILE_REGULAR)
        return true;
    enum content content = sniff_file(pool, path).content;
    return content == CONTENT_EMPTY || content == CONTENT_UNREADABLE || content == CONTENT_UNKNOWN ||
           (is_profile && (content == CONTENT_OTHER_JSON || content == CONTENT_UNDECIDED));
}

static const char *loss_sentence(struct pool *pool, const struct catalog_skip *skip)
{
    return text_format(pool, "%s was skipped. %s", text_clean(pool, str_of(skip->path)), skip->reason);
}

/* PyTorch writes a worker's captures side by side, each with its time in the name. If the hosts include that worker
 * already, the file belongs to another capture. */
static bool is_of_indexed_hosts(struct pool *pool, const struct host_file_index *index, const char *path,
                                struct file_keys keys)
{
    bool has_time = name_timestamp(text_copy(pool, name_stem(path_name(path)))).size > 0;
    return map_get(&index->folders, keys.folder) && !(has_time && map_get(&index->workers, keys.worker));
}

/* The skipped files of one folder, as a linked list. */
struct folder_skip {
    const struct catalog_skip *skip;
    struct file_keys keys;
    const struct folder_skip *next;
};

void lost_files_assign(struct catalog *catalog)
{
    struct pool *scratch = pool_new(catalog->pool);
    for (size_t i = catalog->skipped.count; i-- > 0;) {
        struct folder_skip *entry = NEW(catalog->pool, struct folder_skip);
        entry->skip = &catalog->skipped.items[i];
        entry->keys = file_keys_of(scratch, entry->skip->path);
        struct map_slot *slot = map_claim(catalog->pool, &catalog->skips_by_folder, entry->keys.folder);
        entry->next = slot->pointer;
        slot->pointer = entry;
    }
    VEC_EACH (session, catalog->sessions) {
        const struct catalog_file *first = (*session)->hosts.items[0].file;
        const struct folder_skip *entry =
            map_get_pointer(&catalog->skips_by_folder, file_keys_of(scratch, first->path).folder);
        if (!entry || first->is_program)
            continue;
        struct pool *pool = pool_new(scratch);
        struct host_file_index index = {0};
        index_session(pool, &index, *session);
        /* A host is not missing if another file of its name stands in for the lost one. */
        for (; entry; entry = entry->next)
            if (!map_get(&index.stems, entry->keys.stem) &&
                is_named_like_host(&index, entry->skip->path, entry->keys) &&
                is_of_indexed_hosts(pool, &index, entry->skip->path, entry->keys) &&
                is_lost(pool, &index, entry->skip->path, entry->keys))
                VEC_PUSH(catalog->pool, (*session)->lost_files, *entry->skip);
        pool_free(pool);
    }
    pool_free(scratch);
}

text_list lost_files_of_session(struct pool *pool, const struct catalog *catalog, const struct catalog_session *session)
{
    struct pool *scratch = pool_new(pool);
    struct host_file_index index = {0};
    text_list sentences = {0};
    index_session(scratch, &index, session);
    struct map visited = {0};
    VEC_EACH (host, session->hosts) {
        uint64_t folder = file_keys_of(scratch, host->file->path).folder;
        if (map_claim(scratch, &visited, folder)->value++)
            continue;
        for (const struct folder_skip *entry = map_get_pointer(&catalog->skips_by_folder, folder); entry;
             entry = entry->next)
            if (is_of_indexed_hosts(scratch, &index, entry->skip->path, entry->keys) &&
                is_lost(scratch, &index, entry->skip->path, entry->keys))
                VEC_PUSH(pool, sentences, loss_sentence(pool, entry->skip));
    }
    pool_free(scratch);
    return sentences;
}

text_list lost_files_without_session(struct pool *pool, const struct catalog *catalog)
{
    struct pool *scratch = pool_new(pool);
    struct host_file_index index = {0};
    text_list sentences = {0};
    VEC_EACH (session, catalog->sessions)
        if (!(*session)->hosts.items[0].file->is_program)
            index_session(scratch, &index, *session);
    VEC_EACH (skip, catalog->skipped) {
        struct file_keys keys = file_keys_of(scratch, skip->path);
        if (file_info(skip->path).type == FILE_FOLDER ||
            (!is_of_indexed_hosts(scratch, &index, skip->path, keys) && is_lost(scratch, &index, skip->path, keys)))
            VEC_PUSH(pool, sentences, loss_sentence(pool, skip));
    }
    pool_free(scratch);
    return sentences;
}
