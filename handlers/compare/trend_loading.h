/* trend_loading.h - reads each capture of a series from its summaries, and reduces it to one point of a trend. */
#pragma once

#include "handlers/request.h"
#include "processing/loader/capture_series.h"

/* Returns the points in the order of recording. A capture that cannot be read keeps its point, with the reason and no
 * measures. Captures are read on all cores, and each is released before the core takes the next. */
trend_points trend_load_points(const struct request *request, series_member_list members);
