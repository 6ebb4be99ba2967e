/* decoder.h - the state that the parts of the HLO reader share while they decode one module. */
#pragma once

#include "processing/model/program_builder.h"
#include "processing/read/hlo/hlo.pb-c.h"

/* A bump allocator for protobuf-c. Setting `used` to 0 frees every message in it at once. */
struct message_arena {
    ProtobufCAllocator allocator;
    struct pool *pool;
    char *block;
    size_t used, size;
};

struct hlo_decoder {
    struct pool *pool, *scratch; /* the program's pool, and one that is freed after decoding */
    struct program_builder *builder;
    struct message_arena module_arena;
    struct message_arena instruction_arena; /* emptied before each instruction */
    const Hlo__Module *module;
    struct buffer text;         /* the piece of HLO text that is being written */
    struct map shapes, origins; /* those already decoded, by a hash of their bytes */
    struct map instructions;    /* by the module-wide ids that the buffer assignment uses */
};

/* A repeated integer field of a message. */
#define NUMBERS(message, field) ((struct numbers){(message)->field, (message)->n_##field})

/* Interns `decoder->text`, and empties that buffer for the next piece. */
static inline const char *hlo_take_text(struct hlo_decoder *decoder)
{
    const char *text = program_builder_intern(decoder->builder, buffer_str(&decoder->text));
    decoder->text.size = 0;
    return text;
}

/* Newer versions of XLA number instructions within each computation, and put the computation's id in the upper half of
 * some references to them. Only the lower half identifies an instruction among its siblings. */
static inline int64_t hlo_local_id(int64_t id)
{
    return (uint32_t)id;
}

/* Applies hlo_local_id() to a repeated field, in place. */
static inline struct numbers hlo_local_ids(int64_t *ids, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ids[i] = hlo_local_id(ids[i]);
    return (struct numbers){ids, count};
}
