/* index.c - the command `ridgeline index`. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "processing/base/sort.h"
#include "processing/base/system.h"
#include "processing/io/remote.h"
#include "processing/loader/indexer.h"
#include "processing/store/blob_store.h"
#include "processing/store/catalog_cache.h"
#include "processing/store/session_version.h"
#include "server/cli/commands.h"

typedef VEC(struct indexed_host) host_list;

static int compare_paths(const void *a, const void *b)
{
    const struct indexed_host *x = a, *y = b;
    int order = strcmp(x->file->real_path, y->file->real_path);
    return order ? order : COMPARE(x->file->part, y->file->part);
}

/* Lists the hosts in an order that is the same on every machine, so that shards neither overlap nor leave a host out.
 */
static host_list list_hosts(struct pool *pool, const struct options *options)
{
    const struct catalog *catalog = catalog_cache_rescan(pool);
    host_list hosts = {0};
    struct map seen = {0};
    struct marker_sources sources = {.flags = options->marker_flags, .roots.paths = options->paths};
    VEC_EACH (session, catalog->sessions) {
        const struct session_version *version = session_version_new(pool, *session, sources);
        for (size_t i = 0; !version->programs.has_no_capture && i < version->file_count; i++)
            if (map_number(pool, &seen, host_file_key(version->files[i].real_path, version->files[i].part)) ==
                hosts.count)
                VEC_PUSH(pool, hosts, (struct indexed_host){.file = &version->files[i]});
    }
    if (hosts.count == 0)
        fail(ERR_NOT_FOUND, "%s",
             catalog->sessions.count ? "there are only compiled programs, which need no index"
                                     : catalog_explain_empty(pool, catalog));
    sort_items(hosts.items, hosts.count, sizeof *hosts.items, compare_paths);
    return hosts;
}

static const char *absolute(struct pool *pool, const char *path)
{
    char here[PATH_MAX];
    return *path == '/' || path_is_remote(path) || !getcwd(here, sizeof here) ? path
                                                                              : text_format(pool, "%s/%s", here, path);
}

/* Ray is driven from Python, which runs this program again for each shard. */
static _Noreturn void hand_to_ray(struct pool *pool, const struct options *options, size_t host_count)
{
    char *program = pool_alloc(pool, PATH_MAX, 1);
    if (!realpath(SYSTEM_OWN_EXECUTABLE, program))
        fail(ERR_IO, "--ray: this program's own file cannot be found: %s", strerror(errno));
    const char *python = getenv("RIDGELINE_PYTHON"); // NOLINT(concurrency-mt-unsafe)
    python = python && *python ? python : "python3";
    const char *head[] = {python,
                          "-c",
                          "import sys\n"
                          "sys.path = [folder for folder in sys.path if folder]  # not the current one\n"
                          "import importlib.util as u, runpy\n"
                          "if not (u.find_spec('ridgeline') and u.find_spec('ray')):\n"
                          "    sys.exit(f'ridgeline: --ray needs the Python package: {sys.executable} -m pip install "
                          "\"ridgeline[ray]\"')\n"
                          "runpy.run_module('ridgeline._ray', run_name='__main__')",
                          options->ray_address,
                          program,
                          absolute(pool, options->index_folder),
                          text_format(pool, "%zu", host_count),
                          options->has_memory_limit ? text_format(pool, "%zu", options->memory_limit_bytes) : ""};
    text_list words = {0};
    for (size_t i = 0; i < COUNT_OF(head); i++)
        VEC_PUSH(pool, words, head[i]);
    if (options->marker_flags.step)
        VEC_PUSH(pool, words, text_format(pool, "--step-marker=%s", options->marker_flags.step));
    if (options->marker_flags.input)
        VEC_PUSH(pool, words, text_format(pool, "--input-marker=%s", options->marker_flags.input));
    VEC_EACH (path, options->paths)
        VEC_PUSH(pool, words, absolute(pool, *path));
    VEC_PUSH(pool, words, NULL);
    execvp(python, (char *const *)words.items);
    fail(ERR_IO, "--ray needs Python, and %s cannot be run: %s. Set RIDGELINE_PYTHON", python, strerror(errno));
}

static void print_outcome(struct pool *pool, host_list hosts)
{
    size_t written = 0, fresh = 0;
    struct buffer out = {.pool = pool};
    json_open(&out, NULL, '{');
    json_add_text(&out, "index_dir", blob_store_folder() ? text_clean(pool, str_of(blob_store_folder())) : NULL);
    json_open(&out, "failed", '[');
    VEC_EACH (host, hosts) {
        const char *path = host->file->path;
        const char *cause = host->error_message ? host->error_message : host->stored.unsaved_reason;
        written += !cause && host->stored.is_new;
        fresh += !cause && !host->stored.is_new;
        if (!cause)
            continue;
        json_open(&out, NULL, '{');
        json_add_text(&out, "path", text_clean(pool, str_of(path)));
        json_add_text(&out, "code", error_code_name(host->error_message ? host->error_code : ERR_IO));
        json_add_text(&out, "message", text_clean(pool, str_of(cause)));
        json_close(&out, '}');
    }
    json_close(&out, ']');
    json_add_integer(&out, "hosts", (int64_t)hosts.count);
    json_add_integer(&out, "written", (int64_t)written);
    json_add_integer(&out, "fresh", (int64_t)fresh);
    json_close(&out, '}');
    print_reply(&(struct request){.pool = pool, .body = out});
}

void command_index(struct pool *pool, const struct options *options)
{
    host_list all = list_hosts(pool, options), hosts = {0};
    if (options->ray_address)
        hand_to_ray(pool, options, all.count);
    for (size_t i = options->shard; i < all.count; i += MAX(options->shard_count, 1))
        VEC_PUSH(pool, hosts, all.items[i]);
    VEC_EACH (host, hosts)
        host->wants_index = true;
    atomic_size_t done = 0;
    index_hosts(pool, hosts.items, hosts.count, (struct indexer_options){.done = &done, .logs_progress = true});
    print_outcome(pool, hosts);
    size_t failed = 0;
    const struct indexed_host *first = NULL;
    VEC_EACH (host, hosts)
        if ((host->error_message || host->stored.unsaved_reason) && !failed++)
            first = host;
    if (first)
        fail(ERR_IO, "%zu of %zu hosts have no summary. %s: %s", failed, hosts.count, first->file->path,
             first->error_message ? first->error_message : first->stored.unsaved_reason);
}
