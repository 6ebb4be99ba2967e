/* device_spec.h - what a capture states about a device, parsed from the properties of the device's process. */
#pragma once

#include "processing/semantics/chips/chips.h"

/* A number is 0 where the capture does not state it. */
struct device_spec {
    const char *name; /* the product's, or "" */
    enum maker maker;
    int capability; /* 90 for compute capability 9.0 */
    double cores, clock_hz, capacity_bytes;
    double bytes_per_s;                     /* the bandwidth of main memory, according to the driver */
    double peak_flops_per_s;                /* in the device's main 16-bit type, according to the profiler */
    double peak_bytes_per_s[CEILING_COUNT]; /* of each memory, according to the profiler */
};

enum { DEVICE_SPEC_KEY_COUNT = 19 };

/* The keys of the properties that device_spec_parse() needs. */
extern const char *const device_spec_keys[DEVICE_SPEC_KEY_COUNT];

/* `values[i]` is the value of the property `device_spec_keys[i]`, or "". The result borrows `model`. */
struct device_spec device_spec_parse(const char *process_name, const char *model,
                                     const char *const values[DEVICE_SPEC_KEY_COUNT]);
