/* trend_points.h - the captures of a series, each reduced to its vitals, in the order in which they were recorded. */
#pragma once

#include "handlers/compare/trend_series.h"
#include "handlers/request.h"
#include "processing/analysis/compare/trend_metrics.h"

struct point {
    const struct catalog_session *source; /* or NULL */
    int64_t number;                       /* from 1 */
    const char *name, *session, *status, *remark, *step_source;
    const char *shifted; /* the measures that shift here, between spaces */
    double modified_s, host_count, device_count, step_count;
    struct trend_metrics metrics;
    bool is_whole, lacks_memory;
};

typedef VEC(struct point) point_list;

/* One that cannot be read is kept, with the reason and no figure. Only a few are in memory at a time. */
point_list points_read(const struct request *request, member_list members);
