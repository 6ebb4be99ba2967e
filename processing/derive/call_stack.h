/* call_stack.h - a node in a tree of Python calls or of annotations. Each node sums up the stack above it, so that
 * placing an op takes the same time at any depth. */
#pragma once

#include "processing/model/host.h"

struct call {
    const struct call *caller;
    const struct label *label;

    /* Of Python calls, this one included. NULL if there is none. */
    const struct call *module;     /* the innermost nn.Module */
    const struct label *own_frame; /* the innermost with a source line outside the framework */
    const struct label *any_frame; /* the innermost with a source line */
    bool in_checkpoint, recomputes;
};

/* `caller` may be NULL. */
const struct call *call_within(struct pool *pool, const struct call *caller, const struct label *label);

/* "file:line" of the innermost frame outside the framework, or else of the innermost; "" without any. */
const char *call_source(struct pool *pool, const struct call *python);

/* The annotations and then the modules, outermost first, between slashes. */
const char *call_scope(struct pool *pool, const struct call *python, const struct call *annotation);
