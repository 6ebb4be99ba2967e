/* scaling_loading.h - finds the runs of one job among the sessions, and reads each from its summaries. */
#pragma once

#include "handlers/request.h"
#include "processing/analysis/scaling/scaling_runs.h"
#include "processing/loader/capture_series.h"

/* The number of devices that the user states for a session. */
struct stated_devices {
    const struct catalog_session *session;
    int64_t count;
};

struct job_search {
    session_list chosen;                  /* if there are any, exactly these sessions are the job */
    const struct catalog_session *anchor; /* otherwise a session of the job, or NULL for any job */
    VEC(struct stated_devices) stated;
};

struct job_sessions {
    scaling_samples samples;
    property_list left_out; /* each has a session's name, and the reason */
    size_t unread_count;    /* of the sessions that the search passed over because there were too many */
};

/* A session that cannot be read is left out. A bad parameter or a lack of memory fails the whole request. */
struct job_sessions job_sessions_load(const struct request *request, const struct job_search *search);
