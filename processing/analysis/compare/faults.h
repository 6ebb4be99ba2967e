/* faults.h - the reasons why the step times of two runs cannot show that one is no slower. Any of them fails the gate.
 */
#pragma once

#include "processing/analysis/compare/run_stats.h"

/* Returns a sentence for each fault, which starts with the run that has it. Every repeat of both runs is checked. */
text_list faults_between(struct pool *pool, const struct run_stats *baseline, const struct run_stats *run);

/* Whether the steps of the two runs were found in different ways, so that they may not hold the same work. */
bool steps_are_unlike(const struct run_stats *baseline, const struct run_stats *run);

/* Adds the damaged files of a run to `faults`. `role` starts each sentence. */
void faults_add_damage(struct pool *pool, text_list *faults, const struct run_stats *run, const char *role);
