/* op_scope.h - the name that a framework gives an op: a name scope, the op itself and perhaps its type. */
#pragma once

#include "processing/base/text.h"
#include "processing/semantics/fact.h"

/* Texts are "" where the name has no such part. */
struct framework_name {
    const char *scope; /* names between slashes, outermost first */
    const char *op, *type;
    bool rematerialized; /* the scope is one that JAX gives to recomputed activations */
};

/* Both "a/b/c:Type#key=value#" and "a/b/c;a/b/d" give the scope "a/b" and the op "c". */
struct framework_name framework_name_parse(struct pool *pool, const char *full_name);

/* The fact that holds the full framework name of a kernel or op, or "" if no fact does. */
const char *framework_name_in_facts(const char *const *facts);

/* Removes the first name from a scope and returns it, or an empty text at the end. A slash within brackets separates
 * nothing. */
struct str scope_take_name(const char **scope);
