/* call_stack.h - a node in a tree of Python calls or of annotations. Each node keeps a summary of its callers, so
 * finding an op's source line takes constant time at any depth. */
#pragma once

#include "processing/model/host.h"

struct call {
    const struct call *caller;
    const struct label *label;

    /* The summary of a Python stack, this call included. A pointer is NULL if the stack has no such frame. */
    const struct call *module;     /* the innermost nn.Module */
    const struct label *own_frame; /* the innermost frame with a source line outside the framework */
    const struct label *any_frame; /* the innermost frame with a source line */
    bool in_checkpoint;            /* a frame belongs to activation checkpointing */
    bool recomputes;               /* a frame recomputes checkpointed activations */

    uint32_t number; /* for whoever makes the tree to set */
};

/* Adds a node below `caller`, which is NULL for an outermost call. */
struct call *call_within(struct pool *pool, const struct call *caller, const struct label *label);

/* "file:line" of the innermost frame outside the framework, or else of the innermost frame. "" if no frame has a line.
 */
const char *call_source(struct pool *pool, const struct call *python);

/* An op's name scope: the enclosing annotations and then the modules, outermost first, separated by slashes. */
const char *call_scope(struct pool *pool, const struct call *python, const struct call *annotation);
