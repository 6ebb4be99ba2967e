/* slow_steps.h - the steps that took much longer than the typical one, and what ran longer in them. */
#pragma once

#include "processing/analysis/time/cause_rank.h"
#include "processing/analysis/time/time_breakdown.h"

struct slow_steps {
    size_t count;
    wide_t mean_ps, excess_ps; /* their mean length, and the sum of their time beyond the median */
    const struct step_row *slowest;
};

struct slow_cause {
    const char *name; /* NULL if no one name accounts for half of the difference */
    enum activity activity;
    enum cause_rank rank;
    bool on_device;
    wide_t excess_ps; /* how much longer the name runs in a slow step, on one thread or device */
};

/* The aggregate is a struct slow_cause. Each host's steps are compared with that host's own median. */
extern const struct host_aggregate_type slow_cause_aggregate;

/* Returns the cause of highest rank that any host has. */
struct slow_cause find_slow_cause(struct reduction *reduction);

/* A step is slow if it is over a quarter longer than the median of three steps or more. */
struct slow_steps find_slow_steps(const struct time_breakdown *breakdown);
