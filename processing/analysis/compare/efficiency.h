/* efficiency.h - throughput, energy and cost, from a run's step time and the settings that the user gave. */
#pragma once

#include "processing/analysis/compare/run_stats.h"

/* A member is NaN if a setting or a measurement that it needs is missing. */
struct run_efficiency {
    double busy_share, watts, joules_per_step, dollars_per_step;
    double tokens_per_s, tokens_per_joule, tokens_per_dollar;
    double samples_per_s, samples_per_joule, samples_per_dollar;
    double target_ns, target_dollars;
    double prefill_tokens_per_s, decode_tokens_per_s, sequence_tokens_per_s;
    const char *bound; /* what limits the run: "input", "idle" or the bound of its ops; NULL if unknown */
};

struct run_efficiency run_efficiency_of(const struct run_stats *run);
