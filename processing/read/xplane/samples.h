/* samples.h - the samples of counters and allocators that are in the stats of events. `row` and `start_ps` are those of
 * the event on its line's track. */
#pragma once

#include "processing/model/counters.h"
#include "processing/read/xplane/stats.h"

/* An allocation that has neither of these stats gives no sample. */
#define MEMORY_KEYS (KEY_BIT(KEY_BYTES_IN_USE) | KEY_BIT(KEY_BYTES_CHANGED))

/* What the stats of recent allocations came to, because a loop repeats them. A zeroed cache is empty. It serves one
 * thread, and any sets that stay allocated for as long as the cache is used. */
struct recent_samples {
    struct recent_sample {
        uint64_t hash;
        struct counter_series *series;
        uint32_t id;
    } slots[1024];
};

void samples_add_memory(struct counter_set *set, struct recent_samples *cache, const struct xline *line, size_t row,
                        int64_t start_ps, const struct label *label, struct known_stats stats);
void samples_add_counters(struct counter_set *set, const struct xline *line, size_t row, int64_t start_ps,
                          const struct label *label, struct wire event);
