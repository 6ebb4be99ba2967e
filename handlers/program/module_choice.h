/* module_choice.h - the program that a request is about: its `module`, `stage` and `op`. */
#pragma once

#include "handlers/common.h"
#include "processing/analysis/program/modules.h"

struct module_choice {
    struct selection selection;
    const struct module *module; /* NULL if the session has none */
    const struct program_source *source;
    const struct program *program;
    site_totals totals;
    bool has_totals;
};

/* Fails if the module or the stage is unknown or damaged. */
struct module_choice choose_module(const struct request *request);

/* The stage that the parameter `key` names, else `fallback`. */
const struct program_source *choose_stage(const struct request *request, const struct module *module, const char *key,
                                          const struct program_source *fallback);
const struct program *open_stage(const struct module *module, const struct program_source *source);

/* By instruction.index. All are zero at any stage but the one that ran. */
const struct measured *choice_times(struct pool *pool, struct module_choice *choice);

/* The instruction that `op` names, or the root of the computation that it names. NULL if there is no `op`. */
const struct instruction *choose_instruction(const struct request *request, const struct module_choice *choice);

/* `module`, `program_id`, `stage` and `stages`; or `unavailable`, and then it returns false. */
bool write_module(struct buffer *out, const struct module_choice *choice);

/* hlo.c: `instruction`, with all that is known of it. */
void write_instruction(struct buffer *out, const struct program *program, const struct instruction *instruction,
                       const struct measured *times);
