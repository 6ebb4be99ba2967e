/* plan_choice.h - resolves the parameter `memory_space` to the compiler's plan for that space. */
#pragma once

#include "handlers/program/module_choice.h"
#include "processing/analysis/memory/memory_plan.h"

extern const struct parameter_spec memory_space_parameter;

/* Returns false if there is no module or it has no buffer assignment. Fails if the program does not use the space. */
bool choose_plan(const struct request *request, const struct module_choice *choice, struct memory_plan *plan);

/* Writes `unavailable` for a module that has no plan. */
void write_why_no_plan(struct buffer *out, const struct module_choice *choice);
