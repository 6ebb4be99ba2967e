/* iteration_names.h - what the annotations, programs and kernels of LLM serving engines say about an iteration. */
#pragma once

#include "processing/base/text.h"
#include "processing/semantics/event_kind.h"
#include "processing/semantics/serving_phase.h"

/* How a span on a host thread relates to an iteration. */
enum iteration_span {
    ITERATION_SPAN_NONE,
    ITERATION_SPAN_NAMED,   /* the user's own annotation, named just "prefill" or "decode" */
    ITERATION_SPAN_FORWARD, /* an engine's forward pass, which the preparing of inputs may precede */
    ITERATION_SPAN_WHOLE,   /* an engine's span that begins with the preparing of inputs */
    ITERATION_SPAN_BEFORE,  /* the drafting of tokens that the next span verifies */
    ITERATION_SPAN_AFTER,   /* the draft model's pass over the tokens of the span before */
};

struct iteration_name {
    enum iteration_span span;
    const char *engine; /* NULL unless an engine wrote the span */
    struct serving_batch batch;
};

struct iteration_name iteration_name_parse(const char *name);

/* Whether an engine wrote the name. Most names are refused by their first letter. */
bool name_marks_iteration(const char *name);

/* Fills the counts that follow from the others, and the phase if it is unknown and the counts tell it. */
void serving_batch_complete(struct serving_batch *batch);

struct program_phase {
    enum serving_phase phase; /* SERVING_UNKNOWN if the name tells nothing */
    const char *engine;       /* NULL if only a common word, such as "decode", gave the phase */
};

struct program_phase program_phase_of(const char *program_name);

/* Whether an event is a sign that its capture is of serving. `module` is the program of an op, or empty. This runs for
 * every label while a file loads, so it looks at little more than the start of the name. The word "decode" alone is no
 * sign, since loaders decode images. */
bool event_suggests_serving(const char *name, enum kind kind, const char *module);

/* Whether a TPU op is the ragged paged attention kernel, and for which kind of requests that kernel was built. */
bool op_is_paged_attention(const char *name);
enum serving_phase paged_attention_phase(const char *name);

#define PAGED_ATTENTION_ENGINE "tpu-inference"

/* The data-parallel rank that an engine put in the name of a trace, or -1. */
int64_t file_replica_number(const char *file_name);
