/* chips.h - the table of accelerators and their datasheet figures. To add a chip, add a row in chips.c. */
#pragma once

#include "processing/semantics/ceiling_kind.h"

enum maker { MAKER_UNKNOWN, MAKER_GOOGLE, MAKER_NVIDIA, MAKER_AMD };

/* Figures are for a whole chip, as in its datasheet. A figure is 0 where no source gives it. */
struct chip {
    const char *key, *name;
    enum maker maker;
    const char *family; /* a TPU's names, separated by commas, or the words in a GPU's name */
    const char *form;   /* the word in the product's name that sets the variant apart, such as "pcie"; or "" */
    int capability;     /* 90 for compute capability 9.0 */
    int cores;          /* SMs or CUs of one device of a capture */
    int parts;          /* the devices that a capture shows for one chip */
    bool is_megacore;   /* JAX presents those devices as one */
    bool has_sparsity;
    double tera_ops[DENSE_CEILING_COUNT];
    double hbm_gb_per_s, capacity_gib;
    double interconnect_gb_per_s, host_gb_per_s; /* in one direction */
    const char *compute_source, *memory_source, *link_source;
};

extern const struct chip chips[];
extern const size_t chip_count;

/* Finds a chip by its key, in any letter case. Returns NULL if there is none. */
const struct chip *chip_by_key(const char *key);

/* The most devices that the `interconnect` of a GPU joins. A larger group also uses the network. `chip` may be NULL. */
int chip_node_size(const struct chip *chip);

/* Whether a GPU's `interconnect` can reach the GPUs of other machines. `chip` may be NULL. */
bool chip_links_machines(const struct chip *chip);

/* What each core of a GPU does in one cycle. */
struct core_rates {
    double ops[DENSE_CEILING_COUNT];
    double shared_bytes;
    double usual_clock_hz; /* what the FP32 rates of the table's chips of this architecture imply, or 0 */
};

/* All rates are 0 for an unknown architecture. */
struct core_rates core_rates_of(enum maker maker, int capability);
