/* curve.h - summarises a counter over any window. The cost follows the number of points asked for and not the number
 * of samples, and no spike is lost. */
#pragma once

#include "processing/model/selection.h"
#include "processing/model/tiles/counter_index.h"

enum { MAX_CURVE_BUCKETS = 8192 };

/* Returns the samples in a window. `with_earlier` adds the last sample before the window, if its value still holds
 * at the window's start. */
struct sample_range counter_samples_in(const struct track *counter, struct interval window, bool with_earlier);

/* Returns the index of the first sample in a range that has the greatest value. */
size_t counter_peak(const struct track *counter, struct sample_range range);

typedef VEC(struct sample_range) sample_ranges;

/* Cuts a window into `buckets` equal parts, and gives the samples of each part that has any. If there are no more
 * samples than buckets, each stands alone. The last sample before the window comes first. */
sample_ranges counter_buckets(struct pool *pool, const struct track *counter, struct interval window, size_t buckets);
