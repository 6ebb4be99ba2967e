/* curve.h - a counter over any window, at a cost that follows the number of points asked for. No spike is lost. */
#pragma once

#include "processing/model/lanes.h"
#include "processing/model/selection.h"

enum { MAX_CURVE_BUCKETS = 8192 };

/* The samples [from, to) of a counter. */
struct sample_range {
    size_t from, to;
};

/* Those in a window. With `with_earlier`, also the last one before it, whose value still holds at its start. */
struct sample_range counter_samples_in(const struct track *counter, struct interval window, bool with_earlier);

/* Their least and greatest values. The range is not empty. */
struct block_summary counter_extremes(const struct track *counter, struct sample_range range);

/* The first of them that has the greatest value. */
size_t counter_peak(const struct track *counter, struct sample_range range);

typedef VEC(struct sample_range) sample_ranges;

/* Cuts a window into `buckets` equal parts, and gives the samples of each part that has any. If there are no more
 * samples than buckets, each stands alone. The last sample before the window comes first. */
sample_ranges counter_buckets(struct pool *pool, const struct track *counter, struct interval window, size_t buckets);
