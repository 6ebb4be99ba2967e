/* columns.h - what the columns of power logs, and the counters of captures, mean. */
#pragma once

#include "processing/model/power_log.h"

/* These go on from enum gauge. */
enum meaning {
    MEANS_INSTANT_POWER = GAUGE_COUNT,
    MEANS_VALUE, /* watts, if the log is known to be one of power */
    MEANS_TIME,
    MEANS_DATE,
    MEANS_INDEX,
    MEANS_IDENTITY, /* a bus address or a UUID */
    MEANS_PART,     /* a tile or a partition of a device */
    MEANS_MACHINE,
    MEANS_MODEL,
    MEANING_COUNT,
    MEANS_NOTHING = MEANING_COUNT
};

enum { THROTTLE_MASK = 256 }; /* nvidia-smi's bits, in hexadecimal */

struct power_column {
    int meaning;
    int rank;          /* of two columns with one meaning, the lower is read */
    int index;         /* the device that the heading names, as in "gpu3_power", or -1 */
    unsigned throttle; /* what a column of GAUGE_THROTTLE says when it is set */
    char unit[16];     /* as a key, or "" */
    const char *tool;  /* the only one that writes it, or NULL */
};

/* `key` is from tabular_key(). */
struct power_column power_column_of(const char *key);
bool power_column_is_known(const char *key);

/* A value in the gauge's own unit, or nanoseconds for a time. False if `unit` is not one of that meaning. */
bool power_convert(int meaning, const char *unit, double *value);
