#include "processing/read/xplane/part_walk.h"

#include "processing/read/xplane/layout.h"

struct part_walk {
    const struct xline_part *part;
    struct block_indexer *indexer;
    struct leading_fields *fields;
    size_t capacity; /* of the arrays of the part's index, if the line is being scanned */
};

/* Scans the next block of a line, and reads its leading fields. Where the events are short, reading the fields is the
 * scan. Returns false if no event was left. */
static bool scan_and_read_block(struct part_walk *walk)
{
    struct xline *line = walk->part->line;
    const struct xspace *space = line->plane->space;
    if (line->count % BLOCK_EVENTS == 0 && leading_fields_read_unscanned(walk->fields, line)) {
        VEC_PUSH(space->host->pool, line->blocks, (struct xblock){.offset = xspace_offset(space, line->unscanned.at)});
        line->count += BLOCK_EVENTS;
        line->unscanned.at = walk->fields->bounds[BLOCK_EVENTS];
    } else if (xline_scan_block(line)) {
        leading_fields_read(walk->fields, line, line->blocks.count - 1);
    } else {
        return false;
    }
    if (walk->capacity < line->blocks.capacity) {
        struct block_index *index = walk->part->index;
        walk->capacity = line->blocks.capacity;
        index->first_starts = pool_resize(space->host->pool, index->first_starts, walk->capacity, sizeof(int64_t));
        index->latest_ends = pool_resize(space->host->pool, index->latest_ends, walk->capacity, sizeof(int64_t));
        index->traits = pool_resize(space->host->pool, index->traits, walk->capacity, sizeof(uint32_t));
    }
    return true;
}

static bool read_block(struct part_walk *walk, size_t number)
{
    if (walk->part->line->preview)
        return scan_and_read_block(walk);
    if (number < walk->part->end_block)
        leading_fields_read(walk->fields, walk->part->line, number);
    return number < walk->part->end_block;
}

static void keep_patches(struct xline *line, size_t chunk, struct str patches)
{
    struct pool *pool = line->plane->space->host->pool;
    if (line->preview)
        VEC_PUSH(pool, line->patches, (struct str){0});
    if (patches.size)
        line->patches.items[chunk] = (struct str){
            memcpy(pool_small(pool, patches.size + sizeof(uint64_t)), patches.data, patches.size), patches.size};
}

/* Returns the number of the next block. */
static size_t index_chunk(struct part_walk *walk, size_t first_block, atomic_size_t *done_bytes)
{
    struct xline *line = walk->part->line;
    const struct xspace *space = line->plane->space;
    size_t number = first_block;
    const uint8_t *end = NULL;
    for (; number < first_block + CHUNK_BLOCKS && read_block(walk, number); number++) {
        block_indexer_add_block(walk->indexer, number);
        end = walk->fields->bounds[walk->fields->count];
    }
    if (!end)
        return number;
    keep_patches(line, first_block / CHUNK_BLOCKS, block_indexer_patches(walk->indexer));
    size_t bytes = xspace_offset(space, end) - line->blocks.items[first_block].offset;
    bytes += atomic_fetch_add(done_bytes, bytes);
    atomic_store(space->host->progress, 0.95F * (float)bytes / (float)space->file.size);
    return number;
}

void xline_part_index(struct xline_part *part, struct block_indexer *indexer, atomic_size_t *done_bytes)
{
    struct part_walk walk = {part, indexer, block_indexer_fields(indexer), 0};
    block_indexer_begin(indexer, part);
    size_t first = part->first_block, end;
    while ((end = index_chunk(&walk, first, done_bytes)) > first)
        first = end;
    *part = block_indexer_end(indexer);
    part->end_block = end;
}
