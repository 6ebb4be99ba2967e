/* Finds the candidates under the given paths. Each folder is read once, under its own name if it can be reached without
 * a link: links wait until everything else is done. */
#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>

#include "processing/base/sort.h"
#include "processing/base/system.h"
#include "processing/store/catalog_internal.h"

struct place {
    const char *path, *real_path;
    const char *root_name; /* the last part of the path that was given */
    const char *relative;  /* from that path; "" for itself */
};

struct entry {
    const char *name;
    unsigned char type;
};

typedef VEC(struct entry) entry_list;

struct walk {
    struct catalog *catalog;
    struct pool *scratch;
    VEC(struct place) waiting, linked;
    struct map visited, folders_by_path, files_seen;
    folder_list folders;
};

static const char *path_join(struct pool *pool, const char *folder, const char *name)
{
    return text_format(pool, "%s%s%s", folder, !*folder || text_ends_any_case(folder, "/") ? "" : "/", name);
}

static const char *path_last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash && slash[1] ? slash + 1 : path;
}

static const char *path_resolve(struct pool *pool, const char *path)
{
    char resolved[PATH_MAX];
    return realpath(path, resolved) ? text_copy(pool, str_of(resolved)) : NULL;
}

static void skip_unreadable(struct walk *walk, const char *path, int error_number)
{
    catalog_skip(walk->catalog, path, text_format(walk->scratch, "It cannot be read: %s.", strerror(error_number)));
}

/* XProf's name for the run: the path from the log directory without "plugins/profile". */
static const char *session_name(struct walk *walk, const struct place *place)
{
    static const char infix[] = "/plugins/profile/";
    bool needs_root = walk->catalog->path_count > 1 || text_is(place->root_name, "plugins");
    const char *path = needs_root ? path_join(walk->scratch, place->root_name, place->relative) : place->relative;
    char *name = text_format(walk->scratch, "/%s/", path), *found = strstr(name, infix);
    if (found) {
        const char *rest = found + strlen(infix);
        memmove(found + 1, rest, strlen(rest) + 1);
    }
    name += strspn(name, "/");
    size_t size = strlen(name);
    while (size && name[size - 1] == '/')
        size--;
    return text_clean(walk->scratch, size ? (struct str){name, size} : str_of(place->root_name));
}

static struct folder *folder_at(struct walk *walk, const struct place *place)
{
    uint64_t key = hash_text(place->real_path, 0);
    struct folder *folder = map_get_pointer(&walk->folders_by_path, key);
    if (!folder) {
        folder = NEW(walk->scratch, struct folder);
        *folder =
            (struct folder){.path = place->path, .real_path = place->real_path, .name = session_name(walk, place)};
        VEC_PUSH(walk->scratch, walk->folders, folder);
        map_claim(walk->scratch, &walk->folders_by_path, key)->pointer = folder;
    }
    return folder;
}

static void add_candidate(struct walk *walk, const struct place *place, const char *name, const struct stat *status,
                          bool is_link, bool is_explicit)
{
    struct pool *pool = walk->catalog->pool;
    const char *own_path = path_join(pool, place->real_path, name);
    const char *target = is_link ? path_resolve(pool, own_path) : NULL;
    struct catalog_file *file = NEW(pool, struct catalog_file);
    *file = (struct catalog_file){
        .id = catalog_id(pool, "file", own_path),
        .name = path_last_part(own_path),
        .path = path_join(pool, place->path, name),
        .real_path = target ? target : own_path,
        .stem = text_clean(pool, name_stem(name)),
        .size_bytes = status->st_size,
        .modified_s = status->st_mtime,
        .stamp = system_file_stamp(status),
        .is_link = is_link,
        .is_explicit = is_explicit,
    };
    struct folder *folder = folder_at(walk, place);
    if (name_is_program(name))
        VEC_PUSH(pool, folder->programs, file);
    else
        VEC_PUSH(walk->scratch, folder->files, file);
}

static void see_file(struct walk *walk, const struct place *place, const char *name, bool is_explicit)
{
    const char *by_product = name_by_product(name), *reason = by_product ? by_product : name_foreign_format(name);
    bool is_wanted = is_explicit || name_is_candidate(name) || name_is_program(name);
    if (!is_wanted && !reason)
        return;
    size_t seen = walk->files_seen.count;
    if (map_number(walk->scratch, &walk->files_seen, hash_text(name, hash_text(place->real_path, 0))) < seen)
        return;

    const char *path = path_join(walk->scratch, place->path, name);
    struct stat status;
    bool is_link = lstat(path, &status) == 0 ? S_ISLNK(status.st_mode) : true;
    if (by_product && !is_wanted) {
        struct folder *folder = folder_at(walk, place);
        VEC_PUSH(walk->scratch, folder->by_products, (struct catalog_skip){path, reason});
    } else if (reason) {
        catalog_skip(walk->catalog, path, reason);
    } else if (is_link && stat(path, &status)) {
        skip_unreadable(walk, path, errno);
    } else if (!S_ISREG(status.st_mode)) {
        catalog_skip(walk->catalog, path, "It is not a regular file. Save its contents to one.");
    } else {
        add_candidate(walk, place, name, &status, is_link, is_explicit);
    }
}

static void close_directory(void *object)
{
    DIR **directory = object;
    if (*directory)
        closedir(*directory);
}

static int compare_entries(const void *a, const void *b)
{
    return strcmp(((const struct entry *)a)->name, ((const struct entry *)b)->name);
}

/* In order of name, so that the result does not depend on the file system. */
static entry_list list_directory(struct walk *walk, struct pool *pool, const struct place *place)
{
    entry_list entries = {0};
    DIR **directory = pool_defer(pool, sizeof(DIR *), close_directory);
    *directory = opendir(place->real_path);
    if (!*directory) {
        skip_unreadable(walk, place->path, errno);
        return entries;
    }
    for (const struct dirent *found; (found = readdir(*directory));) {
        const char *name = found->d_name;
        if (!text_is(name, ".") && !text_is(name, "..") && !text_is(name, ".git") && !text_is(name, "node_modules"))
            VEC_PUSH(pool, entries, (struct entry){text_copy(pool, str_of(name)), found->d_type});
    }
    VEC_SORT(entries, compare_entries);
    return entries;
}

static void see_entry(struct walk *walk, struct pool *pool, const struct place *place, struct entry entry)
{
    struct stat status;
    if (entry.type == DT_UNKNOWN && lstat(path_join(pool, place->real_path, entry.name), &status) == 0)
        entry.type = IFTODT(status.st_mode);
    bool is_linked_folder = entry.type == DT_LNK && stat(path_join(pool, place->real_path, entry.name), &status) == 0 &&
                            S_ISDIR(status.st_mode);
    if (entry.type != DT_DIR && !is_linked_folder) {
        see_file(walk, place, entry.name, false);
        return;
    }
    struct place child = {
        .path = path_join(walk->scratch, place->path, entry.name),
        .real_path = path_join(walk->scratch, place->real_path, entry.name),
        .root_name = place->root_name,
        .relative = path_join(walk->scratch, place->relative, entry.name),
    };
    if (!is_linked_folder)
        VEC_PUSH(walk->scratch, walk->waiting, child);
    else if ((child.real_path = path_resolve(walk->scratch, child.real_path)))
        VEC_PUSH(walk->scratch, walk->linked, child);
}

static void walk_tree(struct walk *walk, struct place top)
{
    walk->waiting.count = 0;
    VEC_PUSH(walk->scratch, walk->waiting, top);
    for (size_t i = 0; i < walk->waiting.count; i++) {
        struct place place = walk->waiting.items[i];
        size_t seen = walk->visited.count;
        if (map_number(walk->scratch, &walk->visited, hash_text(place.real_path, 0)) < seen)
            continue;
        struct pool *pool = pool_new(walk->scratch);
        entry_list entries = list_directory(walk, pool, &place);
        VEC_EACH (entry, entries)
            see_entry(walk, pool, &place, *entry);
        pool_free(pool);
    }
}

static struct place place_given(struct walk *walk, const char *path)
{
    const char *real_path = path_resolve(walk->scratch, *path ? path : ".");
    return (struct place){path, real_path, real_path ? path_last_part(real_path) : "", ""};
}

static bool is_directory(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static void see_given_file(struct walk *walk, const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    struct place place = place_given(walk, text_copy(walk->scratch, str_between(path, name)));
    if (place.real_path)
        see_file(walk, &place, name, true);
    else
        skip_unreadable(walk, path, errno);
}

folder_list catalog_walk(struct catalog *catalog, struct pool *scratch)
{
    struct walk walk = {.catalog = catalog, .scratch = scratch};
    VEC(struct place) roots = {0};
    for (size_t i = 0; i < catalog->path_count; i++) {
        const char *path = catalog->paths[i];
        if (is_directory(path))
            VEC_PUSH(scratch, roots, place_given(&walk, path));
        else
            see_given_file(&walk, path);
    }
    VEC_EACH (root, roots)
        if (root->real_path)
            walk_tree(&walk, *root);
    for (size_t i = 0; i < walk.linked.count; i++)
        walk_tree(&walk, walk.linked.items[i]);
    return walk.folders;
}
