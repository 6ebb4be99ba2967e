/* op_site.h - an op in one place in the program: the unit to which device time is credited. */
#pragma once

#include "processing/derive/call_stack.h"
#include "processing/model/program_text.h"
#include "processing/semantics/cost/cost.h"

enum site_origin {
    SITE_HLO,      /* an instruction of a compiled program, or an op of a device that names its own */
    SITE_OPERATOR, /* a framework's operator */
    SITE_UNCLAIMED /* work that no op claims; the name says why */
};

#define UNCLAIMED_EARLY "launched before recording began"
#define UNCLAIMED_REPLAYED "replayed from a graph"
#define UNCLAIMED_OUTSIDE "launched outside any operator"

/* Texts are "" where unknown. */
struct op_site {
    const char *name, *program_id, *module, *category;
    const char *scope;        /* names between slashes, outermost first */
    const char *framework_op; /* the last part of its name in the framework */
    const char *source;       /* "file:line" */
    const char *precision;
    const struct label *label; /* of the op's own event, or NULL */
    const struct call *python;
    const struct cost *cost;       /* of one run; never NULL */
    const struct op_site *part_of; /* the operator around it whose cost covers its time, or NULL */
    enum site_origin origin;
    enum activity activity;
    bool rematerialized;
    bool backward;             /* its scope and source are those of its forward op */
    bool in_graph, from_graph; /* part of a command buffer: left under its name, or traced back to an instruction */
    uint32_t number;
};

/* Whether a kernel's or op's own arguments say what it belongs to. */
bool site_is_in_label(const struct label *label);
struct op_site site_from_label(struct pool *pool, const struct host *host, const struct label *label);
struct op_site site_from_operator(struct pool *pool, const struct label *label, const struct call *python,
                                  const struct call *annotation);
struct op_site site_unclaimed(const char *name, const char *category);

void site_set_cost(struct pool *pool, struct op_site *site, struct cost cost);

/* Sets the scope, source and stack from where on the host the op was called. */
void site_place(struct pool *pool, struct op_site *site, const struct call *python, const struct call *annotation);

const struct instruction *site_instruction(const struct host *host, const struct op_site *site);
/* Its line of HLO, or NULL. */
const char *site_hlo(struct pool *pool, const struct host *host, const struct op_site *site);
/* Innermost first. */
text_list site_stack(struct pool *pool, const struct host *host, const struct op_site *site);

/* Takes the first name off a scope. Slashes within brackets do not count. Empty at the end. */
struct str scope_take_name(const char **scope);
