/* reply_fields.h - members that the replies of several views have. Each function writes into the open object. */
#pragma once

#include "processing/base/json_writer.h"
#include "processing/model/selection.h"

/* Writes an object with `start_ns` and `end_ns`. */
void write_interval(struct buffer *out, const char *key, struct interval interval);
void write_window(struct buffer *out, const struct selection *selection);
void write_diagnostics(struct buffer *out, const struct session *session);
void write_texts(struct buffer *out, const char *key, text_list texts);

/* `why` explains what a whole capture lacks. If a window was selected, the reply blames the window instead. */
void write_unavailable(struct buffer *out, const struct selection *selection, const char *why);
