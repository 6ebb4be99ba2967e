/* cost.h - the work in one run of an op: its arithmetic, and the bytes that it must move. NaN is unknown. */
#pragma once

#include <math.h>

#include "processing/model/label.h"

enum memory_level { LEVEL_MAIN, LEVEL_VMEM, LEVEL_CMEM, LEVEL_HOST, MEMORY_LEVELS };

enum cost_source { COST_UNKNOWN, COST_FROM_FILE, COST_FROM_HLO, COST_FROM_SHAPES };

/* A transfer that runs beside other ops is two ops: one starts it, and one waits for what is left of it. */
enum cost_phase { PHASE_WHOLE, PHASE_START, PHASE_DONE };

struct cost {
    double flops, matrix_flops;        /* the second is the part in matrix products and convolutions */
    double bytes;                      /* read and written, in any memory */
    double level_bytes[MEMORY_LEVELS]; /* LEVEL_MAIN is HBM, or a CPU's RAM; LEVEL_HOST crosses the link to the host */
    double link_bytes;                 /* what this device sends to the others */
    const char *data_type;             /* as HLO spells it, or "tf32"; "" if unknown */
    const char *basis;                 /* how the figures were reached or, if there are none, why; or "" */
    uint64_t transfer;                 /* equal for the two phases of one transfer of a program */
    enum cost_source flops_source, bytes_source;
    enum cost_phase phase;
    bool crosses_host; /* even if its size is unknown */
    bool convolves;    /* a library may do it with fewer FLOPs, by Winograd's method or an FFT */
    bool is_opaque;    /* a hand-written kernel that states no cost */
    bool at_main_rate; /* its FLOPs are scaled to the device's main data type, whatever its own */
};

struct cost cost_unknown(const char *why);

/* A cost whose bytes are all in main memory. Unknown where a figure is absurd. */
struct cost cost_of(enum cost_source source, double flops, double bytes, const char *data_type, const char *basis);

static inline bool cost_is_known(const struct cost *cost)
{
    return cost->flops_source || cost->bytes_source;
}

/* Makes it a copy of `bytes` between the host and the device. */
void cost_cross_host(struct cost *cost, double bytes);

/* What each of `members` devices sends in the collective with this name, whether XLA's or PyTorch's. */
double collective_link_bytes(const char *name, double in_bytes, double out_bytes, double members);

/* Whether a copy's name says that it goes to or from the host. */
bool copy_crosses_host(const char *name);

/* Of a memcpy or memset, by the size that the file gives it. */
struct cost copy_cost(const struct label *copy);

/* "f32" becomes "tf32" where the kernel's name says so. */
const char *product_data_type(const char *data_type, const char *kernel_name);

/* Whether `word` is one of `words`, each of which stands between spaces. */
bool is_one_of_words(const char *word, const char *words);

/* The pairs of query and key that a causal mask leaves, when it is aligned to the first of each or to the last. */
double causal_pairs(double queries, double keys, bool aligns_last);

/* A fact as a count, or NaN. */
double fact_number(const struct label *label, enum fact fact);

const char *cost_source_name(enum cost_source source); /* NULL for COST_UNKNOWN */
