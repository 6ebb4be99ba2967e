/* parser.h - what the parts of the HLO reader share. */
#pragma once

#include "processing/model/program.h"
#include "processing/read/hlo/hlo.pb-c.h"

/* Memory for protobuf-c, which is given back all at once by setting `used` to 0. */
struct arena {
    ProtobufCAllocator allocator;
    struct pool *pool;
    char *block;
    size_t used, size;
};

struct parser {
    struct pool *pool, *scratch;
    struct arena lasting, brief; /* for the module, and for one instruction */
    const Hlo__Module *module;
    struct program *program;
    struct buffer text;
    struct map shapes, origins, texts; /* by a hash of their bytes */
    struct map by_id;                  /* instructions */
    struct map computations;           /* by id */
};

#define NUMBERS(message, field) ((struct numbers){(message)->field, (message)->n_##field})
/* The name for a value of an enumeration. */
#define NAME_OF(value, ...) hlo_name_of((value), (const char *const[]){__VA_ARGS__, NULL})

/* text.c. Attributes are written each after a comma. */
const char *hlo_name_of(int64_t value, const char *const *names);
const char *hlo_keep(struct parser *parser, const char *text); /* a clean copy, shared with its equals */
const char *hlo_keep_text(struct parser *parser);              /* the same for parser->text, which it empties */
struct numbers hlo_keep_numbers(const struct parser *parser, struct numbers numbers);
void hlo_add_number(struct buffer *out, const char *before, int64_t number);
void hlo_add_numbers(struct buffer *out, const char *before, struct numbers numbers, const char *brackets);
void hlo_add_quoted(struct buffer *out, const char *before, struct str text);
void hlo_add_settings(struct buffer *out, const Hlo__Settings *settings);

/* shape.c */
const struct shape *hlo_shape(struct parser *parser, ProtobufCBinaryData bytes);
void hlo_add_shapes(struct parser *parser, const ProtobufCBinaryData *shapes, size_t count, bool numbered);

/* literal.c */
void hlo_add_literal(struct parser *parser, const struct shape *shape, ProtobufCBinaryData bytes);

/* sharding.c */
void hlo_add_sharding(struct parser *parser, const Hlo__Sharding *sharding);
void hlo_add_replica_groups(struct buffer *out, const Hlo__Instruction *from, struct geometry *geometry);

/* attributes.c. The instruction has its shape, operands, callees and replica groups. */
void hlo_add_attributes(struct parser *parser, const Hlo__Instruction *from, const struct instruction *instruction);
const char *hlo_algorithm(int32_t algorithm);

/* instruction.c. `siblings` has the instructions before this one, by the lower half of their ids. */
void hlo_read_instruction(struct parser *parser, const Hlo__Instruction *from, const struct map *siblings,
                          struct instruction *instruction);

/* assignment.c */
void hlo_read_assignment(struct parser *parser, const Hlo__Assignment *from);
