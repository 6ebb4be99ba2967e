#include "processing/read/riegeli/chunks.h"

#include <brotli/decode.h>
#include <zstd.h>

#include "processing/base/decimal.h"
#include "processing/base/threads/parallel.h"
#include "processing/base/word.h"
#include "processing/io/mapping.h"
#include "processing/read/riegeli/highway_hash.h"
#include "processing/read/xplane/wire.h"

enum {
    BLOCK_BYTES = 1 << 16,
    BLOCK_HEADER_BYTES = 24,
    CHUNK_HEADER_BYTES = 40,
    HASH_BYTES = 8,
    MAX_VARINT_BYTES = 10,
    BATCH_BYTES = 256 << 20, /* of decompressed records */
    BATCH_CHUNKS = 64,
    FREE_MIB = 128,
    MAX_RATIO = 250,
};

struct riegeli_chunk {
    uint64_t begin, data_begin, end; /* in the file */
    uint64_t data_bytes, data_hash, record_count, decoded_bytes;
    char type;
    bool follows_loss;

    /* decode_chunk() sets the rest. */
    struct pool *pool;
    struct str sizes, values;
    bool is_sound;
};

struct riegeli_file {
    struct str bytes;
    struct pool *scratch;
    struct diagnostics *diagnostics;
    VEC(struct riegeli_chunk) batch;
    uint64_t batch_bytes;
    wide_t bytes_left; /* that may still be decompressed */
    bool has_loss;     /* since the last record that was visited */
};

/* Copies `size` bytes from `at` to `out`, unless that is NULL, and leaves out the block headers. Returns the position
 * after them, which lies beyond the file if the file ends first. */
static uint64_t take_bytes(struct str file, uint64_t at, char *out, uint64_t size)
{
    while (size) {
        at += at % BLOCK_BYTES ? 0 : BLOCK_HEADER_BYTES;
        uint64_t part = MIN(size, BLOCK_BYTES - at % BLOCK_BYTES);
        if (at + part > file.size)
            return file.size + 1;
        if (out)
            out = (char *)memcpy(out, file.data + at, part) + part;
        at += part;
        size -= part;
    }
    return at;
}

static bool header_is_sound(const char *header, size_t size)
{
    return load_word(header) == riegeli_hash((struct str){header + HASH_BYTES, size - HASH_BYTES});
}

/* The start of the first chunk after `at` that a sound block header points to, or else the end of the file. */
static uint64_t find_next_chunk(struct str file, uint64_t at)
{
    for (at += BLOCK_BYTES - at % BLOCK_BYTES; at + BLOCK_HEADER_BYTES <= file.size; at += BLOCK_BYTES) {
        if (!header_is_sound(file.data + at, BLOCK_HEADER_BYTES))
            continue;
        uint64_t since_begin = load_word(file.data + at + 8), to_end = load_word(file.data + at + 16);
        return since_begin == 0 ? at : at + MIN(to_end, file.size - at);
    }
    return file.size;
}

/* `in` is padded. Returns false unless it holds at most `limit_bytes`, soundly compressed. */
static bool decompress(struct pool *pool, char method, struct wire in, uint64_t limit_bytes, struct str *out)
{
    *out = wire_str(in);
    if (method == 0)
        return true;
    uint64_t stated_bytes;
    in.at = wire_varint(in.at, &stated_bytes);
    if (!in.at || in.at > in.end || stated_bytes > limit_bytes)
        return false;
    size_t size = (size_t)stated_bytes, packed_bytes = (size_t)(in.end - in.at);
    uint8_t *plain = pool_alloc(pool, size + MAPPING_PADDING, 1);
    *out = (struct str){(const char *)plain, size};
    if (method == 'z')
        return ZSTD_decompress(plain, size, in.at, packed_bytes) == size;
    return BrotliDecoderDecompress(packed_bytes, in.at, &size, plain) == BROTLI_DECODER_RESULT_SUCCESS &&
           size == out->size;
}

static bool sizes_add_up(const struct riegeli_chunk *chunk)
{
    struct wire sizes = wire_of(chunk->sizes);
    uint64_t left = chunk->values.size, size;
    for (uint64_t i = 0; i < chunk->record_count; i++, left -= size)
        if (!(sizes.at = wire_varint(sizes.at, &size)) || sizes.at > sizes.end || size > left)
            return false;
    return left == 0 && chunk->values.size == chunk->decoded_bytes;
}

static void decode_chunk(void *context, size_t index, unsigned worker)
{
    (void)worker;
    struct riegeli_file *file = context;
    struct riegeli_chunk *chunk = &file->batch.items[index];
    char *copy = pool_alloc(chunk->pool, chunk->data_bytes + MAPPING_PADDING, 1);
    take_bytes(file->bytes, chunk->data_begin, copy, chunk->data_bytes);
    struct wire data = wire_of((struct str){copy, chunk->data_bytes});
    if (riegeli_hash(wire_str(data)) != chunk->data_hash)
        return;
    char method = copy[0];
    if (chunk->type == 't' || (method != 0 && method != 'b' && method != 'z'))
        fail(ERR_NOT_A_PROFILE,
             "its records are %s, which XLA does not write. Only simple chunks are read: plain, Brotli or zstd",
             chunk->type == 't' ? "transposed" : "compressed by another method");
    uint64_t sizes_bytes;
    const uint8_t *sizes = wire_varint(data.at + 1, &sizes_bytes);
    if (!sizes || sizes > data.end || sizes_bytes > (uint64_t)(data.end - sizes))
        return;
    const uint8_t *values = sizes + sizes_bytes;
    chunk->is_sound =
        decompress(chunk->pool, method, (struct wire){sizes, values}, chunk->record_count * MAX_VARINT_BYTES,
                   &chunk->sizes) &&
        decompress(chunk->pool, method, (struct wire){values, data.end}, chunk->decoded_bytes, &chunk->values) &&
        sizes_add_up(chunk);
}

static void visit_batch(struct riegeli_file *file, riegeli_record_fn *visit, void *context)
{
    parallel_for(file->batch.count, decode_chunk, file);
    VEC_EACH (chunk, file->batch) {
        file->has_loss |= chunk->follows_loss || !chunk->is_sound;
        if (!chunk->is_sound)
            diagnose_loss(file->diagnostics, DIAG_DAMAGED, chunk->begin, chunk->end - chunk->begin);
        const uint8_t *sizes = (const uint8_t *)chunk->sizes.data;
        for (uint64_t i = 0, at = 0, size; chunk->is_sound && i < chunk->record_count; i++, at += size) {
            sizes = wire_varint(sizes, &size);
            visit(context, (struct str){chunk->values.data + at, size}, file->has_loss);
            file->has_loss = false;
        }
        pool_free(chunk->pool);
    }
    file->batch.count = file->batch_bytes = 0;
}

/* A chunk is padded to at least a byte for each record, and never ends within or right after a block header. */
static struct riegeli_chunk parse_header(struct str file, uint64_t begin, uint64_t data_begin, const char *header)
{
    struct riegeli_chunk chunk = {.begin = begin,
                                  .data_begin = data_begin,
                                  .data_bytes = load_word(header + 8),
                                  .data_hash = load_word(header + 16),
                                  .type = header[24],
                                  .record_count = load_word(header + 24) >> 8,
                                  .decoded_bytes = load_word(header + 32)};
    uint64_t padded = begin + chunk.record_count, in_block = padded % BLOCK_BYTES;
    padded += in_block && in_block <= BLOCK_HEADER_BYTES ? BLOCK_HEADER_BYTES + 1 - in_block : 0;
    chunk.end = take_bytes(file, data_begin, NULL, chunk.data_bytes);
    chunk.end = MAX(chunk.end, padded);
    return chunk;
}

static void add_to_batch(struct riegeli_file *file, struct riegeli_chunk chunk)
{
    if ((file->bytes_left -= chunk.decoded_bytes) < 0)
        fail(ERR_LIMIT, "its records inflate past the limit of %d MiB plus %d times its size", FREE_MIB, MAX_RATIO);
    chunk.pool = pool_new(file->scratch);
    file->batch_bytes += chunk.decoded_bytes;
    VEC_PUSH(file->scratch, file->batch, chunk);
}

void riegeli_visit_records(struct pool *scratch, struct str file, struct diagnostics *diagnostics,
                           riegeli_record_fn *visit, void *context)
{
    struct riegeli_file state = {.bytes = file,
                                 .scratch = scratch,
                                 .diagnostics = diagnostics,
                                 .bytes_left = ((wide_t)FREE_MIB << 20) + (wide_t)file.size * MAX_RATIO};
    bool follows_loss = false;
    uint64_t at = 0;
    while (at < file.size) {
        char header[CHUNK_HEADER_BYTES];
        uint64_t begin = at;
        if ((at = take_bytes(file, begin, header, sizeof header)) > file.size)
            break;
        if (!header_is_sound(header, sizeof header)) {
            at = find_next_chunk(file, begin);
            diagnose_loss(diagnostics, DIAG_DAMAGED, begin, at - begin);
            follows_loss = true;
            continue;
        }
        struct riegeli_chunk chunk = parse_header(file, begin, at, header);
        if ((at = chunk.end) > file.size || chunk.record_count == 0)
            continue;
        chunk.follows_loss = follows_loss;
        follows_loss = false;
        add_to_batch(&state, chunk);
        if (state.batch.count == BATCH_CHUNKS || state.batch_bytes >= BATCH_BYTES)
            visit_batch(&state, visit, context);
    }
    visit_batch(&state, visit, context);
    if (at > file.size)
        diagnose(diagnostics, DIAG_CUT_SHORT, 1, file.size);
}
