/* builder.h - the state that the passes of an attribution share while it is built. Only one thread changes it. */
#pragma once

#include "processing/derive/attribution/span_index.h"
#include "processing/derive/attribution/tables.h"
#include "processing/semantics/host/launch_names.h"
#include "processing/semantics/host/python_frames.h"

struct attribution_builder {
    struct pool *pool, *scratch;
    const struct host *host;
    struct attribution *out;
    struct map calls, sites; /* those made so far, by a hash of what tells them apart */
    uint32_t *run_of_launch; /* by launch: 1 + the run of its kernel, or 0 before its stream is read */
    uint32_t execution_count;
    VEC(int64_t) launch_tags;          /* by launch */
    int64_t first_launch_ps;           /* meaningless without launches */
    VEC(struct call_context) contexts; /* by run, for operators; place_operators() leaves only the count */
    span_index *annotations;           /* by track number, for threads with operators or launches */
    const span_index *tensor_moves;    /* the operators that move tensors; NULL until first needed */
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

/* The key in `calls` of the frame or annotation with this label, called from `caller`. */
static inline uint64_t call_key(const struct call *caller, const struct label *label)
{
    return hash_pair((uintptr_t)caller, (uintptr_t)label->name);
}

/* Returns the one call for a label below `caller`. */
static inline const struct call *builder_call(struct attribution_builder *builder, const struct call *caller,
                                              const struct label *label)
{
    struct map_slot *slot = map_claim(builder->scratch, &builder->calls, call_key(caller, label));
    if (!slot->pointer)
        slot->pointer = (void *)call_within(builder->pool, caller, label);
    return slot->pointer;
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

/* Gives one event a site other than the one that its label gives. */
static inline void builder_set_site(struct attribution_builder *builder, struct event_ref event,
                                    const struct op_site *site)
{
    uint32_t **site_of = &builder->out->site_of[event.track->number];
    if (!*site_of)
        *site_of = NEW_ARRAY(builder->pool, uint32_t, event.track->count);
    (*site_of)[event.index] = site->number + 1;
}
