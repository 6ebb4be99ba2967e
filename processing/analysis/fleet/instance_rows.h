/* instance_rows.h - the instances of one collective, and the participants of one instance, as rows of tables. */
#pragma once

#include "processing/analysis/fleet/collective_instances.h"

/* Times are the session's. `wait_ps` and `moving_ps` are TIME_UNKNOWN if only one participant was recorded. */
struct instance_row {
    int64_t number, members;
    wide_t start_ps, duration_ps, wait_ps, moving_ps;
    const char *step; /* on the host that came last; NULL outside any step */
    const char *first_host, *last_host, *last_device;
    const struct collective_instance *instance;
};

typedef VEC(struct instance_row) instance_rows;

/* Lists, in time order, the instances with this collective_row_key() in which the selection has a call. They are
 * numbered from 1 among all instances with that key, so a number means the same in every selection. */
instance_rows list_instances(struct pool *pool, const struct fleet *fleet, uint64_t row_key);

struct participant_row {
    const char *host, *device;
    const char *track; /* an id; NULL if unknown */
    wide_t start_ps, duration_ps, wait_ps, exposed_ps;
};

typedef VEC(struct participant_row) participant_rows;

/* The rows are ordered by host and device. */
participant_rows list_participants(struct pool *pool, const struct fleet *fleet,
                                   const struct collective_instance *instance);
