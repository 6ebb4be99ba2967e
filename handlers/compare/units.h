/* units.h - a figure as people read it, to three digits or so. */
#pragma once

#include "processing/base/text.h"

typedef const char *unit_fn(struct pool *, double);

const char *as_time(struct pool *pool, double ns);
const char *as_time_change(struct pool *pool, double ns);
const char *as_number(struct pool *pool, double value);
const char *as_flop_rate(struct pool *pool, double value);
const char *as_byte_rate(struct pool *pool, double value);
const char *as_share(struct pool *pool, double share);
const char *as_dollars(struct pool *pool, double dollars);
const char *as_count(struct pool *pool, double count);

/* Blank unless the value is finite. */
const char *as_known(struct pool *pool, unit_fn *unit, double value);
