#include "processing/io/archive.h"

#include "processing/base/map.h"
#include "processing/base/system.h"
#include "processing/base/threads/parallel.h"
#include "processing/io/file.h"

enum {
    FORMAT_VERSION = 2,
    MAX_INLINE_BYTES = 4096, /* smaller arrays go in the metadata, which saves a read for each */
    PIECE_BYTES = 1 << 20,   /* small enough to be still in the processor's cache when it is checked */
};

static const char magic[8] = "RIDGEIDX";

struct archive_header {
    char magic[sizeof magic];
    uint64_t version, key, metadata_bytes, metadata_checksum;
};

struct archive *archive_new(struct pool *scratch, uint64_t key)
{
    struct buffer *metadata = NEW(scratch, struct buffer);
    metadata->pool = scratch;
    struct archive *archive = NEW(scratch, struct archive);
    *archive = (struct archive){.codec = {.pool = scratch, .out = metadata}, .scratch = scratch, .key = key};
    return archive;
}

byte_runs archive_bytes(struct archive *archive)
{
    struct str metadata = buffer_str(archive->codec.out);
    struct archive_header *header = NEW(archive->scratch, struct archive_header);
    *header = (struct archive_header){.version = FORMAT_VERSION,
                                      .key = archive->key,
                                      .metadata_bytes = metadata.size,
                                      .metadata_checksum = hash_bytes(metadata.data, metadata.size, archive->key)};
    memcpy(header->magic, magic, sizeof magic);
    byte_runs runs = {0};
    VEC_PUSH(archive->scratch, runs, (struct str){(const char *)header, sizeof *header});
    VEC_PUSH(archive->scratch, runs, metadata);
    VEC_EACH (piece, archive->pieces)
        VEC_PUSH(archive->scratch, runs, (struct str){piece->data, piece->size});
    return runs;
}

static bool read_header(const char *path, uint64_t key, struct archive_header *header)
{
    return file_read_at(path, 0, header, sizeof *header) == sizeof *header &&
           memcmp(header->magic, magic, sizeof magic) == 0 && header->version == FORMAT_VERSION && header->key == key;
}

bool archive_has_key(const char *path, uint64_t key)
{
    struct archive_header header;
    return read_header(path, key, &header);
}

static void read_checked(const struct archive *archive, uint64_t offset, char *data, size_t size, uint64_t checksum)
{
    codec_require(file_read_at(archive->path, (int64_t)offset, data, size) == (ssize_t)size &&
                  hash_bytes(data, size, archive->key) == checksum);
}

struct archive *archive_open(struct pool *pool, struct pool *scratch, const char *path, uint64_t key)
{
    struct archive_header header;
    codec_require(read_header(path, key, &header) && header.metadata_bytes <= (uint64_t)file_info(path).size_bytes);
    char *metadata = pool_resize(pool, NULL, header.metadata_bytes, 1);
    const unsigned char *start = (const unsigned char *)metadata;
    struct archive *archive = NEW(scratch, struct archive);
    *archive = (struct archive){.codec = {.pool = pool, .at = start, .end = start + header.metadata_bytes},
                                .scratch = scratch,
                                .path = path,
                                .key = key,
                                .metadata_bytes = header.metadata_bytes};
    read_checked(archive, sizeof header, metadata, header.metadata_bytes, header.metadata_checksum);
    return archive;
}

static void read_piece(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const struct archive *archive = context;
    const struct archive_piece *piece = &archive->pieces.items[index];
    system_pages_populate(piece->data, piece->size);
    read_checked(archive, sizeof(struct archive_header) + archive->metadata_bytes + piece->offset, piece->data,
                 piece->size, piece->checksum);
}

void archive_fill_arrays(struct archive *archive)
{
    parallel_for_runs(archive->pieces.count, read_piece, archive);
    archive->pieces.count = 0;
}

void archive_read_arrays(struct archive *archive)
{
    codec_require(archive->codec.at == archive->codec.end);
    archive_fill_arrays(archive);
}

void archive_pass_value(struct archive *archive, void *value, size_t size)
{
    struct codec *codec = &archive->codec;
    if (codec->out) {
        buffer_add(codec->out, (struct str){value, size});
        return;
    }
    codec_require(size <= (size_t)(codec->end - codec->at));
    memcpy(value, codec->at, size);
    codec->at += size;
}

void *archive_pass_array(struct archive *archive, const void *items, size_t count, size_t item_size)
{
    struct codec *codec = &archive->codec;
    bool is_present = codec_pass_below(codec, items != NULL, 2);
    if (codec->out ? !items : !is_present)
        return NULL;
    char *data = codec->out && items ? (char *)items : pool_resize(codec->pool, NULL, count, item_size);
    size_t size = count * item_size;
    if (size <= MAX_INLINE_BYTES) {
        archive_pass_value(archive, data, size);
        return data;
    }
    for (size_t at = 0; at < size; at += PIECE_BYTES) {
        struct archive_piece piece = {data + at, MIN(PIECE_BYTES, size - at), archive->array_bytes, 0};
        if (codec->out)
            piece.checksum = hash_bytes(piece.data, piece.size, archive->key);
        code_key(codec, &piece.checksum);
        VEC_PUSH(archive->scratch, archive->pieces, piece);
        archive->array_bytes += piece.size;
    }
    return data;
}
