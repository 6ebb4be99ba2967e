/* chip_match.h - finds the row of the table of chips that a capture or a path refers to.
 *
 * A GPU is matched by its name. If the name is a driver's placeholder, the GPU is matched by its architecture, cores
 * and memory instead. Among several candidates, the one whose figures are closest to the capture's wins. */
#pragma once

#include "processing/semantics/chips/device_spec.h"

typedef VEC(const struct chip *) chip_list;

struct chip_match {
    const struct chip *chip; /* or NULL */
    bool is_named;           /* false if the chip was only inferred from its cores and memory */
    double mig_memory_share; /* the part of the memory and its bandwidth that a MIG slice has; otherwise 0 */
    chip_list alternatives;  /* other chips that fit equally well */
};

struct chip_match chip_recognise(struct pool *pool, const struct device_spec *stated);

/* Whether a path holds the word of the chip's key that identifies the product, such as "v6e" or "h100". */
bool path_names_chip(const char *path, const struct chip *chip);

/* What each core of this GPU does in one cycle: its architecture's rates, less what its product line withholds. */
struct core_rates device_core_rates(const struct device_spec *spec);
