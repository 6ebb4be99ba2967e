/* counter_index.h - the least and the greatest value of any run of a counter's samples, in logarithmic time.
 *
 * Every 32 samples have a summary, every 32 summaries have another, and so on. The index is built on first use, belongs
 * to the track and never changes, so any thread may read it. */
#pragma once

#include "processing/model/track.h"

/* The indices from `from` up to `to`. */
struct sample_range {
    size_t from, to;
};

struct value_range {
    double least, greatest;
};

/* A NaN, which stands where a log has no reading, is ignored. Without a value, `least` is above `greatest`. */
struct value_range counter_extremes(const struct track *counter, struct sample_range range);
