/* builder.h - the state that the passes of an attribution share while it is built. Passes that run side by
 * side change different members. */
#pragma once

#include "processing/derive/attribution/span_index.h"
#include "processing/derive/attribution/tables.h"
#include "processing/semantics/host/launch_names.h"
#include "processing/semantics/host/python_frames.h"

/* The place in the model to which an operator is credited. There may be millions, so calls are given by number. */
struct operator_place {
    uint32_t python, annotation;
    uint32_t module; /* the frame from which the scope's modules are read */
    uint8_t pass;    /* an enum op_pass */
    bool is_recomputed, hides_recomputation;
    bool is_at_forward_op; /* the calls are those around the operator's forward op */
};

struct attribution_builder {
    struct pool *pool, *scratch;
    const struct host *host;
    struct attribution *out;
    struct map calls, sites;                  /* those made so far, by a hash of what tells them apart */
    uint32_t *run_of_launch;                  /* by launch: 1 + the run of its kernel, or 0 before its stream is read */
    VEC(const struct call *) calls_by_number; /* number 0 is NULL */
    VEC(int64_t) launch_tags;                 /* by launch */
    int64_t first_launch_ps;                  /* meaningless without launches */
    size_t operator_count;                    /* the first runs are those of operators */
    struct operator_place *places;            /* by run, until the operators have their sites */
    span_index *annotations;                  /* by track number, for threads with operators or launches */
    const span_index *tensor_moves;           /* the operators that move tensors; NULL until first needed */
};

static inline uint32_t call_number(const struct call *call)
{
    return call ? call->number : 0;
}

/* Returns the end of a batch of operators that begins at `first`. A batch consists of whole trees of operators, and is
 * small enough for a pass to keep its working arrays in the processor's cache. */
static inline size_t operator_batch_end(const struct attributed_run *runs, size_t count, size_t first)
{
    enum { BATCH_OPERATORS = 1024 };
    size_t end = MIN(first + BATCH_OPERATORS, count);
    while (end < count && runs[end].parent)
        end++;
    return end;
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
    if (!slot->pointer) {
        struct call *call = slot->pointer = call_within(builder->pool, caller, label);
        call->number = (uint32_t)builder->calls_by_number.count;
        VEC_PUSH(builder->scratch, builder->calls_by_number, call);
    }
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
