/* counter_choice.h - resolves the parameter that names a counter. */
#pragma once

#include "handlers/parameters.h"
#include "processing/model/selection.h"

/* The result has no track if the parameter is absent. Fails if the parameter does not name one counter. */
struct session_track choose_counter(const struct request *request, const struct parameter_spec *spec);
