/* harness.h - puts any bytes through the readers and the views, and aborts if an invariant does not hold. */
#pragma once

#include "processing/model/host.h"

#define REQUIRE(condition) ((condition) ? (void)0 : harness_abort(#condition, __FILE__, __LINE__))

_Noreturn void harness_abort(const char *condition, const char *file, int line);

/* Aborts unless `json` is one JSON value in UTF-8. */
void harness_require_json(struct pool *pool, struct str json);

/* A loaded file, or the error with which the file was refused. */
struct load_result {
    struct pool *pool;       /* for the caller to free */
    const struct host *host; /* or NULL */
    struct error err;
};

/* Loads a copy of the bytes. `chunk_bytes` is as for chrome_json_set_chunk_bytes(). */
struct load_result harness_load(struct str bytes, size_t chunk_bytes);

/* Counts spans and instants, but not the samples of counters. */
size_t harness_count_events(const struct host *host);

/* A hash of all that a view can see of the host, or else of the error. This also checks the model's invariants. */
uint64_t harness_hash(const struct load_result *result);

enum { FUZZING_STRIDE = 5 };

/* Loads the bytes and calls one view in every `stride`; a hash of the bytes chooses which views. A trace is loaded
 * twice, divided in two ways, and both results must agree. */
void harness_exercise(struct str bytes, bool is_trace, unsigned stride);

/* Reads the bytes as an HloProto, and calls every view of programs on the result. */
void harness_exercise_program(struct str bytes);
