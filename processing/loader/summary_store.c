#include "processing/loader/summary_store.h"

#include "processing/loader/summary_contents.h"
#include "processing/store/blob_store.h"
#include "processing/store/host_provider.h"

#define BLOB_KIND "summary"

bool summary_store_has(struct pool *pool, const struct host_file *file)
{
    return blob_store_folder() && file_info(blob_path(pool, file, BLOB_KIND)).type != FILE_MISSING;
}

struct summary_lookup {
    struct pool *pool, *scratch;
    const struct host_file *file;
    bool ignores_stored;
    const char *path; /* of the blob */
    uint64_t source_hash;
    struct str bytes; /* of a new summary */
    struct stored_summary result;
};

static void open_stored(void *context)
{
    struct summary_lookup *lookup = context;
    lookup->result.summary = summary_open(lookup->pool, lookup->scratch, lookup->path, lookup->source_hash);
    blob_note_use(lookup->path);
}

static void write_summary(void *context, struct pool *host_pool, const struct host *host)
{
    struct summary_lookup *lookup = context;
    lookup->bytes = summary_write(lookup->scratch, aggregator_for_whole_host(host_pool, host),
                                  (struct summary_plan){.types = summary_contents, .source = lookup->source_hash});
}

static struct str summarize(struct summary_lookup *lookup)
{
    struct host_provider *provider =
        host_provider_new(lookup->scratch, (struct host_provider_options){.files = lookup->file});
    host_provider_visit(provider, 0, write_summary, lookup);
    if (host_provider_was_overwritten(provider))
        fail(ERR_CHANGED, "it changed while it was read");
    return lookup->bytes;
}

/* Writes the blob and opens it, so that its bytes need not stay in memory. Returns NULL, or why that did not work. */
static const char *save(struct summary_lookup *lookup, struct str bytes, bool was_current)
{
    if (!blob_store_folder())
        return "there is no cache, since neither XDG_CACHE_HOME nor HOME is set. Give --index-dir";
    if (!was_current || !host_file_is_current(lookup->file))
        return text_format(lookup->pool, "%s is still changing", lookup->file->path);
    struct error err;
    int error_number = blob_write(lookup->scratch, lookup->path, &bytes, 1);
    if (!error_number && guard_run(open_stored, lookup, &err))
        return NULL;
    return text_format(lookup->pool, "%s cannot be written: %s. Give another --index-dir", blob_store_folder(),
                       error_number ? strerror(error_number) : err.message);
}

static void find_or_build(void *context)
{
    struct summary_lookup *lookup = context;
    lookup->path = blob_store_folder() ? blob_path(lookup->scratch, lookup->file, BLOB_KIND) : NULL;
    lookup->source_hash = blob_source_hash(lookup->file);
    bool is_current = lookup->source_hash && host_file_is_current(lookup->file);
    struct error err;
    if (lookup->path && is_current && !lookup->ignores_stored && guard_run(open_stored, lookup, &err))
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
static struct stored_summary look_up(struct pool *pool, const struct host_file *file, bool ignores_stored)
{
    struct summary_lookup lookup = {
        .pool = pool, .scratch = pool_new(pool), .file = file, .ignores_stored = ignores_stored};
    struct error err;
    bool is_done = guard_run(find_or_build, &lookup, &err);
    pool_free(lookup.scratch);
    if (!is_done)
        fail_with(&err);
    return lookup.result;
}

struct stored_summary summary_store_get(struct pool *pool, const struct host_file *file)
{
    return look_up(pool, file, false);
}

struct stored_summary summary_store_rebuild(struct pool *pool, const struct host_file *file)
{
    return look_up(pool, file, true);
}
