#include "processing/read/chrome_json/text_store.h"

#include <zstd.h>

#include "processing/io/mapping.h"

enum { CACHED_BLOCKS = 8, PACKING_LEVEL = 1, FIRST_TRY_BYTES = 2048 };

struct cached_block {
    char *text; /* or NULL */
    size_t number;
    uint64_t last_use; /* 0 if it holds nothing */
};

struct store {
    struct pool *pool;
    const char *text; /* NULL if it is in blocks */
    uint64_t size;
    size_t block_bytes;
    VEC(struct str) blocks;

    pthread_mutex_t lock; /* of the rest */
    ZSTD_DCtx *unpacker;
    struct cached_block cache[CACHED_BLOCKS];
    uint64_t uses;
};

struct packer {
    ZSTD_CCtx *context;
    char *packed;
};

static void free_store(void *object)
{
    struct store *store = object;
    ZSTD_freeDCtx(store->unpacker);
    pthread_mutex_destroy(&store->lock);
}

static void free_packer(void *object)
{
    ZSTD_freeCCtx(((struct packer *)object)->context);
}

static _Noreturn void fail_for_zstd(void)
{
    fail(ERR_NO_MEMORY, "there is no memory for its text. Close other programs, or open fewer files");
}

struct store *store_of_blocks(struct pool *pool, size_t block_bytes)
{
    struct store *store = pool_defer(pool, sizeof *store, free_store);
    *store = (struct store){.pool = pool, .block_bytes = block_bytes};
    pthread_mutex_init(&store->lock, NULL);
    return store;
}

struct store *store_of_text(struct pool *pool, struct str text)
{
    struct store *store = store_of_blocks(pool, 0);
    store->text = text.data;
    store->size = text.size;
    return store;
}

void store_reserve(struct store *store, uint64_t text_bytes)
{
    store->size = text_bytes;
    while (store->blocks.count * store->block_bytes < text_bytes)
        VEC_PUSH(store->pool, store->blocks, (struct str){0});
}

void store_add(struct store *store, struct packer **packer, struct pool *scratch, uint64_t offset, struct str text)
{
    size_t capacity = ZSTD_compressBound(store->block_bytes);
    if (!*packer) {
        *packer = pool_defer(scratch, sizeof **packer, free_packer);
        (*packer)->packed = pool_resize(scratch, NULL, capacity, 1);
        if (!((*packer)->context = ZSTD_createCCtx()))
            fail_for_zstd();
    }
    for (size_t at = 0; at < text.size; at += store->block_bytes) {
        size_t size = ZSTD_compressCCtx((*packer)->context, (*packer)->packed, capacity, text.data + at,
                                        MIN(store->block_bytes, text.size - at), PACKING_LEVEL);
        if (ZSTD_isError(size))
            fail_for_zstd();
        char *copy = text_copy(store->pool, (struct str){(*packer)->packed, size});
        store->blocks.items[(offset + at) / store->block_bytes] = (struct str){copy, size};
    }
}

static const char *unpack_block(struct store *store, size_t number)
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
    if (!store->unpacker && !(store->unpacker = ZSTD_createDCtx()))
        fail_for_zstd();
    struct str packed = store->blocks.items[number];
    if (ZSTD_isError(ZSTD_decompressDCtx(store->unpacker, oldest->text, store->block_bytes, packed.data, packed.size)))
        fail_for_zstd();
    oldest->number = number;
    oldest->last_use = ++store->uses;
    return oldest->text;
}

static void copy_text(struct store *store, uint64_t place, size_t size, struct buffer *out)
{
    out->size = 0;
    memset(buffer_room(out, size + MAPPING_PADDING) + size, 0, MAPPING_PADDING);
    guard_lock(&store->lock);
    while (out->size < size) {
        size_t within = (place + out->size) % store->block_bytes;
        const char *block = unpack_block(store, (place + out->size) / store->block_bytes);
        buffer_add(out, (struct str){block + within, MIN(store->block_bytes - within, size - out->size)});
    }
    guard_unlock(&store->lock);
}

bool store_read_event(struct store *store, uint64_t place, struct buffer *scratch, struct json_event *event)
{
    if (store->text)
        return store->text[place] == '{' && event_scan(event, store->text + place, store->text + store->size, NULL);
    size_t most = MIN(store->size - place, MAX_EVENT_BYTES);
    for (size_t size = FIRST_TRY_BYTES;; size *= 8) {
        copy_text(store, place, MIN(size, most), scratch);
        const char *after = event_scan(event, scratch->data, scratch->data + scratch->size, NULL);
        if (!event->scanner.hit_end || size >= most)
            return after;
    }
}
