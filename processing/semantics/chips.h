/* chips.h - the table of accelerators, and which of them a capture ran on. */
#pragma once

#include "processing/model/host.h"
#include "processing/semantics/ceiling_kind.h"

enum maker { MAKER_UNKNOWN, MAKER_GOOGLE, MAKER_NVIDIA, MAKER_AMD };

/* Figures are for a whole chip as its datasheet has them, and 0 where no source gives one. */
struct chip {
    const char *key, *name;
    enum maker maker;
    const char *family; /* a TPU's names, between commas; or the word that a GPU's name holds */
    const char *form;   /* "pcie" or "nvl" where the name says so; else "" */
    int capability;     /* 90 for compute capability 9.0 */
    int cores;          /* SMs or CUs of one device of a capture */
    int parts;          /* the devices that a capture shows for one chip */
    bool is_megacore;   /* ...of which JAX makes one */
    bool has_sparsity;
    double tera_ops[DENSE_CEILING_COUNT];
    double hbm_gb_per_s, capacity_gib;
    double interconnect_gb_per_s, host_gb_per_s; /* in one direction */
    const char *compute_source, *memory_source, *link_source;
};

extern const struct chip chips[];
extern const size_t chip_count;

/* In any letter case, or NULL. */
const struct chip *chip_by_key(const char *key);

/* What a capture says of a device. Numbers are 0 where it says nothing. */
struct device_facts {
    const char *name;
    enum maker maker;
    int capability;
    double cores, clock_hz, capacity_bytes, bytes_per_s;
};

struct device_facts device_facts_of(const struct process *process);

/* A property that is a positive number, else 0. */
double process_number(const struct process *process, const char *key);

/* What a GPU's architecture does in a cycle on each core. */
struct core_rates {
    double fp32_ops, fp16_ops, shared_bytes;
};

struct core_rates core_rates_of(const struct device_facts *facts);

struct chip_match {
    const struct chip *chip; /* or NULL */
    bool is_named;           /* and not only inferred from its cores and memory */
    text_list rivals;        /* names of others that fit as well */
};

struct chip_match chip_recognise(struct pool *pool, const struct device_facts *stated);
