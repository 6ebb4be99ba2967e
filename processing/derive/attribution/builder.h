/* builder.h - the state that the passes of an attribution share while it is built, on one thread. */
#pragma once

#include "processing/derive/attribution/tables.h"
#include "processing/semantics/host/launch_names.h"
#include "processing/semantics/host/python_frames.h"

struct attribution_builder {
    struct pool *pool, *scratch;
    const struct host *host;
    struct attribution *out;
    struct map calls, sites; /* those made so far, by a hash of what tells them apart */
    uint32_t execution_count;
    VEC(struct call_context) contexts; /* by run, for operators */
    uint32_t *roles;                   /* by label id: bits of enum label_role */
};

enum label_role { LABEL_ROLES_KNOWN = 1, LABEL_IS_AUTOGRAD = 2, LABEL_IS_STABLE_FRAME = 4, LABEL_EXECUTES_PROGRAM = 8 };

/* Returns what a label's name means to the passes. Each name is examined once. */
static inline uint32_t label_roles(struct attribution_builder *builder, const struct label *label)
{
    uint32_t *roles = &builder->roles[label->id];
    if (!*roles) {
        *roles = LABEL_ROLES_KNOWN | (operator_is_autograd(label->name) ? LABEL_IS_AUTOGRAD : 0) |
                 (frame_has_stable_name(label->name) ? LABEL_IS_STABLE_FRAME : 0) |
                 (span_executes_program(label->name) ? LABEL_EXECUTES_PROGRAM : 0);
    }
    return *roles;
}

/* Copies a site into the attribution and gives it its number. */
static inline const struct op_site *builder_add_site(struct attribution_builder *builder, struct op_site site)
{
    struct op_site *kept = NEW(builder->pool, struct op_site);
    *kept = site;
    kept->number = (uint32_t)builder->out->sites.count;
    VEC_PUSH(builder->pool, builder->out->sites, kept);
    return kept;
}
