/* step_selection.h - narrows a selection to one step.
 *
 * A step is named on one host, and is found on the others as the table of steps finds it (derive/steps/matcher.h). The
 * steps of a host that is not loaded come from its summary. */
#pragma once

#include "processing/derive/steps.h"
#include "processing/model/selection.h"

struct session_step {
    const struct session_host *member; /* NULL for no step */
    size_t number;                     /* among the member's marks */
};

/* Returns a readable member's steps. Those of a host that is not loaded live in `pool`. */
const struct step_marks *member_step_marks(struct pool *pool, const struct session *session,
                                           const struct session_host *member);

/* Returns the first step of this name on the first selected host that has one. */
struct session_step selection_find_step(struct pool *pool, const struct selection *selection, const char *name);

/* The step's own host need not be selected. Hosts that lack the step leave the selection. Returns false, and changes
 * nothing, if no selected host has the step. */
bool selection_narrow_to_step(struct pool *pool, struct selection *selection, struct session_step step);
