/* common.h - pieces that several answers share. Each writes members of the open object. */
#pragma once

#include "handlers/select.h"

void write_window(struct buffer *out, const struct selection *selection);
void write_diagnostics(struct buffer *out, const struct session *session);
/* `id`, `track`, `name`, `start_ns`, `duration_ns`, `kind` and `activity`. */
void write_event_row(struct buffer *out, const struct session_host *member, struct event_ref event);
/* `why` holds for a whole capture. If only a part was asked about, that is said instead. */
void write_unavailable(struct buffer *out, const struct selection *selection, const char *why);
void write_texts(struct buffer *out, const char *key, text_list texts);

struct session_diagnostic {
    const char *code, *message, *host;
    const struct diagnostic *counts; /* NULL for one that has no count */
};

typedef VEC(struct session_diagnostic) diagnostic_list;

diagnostic_list list_diagnostics(struct pool *pool, const struct session *session);
