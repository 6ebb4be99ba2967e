/* run_membership.h - whether the hosts of a session are one run, and which of them do that run's work.
 *
 * The user may open any files together. The files are one run unless something speaks against that:
 *
 * - Two files state the same rank, or jobs of different sizes.
 * - Wall clocks put two files more than ten minutes apart, and their collectives do not prove that a clock is wrong.
 * - Files of one capture in the catalog have no ranks and share no collective, and their wall clocks put them apart.
 * - Files of different captures lack a sign that they belong together. The signs are ranks of one job with clocks that
 *   are near or that collectives align, or else times that overlap. A file name that repeats suggests a second run on
 *   the same machine, so such a file must also be alone in its capture and share collectives with the others.
 *
 * Each host is compared with the first, so the cost is linear in the hosts. Summaries hold all that is needed. */
#pragma once

#include "processing/model/session.h"

/* Sets the session's `is_mixed` and each host's `is_auxiliary`. The session must be aligned, with its clock estimates.
 */
void session_find_membership(struct pool *pool, struct session *session);
