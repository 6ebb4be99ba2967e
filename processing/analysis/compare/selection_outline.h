/* selection_outline.h - a selection in terms that also apply to another session, so that all sessions of a comparison
 * are narrowed alike.
 *
 * Ids belong to one session, and two runs rarely have the same files. The counterpart of a host is therefore the host
 * of the same rank, or else of the same name, or else in the same place. Devices and steps are found by name, or else
 * by place. An outline points into no session. */
#pragma once

#include "processing/model/selection.h"

struct host_outline {
    const char *name, *rank; /* the rank is "" if the file states none */
    size_t number;
};

struct selection_outline {
    VEC(struct host_outline) hosts;     /* none for all */
    size_t host_count;                  /* of the session */
    const char *device;                 /* NULL for all */
    size_t device_number, device_count; /* on the first selected host that has the device */
    const char *step;                   /* its name; NULL for all */
    size_t step_number;
    enum serving_phase phase; /* of the steps that stand for a server's run; see phases/served_phases.h */
};

/* Tracks have no counterparts. This replaces them with the hosts and the device that they are on, and returns false if
 * that selects further devices. */
bool selection_drop_tracks(struct selection *selection);

/* The selection must have no tracks. `has_all_hosts` says that the user chose no hosts. */
struct selection_outline selection_outline_of(struct pool *pool, const struct selection *selection, bool has_all_hosts);

/* Narrows a selection of another session to the outline. Fails with ERR_BAD_REQUEST if a part has no counterpart. */
void selection_narrow_to_outline(struct pool *pool, struct selection *selection,
                                 const struct selection_outline *outline);
