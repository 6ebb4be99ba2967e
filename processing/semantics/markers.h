/* markers.h - the names by which the user says which events mark a step, and which count as input.
 *
 * A marker is one name, or several between `|`, in which `*` stands for any text. A name must match the whole of an
 * event's name or, for a Python frame, the whole of the function's name. */
#pragma once

#include "processing/base/error.h"
#include "processing/base/text.h"
#include "processing/semantics/event_kind.h"

/* This value, like an empty one, names no events, and sets aside a marker from a weaker source. */
#define MARKER_AUTO "auto"

enum { MARKER_MAX_BYTES = 400 };

/* A member is NULL if that marker is not given. */
struct markers {
    const char *step, *input;
    const char *costs;   /* the rules of kernel/user_costs.h, which likewise change what a loaded host gives */
    const char *batches; /* the text of serving/logged_batches.h, which does so too */
};

/* Returns `marker`, which may be NULL. Fails with `code`, naming `where`, unless the marker is well formed. */
const char *marker_check(const char *marker, enum error_code code, const char *where);

/* Takes each marker from `stronger` if it is given there, and otherwise from `weaker`. */
struct markers markers_override(struct markers weaker, struct markers stronger);

/* Returns the markers with NULL in place of those that name no events. */
struct markers markers_without_auto(struct markers markers);

struct markers markers_copy(struct pool *pool, struct markers markers);

/* Returns 0 if no member is given. */
uint64_t markers_hash(struct markers markers);

/* `marker` may be NULL, which matches nothing. */
bool marker_matches(const char *marker, struct str name, enum kind kind);
