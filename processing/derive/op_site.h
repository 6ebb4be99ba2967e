/* op_site.h - an op in one place in the program: the unit to which device time is credited. */
#pragma once

#include "processing/derive/call_stack.h"
#include "processing/model/program_text.h"
#include "processing/semantics/cost/cost.h"
#include "processing/semantics/ops/op_scope.h"

enum site_origin {
    SITE_HLO,      /* an instruction of a compiled program, or an op of a device that names its own */
    SITE_OPERATOR, /* a framework's operator */
    SITE_UNCLAIMED /* work that no op claims; it has an `owner`, or else an enum unclaimed_reason */
};

enum unclaimed_reason {
    UNCLAIMED_NONE,
    UNCLAIMED_LAUNCHED_EARLY,
    UNCLAIMED_GRAPH_REPLAY,
    UNCLAIMED_NO_OPERATOR,
    UNCLAIMED_NO_LAUNCH,
    UNCLAIMED_REASON_COUNT
};

/* The categories that replies show for the reasons. */
#define UNCLAIMED_EARLY "launched before recording began"
#define UNCLAIMED_REPLAYED "replayed from a graph"
#define UNCLAIMED_OUTSIDE "launched outside any operator"
#define UNCLAIMED_UNLAUNCHED "launch not recorded"

/* The name or the scope of work that only a graph owns. The argument is the graph's id. */
#define GRAPH_NAME_FORMAT "CUDA graph %s"

/* Texts are "" where unknown. */
struct op_site {
    const char *name, *program_id, *module, *category;
    const char *scope;        /* names between slashes, outermost first */
    const char *framework_op; /* the last part of the op's name in the framework */
    const char *source;       /* "file:line" */
    const char *owner;     /* for work with no operator or scope of its own: the range, function or op that covers it */
    const char *precision; /* the data type under which the op's time is counted */
    const struct label *label; /* of the op's own event, or NULL */
    const struct call *python;
    const struct cost *cost;       /* of one run; never NULL */
    const struct op_site *part_of; /* the enclosing operator whose cost covers this op's time, or NULL */
    enum site_origin origin;
    enum unclaimed_reason unclaimed;
    enum activity activity;
    enum op_pass pass;
    bool rematerialized;
    bool hides_recomputation;  /* the capture cannot show whether the op recomputes values */
    bool has_wrapped_scope;    /* JAX or TensorFlow wrote the scope: see scope_without_wrappers() */
    bool sorts;                /* the op is an HLO sort */
    bool backward;             /* in the backward pass; scope and source are those of the forward op */
    bool in_graph, from_graph; /* in a command buffer: left under the buffer's name, or matched to an instruction */
    bool is_replayed;          /* a CUDA or HIP graph launches the op's kernels */
    uint32_t number;
};

/* Whether a kernel's or op's own arguments name its op, so that site_from_label() applies. */
bool site_is_in_label(const struct label *label);
struct op_site site_from_label(struct pool *pool, const struct host *host, const struct label *label);

/* The site of a kernel in a command buffer that runs `node_instruction`, although the kernel is named after another. */
struct op_site site_from_graph_node(struct pool *pool, const struct host *host, const struct label *label,
                                    const struct instruction *node_instruction);

/* The id of the graph that replays a kernel or copy, or NULL if the label gives none. */
const char *label_graph_id(const struct label *label);

/* The site of a host operator, given the Python frame and the annotation around it. Both may be NULL. */
struct op_site site_from_operator(struct pool *pool, const struct label *label, const struct call *python,
                                  const struct call *annotation);
struct op_site site_unclaimed(const char *name, const char *category);

/* Stores a copy of `cost` in `pool`. */
void site_set_cost(struct pool *pool, struct op_site *site, struct cost cost);

/* Sets the scope, source and stack from where on the host the op was called. */
void site_place(struct pool *pool, struct op_site *site, const struct call *python, const struct call *annotation);

/* Places a site that has no scope under the loop or call that runs it, and makes that op its owner. */
void site_inherit(struct op_site *site, const struct op_site *outer);

/* The site's scope in the user's own names. */
const char *site_user_scope(struct pool *pool, const struct op_site *site);

/* NULL unless the site is an HLO op whose program the host has. */
const struct instruction *site_instruction(const struct host *host, const struct op_site *site);

/* The op's line of HLO, or NULL. */
const char *site_hlo(struct pool *pool, const struct host *host, const struct op_site *site);

/* The op's call stack, innermost frame first. */
text_list site_stack(struct pool *pool, const struct host *host, const struct op_site *site);
