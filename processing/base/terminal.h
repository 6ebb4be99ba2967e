/* terminal.h - makes text safe to show on a terminal.
 *
 * Names in a profile, and names of files, may hold control characters that would move the cursor or run escape
 * sequences. All code that writes such text for a terminal goes through these functions. */
#pragma once

#include "processing/base/text.h"

/* For prose and tables: returns valid UTF-8 in which each control character has become a space. */
char *terminal_blank_controls(struct pool *pool, const char *text);

/* For JSON and CSV: adds `text` with each control character but a line ending written as \uXXXX. */
void terminal_add_escaped(struct buffer *out, struct str text);

/* Writes "ridgeline: MESSAGE" to standard error, with a question mark for each control character. A line break is kept
 * only before an indent, so that a file's name cannot pass for a message of its own. It allocates nothing. */
void log_message(const char *format, ...) PRINTF_LIKE(1, 2);
