#include "processing/aggregate/summary.h"

#include <zstd.h>

#include "processing/io/file.h"

static const char magic[8] = {'R', 'I', 'D', 'G', 'S', 'U', 'M', '\n'};

enum { FORMAT_VERSION = 2, ZSTD_LEVEL = 1, MAX_SUMMARY_BYTES = 1 << 30 };

struct summary_section {
    uint64_t name, offset, size, plain_size, checksum;
};

/* Numbers are in the machine's byte order. Only the sections in use are written, and their zstd frames follow them. */
struct summary_header {
    char magic[8];
    uint64_t checksum; /* of the rest of the header */
    uint64_t version, source, section_count;
    struct summary_section sections[MAX_AGGREGATES];
};

struct summary {
    const char *path; /* NULL for a summary that is held in `bytes` */
    struct str bytes;
    atomic_bool is_discarded;
    struct summary_header header;
};

static size_t header_size(size_t section_count)
{
    return offsetof(struct summary_header, sections) + section_count * sizeof(struct summary_section);
}

static uint64_t header_checksum(const struct summary_header *header)
{
    size_t from = offsetof(struct summary_header, version);
    return hash_bytes((const char *)header + from, header_size(header->section_count) - from, 0);
}

static void free_compressor(void *object)
{
    ZSTD_freeCCtx(*(ZSTD_CCtx **)object);
}

static struct summary_section add_section(struct buffer *out, ZSTD_CCtx *compressor, const char *name, struct str plain)
{
    if (plain.size > MAX_SUMMARY_BYTES)
        fail(ERR_LIMIT, "its summary would pass 1 GiB. Open it with --no-index");
    size_t room = ZSTD_compressBound(plain.size);
    char *frame = buffer_room(out, room);
    size_t size = compressor ? ZSTD_compressCCtx(compressor, frame, room, plain.data, plain.size, ZSTD_LEVEL) : 0;
    if (!compressor || ZSTD_isError(size))
        fail(ERR_NO_MEMORY, "there is no memory to compress a summary");
    out->size += size;
    return (struct summary_section){hash_text(name, 0), out->size - size, size, plain.size, hash_bytes(frame, size, 0)};
}

struct str summary_write(struct pool *pool, struct aggregator *aggregator, struct summary_plan plan)
{
    struct summary_header header = {.version = FORMAT_VERSION, .source = plan.source};
    const struct host_aggregate_type *extra = plan.extra;
    const struct host_aggregate_type *types[MAX_AGGREGATES];
    for (size_t i = 0; plan.types && plan.types[i]; i++) {
        types[header.section_count++] = plan.types[i];
        extra = extra && extra == plan.types[i] ? NULL : extra;
    }
    if (extra)
        types[header.section_count++] = extra;

    ZSTD_CCtx **compressor = pool_defer(aggregator->pool, sizeof(ZSTD_CCtx *), free_compressor);
    *compressor = ZSTD_createCCtx();
    struct buffer out = {.pool = aggregator->pool}, plain = {.pool = aggregator->pool};
    buffer_room(&out, header_size(header.section_count));
    out.size = header_size(header.section_count);
    for (size_t i = 0; i < header.section_count; i++) {
        plain.size = 0;
        types[i]->code(&(struct codec){.pool = aggregator->pool, .out = &plain}, host_info_of(aggregator->member->host),
                       (void *)aggregator_get(aggregator, types[i]));
        header.sections[i] = add_section(&out, *compressor, types[i]->name, buffer_str(&plain));
    }
    memcpy(header.magic, magic, sizeof header.magic);
    header.checksum = header_checksum(&header);
    memcpy(out.data, &header, header_size(header.section_count));
    return (struct str){memcpy(pool_alloc(pool, out.size, 1), out.data, out.size), out.size};
}

static void read_header(struct summary_header *header, struct str bytes)
{
    memcpy(header, bytes.data, MIN(bytes.size, sizeof *header));
    codec_require(memcmp(header->magic, magic, sizeof header->magic) == 0 && header->version == FORMAT_VERSION &&
                  header->section_count <= MAX_AGGREGATES && header_size(header->section_count) <= bytes.size &&
                  header->checksum == header_checksum(header));
    size_t end = header_size(header->section_count);
    for (const struct summary_section *each = header->sections; each < header->sections + header->section_count;
         each++) {
        codec_require(each->offset == end && each->size <= bytes.size - end && each->plain_size <= MAX_SUMMARY_BYTES &&
                      each->checksum == hash_bytes(bytes.data + end, each->size, 0));
        end += each->size;
    }
    codec_require(end == bytes.size);
}

const struct summary *summary_in_memory(struct pool *pool, struct str bytes)
{
    struct summary *summary = NEW(pool, struct summary);
    summary->bytes = bytes;
    read_header(&summary->header, bytes);
    return summary;
}

/* Reads one section, or all of the file if `section` is NULL. The file is not mapped, because a fleet has more
 * summaries than a process may have mappings. */
static struct str read_file(struct pool *scratch, const char *path, const struct summary_section *section)
{
    size_t size = section ? section->size : (size_t)file_info(path).size_bytes;
    codec_require(size <= MAX_SUMMARY_BYTES);
    char *data = pool_resize(scratch, NULL, size + 1, 1);
    ssize_t got = file_read_at(path, section ? (int64_t)section->offset : 0, data, size);
    if (got < 0)
        fail(ERR_IO, "%s cannot be read: %s", path, strerror((int)-got));
    codec_require((size_t)got == size);
    return (struct str){data, size};
}

const struct summary *summary_open(struct pool *pool, struct pool *scratch, const char *path, uint64_t source)
{
    struct summary_header header = {0};
    read_header(&header, read_file(scratch, path, NULL));
    if (header.source != source)
        fail(ERR_CHANGED, "%s is stale", path);
    struct summary *summary = NEW(pool, struct summary);
    summary->header = header;
    summary->path = text_copy(pool, str_of(path));
    return summary;
}

const void *summary_read(struct pool *pool, const struct summary *summary, const struct host_info *info,
                         const struct host_aggregate_type *type)
{
    const struct summary_section *section = summary->header.sections, *end = section + summary->header.section_count;
    uint64_t name = hash_text(type->name, 0);
    while (section < end && section->name != name)
        section++;
    if (section == end)
        return NULL;
    struct pool *scratch = pool_new(pool);
    struct str frame = summary->path ? read_file(scratch, summary->path, section)
                                     : (struct str){summary->bytes.data + section->offset, section->size};
    codec_require(section->checksum == hash_bytes(frame.data, frame.size, 0));
    unsigned char *plain = pool_resize(pool, NULL, section->plain_size + 1, 1);
    codec_require(ZSTD_decompress(plain, section->plain_size, frame.data, frame.size) == section->plain_size);
    pool_free(scratch);

    struct codec codec = {.pool = pool, .at = plain, .end = plain + section->plain_size};
    void *aggregate = pool_small(pool, type->size);
    type->code(&codec, info, aggregate);
    codec_require(codec.at == codec.end);
    return aggregate;
}

void summary_discard(const struct summary *summary)
{
    if (summary->path && !atomic_exchange(&((struct summary *)summary)->is_discarded, true))
        file_delete(summary->path);
}

bool summary_is_discarded(const struct summary *summary)
{
    return atomic_load(&summary->is_discarded);
}
