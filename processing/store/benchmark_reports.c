#include "processing/store/benchmark_reports.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

#include "processing/base/sort.h"
#include "processing/io/mapping.h"
#include "processing/read/microbench/microbench.h"

enum { MAX_DEPTH = 4 };

struct search {
    struct pool *pool;
    report_list *reports;
    bool is_given;
    struct map seen; /* files and folders, by device and inode */
    size_t found;    /* reports, counting those that an earlier search added */
};

struct attempt {
    struct pool *pool;
    struct report report;
    bool must_be_report, is_report;
};

static void read_report(void *context)
{
    struct attempt *attempt = context;
    struct str bytes = mapping_open(attempt->pool, attempt->report.path);
    attempt->is_report = attempt->must_be_report || microbench_sniff(attempt->pool, bytes);
    if (attempt->is_report)
        microbench_read(attempt->pool, bytes, &attempt->report);
}

static const char *real_path_of(struct pool *pool, const char *path)
{
    char real[PATH_MAX];
    return realpath(path, real) ? text_copy(pool, str_of(real)) : path;
}

/* Returns whether the file gave measurements. */
static bool add_file(struct search *search, const char *path, bool must_be_report)
{
    const char *slash = strrchr(path, '/'), *real_path = real_path_of(search->pool, path);
    VEC_EACH (report, *search->reports)
        if (text_is(report->real_path, real_path)) {
            search->found++;
            return !report->failure;
        }
    struct attempt attempt = {.pool = pool_new(search->pool),
                              .report = {.path = path,
                                         .real_path = real_path,
                                         .name = slash ? slash + 1 : path,
                                         .is_given = search->is_given},
                              .must_be_report = must_be_report,
                              .is_report = must_be_report};
    struct error err;
    bool is_read = guard_run(read_report, &attempt, &err);
    if (!is_read && err.code == ERR_NO_MEMORY)
        fail_with(&err);
    if (!is_read) {
        attempt.report.failure = text_copy(search->pool, str_of(err.message));
        attempt.report.measurements.count = attempt.report.skipped_rows = 0;
    }
    if (!attempt.is_report) {
        pool_free(attempt.pool);
        return false;
    }
    VEC_PUSH(search->pool, *search->reports, attempt.report);
    search->found++;
    return is_read;
}

static bool may_be_report(const char *name)
{
    return text_ends_any_case(name, ".csv") || text_ends_any_case(name, ".tsv") || text_ends_any_case(name, ".jsonl") ||
           strcasecmp(name, "detailed.json") == 0;
}

static bool may_hold_reports(const char *name)
{
    return text_has_any_case(name, "microbench") || strcasecmp(name, "ceilings") == 0 ||
           strcasecmp(name, "results") == 0 || strcasecmp(name, "outputs") == 0;
}

static bool may_lead_to_reports(const char *name)
{
    return may_be_report(name) || may_hold_reports(name);
}

static void close_folder(void *object)
{
    if (*(DIR **)object)
        closedir(*(DIR **)object);
}

/* summary.csv comes before detailed.json, which says the same. */
static int compare_names(const void *a, const void *b)
{
    const char *x = *(const char *const *)a, *y = *(const char *const *)b;
    int order = text_ends_any_case(x, ".json") - text_ends_any_case(y, ".json");
    return order ? order : strcmp(x, y);
}

text_list list_folder(struct pool *pool, const char *path, bool (*is_wanted)(const char *name))
{
    struct pool *holder = pool_new(pool);
    DIR **folder = pool_defer(holder, sizeof(DIR *), close_folder);
    *folder = opendir(path);
    text_list names = {0};
    for (const struct dirent *entry; *folder && (entry = readdir(*folder));)
        if (*entry->d_name != '.' && (!is_wanted || is_wanted(entry->d_name)))
            VEC_PUSH(pool, names, text_copy(pool, str_of(entry->d_name)));
    pool_free(holder);
    VEC_SORT(names, compare_names);
    return names;
}

static bool is_first_visit(struct search *search, const char *path)
{
    struct stat status;
    size_t count = search->seen.count;
    return stat(path, &status) == 0 &&
           map_number(search->pool, &search->seen, hash_pair(status.st_dev, status.st_ino)) == count;
}

/* At depth 0, only the folders whose names suggest reports are entered. False if it was not read, or not anew. */
static bool add_folder(struct search *search, const char *folder, int depth)
{
    if (depth > MAX_DEPTH || !is_first_visit(search, folder))
        return false;
    bool has_summary = false;
    text_list names = list_folder(search->pool, folder, depth > 0 ? NULL : may_lead_to_reports);
    VEC_EACH (name, names) {
        const char *path =
            text_format(search->pool, "%s%s%s", folder, text_ends_any_case(folder, "/") ? "" : "/", *name);
        struct stat status;
        if (stat(path, &status) != 0)
            continue;
        if (S_ISDIR(status.st_mode))
            add_folder(search, path, depth + 1);
        else if (S_ISREG(status.st_mode) && may_be_report(*name) &&
                 !(has_summary && text_ends_any_case(*name, ".json")))
            has_summary |= add_file(search, path, strcasecmp(*name, "metrics_report.jsonl") == 0) &&
                           strcasecmp(*name, "summary.csv") == 0;
    }
    return true;
}

void reports_read_given(struct pool *pool, const char *path, report_list *reports)
{
    struct search search = {.pool = pool, .reports = reports, .is_given = true};
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        add_folder(&search, path, 1);
    else
        add_file(&search, path, true);
}

void reports_check_given(struct pool *pool, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        fail(ERR_IO, "--ceilings %s: %s", path, strerror(errno));
    if (!S_ISDIR(status.st_mode) && !S_ISREG(status.st_mode))
        fail(ERR_IO, "--ceilings %s: it is neither a file nor a folder", path);
    struct pool *scratch = pool_new(pool);
    report_list reports = {0};
    reports_read_given(scratch, path, &reports);
    VEC_EACH (report, reports)
        if (report->failure)
            fail(ERR_CORRUPT, "--ceilings %s: %s", report->path, report->failure);
    if (!reports.count)
        fail(ERR_NOT_FOUND,
             "--ceilings %s: no *.csv, *.tsv, *.jsonl or detailed.json there is a report of microbenchmarks", path);
    pool_free(scratch);
}

/* NULL above the top. `path` is absolute. */
static const char *folder_of(struct pool *pool, const char *path)
{
    const char *slash = strrchr(path, '/');
    return !slash || !slash[1] ? NULL : slash == path ? "/" : text_copy(pool, str_between(path, slash));
}

static bool is_below_run(const char *folder)
{
    const char *profile = strstr(folder, "/plugins/profile/");
    return (profile && !strchr(profile + strlen("/plugins/profile/"), '/')) ||
           text_ends_any_case(folder, "/plugins/profile") || text_ends_any_case(folder, "/plugins");
}

/* Whether the search goes on above `folder`: up to a path that was given, and out of RUN/plugins/profile/TIME. */
static bool may_climb(const char *folder, text_list real_roots)
{
    VEC_EACH (root, real_roots)
        if (text_starts(folder, *root) && folder[strlen(*root)] == '/')
            return true;
    return is_below_run(folder);
}

/* Whether `folder` is a root or below one, or the walk came through it on a link's way from a root to the file. */
static bool is_inside(struct pool *pool, const char *folder, const char *file, text_list roots, text_list real_roots)
{
    VEC_EACH (root, real_roots)
        if (text_starts(folder, *root) && (text_is(*root, "/") || strchr("/", folder[strlen(*root)])))
            return true;
    VEC_EACH (root, roots) {
        size_t size = strlen(*root);
        if (!size || !text_starts(file, *root) || (file[size - 1] != '/' && file[size] != '/'))
            continue;
        for (const char *slash = file + size; (slash = strchr(slash, '/')) && !strstr(file + size - 1, "/../"); slash++)
            if (text_is(real_path_of(pool, text_copy(pool, str_between(file, slash))), folder))
                return true;
    }
    return false;
}

/* A folder with a plain name serves every run beside it. One such as "microbench-old" is of some machine. */
static bool is_shared_place(struct pool *pool, const char *place)
{
    static const char *const names[] = {
        "microbench", "microbenchmark", "microbenchmarks", "accelerator-microbenchmarks",
        "ceilings",   "results",        "outputs"};
    const char *slash = strchr(place, '/');
    for (size_t i = 0; slash && i < COUNT_OF(names); i++)
        if (strcasecmp(text_copy(pool, str_between(place, slash)), names[i]) == 0)
            return true;
    return !slash;
}

void reports_read_beside(struct pool *pool, const struct session_version *session_version, text_list roots,
                         bool stays_inside, bool is_alone, report_list *reports)
{
    text_list real_roots = {0};
    VEC_EACH (root, roots)
        VEC_PUSH(pool, real_roots, real_path_of(pool, *root));
    struct search search = {.pool = pool, .reports = reports};
    for (size_t i = 0; i < session_version->file_count; i++) {
        /* A link to a profile counts where the link is. */
        const char *path = session_version->files[i].path, *slash = strrchr(path, '/');
        const char *folder = real_path_of(pool, slash ? text_copy(pool, str_between(path, slash + 1)) : ".");
        size_t before = search.found, first = reports->count;
        bool is_above_run = false;
        while (folder && (!stays_inside || is_inside(pool, folder, path, roots, real_roots)) &&
               add_folder(&search, folder, 0) && search.found == before && may_climb(folder, real_roots)) {
            is_above_run |= !is_below_run(folder);
            folder = folder_of(pool, folder);
        }
        for (size_t at = first; folder && is_above_run && at < reports->count; at++) {
            struct report *report = &reports->items[at];
            report->place = report->path + strlen(folder) + !text_is(folder, "/");
            report->is_shared = is_alone || is_shared_place(pool, report->place);
        }
    }
}

text_list folders_beside(struct pool *pool, const char *path, text_list roots, bool stays_inside)
{
    text_list real_roots = {0}, folders = {0};
    VEC_EACH (root, roots)
        VEC_PUSH(pool, real_roots, real_path_of(pool, *root));
    const char *slash = strrchr(path, '/');
    const char *folder = real_path_of(pool, slash ? text_copy(pool, str_between(path, slash + 1)) : ".");
    while (folder && (!stays_inside || is_inside(pool, folder, path, roots, real_roots))) {
        VEC_PUSH(pool, folders, folder);
        folder = may_climb(folder, real_roots) ? folder_of(pool, folder) : NULL;
    }
    return folders;
}
