#include "processing/read/load.h"

#include "processing/base/system.h"
#include "processing/io/compressed_copy.h"
#include "processing/io/inflate.h"
#include "processing/io/mapping.h"
#include "processing/model/finish/finish.h"
#include "processing/model/stored/host_codec.h"
#include "processing/read/file_names.h"
#include "processing/read/formats.h"
#include "processing/read/hlo/hlo.h"
#include "processing/read/power/counters.h"

enum { HEAD_BYTES = 4096, COMPRESSED_HEAD_BYTES = 160 << 10 }; /* zstd decompresses 128 KiB at a time. */
/* Reading a file of this size leaves tens of megabytes of freed heap. Smaller loads leave theirs for the next. */
enum { TRIM_FROM_BYTES = 256 << 20 };

static void inflate_and_read(const struct format *format, struct host *host, struct inflater *inflater, struct str head)
{
    struct str whole = inflate_rest(host->pool, inflater, head);
    if (format->reads_in_place)
        host->unpacked = whole;
    format->read(host, whole);
    if (inflater_state(inflater) != INFLATE_DONE && !host_is_partial(host))
        diagnose(&host->diagnostics, inflater_state(inflater) == INFLATE_CUT ? DIAG_CUT_SHORT : DIAG_DAMAGED, 1,
                 whole.size);
}

static void diagnose_unmatched(struct pool *scratch, struct host *host, const char *role, const char *marker,
                               uint32_t trait)
{
    if (!marker)
        return;
    VEC_EACH (track, host->tracks)
        if ((*track)->stats.traits & trait)
            return;
    diagnose(&host->diagnostics, DIAG_MARKER_UNMATCHED, 1, NO_OFFSET);
    diagnose_detail(&host->diagnostics, DIAG_MARKER_UNMATCHED,
                    str_of(text_format(scratch, "Nothing matches the %s marker \"%s\".", role,
                                       text_shorten(scratch, marker, 200))));
}

struct file_start {
    const struct format *format;
    struct str head;
    struct inflater *inflater; /* what has decompressed the head, if the format leaves decompressing to its caller */
};

static struct file_start read_start(struct pool *scratch, struct str file)
{
    if (file.size == 0)
        fail(ERR_CORRUPT, "it is empty. The profiler may still be writing it, or gave up on a capture over 2 GiB");
    struct str head = {file.data, MIN(file.size, HEAD_BYTES)};
    struct inflater *inflater = inflate_is_compressed(file) ? inflater_new(scratch, file) : NULL;
    if (inflater) {
        char *text = pool_alloc(scratch, HEAD_BYTES, 1);
        head = (struct str){text, inflater_read(inflater, text, HEAD_BYTES)};
        if (head.size == 0)
            fail(ERR_CORRUPT, "it is compressed, and is empty, cut short or damaged at its very start");
    }
    const struct format *format = format_to_try(head);
    if (!format)
        fail(ERR_NOT_A_PROFILE, "it is neither an XSpace nor trace JSON");
    return (struct file_start){format, head, format->inflates ? NULL : inflater};
}

struct host *load_host(struct pool *pool, struct str file, struct load_options options)
{
    struct host *host = host_new(pool, options.progress);
    struct markers markers = options.markers;
    host->will_be_drawn = options.will_be_drawn;
    host->labels->markers = markers_copy(pool, markers);
    struct pool *scratch = pool_new(pool);
    struct file_start start = read_start(scratch, file);
    if (start.inflater)
        inflate_and_read(start.format, host, start.inflater, start.head);
    else
        start.format->read(host, file);
    power_mark_counters(host);
    diagnose_unmatched(scratch, host, "step", markers.step, NAMED_STEP_BIT);
    diagnose_unmatched(scratch, host, "input", markers.input, NAMED_INPUT_BIT);
    pool_free(scratch);
    if (file.size >= TRIM_FROM_BYTES)
        system_heap_trim();
    return host;
}

static void code_unpacked(struct archive *archive, struct host *host)
{
    if (!codec_pass_below(&archive->codec, host->unpacked.size > 0, 2))
        return;
    if (archive_is_reading(archive)) {
        host->unpacked = mapping_of_compressed(host->pool, compressed_copy_read(archive));
        return;
    }
    mapping_fetch_all(mapping_find_lazy(host->unpacked.data), NULL);
    compressed_copy_write(archive, host->unpacked);
}

void store_host(struct archive *archive, const struct host *host, struct track *const *computed, size_t computed_count)
{
    const struct format *format = formats;
    while (!text_is(format->name, host->reader->format))
        format++;
    code_unpacked(archive, (struct host *)host);
    host_code(archive, (struct host *)host, computed, computed_count);
    format->code(archive, (struct host *)host, (struct str){0});
}

struct host *load_stored_host(struct archive *archive, struct str file, struct markers markers)
{
    struct pool *pool = archive->codec.pool;
    struct host *host = host_new(pool, NULL);
    host->labels->markers = markers_copy(pool, markers);
    const struct mapping *lazy = mapping_find_lazy(file.data);
    mapping_fetch_parts(lazy, &(struct str){file.data, HEAD_BYTES}, 1);
    if (inflate_is_compressed(file))
        mapping_fetch_parts(lazy, &(struct str){file.data, COMPRESSED_HEAD_BYTES}, 1);
    struct file_start start = read_start(archive->scratch, file);
    code_unpacked(archive, host);
    host_code(archive, host, NULL, 0);
    start.format->code(archive, host, host->unpacked.size ? host->unpacked : file);
    archive_read_arrays(archive);
    host->parse_program = hlo_parse;
    power_mark_counters(host);
    return host;
}

static void read_no_arguments(const struct host *host, struct event_ref event, struct pool *scratch, argument_fn *visit,
                              void *context)
{
    (void)host, (void)event, (void)scratch, (void)visit, (void)context;
}

struct host *load_empty_host(struct pool *pool)
{
    static const struct reader reader = {.format = "hlo", .read_arguments = read_no_arguments};
    struct host *host = host_new(pool, NULL);
    host->reader = &reader;
    host_finish(host, NULL, 0);
    return host;
}

static uint64_t identity_of(const struct program_source *source)
{
    return hash_text(source->name, hash_text(source->id, hash_text(source->stage, 0)));
}

/* The folder is left out, because a file may be a link to one of another name in another place. */
static uint64_t report_key(const char *name, enum buffer_report report)
{
    struct str stem = name_program_stem(name);
    return hash_bytes(stem.data, stem.size, report);
}

static void add_program_file(struct pool *scratch, struct host *host, const struct program_file *file,
                             const struct map *reports, struct map *known)
{
    struct program_source source = name_program(host->pool, file->name);
    size_t count = known->count;
    if (map_number(scratch, known, identity_of(&source)) < count)
        return;
    source.path = text_copy(host->pool, str_of(file->real_path));
    source.stamp = file->version.stamp;
    source.bytes.size = (size_t)file->version.size_bytes;
    for (enum buffer_report report = 0; report < BUFFER_REPORT_COUNT; report++) {
        const struct program_file *found = map_get_pointer(reports, report_key(file->name, report));
        source.report_paths[report] = found ? text_copy(host->pool, str_of(found->real_path)) : NULL;
    }
    VEC_PUSH(host->pool, host->programs, source);
}

void load_program_files(struct host *host, program_files files)
{
    struct pool *scratch = pool_new(host->pool);
    struct map known = {0}, reports = {0};
    VEC_EACH (source, host->programs)
        map_number(scratch, &known, identity_of(source));
    VEC_EACH (file, files) {
        enum buffer_report report = name_buffer_report(file->name);
        if (report < BUFFER_REPORT_COUNT && !map_get(&reports, report_key(file->name, report)))
            map_claim(scratch, &reports, report_key(file->name, report))->pointer = file;
    }
    /* Where a dump has both forms of a stage, the proto comes first and is read, since it holds its own buffers. */
    for (int wants_text = 0; wants_text <= 1; wants_text++)
        VEC_EACH (file, files)
            if (name_is_program_proto(file->name) != wants_text &&
                name_buffer_report(file->name) == BUFFER_REPORT_COUNT)
                add_program_file(scratch, host, file, &reports, &known);
    host->parse_program = hlo_parse;
    pool_free(scratch);
}
