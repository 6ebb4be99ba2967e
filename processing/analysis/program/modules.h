/* modules.h - the compiled programs of a session, and the time that their instructions took. */
#pragma once

#include "processing/analysis/ops/ops.h"

struct module {
    const char *name;                          /* such as "jit_f(123)" */
    const struct session_host *member;         /* the first that has it */
    VEC(const struct program_source *) stages; /* in the order of compilation */
    wide_t self_ps;                            /* of its ops; TIME_UNKNOWN until modules_rank() finds any */
};

typedef VEC(struct module) module_list;

/* Nothing is parsed. The largest comes first. */
module_list list_modules(struct pool *pool, const struct selection *selection);

/* Puts the main module first: the one with the most time or, if none ran, the largest. */
void modules_rank(struct pool *pool, module_list *modules, site_totals totals);

/* By its name, its id, or the name without the id. Of several it gives the first. NULL if there is none. */
const struct module *modules_find(module_list modules, const char *key);

struct measured {
    wide_t self_ps, total_ps; /* summed over runs and devices */
    int64_t count;            /* 0 if it was not seen to run */
};

/* By instruction.index. */
const struct measured *module_times(struct pool *pool, const struct module *module, const struct program *program,
                                    site_totals totals);

/* The instruction with the most time or, if none ran, the one that does arithmetic on the largest result. */
const struct instruction *hottest_instruction(const struct program *program, const struct measured *times);

/* Where an instruction came from in the user's program. A fusion that does not say takes its root's. */
struct provenance {
    const char *scope, *framework_op, *source;
    const char *source_op; /* the instruction that these were taken from, if it is another; or NULL */
};

struct provenance instruction_provenance(struct pool *pool, const struct instruction *instruction);
/* The same for the part of a fusion that makes this value or, if the compiler made it up, for a user near it. Its
 * instruction is not NULL. */
struct provenance value_provenance(struct pool *pool, const struct value *value);

static inline bool instruction_is_fused(const struct instruction *instruction)
{
    return instruction->parent->caller && text_is(instruction->parent->caller->opcode, "fusion");
}

#define NO_PROGRAMS                                                                                                    \
    "The capture holds no HLO. In JAX, record with ProfileOptions.enable_hlo_proto on, and open the .xplane.pb file; " \
    "or run with XLA_FLAGS=\"--xla_dump_to=FOLDER --xla_dump_hlo_as_proto\" and open that folder. PyTorch and "        \
    "TensorFlow have HLO only where they compile with XLA."
