/* clocks.h - estimates how far each host's clock is off, from the collectives that it shares with other hosts. */
#pragma once

#include "processing/model/session.h"

/* Sets `clock` in every host of the session, from member_collectives(). The session must have been aligned with `clock`
 * zeroed, and must be aligned again afterwards. The result depends only on the files, so it may be cached until they
 * change. */
void session_estimate_clocks(struct pool *scratch, struct session *session);
