/* harness.h - puts any bytes through the readers and the views, and aborts if a promise is broken. */
#pragma once

#include "processing/model/host.h"

#define REQUIRE(condition) ((condition) ? (void)0 : harness_broken(#condition, __FILE__, __LINE__))

_Noreturn void harness_broken(const char *promise, const char *file, int line);

/* Aborts unless it is one JSON value in UTF-8. */
void harness_require_json(struct pool *pool, struct str json);

/* A file, loaded or refused. */
struct outcome {
    struct pool *pool;       /* for the caller to free */
    const struct host *host; /* or NULL */
    struct error err;
};

/* `chunk_bytes` is as for trace_set_chunk_bytes(). */
struct outcome harness_load(struct str bytes, size_t chunk_bytes);

/* Spans and instants. */
size_t harness_count_events(const struct host *host);

/* A hash of all that a view can see of a host, or of why it was refused. It checks the model's invariants. */
uint64_t harness_hash(const struct outcome *outcome);

enum { FUZZING_STRIDE = 5 };

/* Loads the bytes, then asks one view in every `stride` about them; the bytes choose which. A trace is loaded twice,
 * divided in two ways, and must agree. */
void harness_exercise(struct str bytes, bool is_trace, unsigned stride);

/* Takes the bytes for an HloProto, and asks every view on programs about it. */
void harness_exercise_program(struct str bytes);
