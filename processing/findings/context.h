/* context.h - what the rules for findings on time share. docs/reference/findings.md lists them with their thresholds.
 */
#pragma once

#include "processing/analysis/overview/overview.h"
#include "processing/analysis/time/idleness.h"

enum { FINDING_NAME_BYTES = 70 };

struct judging {
    struct pool *pool;
    struct overview *overview;
    const struct idleness *idleness; /* through idleness_of() */
    /* Means over the devices that set the pace, while the run was at work. */
    wide_t active_ps, busy_ps, parts_ps[PART_COUNT];
    const struct device_usage *least_busy;
    size_t host_count, device_count;
};

const char *judging_time(const struct judging *judging, wide_t ps);
const char *judging_name(const struct judging *judging, const char *name);
double judging_percent(const struct judging *judging, wide_t ps);
bool judging_matters(const struct judging *judging, wide_t ps, double least_percent);
void judging_add(struct judging *judging, struct finding finding);
const struct finding *judging_found(const struct judging *judging, const char *code);
const char *advice_for_activity(enum activity activity);

/* idle_findings.c */
void judge_wait(struct judging *judging, enum part part, enum activity activity, const char *code, const char *what);
void judge_slow_steps(struct judging *judging);
void judge_idle(struct judging *judging);
void judge_syncs(struct judging *judging);

/* op_findings.c */
void judge_exposed(struct judging *judging, enum part part, enum activity activity, const char *code, const char *what);
void judge_ops(struct judging *judging);
