/* communication.h - the time in collectives: in total, by step, by collective and by mesh axis. */
#pragma once

#include "processing/analysis/ceilings/ceilings.h"
#include "processing/analysis/fleet/collective_instances.h"

/* The total splits in two ways: into time that other work hides and exposed time, and into waiting for the last
 * participant and moving data. The last two are TIME_UNKNOWN if no other participant was recorded. */
struct communication_times {
    wide_t total_ps, hidden_ps, exposed_ps, waiting_ps, moving_ps;
    const char **at_least, **at_most; /* the names of the figures that are bounds; NULL ends each list */
};

struct communication_step {
    const char *name, *id;
    wide_t start_ps, duration_ps;
    struct communication_times times; /* the mean over the step's devices */
    int64_t device_count;
};

struct collective_row {
    const char *id, *name, *type, *program_id, *group, *link, *ceiling_source;
    const char *axis, *group_shape; /* NULL or "" if unknown */
    double group_size, bytes;       /* NaN if unknown; `bytes` is the mean over the calls */
    int64_t count;                  /* of calls, over all devices */
    struct communication_times times;
    wide_t p50_ps, p99_ps, longest_wait_ps;
    double bus_bytes_per_s, ceiling_bytes_per_s, ceiling_share;
};

/* The collectives of one mesh axis or process group or, where those have no name, of one shape of group. */
struct axis_row {
    const char *name, *axis, *group_shape;
    const char **types; /* ends with NULL */
    int64_t collective_count, count;
    struct communication_times times;
};

struct communication {
    struct communication_times times; /* summed over devices */
    int64_t device_count;             /* of devices that ran any collective */
    VEC(struct communication_step) steps;
    VEC(struct collective_row) rows;
    VEC(struct axis_row) axes;
    text_list notes;
};

struct communication *measure_communication(struct pool *pool, const struct fleet *fleet,
                                            const struct ceiling_inputs *inputs);

/* Whether any host, chosen or not, has a collective with this collective_row_key(). */
bool fleet_has_collective_row(const struct fleet *fleet, uint64_t row_key);

#define NO_COLLECTIVES                                                                                                 \
    "The capture holds no collectives. They appear when a program runs on several devices: in PyTorch, record with "   \
    "ProfilerActivity.CUDA; in JAX, keep the device tracer on. Open the files of all hosts together."
