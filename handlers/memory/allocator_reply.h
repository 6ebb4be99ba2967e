/* allocator_reply.h - what the views of memory at run time share. */
#pragma once

#include "handlers/parameters.h"
#include "processing/analysis/memory/allocator_queries.h"

extern const struct parameter_spec allocator_parameter;

/* Returns NULL if the allocator has no events in the selection. Fails if the session has no such allocator. */
const struct allocator_use *choose_allocator(const struct request *request, const struct selection *selection);

/* The key under which a series appears in replies. */
const char *memory_series_key(enum memory_series series);

/* Writes the allocator's state after its event at `index`, as members of the open object. */
void write_allocator_state(struct buffer *out, const struct allocator_use *use, size_t index);

/* Writes an object with the event at `index` and the state after it. */
void write_memory_event(struct buffer *out, const struct allocator_use *use, struct origin_finder *finder,
                        size_t index);

void write_growth(struct buffer *out, const struct memory_growth *growth);

/* Writes `allocator`, `window` and, if `use` is NULL, `unavailable`. Then it closes the reply. */
void finish_allocator_reply(struct buffer *out, const struct selection *selection, const struct allocator_use *use);
/* The same, for a caller that has only the allocator's id, or NULL. */
void finish_reply_with_allocator_id(struct buffer *out, const struct selection *selection, const char *id);
