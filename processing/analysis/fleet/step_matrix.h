/* step_matrix.h - the times of every chosen device in every step. The heat map, the table of hosts and communication by
 * step all come from this matrix. */
#pragma once

#include "processing/analysis/fleet/collective_instances.h"
#include "processing/derive/steps/matcher.h"

enum step_measure {
    MEASURE_LATE,    /* see lateness.h */
    MEASURE_WAITING, /* for the last participants of collectives */
    MEASURE_WORK,    /* in anything but collectives */
    MEASURE_EXPOSED, /* in collectives that no other work hides */
    MEASURE_TOTAL,   /* in collectives */
    MEASURE_STEP,    /* the step's length; 0 if the device lacks the step */
    MEASURE_COUNT
};

struct step_matrix_cell {
    int64_t ps[MEASURE_COUNT];
};

struct step_matrix_row {
    const struct fleet_host *host;
    uint32_t number;
    bool leads; /* it sets the run's pace, or it was chosen by name */
    struct step_matrix_cell whole;
    struct step_matrix_cell *steps; /* indexed by the steps of its own host */
};

/* One step, matched across hosts. */
struct step_matrix_column {
    const char *name;
    const char *id;         /* on the first host that has the step; NULL unless the column is exactly one step */
    struct interval window; /* in the session's time */
};

struct step_matrix {
    VEC(struct step_matrix_row) devices;    /* by host */
    VEC(struct step_matrix_column) columns; /* in time order */
    ptrdiff_t **column_numbers; /* by host and that host's step: a position in `columns`, or -1 outside the selection */
    bool knows_waits;           /* some call was matched with another participant */
};

struct step_matrix *step_matrix_build(struct pool *pool, const struct fleet *fleet);

/* Returns a number for each of a host's steps, which is equal for the same step on all hosts, as in the overview. The
 * numbers live in the matcher's pool. See step_matcher_add(). */
size_t *fleet_steps_match(struct step_matcher *matcher, const struct host_collectives *collectives, int64_t offset_ps,
                          bool are_named);
