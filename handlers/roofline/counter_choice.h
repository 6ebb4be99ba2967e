/* counter_choice.h - resolves the parameter `track` to a counter. */
#pragma once

#include "handlers/parameters.h"
#include "processing/model/selection.h"

/* Returns the one counter that the parameter names or, without the parameter, all counters of the selection. */
track_list choose_counters(const struct request *request, const struct parameter_spec *spec,
                           const struct selection *selection);
