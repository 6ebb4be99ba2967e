/* steps.h - where a host's steps begin and end. Built on first use, then immutable. */
#pragma once

#include "processing/derive/devices.h"

enum step_source { STEPS_NONE, STEPS_INFERRED, STEPS_MARKED };

struct step_mark {
    const char *name; /* NULL for an inferred step, which goes by its number */
    uint64_t key;     /* equal for the same step on another host or device */
    struct interval window;
};

struct step_marks {
    enum step_source source;
    const char *basis; /* a sentence */
    bool device_timed; /* the windows come from a device, not from the host */
    VEC(struct step_mark) all;
    /* Where devices mark their own steps: by step and then device, empty where a device lacks the step. The step's own
     * window is then the longest of them. Otherwise NULL. */
    struct interval *by_device;
};

const struct step_marks *host_step_marks(const struct host *host);

const char *step_mark_name(struct pool *pool, const struct step_marks *marks, size_t number);

/* The number of the step that holds a time, or -1. */
ptrdiff_t step_marks_find(const struct step_marks *marks, int64_t time_ps);
