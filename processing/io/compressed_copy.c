#include "processing/io/compressed_copy.h"

#include <zstd.h>

#include "processing/base/budget.h"
#include "processing/base/system.h"
#include "processing/base/threads/parallel.h"

enum { FRAME_BYTES = 128 << 10, ZSTD_LEVEL = 1 };

struct compressed_copy {
    struct pool *pool;
    char *bytes;
    size_t size;
    const char *frames;     /* one after another */
    const uint64_t *bounds; /* frame i lies from bounds[i] up to bounds[i + 1] */
    struct lazy *fetched;   /* by frame */
};

static size_t count_frames(size_t size)
{
    return (size + FRAME_BYTES - 1) / FRAME_BYTES;
}

struct frame_compressor {
    ZSTD_CCtx *context;
    char frame[ZSTD_COMPRESSBOUND(FRAME_BYTES)];
};

struct compression_task {
    struct pool *pool;
    struct str bytes;
    struct str *frames;
    struct frame_compressor *compressors[MAX_WORKERS];
};

static void free_compressor(void *object)
{
    ZSTD_freeCCtx(((struct frame_compressor *)object)->context);
}

static void compress_frame(void *context, size_t number, unsigned worker)
{
    struct compression_task *task = context;
    if (!task->compressors[worker]) {
        task->compressors[worker] = pool_defer(task->pool, sizeof(struct frame_compressor), free_compressor);
        task->compressors[worker]->context = ZSTD_createCCtx();
    }
    struct frame_compressor *compressor = task->compressors[worker];
    size_t at = number * FRAME_BYTES, size = 0;
    if (compressor->context)
        size = ZSTD_compressCCtx(compressor->context, compressor->frame, sizeof compressor->frame,
                                 task->bytes.data + at, MIN(FRAME_BYTES, task->bytes.size - at), ZSTD_LEVEL);
    if (!compressor->context || ZSTD_isError(size))
        fail(ERR_NO_MEMORY, "there is no memory to compress it");
    task->frames[number] = (struct str){memcpy(pool_resize(task->pool, NULL, size, 1), compressor->frame, size), size};
}

void compressed_copy_write(struct archive *archive, struct str bytes)
{
    size_t count = count_frames(bytes.size);
    struct compression_task task = {.pool = pool_new(archive->scratch), .bytes = bytes};
    task.frames = NEW_ARRAY(task.pool, struct str, count);
    parallel_for(count, compress_frame, &task);
    uint64_t *bounds = NEW_ARRAY(archive->scratch, uint64_t, count + 1);
    for (size_t i = 0; i < count; i++)
        bounds[i + 1] = bounds[i] + task.frames[i].size;
    char *frames = pool_resize(archive->scratch, NULL, bounds[count], 1);
    for (size_t i = 0; i < count; i++)
        memcpy(frames + bounds[i], task.frames[i].data, task.frames[i].size);
    pool_free(task.pool);
    codec_pass(&archive->codec, bytes.size);
    codec_pass(&archive->codec, bounds[count]);
    archive_pass_array(archive, bounds, count + 1, sizeof *bounds);
    archive_pass_array(archive, frames, bounds[count], 1);
}

static void free_copy(void *object)
{
    const struct compressed_copy *copy = object;
    if (copy->bytes)
        system_pages_free(copy->bytes, copy->size + FRAME_BYTES);
}

struct compressed_copy *compressed_copy_read(struct archive *archive)
{
    struct codec *codec = &archive->codec;
    struct compressed_copy *copy = pool_defer(codec->pool, sizeof *copy, free_copy);
    copy->pool = pool_new(codec->pool);
    copy->size = codec_pass_below(codec, 0, (uint64_t)1 << 48);
    size_t count = count_frames(copy->size), frames_size = codec_pass_below(codec, 0, (uint64_t)1 << 48);
    copy->bounds = archive_pass_array(archive, NULL, count + 1, sizeof *copy->bounds);
    copy->frames = archive_pass_array(archive, NULL, frames_size, 1);
    copy->fetched = NEW_ARRAY(copy->pool, struct lazy, count);
    archive_fill_arrays(archive);
    copy->bytes = system_pages_new(copy->size + FRAME_BYTES, false);
    if (!copy->bytes)
        fail(ERR_NO_MEMORY, "there is no memory to decompress it");
    return copy;
}

struct str compressed_copy_bytes(const struct compressed_copy *copy)
{
    return (struct str){copy->bytes, copy->size};
}

struct frame_fetch {
    struct compressed_copy *copy;
    size_t number;
};

static void refund(void *charged_bytes)
{
    budget_refund(*(size_t *)charged_bytes);
}

static void *decompress_frame(struct pool *pool, const void *context)
{
    const struct frame_fetch *fetch = context;
    const struct compressed_copy *copy = fetch->copy;
    const uint64_t *bounds = copy->bounds + fetch->number;
    size_t at = fetch->number * FRAME_BYTES, size = MIN(FRAME_BYTES, copy->size - at);
    size_t *charged_bytes = pool_defer(pool, sizeof *charged_bytes, refund);
    budget_charge(size);
    *charged_bytes = size;
    /* The archive has checked the frame, so only a lack of memory makes zstd fail. */
    if (ZSTD_decompress(copy->bytes + at, size, copy->frames + bounds[0], bounds[1] - bounds[0]) != size)
        fail(ERR_NO_MEMORY, "there is no memory to decompress it");
    return copy->bytes + at;
}

void compressed_copy_fetch(struct compressed_copy *copy, struct str part)
{
    size_t start = (size_t)(part.data - copy->bytes), end = MIN(start + part.size, copy->size);
    for (size_t number = start / FRAME_BYTES; number < count_frames(end); number++)
        lazy_get(&copy->fetched[number], copy->pool, decompress_frame, &(struct frame_fetch){copy, number});
}
