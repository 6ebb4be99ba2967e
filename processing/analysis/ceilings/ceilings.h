/* ceilings.h - how fast a device can go, and who says so. Figures are for one device of a capture, which on some TPUs
 * and on the MI250 is half a chip. */
#pragma once

#include "processing/derive/devices.h"
#include "processing/model/measurement.h"
#include "processing/semantics/chips.h"

enum origin { ORIGIN_NONE, ORIGIN_OVERRIDE, ORIGIN_FILE, ORIGIN_TABLE, ORIGIN_ESTIMATE, ORIGIN_MEASURED };

struct ceiling {
    double value; /* positive, or NaN if unknown */
    enum origin origin;
    const char *source; /* for people; NULL if unknown */
};

/* What the user adds to the capture. Zeroed is nothing. */
struct ceiling_inputs {
    const struct chip *chip;     /* take every accelerator for this one */
    double peaks[CEILING_COUNT]; /* 0 where not overridden */
    bool prefers_measured;
    report_list reports;
};

struct ceilings {
    const char *name;        /* the chip's, else what the capture calls the device */
    const struct chip *chip; /* or NULL */
    bool is_cpu, is_tpu;
    unsigned sharers; /* the devices of its host that share these very ceilings: XLA's CPU devices. Otherwise 1. */
    /* An override, else what the file states, else the table, else an estimate from the cores and their clock. */
    struct ceiling datasheet[CEILING_COUNT];
    struct ceiling measured[CEILING_COUNT];
    /* What to judge by: an override, else the preferred of the two, else the other. */
    struct ceiling used[CEILING_COUNT];
    text_list notes; /* whole sentences: what was inferred, corrected or left out */
};

/* Takes microseconds, and a pass over the reports. Call it once for a device, not for each op. */
const struct ceilings *device_ceilings(struct pool *pool, const struct ceiling_inputs *inputs,
                                       const struct devices *devices, const struct device *device);

/* The figure that bounds arithmetic in the dense type `wanted`: itself if known, else the type that the device does it
 * in, such as BF16 for a TPU's FP32. CEILING_NONE asks for the device's main type. The result is always a valid index;
 * its value is NaN if nothing fits. */
enum ceiling_kind ceilings_compute_kind(const struct ceilings *ceilings, enum ceiling_kind wanted);

/* Whether a report's measurement can be of this device. */
bool ceilings_accept(const struct ceilings *ceilings, const struct measurement *measurement);

/* A measurement's rate for one device of the capture. */
double ceilings_scale(const struct ceilings *ceilings, const struct measurement *measurement);

const char *origin_name(enum origin origin); /* NULL for ORIGIN_NONE */
