/* record_writer.h - the records that events become, and the memory that holds them until they are placed.
 *
 * The first touch of a small page costs more than reading the events whose records fill it. So each thread writes the
 * records of all its chunks one after another into slabs of huge pages. A slab is freed with the last chunk in it. */
#pragma once

#include "processing/base/pool.h"

enum record_type {
    RECORD_SPAN, /* or an instant */
    RECORD_BEGIN,
    RECORD_END,
    RECORD_SAMPLE,
    RECORD_FLOW
};

enum record_flag {
    RECORD_HAS_CORRELATION = 1,
    RECORD_HAS_ARGS = 2,
    RECORD_IS_SOURCE = 4,
    RECORD_IS_SINK = 8,
    RECORD_BINDS_TO_NEXT = 16,
    RECORD_HAS_DEVICE_DURATION = 32
};

#define WIDE_TAG UINT32_MAX

/* An event, a sample or a flow point, from when it is parsed until its track exists. */
struct trace_record {
    int64_t time; /* see record_time_ps() */
    union {
        int64_t duration_ps; /* at most TIME_LIMIT_PS + 1 */
        uint64_t id;         /* of a flow, or of the begins and ends that may pair */
        double value;
    };
    uint32_t tag;        /* WIDE_TAG stands for the next of the chunk's `wide_tags` */
    uint32_t offset;     /* in the text, counted from the chunk's `first_offset` */
    uint32_t label : 31; /* a position in the chunk's `labels` */
    uint32_t has_far_time : 1;
    uint32_t source : 23, type : 3, flags : 6;
};

/* Consecutive records of one chunk. */
struct record_run {
    struct trace_record *first, *end;
};

typedef VEC(struct record_run) record_runs;

struct record_slab;

struct record_writer {
    struct trace_record *next, *end; /* the free part of the slab */
    struct pool *slab_pool;
    struct record_slab **slab; /* the writer's hold on its slab */
    size_t slab_bytes;
    struct pool *chunk_pool;
    record_runs *runs;
};

/* `slab_pool` must outlive `pool`, and the pools of all chunks. The writer is valid as long as `pool`. */
void record_writer_open(struct record_writer *writer, struct pool *pool, struct pool *slab_pool);

/* The records that are written between these two calls are listed in `runs`, and are valid as long as `chunk_pool`. */
void record_writer_begin_chunk(struct record_writer *writer, struct pool *chunk_pool, record_runs *runs);
void record_writer_end_chunk(struct record_writer *writer);

/* For record_writer_next() only. */
void record_writer_begin_slab(struct record_writer *writer);

HOT_INLINE struct trace_record *record_writer_next(struct record_writer *writer)
{
    if (UNLIKELY(writer->next == writer->end))
        record_writer_begin_slab(writer);
    return writer->next++;
}
