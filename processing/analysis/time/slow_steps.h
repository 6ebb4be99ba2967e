/* slow_steps.h - the steps that took much longer than the typical one, and what ran longer in them. */
#pragma once

#include "processing/analysis/time/usage.h"

struct slow_steps {
    size_t count;
    wide_t mean_ps, excess_ps; /* their mean length; their time beyond the median, summed */
    const struct step_row *slowest;
};

struct slow_cause {
    const char *name; /* NULL if no one name accounts for half of the difference */
    enum activity activity;
    int clarity;
    bool on_device;
    wide_t excess_ps; /* how much longer it runs in a slow step, on one thread or device */
};

/* A struct slow_cause. Each host's steps are held against its own median. */
extern const struct host_aggregate_type slow_cause_aggregate;

/* The clearest of any host. */
struct slow_cause find_slow_cause(struct reduction *reduction);

struct slow_steps find_slow_steps(const struct usage *usage);
