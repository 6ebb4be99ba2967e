#include "processing/store/catalog_scan.h"

#include "processing/base/sort.h"
#include "processing/base/threads/parallel.h"
#include "processing/io/file.h"
#include "processing/io/path.h"
#include "processing/io/remote.h"
#include "processing/read/file_names.h"
#include "processing/read/framing.h"
#include "processing/store/catalog_dumps.h"
#include "processing/store/catalog_group.h"
#include "processing/store/lost_files.h"

void catalog_check_path(const char *path, bool must_exist)
{
    if (path_is_remote(path)) {
        if (!remote_probe(path) && must_exist)
            fail(ERR_NOT_FOUND, "%s: the bucket has no such object, and none below that path", path);
        return;
    }
    struct file_info info = file_info(path);
    if (info.type != FILE_MISSING)
        return;
    path_refuse_url(path);
    if (must_exist)
        fail(ERR_NOT_FOUND, "%s: %s", path, strerror(info.error_number));
}

/* A look into an object in a bucket takes several requests, one after another. So when a scan finds more than a few
 * hundred new objects, they are provisional: each counts as unchecked, and is taken by its name where the name is
 * enough to group it. loader/damage_check.h checks them on request. */
enum { MOST_OBJECTS_CHECKED = 256, REQUESTS_AT_ONCE = 48 };

struct sniff_task {
    struct pool *scratch;
    file_list files;
};

static void sniff_one(void *context, size_t index, unsigned worker)
{
    (void)worker;
    struct sniff_task *task = context;
    struct catalog_file *file = task->files.items[index];
    file->sniff = sniff_file(task->scratch, file->real_path);
    file->sniff.damage =
        file->is_provisional ? DAMAGE_UNCHECKED : framing_check(file->real_path, file->size_bytes, file->sniff);
}

static uint64_t stem_key(const struct catalog_file *file)
{
    struct str folder = path_folder(file->real_path);
    return hash_text(file->stem, hash_bytes(folder.data, folder.size, 0));
}

/* Makes the objects provisional, and returns those that must still be looked into. A trace beside the XSpace of its
 * name is skipped whatever it holds. */
static file_list take_by_name(struct pool *scratch, file_list objects, const struct map *xspace_stems)
{
    file_list unknown = {0};
    VEC_EACH (item, objects) {
        struct catalog_file *file = *item;
        file->is_provisional = true;
        if (file->size_bytes > 0 && map_get(xspace_stems, stem_key(file)) &&
            (name_is_xplane(file->name) || name_is_chrome_trace(file->name)))
            file->sniff = (struct sniff){
                .content = CONTENT_UNDECIDED, .damage = DAMAGE_UNCHECKED, .rank = NO_NUMBER, .pid = NO_NUMBER};
        else
            VEC_PUSH(scratch, unknown, file);
    }
    return unknown;
}

/* What `previous` found is kept for the files that have not changed. */
static void sniff_folders(struct catalog *catalog, struct pool *scratch, catalog_folders folders,
                          const struct catalog *previous)
{
    file_list local = {0}, objects = {0};
    struct map xspace_stems = {0};
    VEC_EACH (folder, folders)
        VEC_EACH (item, (*folder)->files) {
            struct catalog_file *file = *item;
            uint64_t key = hash_text(file->real_path, file->stamp);
            const struct catalog_file *known = previous ? map_get_pointer(&previous->sniffed, key) : NULL;
            /* An unreadable file is tried again, because a change of its permissions does not change its stamp. */
            bool is_known = known && known->sniff.content != CONTENT_UNREADABLE;
            bool is_remote = path_is_remote(file->real_path);
            if (is_known) {
                file->sniff = known->sniff;
                file->is_provisional = known->is_provisional;
            }
            if (is_remote && file->size_bytes > 0 && name_is_xplane(file->name))
                map_claim(scratch, &xspace_stems, stem_key(file))->value = 1;
            if (is_remote && !is_known)
                VEC_PUSH(scratch, objects, file);
            else if (!is_known)
                VEC_PUSH(scratch, local, file);
            map_claim(catalog->pool, &catalog->sniffed, key)->pointer = file;
        }
    parallel_for(local.count, sniff_one, &(struct sniff_task){scratch, local});
    if (objects.count > MOST_OBJECTS_CHECKED)
        objects = take_by_name(scratch, objects, &xspace_stems);
    parallel_for_waits(objects.count, REQUESTS_AT_ONCE, sniff_one, &(struct sniff_task){scratch, objects});
}

static int compare_sessions(const void *left, const void *right)
{
    const struct catalog_session *a = *(struct catalog_session *const *)left;
    const struct catalog_session *b = *(struct catalog_session *const *)right;
    int order = COMPARE(b->modified_s, a->modified_s);
    order = order ? order : text_compare_natural(a->name, b->name);
    return order ? order : strcmp(a->id, b->id);
}

static int compare_skips(const void *a, const void *b)
{
    return strcmp(((const struct catalog_skip *)a)->path, ((const struct catalog_skip *)b)->path);
}

const struct catalog *catalog_scan(struct pool *pool, const char *const *paths, size_t path_count,
                                   const struct catalog *previous)
{
    struct catalog *catalog = NEW(pool, struct catalog);
    *catalog = (struct catalog){.pool = pool, .paths = paths, .path_count = path_count};
    struct pool *scratch = pool_new(pool);
    for (size_t i = 0; i < path_count; i++)
        if (path_is_remote(paths[i]))
            remote_list_tree(paths[i]);
    catalog_folders folders = catalog_walk(catalog, scratch);
    sniff_folders(catalog, scratch, folders, previous);
    VEC_EACH (folder, folders) {
        struct pool *folder_scratch = pool_new(scratch);
        catalog_group(catalog, folder_scratch, *folder);
        pool_free(folder_scratch);
    }
    catalog_assign_dumps(catalog, scratch);
    pool_free(scratch);

    struct map names = {0};
    VEC_EACH (session, catalog->sessions) {
        (*session)->name = catalog_unique_name(pool, &names, (*session)->name);
        struct map_slot *slot = map_claim(pool, &catalog->sessions_by_key, hash_text((*session)->name, 0));
        if (!slot->value)
            slot->pointer = *session;
    }
    VEC_SORT(catalog->sessions, compare_sessions);
    VEC_SORT(catalog->skipped, compare_skips);
    lost_files_assign(catalog);
    return catalog;
}
