/* row_order.h - checks and sorts the rows of a track in columns, for track_finish().
 *
 * One thread may hold most of a trace's events, so a long track is divided among all cores. Writers list a thread's
 * events in a few long runs that are each in order, such as operators and then Python frames. The sort merges the runs
 * that it finds, so its cost is the number of rows times the logarithm of the number of runs. */
#pragma once

#include "processing/model/track.h"

struct track_stats rows_compute_stats(const struct track *track);

/* Puts the sorted columns in the order of track.h, sets `columns.rows`, and leaves discarded rows out of the count. */
void rows_sort(struct track *track);
