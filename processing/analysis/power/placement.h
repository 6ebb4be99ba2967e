/* placement.h - where each log's readings lie in a session's time, and which device each meter measures. */
#pragma once

#include "processing/derive/devices.h"
#include "processing/model/power_log.h"

enum log_status { LOG_PLACED, LOG_APART, LOG_UNPLACED, LOG_SNAPSHOT, LOG_ALONE, LOG_DAMAGED };

const char *log_status_name(enum log_status status);

struct placed_log {
    struct power_file file;
    enum log_status status;
    const char *message;   /* what was assumed, or why it is not placed */
    const char *zone;      /* such as "UTC+02:00", or NULL */
    const char *zone_from; /* "log", "flag", "overlap" or "assumed", or NULL */
    int64_t shift_ns;      /* added to its times to give the session's */
};

struct placed_meter {
    const struct meter *meter;
    const struct placed_log *log; /* NULL for a capture's counters */
    int64_t shift_ns;
    /* These are NULL unless it is placed. */
    const struct session_host *member;
    const struct device *device; /* NULL too if the capture has none that it is known to measure */
    struct process *process;     /* under which the timeline shows it */
    uint32_t number;             /* unique for its member, and the same whichever hosts are loaded */
};

struct power_placement {
    VEC(struct placed_log) logs;
    VEC(struct placed_meter) meters;
};

/* Its cost does not follow the length of the logs. The session may have no hosts. */
const struct power_placement *power_place(struct pool *pool, const struct session *session,
                                          const struct power_inputs *inputs);

static inline bool device_is_accelerator(const struct device *device)
{
    return !device->is_cpu && !device->process->is_auxiliary;
}

/* log_time.c: `member` is the host by whose clock the log is placed, or NULL if the session has no events. */
struct placed_log power_place_log(struct pool *pool, const struct session *session, const struct session_host *member,
                                  const struct power_inputs *inputs, struct power_file file);
