/* session_diagnostics.h - what was skipped or repaired in reading all the hosts of a session. */
#pragma once

#include "processing/model/session.h"

struct session_diagnostic {
    const char *code, *message, *host;
    const struct diagnostic *counts; /* NULL if the diagnostic is about the whole file */
    uint32_t host_number;
};

typedef VEC(struct session_diagnostic) diagnostic_list;

/* In the order of the hosts. */
diagnostic_list list_diagnostics(struct pool *pool, const struct session *session);

/* Whether part of any readable host's file was lost. */
bool session_is_partial(const struct session *session);
