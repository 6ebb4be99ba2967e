/* module_choice.h - resolves the parameters `module`, `stage` and `op` to a compiled program and an instruction. */
#pragma once

#include "handlers/parameters.h"
#include "processing/analysis/program/modules.h"
#include "processing/derive/mesh_axes.h"

extern const struct parameter_spec module_parameter, stage_parameter;
#define PROGRAM_GROUP &module_parameter, &stage_parameter

struct module_choice {
    struct selection selection;
    const struct module *module; /* NULL if the session has none */
    const struct program_source *source;
    const struct program *program;
    site_totals totals; /* computed on first use */
    bool has_totals;
};

/* Fails if the module or the stage is unknown or damaged. */
struct module_choice choose_module(const struct request *request);

/* The choice must have a module. */
struct mesh_axis_namer choice_axis_namer(struct pool *pool, const struct module_choice *choice);

/* Returns the stage that the parameter names, or `fallback` without the parameter. */
const struct program_source *choose_stage(const struct request *request, const struct module *module,
                                          const struct parameter_spec *spec, const struct program_source *fallback);

/* Parses the stage's HLO, or fails with ERR_CORRUPT. */
const struct program *open_stage(const struct module *module, const struct program_source *source);

/* The measured times by instruction.index. They are all zero at any stage but the one that ran. */
const struct instruction_time *choice_times(struct pool *pool, struct module_choice *choice);

/* Returns the instruction that the parameter names, or the root of the computation that it names. Returns NULL without
 * the parameter, and fails if there is no such instruction. */
const struct instruction *choose_instruction(const struct request *request, const struct parameter_spec *spec,
                                             const struct module_choice *choice);

/* Writes `module`, `program_id`, `stage` and `stages`. Without a module, it writes `unavailable` and returns false. */
bool write_module(struct buffer *out, const struct module_choice *choice);
