/* serving_phase.h - the phases of LLM serving, and the batch that one iteration of a server runs. */
#pragma once

#include <math.h>

enum serving_phase {
    SERVING_ALL, /* in a selection, no phase is chosen; no iteration has this value */
    SERVING_PREFILL,
    SERVING_DECODE,
    SERVING_MIXED,   /* prompts and decoding requests share the batch */
    SERVING_UNKNOWN, /* nothing in the capture tells */
    SERVING_IDLE,    /* the engine ran an empty batch */
    SERVING_PHASE_COUNT
};

/* The names that the API uses, from SERVING_PREFILL on. */
#define SERVING_PHASE_NAMES "prefill", "decode", "mixed", "unknown", "idle"

static inline const char *serving_phase_name(enum serving_phase phase)
{
    static const char *const names[SERVING_PHASE_COUNT] = {"all", SERVING_PHASE_NAMES};
    return names[phase];
}

enum batch_count {
    BATCH_REQUESTS,
    BATCH_TOKENS,
    BATCH_PREFILL_REQUESTS,
    BATCH_PREFILL_TOKENS,
    BATCH_DECODE_REQUESTS,
    BATCH_DECODE_TOKENS,
    BATCH_CONTEXT_TOKENS, /* the summed lengths of the sequences, which attention reads */
    BATCH_COUNT_COUNT
};

struct serving_batch {
    enum serving_phase phase;
    double counts[BATCH_COUNT_COUNT]; /* NaN where unknown */
};

static inline struct serving_batch serving_batch_of_phase(enum serving_phase phase)
{
    return (struct serving_batch){phase, {NAN, NAN, NAN, NAN, NAN, NAN, NAN}};
}
