#include "server/compress.h"

#include <assert.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <strings.h>
#include <zstd.h>

#include "processing/base/threads/parallel.h"

/* Deflate's window is 32 KiB, so pieces of this size compress almost as well alone as in one stream. */
enum { PIECE_BYTES = 128 << 10, PIECE_SLACK_BYTES = 1 << 10 };

struct compressor {
    struct pool *pool;
    ZSTD_CCtx *zstd;

    bool has_begun;
    uint32_t crc, size_bytes;
    struct deflater {
        struct isal_zstream stream;
        uint8_t tables[ISAL_DEF_LVL1_DEFAULT];
    } * deflaters[MAX_WORKERS];
};

bool encoding_is_accepted(const char *accepted, enum encoding encoding)
{
    const char *name = encoding_name(encoding);
    for (const char *at = accepted ? accepted : ""; *(at += strspn(at, " \t,")); at += strcspn(at, ",")) {
        size_t size = strcspn(at, " \t;,");
        if (size != strlen(name) || strncasecmp(at, name, size) != 0)
            continue;
        const char *weight = at + size + strspn(at + size, " \t;");
        return strncasecmp(weight, "q=", 2) != 0 || strtod(weight + 2, NULL) > 0;
    }
    return false;
}

enum encoding encoding_choose(const char *accepted)
{
    if (encoding_is_accepted(accepted, ENCODING_ZSTD))
        return ENCODING_ZSTD;
    return encoding_is_accepted(accepted, ENCODING_GZIP) ? ENCODING_GZIP : ENCODING_IDENTITY;
}

const char *encoding_name(enum encoding encoding)
{
    return encoding == ENCODING_ZSTD ? "zstd" : encoding == ENCODING_GZIP ? "gzip" : "identity";
}

static void free_context(void *object)
{
    ZSTD_freeCCtx(((struct compressor *)object)->zstd);
}

struct compressor *compressor_new(struct pool *pool, enum encoding encoding)
{
    assert(encoding != ENCODING_IDENTITY);
    struct compressor *compressor = pool_defer(pool, sizeof *compressor, free_context);
    compressor->pool = pool;
    if (encoding == ENCODING_ZSTD) {
        compressor->zstd = ZSTD_createCCtx();
        if (!compressor->zstd)
            fail(ERR_NO_MEMORY, "the system refused the memory to compress the reply");
        ZSTD_CCtx_setParameter(compressor->zstd, ZSTD_c_compressionLevel, 1);
    }
    return compressor;
}

static void write_zstd(ZSTD_CCtx *context, struct str text, bool is_last, struct buffer *out)
{
    ZSTD_inBuffer input = {text.data, text.size, 0};
    size_t unflushed;
    do {
        size_t capacity = ZSTD_compressBound(input.size - input.pos) + 1024;
        ZSTD_outBuffer output = {buffer_room(out, capacity), capacity, 0};
        unflushed = ZSTD_compressStream2(context, &output, &input, is_last ? ZSTD_e_end : ZSTD_e_continue);
        if (ZSTD_isError(unflushed))
            fail(ERR_NO_MEMORY, "the reply cannot be compressed: %s", ZSTD_getErrorName(unflushed));
        out->size += output.pos;
    } while (input.pos < input.size || (is_last && unflushed));
}

struct deflating {
    struct compressor *compressor;
    struct str text;
    struct str *pieces;
};

/* Each piece ends on a byte and refers to no other, so that pieces made on different cores join into one stream. */
static void deflate_piece(void *context, size_t index, unsigned worker)
{
    struct deflating *job = context;
    struct pool *pool = job->compressor->pool;
    if (!job->compressor->deflaters[worker])
        job->compressor->deflaters[worker] = pool_resize(pool, NULL, 1, sizeof(struct deflater));
    struct deflater *deflater = job->compressor->deflaters[worker];
    struct isal_zstream *stream = &deflater->stream;
    if (index == 0) /* The checksum is worked out while the other cores compress. */
        job->compressor->crc = crc32_gzip_refl(job->compressor->crc, (const uint8_t *)job->text.data, job->text.size);
    size_t size = MIN(PIECE_BYTES, job->text.size - index * PIECE_BYTES);
    char *packed = pool_resize(pool, NULL, size + PIECE_SLACK_BYTES, 1);
    isal_deflate_stateless_init(stream);
    stream->level = 1;
    stream->level_buf = deflater->tables;
    stream->level_buf_size = sizeof deflater->tables;
    stream->flush = FULL_FLUSH;
    stream->next_in = (uint8_t *)job->text.data + index * PIECE_BYTES;
    stream->avail_in = (uint32_t)size;
    stream->next_out = (uint8_t *)packed;
    stream->avail_out = (uint32_t)(size + PIECE_SLACK_BYTES);
    int result = isal_deflate_stateless(stream);
    if (result != COMP_OK)
        fail(ERR_IO, "the reply cannot be compressed: ISA-L gave error %d", result);
    job->pieces[index] = (struct str){packed, stream->total_out};
}

static void add_little_endian(struct buffer *out, uint32_t value)
{
    for (int shift = 0; shift < 32; shift += 8)
        buffer_add_char(out, (char)(value >> shift));
}

static void write_gzip(struct compressor *compressor, struct str text, bool is_last, struct buffer *out)
{
    static const char header[] = {0x1f, (char)0x8b, 8, 0, 0, 0, 0, 0, 0, 3}, empty_last_block[] = {3, 0};
    if (!compressor->has_begun)
        buffer_add(out, (struct str){header, sizeof header});
    compressor->has_begun = true;

    size_t count = (text.size + PIECE_BYTES - 1) / PIECE_BYTES, packed_bytes = 0;
    struct deflating job = {compressor, text, NEW_ARRAY(compressor->pool, struct str, count)};
    parallel_for(count, deflate_piece, &job);
    for (size_t i = 0; i < count; i++)
        packed_bytes += job.pieces[i].size;
    buffer_room(out, packed_bytes + 16);
    for (size_t i = 0; i < count; i++) {
        buffer_add(out, job.pieces[i]);
        pool_release(compressor->pool, (void *)job.pieces[i].data);
    }
    pool_release(compressor->pool, job.pieces);

    compressor->size_bytes += (uint32_t)text.size;
    if (is_last) {
        buffer_add(out, (struct str){empty_last_block, sizeof empty_last_block});
        add_little_endian(out, compressor->crc);
        add_little_endian(out, compressor->size_bytes);
    }
}

void compressor_write(struct compressor *compressor, struct str text, bool is_last, struct buffer *out)
{
    if (compressor->zstd)
        write_zstd(compressor->zstd, text, is_last, out);
    else
        write_gzip(compressor, text, is_last, out);
}
