/* stage.h - the stages of compilation, as the file names of an XLA dump spell them. */
#pragma once

#include <stdbool.h>

/* The stage that runs on the device. A program inside a capture is always at this stage. */
#define FINAL_STAGE "after_optimizations"

bool hlo_stage_is_final(const char *stage);

/* Whether the stage is the program as the framework handed it to XLA. */
bool hlo_stage_is_input(const char *stage);

/* Orders stages as the compiler reaches them: the input, the numbered passes, any others, and the final stage. */
int hlo_stage_compare(const char *a, const char *b);
