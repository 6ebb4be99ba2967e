/* json_writer.h - a streaming JSON writer. Its output is valid UTF-8 whatever bytes it is given.
 *
 * It takes the place of a tree-building library because times must print as exact decimals, which a double cannot
 * hold, and because tiles and exports run to millions of values. `key` is NULL inside an array and at the top. */
#pragma once

#include "processing/base/decimal.h"

/* Writes the separator and the key; the caller then writes one value. */
void json_key(struct buffer *out, const char *key);
void json_quote(struct buffer *out, struct str text);

void json_open(struct buffer *out, const char *key, char bracket);
void json_close(struct buffer *out, char bracket);

void json_add_null(struct buffer *out, const char *key);
void json_add_bool(struct buffer *out, const char *key, bool value);
void json_add_integer(struct buffer *out, const char *key, int64_t value);
void json_add_number(struct buffer *out, const char *key, double value);   /* null unless finite */
void json_add_ns(struct buffer *out, const char *key, wide_t ps);          /* picoseconds, written as nanoseconds */
void json_add_text(struct buffer *out, const char *key, const char *text); /* null for NULL */
void json_add_text_or_null(struct buffer *out, const char *key, const char *text); /* null for "" too */
