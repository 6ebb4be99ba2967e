/* inferred.h - steps from something that repeats, where no marker can be used. */
#pragma once

#include "processing/derive/steps/marks.h"

/* Fills `marks` with a step for each run of a repeated program, or else of a repeated host call. `why` completes the
 * sentence "Inferred, since ...". Returns false and leaves `marks` alone if nothing repeats. If the turns cannot be
 * timed, returns false and sets only `basis`. */
bool steps_infer(const struct step_finder *finder, const char *why, struct step_marks *marks);
