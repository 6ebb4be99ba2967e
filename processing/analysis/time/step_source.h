/* step_source.h - the word by which replies say how steps were found. */
#pragma once

#include "processing/derive/steps.h"

static inline const char *step_source_name(enum step_source source)
{
    return source == STEPS_MARKED ? "marked" : source == STEPS_INFERRED ? "inferred" : "none";
}
