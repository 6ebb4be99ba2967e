/* async_dispatch.h - corrects host markers that end before the work that they launch.
 *
 * JAX returns from a call as soon as the work is queued. A marker around such a call is far shorter than the program
 * that it launched, and says nothing about the length of the step. */
#pragma once

#include "processing/derive/steps/marks.h"

/* Changes nothing unless a quarter of the markers are under half as long as the main program's mean run and do not hold
 * their work. Then, if there is one run for each marker, each step ends with its run. Otherwise inferred steps replace
 * the markers. */
void steps_retime_on_device(struct pool *pool, struct pool *scratch, const struct host *host, struct step_marks *marks);
