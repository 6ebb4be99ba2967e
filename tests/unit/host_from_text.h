/* host_from_text.h - a finished host, built from a few lines of text, so that a test shows its input.
 *
 *     struct host *host = host_from_text("process /device:TPU:0 | device_type_string=TPU v4\n"
 *                                        "track XLA Ops\n"
 *                                        "  fusion.1     0 100 | hlo_category=convolution\n"
 *                                        "  all-reduce 100 160\n"
 *                                        "process GPU 0 | is_device=1\n"
 *                                        "track stream 7 | role=stream\n"
 *                                        "  gemm       10  20 | cat=kernel | correlation=3\n"
 *                                        "counter Power (W)\n"
 *                                        "  0 250.5\n");
 *
 * An event is "name start end", and a sample is "time value". Times are picoseconds, and names may hold spaces.
 * Events that come before any process or track are put on the track "main" of the process "/host:CPU".
 * Any line may end with arguments, each written as "| key=value":
 *   - a process's arguments are its properties, and is_device=1 makes a device of any name;
 *   - a track takes role=, with a name that role_name() returns;
 *   - an event's arguments become facts and tags as in a trace, and cat= is the event's category.
 * Names are classified by the code that the readers use. A malformed line fails the test.
 * The host lives in `test_pool`, and `text` must live as long. Call this from a GUARDED_TEST. */
#pragma once

#include "processing/model/host.h"
#include "tests/unit/unit.h"

/* Declares a test whose body runs under a guard (base/error.h), which building or analysing a host requires. A failure
 * fails the test with its message. Use it in place of START_TEST and END_TEST: `GUARDED_TEST(name) { ... }`. */
#define GUARDED_TEST(name)                                                                                             \
    static void name##_body(void *context);                                                                            \
    START_TEST(name)                                                                                                   \
    {                                                                                                                  \
        struct error err;                                                                                              \
        EXPECT(guard_run(name##_body, NULL, &err), "%s", err.message);                                                 \
    }                                                                                                                  \
    END_TEST                                                                                                           \
    static void name##_body(__attribute__((unused)) void *context)

struct host *host_from_text(const char *text);

/* The first track with this name. The test fails if there is none. */
const struct track *track_named(const struct host *host, const char *name);

/* The events of a track as lines of "name start end", or its samples as lines of "time value". */
const char *track_to_text(const struct track *track);
