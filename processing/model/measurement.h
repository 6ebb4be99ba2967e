/* measurement.h - the results in a report of microbenchmarks. */
#pragma once

#include "processing/semantics/ceiling_kind.h"

enum area { AREA_COMPUTE, AREA_HBM, AREA_NETWORK, AREA_HOST_TRANSFER, AREA_ATTENTION, AREA_COUNT };

/* The hardware over which a rate was summed. */
enum rate_extent { EXTENT_DEVICE, EXTENT_CHIP, EXTENT_SEVERAL };

struct measurement {
    enum area area;
    enum ceiling_kind kind; /* the ceiling that the result measures, or CEILING_NONE */
    enum rate_extent extent;
    const char *series;   /* the benchmark's name, and what sets these runs apart from its others */
    const char *shape;    /* such as "1024×4096×512", or "" */
    const char *platform; /* "cpu", "gpu", "tpu", or "" if the report does not say */
    double size;          /* FLOPs for compute, the sequence's length for attention, else bytes */
    double rate;          /* FLOPs or bytes a second; positive and finite, as the size is */
};

struct report {
    const char *path, *real_path, *name;
    bool is_given;       /* named by --ceilings, not found beside the profile */
    const char *place;   /* the path from the run's folder if the report was found above it; else NULL */
    const char *failure; /* why the report cannot be used, or NULL */
    VEC(struct measurement) measurements;
    size_t skipped_rows; /* rows of other benchmarks, or without a result */
};

typedef VEC(struct report) report_list;
