/* ceiling_set.h - the ceilings of one device, and the choice of the ceiling that applies to a data type.
 * device_ceilings() fills the struct; it never changes after that. */
#pragma once

#include "processing/semantics/chips/chips.h"

enum ceiling_origin { ORIGIN_NONE, ORIGIN_OVERRIDE, ORIGIN_FILE, ORIGIN_TABLE, ORIGIN_ESTIMATE, ORIGIN_MEASURED };

struct ceiling {
    double value; /* positive, or NaN if unknown */
    enum ceiling_origin origin;
    const char *source;  /* a phrase for the user; NULL if unknown */
    bool is_upper_bound; /* the device's real peak may be lower */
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

/* Adds a sentence to `notes`. */
#define CEILINGS_NOTE(pool, ceilings, ...) VEC_PUSH((pool), (ceilings)->notes, text_format((pool), __VA_ARGS__))

/* The ceiling that bounds arithmetic in the dense type `wanted`. That is `wanted` if its value is known, and otherwise
 * the type in which the device does such arithmetic, such as BF16 for a TPU's FP32. CEILING_NONE asks for the device's
 * main type. The result is always a valid index; its value is NaN if nothing fits. */
enum ceiling_kind ceilings_compute_kind(const struct ceilings *ceilings, enum ceiling_kind wanted);

/* Whether the members of a collective share a node, and so need only the `interconnect`. */
enum link_reach { REACH_UNKNOWN, REACH_ONE_NODE, REACH_SEVERAL_NODES };

/* What the number of a collective's members shows. `group_size` is 0 if unknown. */
enum link_reach ceilings_reach_of_group(const struct ceilings *ceilings, double group_size);

/* The ceiling of the slowest link that a collective needs. If the reach is unknown, that is an upper bound. */
struct ceiling ceilings_link(const struct ceilings *ceilings, enum link_reach reach);

const char *origin_name(enum ceiling_origin origin); /* NULL for ORIGIN_NONE */
