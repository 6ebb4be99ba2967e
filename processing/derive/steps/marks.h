/* marks.h - the steps of a host, and what every source of steps shares. derive/steps.h describes the whole. */
#pragma once

#include "processing/derive/devices.h"

/* A later value is the more trustworthy. */
enum step_source { STEPS_NONE, STEPS_INFERRED, STEPS_MARKED };

struct step_mark {
    const char *name; /* NULL for an inferred step, which is named by its number */
    uint64_t key;     /* stands for the name, or for an inferred step's position */
    struct interval window;
    bool on_device_clock; /* a device's events give both ends, so that device's drift applies to the length */
};

struct step_marks {
    enum step_source source;
    const char *basis;   /* a sentence for the user on how the steps were found */
    bool device_timed;   /* a device's events give the steps, or move some step by over 1% from the host's turn */
    bool are_iterations; /* the steps are a server's iterations, which differ by design (iterations.h) */
    VEC(struct step_mark) all;
    /* If devices mark their own steps, each device's window for each step, at step * device count + device. It is
     * empty where the device lacks the step. Otherwise this is NULL. */
    struct interval *by_device;
    /* If the host gives the turns, when it launched each step's work. Otherwise, and in a summary, this is NULL. */
    struct interval *turns;
};

/* What every source of steps works with. The steps live in `pool`, and all else in `scratch`. */
struct step_finder {
    struct pool *pool, *scratch;
    const struct host *host;
};

/* Whether the devices' events were converted to the host's clock inexactly. The error differs from device to device, so
 * one device then times the steps alone. */
static inline bool step_finder_sees_drift(const struct step_finder *finder)
{
    return finder->host->diagnostics.by_code[DIAG_CLOCK_DRIFT].count > 0;
}

/* Returns the name to show for a step. An inferred step's name is made in `pool`. */
const char *step_mark_name(struct pool *pool, const struct step_marks *marks, size_t number);

/* Returns the number of the step that holds a time, or -1. */
ptrdiff_t step_marks_find(const struct step_marks *marks, int64_t time_ps);

/* Returns the number of the step that an event marks, on the host or on a device, or -1. */
ptrdiff_t step_marks_find_marker(struct pool *pool, const struct step_marks *marks, struct event event);

/* Returns a marker's name, followed by its step number unless the name has a digit already. */
const char *step_marker_name(struct pool *pool, const struct label *label);

/* Returns the key of the next step with this name. Steps of one name are told apart by their order, which `seen`
 * counts. */
uint64_t step_marker_key(struct pool *scratch, struct map *seen, const char *name);

/* Whether a span lies among the bulk of the host's events. A span far from them has a bad time, and is no step. */
bool step_is_plausible(const struct host *host, struct interval window);

/* Orders two struct step_mark by start, then by key, for VEC_SORT. */
int step_marks_compare(const void *a, const void *b);
