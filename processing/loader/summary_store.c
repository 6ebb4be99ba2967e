#include "processing/loader/summary_store.h"

#include "processing/base/budget.h"
#include "processing/io/remote.h"
#include "processing/loader/summary_contents.h"
#include "processing/read/file_names.h"
#include "processing/store/blob_store.h"
#include "processing/store/host_cache.h"
#include "processing/store/host_provider.h"

/* A host that takes more than this share of the memory limit is not loaded again behind the requests' backs. */
enum { LIMIT_SHARES = 8 };

static const char *summary_path(struct pool *pool, const struct host_file *file, bool is_preview)
{
    return blob_path(pool, file, is_preview ? "preview" : "summary");
}

bool summary_store_has(struct pool *pool, const struct host_file *file)
{
    return blob_store_folder() && file_info(summary_path(pool, file, false)).type != FILE_MISSING;
}

struct summary_lookup {
    const struct host_file *file;
    bool ignores_stored, accepts_preview, retains_host;
    struct pool *pool, *scratch;
    uint64_t source_hash;
    struct stored_summary result;
};

static void open_stored(void *context)
{
    struct summary_lookup *lookup = context;
    const char *path = summary_path(lookup->scratch, lookup->file, lookup->result.is_preview);
    lookup->result.summary = summary_open(lookup->pool, lookup->scratch, path, lookup->source_hash);
    blob_note_use(path);
}

static bool find_stored(struct summary_lookup *lookup, bool is_preview)
{
    struct error err;
    lookup->result.is_preview = is_preview;
    return guard_run(open_stored, lookup, &err);
}

/* A plain XSpace on disk is indexed in place. Any other file would have to be fetched, decompressed or parsed again. */
static bool is_quick_to_load(const struct host_file *file, const struct host *host)
{
    bool is_plain_xspace =
        name_is_xplane(file->real_path) && name_without_compression(file->real_path).size == strlen(file->real_path);
    return !path_is_remote(file->real_path) && (is_plain_xspace || host->is_from_index);
}

static bool can_finish_later(const struct summary_lookup *lookup, struct host_loan loan)
{
    if (host_cache_peak_bytes(loan.entry) > budget_limit_bytes() / LIMIT_SHARES)
        return false;
    return is_quick_to_load(lookup->file, loan.host) || (lookup->retains_host && host_retention_has_room());
}

static struct str summarize(struct summary_lookup *lookup)
{
    struct host_provider *provider =
        host_provider_new(lookup->scratch, (struct host_provider_options){.files = lookup->file});
    struct host_loan loan = host_provider_lend(provider, 0, lookup->retains_host ? RETAIN_IF_ROOM : RETAIN_NEVER);
    lookup->result.is_preview = lookup->accepts_preview && can_finish_later(lookup, loan);
    struct summary_plan plan = {.types = lookup->result.is_preview ? preview_contents : summary_contents,
                                .source = lookup->source_hash};
    struct str bytes = summary_write(lookup->scratch, aggregator_for_whole_host(loan.pool, loan.host), plan);
    pool_free(loan.pool);
    /* A host that was in memory already has grown by all that was derived from it. */
    if (!host_retention_has_room())
        host_cache_drop(lookup->file);
    if (host_provider_was_overwritten(provider))
        fail(ERR_CHANGED, "it changed while it was read");
    return bytes;
}

/* Writes the blob and opens it, so that its bytes need not stay in memory. Returns NULL, or why that did not work. */
static const char *save(struct summary_lookup *lookup, struct str bytes, bool was_current)
{
    if (!blob_store_folder())
        return "there is no cache, since neither XDG_CACHE_HOME nor HOME is set. Give --index-dir";
    if (!was_current || !host_file_is_current(lookup->file))
        return text_format(lookup->pool, "%s is still changing", lookup->file->path);
    struct error err;
    const char *path = summary_path(lookup->scratch, lookup->file, lookup->result.is_preview);
    int error_number = blob_write(lookup->scratch, path, &bytes, 1);
    if (!error_number && guard_run(open_stored, lookup, &err))
        return NULL;
    return text_format(lookup->pool, "%s cannot be written: %s. Give another --index-dir", blob_store_folder(),
                       error_number ? strerror(error_number) : err.message);
}

static void find_or_build(void *context)
{
    struct summary_lookup *lookup = context;
    lookup->source_hash = blob_source_hash(lookup->file);
    bool is_current = lookup->source_hash && host_file_is_current(lookup->file);
    if (blob_store_folder() && is_current && !lookup->ignores_stored &&
        (find_stored(lookup, false) || (lookup->accepts_preview && find_stored(lookup, true))))
        return;
    struct str bytes = summarize(lookup);
    lookup->result.is_new = true;
    lookup->result.unsaved_reason = save(lookup, bytes, is_current);
    if (lookup->result.unsaved_reason) {
        bytes.data = memcpy(pool_alloc(lookup->pool, bytes.size, 1), bytes.data, bytes.size);
        lookup->result.summary = summary_in_memory(lookup->pool, bytes);
    }
}

/* The scratch pool is freed after a failure too, because callers go on to other hosts with the same `pool`. */
static struct stored_summary look_up(struct pool *pool, struct summary_lookup lookup)
{
    lookup.pool = pool;
    lookup.scratch = pool_new(pool);
    struct error err;
    bool is_done = guard_run(find_or_build, &lookup, &err);
    pool_free(lookup.scratch);
    if (!is_done)
        fail_with(&err);
    return lookup.result;
}

struct stored_summary summary_store_get(struct pool *pool, const struct host_file *file)
{
    return look_up(pool, (struct summary_lookup){.file = file});
}

struct stored_summary summary_store_get_preview(struct pool *pool, const struct host_file *file, bool retains_host)
{
    return look_up(pool, (struct summary_lookup){.file = file, .accepts_preview = true, .retains_host = retains_host});
}

struct stored_summary summary_store_rebuild(struct pool *pool, const struct host_file *file)
{
    return look_up(pool, (struct summary_lookup){.file = file, .ignores_stored = true});
}
