/* ceilings.h - the peak rates and the memory capacity of a device, with the source of each. A ceiling is for one device
 * of a capture, which on some TPUs and on the MI250 is half a chip. */
#pragma once

#include "processing/derive/devices.h"
#include "processing/model/measurement.h"
#include "processing/semantics/chips/chips.h"

enum origin { ORIGIN_NONE, ORIGIN_OVERRIDE, ORIGIN_FILE, ORIGIN_TABLE, ORIGIN_ESTIMATE, ORIGIN_MEASURED };

struct ceiling {
    double value; /* positive, or NaN if unknown */
    enum origin origin;
    const char *source; /* a phrase for the user; NULL if unknown */
};

/* What the user knows beyond the capture. A zeroed struct adds nothing. */
struct ceiling_inputs {
    const struct chip *chip;     /* treat every accelerator as this chip; or NULL */
    double peaks[CEILING_COUNT]; /* 0 where not overridden */
    bool prefers_measured;
    report_list reports;
};

struct ceilings {
    const char *name;        /* the chip's name, or else the capture's name for the device */
    const struct chip *chip; /* or NULL */
    bool is_cpu, is_tpu;
    unsigned sharers; /* how many devices share the ceilings: all of a host's XLA CPU devices, and otherwise 1 */
    /* In order of preference: an override, the file's figure, the table of chips, an estimate from cores and clock. */
    struct ceiling datasheet[CEILING_COUNT];
    struct ceiling measured[CEILING_COUNT];
    /* The ceilings that the roofline uses: an override, or else whichever of the two above is known and preferred. */
    struct ceiling used[CEILING_COUNT];
    text_list notes; /* whole sentences: what was inferred, corrected or left out */
};

/* This takes microseconds plus a pass over the reports, so call it once for each device, not for each op. */
const struct ceilings *device_ceilings(struct pool *pool, const struct ceiling_inputs *inputs,
                                       const struct devices *devices, const struct device *device);

/* The ceiling that bounds arithmetic in the dense type `wanted`. That is `wanted` if its value is known, and otherwise
 * the type in which the device does such arithmetic, such as BF16 for a TPU's FP32. CEILING_NONE asks for the device's
 * main type. The result is always a valid index; its value is NaN if nothing fits. */
enum ceiling_kind ceilings_compute_kind(const struct ceilings *ceilings, enum ceiling_kind wanted);

/* Whether a report's measurement can describe this device. */
bool ceilings_accept(const struct ceilings *ceilings, const struct measurement *measurement);

/* A measurement's rate, scaled to one device of the capture. */
double ceilings_scale(const struct ceilings *ceilings, const struct measurement *measurement);

const char *origin_name(enum origin origin); /* NULL for ORIGIN_NONE */
