/* inferred.h - steps from something that repeats, where no marker can be used. */
#pragma once

#include "processing/derive/steps/marks.h"

/* Fills `marks` with a step from each start of the main program, or else of a repeated host call, to the next start. So
 * N runs give N - 1 steps. `why` completes the sentence "Inferred, since ...". Returns false if there is no step. */
bool steps_infer(struct pool *pool, struct pool *scratch, const struct host *host, const char *why,
                 struct step_marks *marks);
