/* share.h - a part as a fraction of a whole. */
#pragma once

#include <math.h>

#include "processing/base/decimal.h"

/* Returns NaN unless the whole is positive, so that an unknown share never shows as 0. */
static inline double share_of(wide_t part, wide_t whole)
{
    return whole > 0 ? (double)part / (double)whole : NAN;
}
