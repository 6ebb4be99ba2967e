/* communication.h - the time in collectives: in all, by step, by collective, and by each call of one. */
#pragma once

#include "processing/analysis/fleet/grid.h"

/* `waiting_ps` and `moving_ps` are TIME_UNKNOWN where no other member was recorded. */
struct communication_times {
    wide_t total_ps, hidden_ps, exposed_ps, waiting_ps, moving_ps;
};

struct communication_step {
    const char *name;
    wide_t start_ps, duration_ps;
    struct communication_times times; /* the mean of its devices */
    int64_t device_count;
};

struct collective_row {
    const char *id, *name, *type, *program_id, *group, *link, *ceiling_source;
    double group_size, bytes; /* the second is the mean of its calls */
    int64_t count;            /* of calls, over all devices */
    struct communication_times times;
    wide_t p50_ps, p99_ps, longest_wait_ps;
    double bus_bytes_per_s, ceiling_bytes_per_s, ceiling_share;
};

struct communication {
    struct communication_times times; /* summed over devices */
    int64_t device_count;             /* those with any collective */
    VEC(struct communication_step) steps;
    VEC(struct collective_row) rows;
    text_list notes;
};

struct communication *measure_communication(struct pool *pool, const struct fleet *fleet,
                                            const struct ceiling_inputs *inputs);

/* The id of the row to which a collective counts, as a number. */
uint64_t collective_row_key(const struct collective *collective);

/* One meeting. */
struct instance_row {
    int64_t number, members;
    wide_t start_ps, duration_ps, wait_ps, moving_ps;
    const char *step, *first_host, *last_host, *last_device;
    const struct collective_instance *instance;
};

typedef VEC(struct instance_row) instance_rows;

/* The meetings of a row in which the scope has a call, in time order. They are numbered from 1 whatever the scope. */
instance_rows list_instances(struct pool *pool, const struct fleet *fleet, uint64_t row_key);

struct member_row {
    const char *host, *device;
    wide_t start_ps, duration_ps, wait_ps, exposed_ps;
};

typedef VEC(struct member_row) member_rows;

/* By host and device. */
member_rows list_members(struct pool *pool, const struct fleet *fleet, const struct collective_instance *instance);

#define NO_COLLECTIVES                                                                                                 \
    "The capture holds no collectives. They appear when a program runs on several devices: in PyTorch, record with "   \
    "ProfilerActivity.CUDA; in JAX, keep the device tracer on. Open the files of all hosts together."
