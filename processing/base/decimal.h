/* decimal.h - exact conversion between decimal text and scaled integers. No time ever passes through a double. */
#pragma once

#include "processing/base/text.h"

/* Sums of picoseconds, and picoseconds since 1970, overflow 64 bits. */
typedef __int128 wide_t;

#define TIME_UNKNOWN (-((wide_t)1 << 120))

enum { DECIMAL_MAX_BYTES = 48 };

/* Reads a JSON-style number, exponent included, as round(value * 10^scale), saturating near 10^36. Returns false
 * unless all of `text` is a number. */
bool decimal_parse(struct str text, int scale, wide_t *value);

/* Each of these writes at most DECIMAL_MAX_BYTES, and returns the end of what it wrote. */
char *decimal_write(char *out, int64_t value);
/* Writes value / 10^scale without trailing zeros. */
char *decimal_write_scaled(char *out, wide_t value, int scale);
/* Writes 15 digits if they read back as the same number, and otherwise 17. A value that is not finite gives "null". */
char *decimal_write_double(char *out, double value);
