/* text_units.h - formats a value with its unit for people to read, to about three digits. */
#pragma once

#include "processing/base/text.h"

typedef const char *value_formatter(struct pool *, double);

const char *format_time(struct pool *pool, double ns);
const char *format_time_change(struct pool *pool, double ns); /* always with a sign */
const char *format_number(struct pool *pool, double value);   /* with an SI prefix */
const char *format_flop_rate(struct pool *pool, double value);
const char *format_byte_rate(struct pool *pool, double value);
const char *format_share(struct pool *pool, double share);
const char *format_dollars(struct pool *pool, double dollars);
const char *format_whole(struct pool *pool, double count);

/* Returns "" unless the value is finite. */
const char *format_if_known(struct pool *pool, value_formatter *format, double value);
