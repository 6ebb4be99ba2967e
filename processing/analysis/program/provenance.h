/* provenance.h - where in the user's program an instruction or a buffer comes from. */
#pragma once

#include "processing/model/program.h"

struct provenance {
    const char *scope, *framework_op, *source; /* each is "" if unknown */
    const char *source_op; /* the name of another instruction from which the three were borrowed, or NULL */
};

/* A fusion or an asynchronous op without metadata of its own takes that of the root inside it. */
struct provenance instruction_provenance(struct pool *pool, const struct instruction *instruction);

/* The provenance of the instruction that computes the value, which may be inside a fusion. A value that the compiler
 * introduced borrows from a nearby user. `value->instruction` must not be NULL. */
struct provenance value_provenance(struct pool *pool, const struct buffer_value *value);
