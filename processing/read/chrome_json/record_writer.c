#include "processing/read/chrome_json/record_writer.h"

#include <stdatomic.h>

/* Slabs are small at first, so that a small file takes little memory. */
enum { FIRST_SLAB_BYTES = 64 << 10, LARGEST_SLAB_BYTES = 4 << 20, HEADER_ROOM_BYTES = 128 };

struct record_slab {
    struct pool *pool;
    atomic_size_t holds;
    struct trace_record records[];
};

static void drop_hold(void *hold)
{
    struct record_slab *slab = *(struct record_slab **)hold;
    if (slab && atomic_fetch_sub(&slab->holds, 1) == 1)
        pool_release(slab->pool, slab);
}

static struct record_slab **new_hold(struct pool *pool)
{
    return pool_defer(pool, sizeof(struct record_slab *), drop_hold);
}

void record_writer_open(struct record_writer *writer, struct pool *pool, struct pool *slab_pool)
{
    *writer = (struct record_writer){.slab_pool = slab_pool, .slab = new_hold(pool), .slab_bytes = FIRST_SLAB_BYTES};
}

static void begin_run(struct record_writer *writer)
{
    *new_hold(writer->chunk_pool) = *writer->slab;
    atomic_fetch_add(&(*writer->slab)->holds, 1);
    VEC_PUSH(writer->chunk_pool, *writer->runs, (struct record_run){writer->next, writer->end});
}

void record_writer_begin_chunk(struct record_writer *writer, struct pool *chunk_pool, record_runs *runs)
{
    writer->chunk_pool = chunk_pool;
    writer->runs = runs;
    if (writer->next != writer->end)
        begin_run(writer);
}

void record_writer_end_chunk(struct record_writer *writer)
{
    if (writer->runs->count)
        VEC_LAST(*writer->runs).end = writer->next;
}

void record_writer_begin_slab(struct record_writer *writer)
{
    size_t count = (writer->slab_bytes - HEADER_ROOM_BYTES) / sizeof(struct trace_record);
    struct record_slab *slab = pool_resize(writer->slab_pool, NULL, sizeof *slab + count * sizeof *slab->records, 1);
    slab->pool = writer->slab_pool;
    atomic_init(&slab->holds, 1);
    drop_hold(writer->slab);
    *writer->slab = slab;
    writer->next = slab->records;
    writer->end = slab->records + count;
    writer->slab_bytes = MIN(writer->slab_bytes * 2, LARGEST_SLAB_BYTES);
    begin_run(writer);
}
