#include "processing/read/chrome_json/text_store.h"

#include <zstd.h>

#include "processing/io/mapping.h"

enum { CACHED_BLOCKS = 8, COMPRESSION_LEVEL = 1, FIRST_TRY_BYTES = 2048 };

struct cached_block {
    char *text; /* or NULL */
    size_t number;
    uint64_t last_use; /* 0 if the slot holds nothing */
};

struct text_store {
    struct pool *pool;
    const char *text;           /* NULL if the text is in blocks */
    const struct mapping *lazy; /* from which parts of `text` must be fetched, or NULL */
    uint64_t size;
    size_t block_bytes;
    VEC(struct str) blocks;

    pthread_mutex_t lock; /* guards the members below */
    ZSTD_DCtx *decompressor;
    struct cached_block cache[CACHED_BLOCKS];
    uint64_t uses;
};

struct block_compressor {
    ZSTD_CCtx *context;
    char *compressed;
};

static void free_store(void *object)
{
    struct text_store *store = object;
    ZSTD_freeDCtx(store->decompressor);
    pthread_mutex_destroy(&store->lock);
}

static void free_compressor(void *object)
{
    ZSTD_freeCCtx(((struct block_compressor *)object)->context);
}

static _Noreturn void fail_for_zstd(void)
{
    fail(ERR_NO_MEMORY, "there is no memory for its text. Close other programs, or open fewer files");
}

struct text_store *text_store_of_blocks(struct pool *pool, size_t block_bytes)
{
    struct text_store *store = pool_defer(pool, sizeof *store, free_store);
    *store = (struct text_store){.pool = pool, .block_bytes = block_bytes};
    pthread_mutex_init(&store->lock, NULL);
    return store;
}

struct text_store *text_store_of_file(struct pool *pool, struct str text)
{
    struct text_store *store = text_store_of_blocks(pool, 0);
    store->text = text.data;
    store->size = text.size;
    return store;
}

void text_store_reserve(struct text_store *store, uint64_t text_bytes)
{
    store->size = text_bytes;
    while (store->blocks.count * store->block_bytes < text_bytes)
        VEC_PUSH(store->pool, store->blocks, (struct str){0});
}

void text_store_add(struct text_store *store, struct block_compressor **compressor, struct pool *scratch,
                    uint64_t offset, struct str text)
{
    size_t capacity = ZSTD_compressBound(store->block_bytes);
    if (!*compressor) {
        *compressor = pool_defer(scratch, sizeof **compressor, free_compressor);
        (*compressor)->compressed = pool_resize(scratch, NULL, capacity, 1);
        if (!((*compressor)->context = ZSTD_createCCtx()))
            fail_for_zstd();
    }
    for (size_t at = 0; at < text.size; at += store->block_bytes) {
        size_t size = ZSTD_compressCCtx((*compressor)->context, (*compressor)->compressed, capacity, text.data + at,
                                        MIN(store->block_bytes, text.size - at), COMPRESSION_LEVEL);
        if (ZSTD_isError(size))
            fail_for_zstd();
        char *copy = text_copy(store->pool, (struct str){(*compressor)->compressed, size});
        store->blocks.items[(offset + at) / store->block_bytes] = (struct str){copy, size};
    }
}

void text_store_code(struct archive *archive, struct text_store **place, struct str file)
{
    struct codec *codec = &archive->codec;
    size_t block_bytes = codec_pass(codec, codec->out ? (*place)->block_bytes : 0);
    if (!codec->out)
        *place = block_bytes ? text_store_of_blocks(codec->pool, block_bytes) : text_store_of_file(codec->pool, file);
    if (!codec->out && !block_bytes)
        (*place)->lazy = mapping_find_lazy(file.data);
    if (!block_bytes)
        return;
    CODE_VALUE(archive, (*place)->size);
    CODE_EACH (codec, block, (*place)->blocks) {
        CODE_BELOW(codec, block->size, UINT32_MAX);
        CODE_ARRAY(archive, block->data, block->size);
    }
}

static const char *decompress_block(struct text_store *store, size_t number)
{
    struct cached_block *oldest = store->cache;
    for (struct cached_block *slot = store->cache; slot < store->cache + CACHED_BLOCKS; slot++) {
        if (slot->last_use && slot->number == number) {
            slot->last_use = ++store->uses;
            return slot->text;
        }
        if (slot->last_use < oldest->last_use)
            oldest = slot;
    }
    oldest->last_use = 0;
    if (!oldest->text)
        oldest->text = pool_resize(store->pool, NULL, store->block_bytes, 1);
    if (!store->decompressor && !(store->decompressor = ZSTD_createDCtx()))
        fail_for_zstd();
    struct str compressed = store->blocks.items[number];
    if (ZSTD_isError(ZSTD_decompressDCtx(store->decompressor, oldest->text, store->block_bytes, compressed.data,
                                         compressed.size)))
        fail_for_zstd();
    oldest->number = number;
    oldest->last_use = ++store->uses;
    return oldest->text;
}

static void copy_text(struct text_store *store, uint64_t offset, size_t size, struct buffer *out)
{
    out->size = 0;
    memset(buffer_room(out, size + MAPPING_PADDING) + size, 0, MAPPING_PADDING);
    guard_lock(&store->lock);
    while (out->size < size) {
        size_t within = (offset + out->size) % store->block_bytes;
        const char *block = decompress_block(store, (offset + out->size) / store->block_bytes);
        buffer_add(out, (struct str){block + within, MIN(store->block_bytes - within, size - out->size)});
    }
    guard_unlock(&store->lock);
}

static struct str read_text(struct text_store *store, uint64_t offset, size_t size, struct buffer *scratch)
{
    if (store->lazy) {
        struct str text = {store->text + offset, size};
        mapping_fetch(store->lazy, text);
        return text;
    }
    copy_text(store, offset, size, scratch);
    return buffer_str(scratch);
}

bool text_store_read_event(struct text_store *store, uint64_t offset, struct buffer *scratch, struct json_event *event)
{
    if (store->text && !store->lazy)
        return store->text[offset] == '{' &&
               event_scan(event, store->text + offset, store->text + store->size, NULL, NULL);
    size_t most = MIN(store->size - offset, MAX_EVENT_BYTES);
    for (size_t size = FIRST_TRY_BYTES;; size *= 8) {
        struct str text = read_text(store, offset, MIN(size, most), scratch);
        const char *after = event_scan(event, text.data, text.data + text.size, NULL, NULL);
        if (!event->scanner.hit_end || size >= most)
            return after;
    }
}
