/* measurement.h - what a report of microbenchmarks says. */
#pragma once

#include "processing/semantics/ceiling_kind.h"

enum area { AREA_COMPUTE, AREA_HBM, AREA_NETWORK, AREA_HOST_TRANSFER, AREA_ATTENTION, AREA_COUNT };

/* What a rate was summed over. */
enum extent { EXTENT_DEVICE, EXTENT_CHIP, EXTENT_SEVERAL };

struct measurement {
    enum area area;
    enum ceiling_kind kind; /* the ceiling that it bears on, or CEILING_NONE */
    enum extent extent;
    const char *series;   /* the benchmark, and what sets these runs of it apart */
    const char *shape;    /* such as "1024×4096×512", or "" */
    const char *platform; /* "cpu", "gpu", "tpu", or "" if the report does not say */
    double size;          /* FLOPs for compute, the sequence's length for attention, else bytes */
    double rate;          /* FLOPs or bytes a second; positive and finite, as the size is */
};

struct report {
    const char *path, *real_path, *name;
    bool is_given;       /* by --ceilings, and not found beside the profile */
    const char *place;   /* if it was found above the run's own folder, its path from there; else NULL */
    bool is_shared;      /* that place is meant for all the runs below it, or there is only one */
    const char *failure; /* why nothing of it is used, or NULL */
    VEC(struct measurement) measurements;
    size_t skipped_rows; /* of other benchmarks, or without a result */
};

typedef VEC(struct report) report_list;
