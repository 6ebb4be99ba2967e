/* builder.h - the passes that make a host's attribution, in the order in which attribution.c runs them. */
#pragma once

#include "processing/derive/attribution/attribution.h"

struct attributor {
    struct pool *pool, *scratch;
    const struct host *host;
    struct attribution *out;
    struct map calls, sites;
    uint32_t execution_count;
    VEC(struct context) contexts; /* by run, for operators */
    uint32_t *uses;               /* by label: enum label_use */
};

enum label_use { USE_KNOWN = 1, USE_BACKWARD = 2, USE_IN_STACK = 4, USE_EXECUTION = 8 };

static inline uint32_t use_of(struct attributor *builder, const struct label *label)
{
    uint32_t *use = &builder->uses[label->id];
    if (!*use) {
        bool is_backward = strstr(label->name, "Backward") || text_starts(label->name, "autograd::engine");
        /* The frames of built-in functions hold addresses, which would make every call a site of its own. */
        bool in_stack = label->name[0] != '<' || strstr(label->name, "): ");
        *use = USE_KNOWN | (is_backward ? USE_BACKWARD : 0) | (in_stack ? USE_IN_STACK : 0) |
               (label_executes_program(label) ? USE_EXECUTION : 0);
    }
    return *use;
}

static inline const struct op_site *keep_site(struct attributor *builder, struct op_site site)
{
    struct op_site *kept = NEW(builder->pool, struct op_site);
    *kept = site;
    kept->number = (uint32_t)builder->out->sites.count;
    VEC_PUSH(builder->pool, builder->out->sites, kept);
    return kept;
}

/* threads.c: the runs of a thread's operators, and its launches. */
void attribute_thread(struct attributor *builder, const struct track *track);

/* operators.c: the forward op of each backward op, and then the site of every operator. */
void attribute_operators(struct attributor *builder);

/* streams.c: the run that each kernel or copy belongs to. */
void attribute_stream(struct attributor *builder, const struct track *track);

/* compiled.c: the sites of ops whose label does not say all. */
void attribute_compiled_ops(struct attributor *builder);
