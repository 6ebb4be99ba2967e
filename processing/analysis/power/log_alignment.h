/* log_alignment.h - finds where a power log lies in a session's time.
 *
 * Most logs have local times without a zone, and some have no date. That a log overlaps the capture in some zone
 * proves nothing: a log from three hours earlier does so three zones to the west. So without a zone from the user, such
 * a log is placed only if it overlaps the capture as written, in UTC, and in no other zone on Earth. Otherwise it is
 * left unaligned, with the zones that the user may choose from. */
#pragma once

#include "processing/model/power/power_log.h"
#include "processing/model/session.h"

enum log_status {
    LOG_PLACED,   /* it is aligned with the capture */
    LOG_APART,    /* it does not overlap the capture */
    LOG_UNPLACED, /* its times do not settle where it lies */
    LOG_SNAPSHOT, /* it has one reading of each device */
    LOG_ALONE,    /* there is no capture */
    LOG_DAMAGED
};

const char *log_status_name(enum log_status status);

struct aligned_log {
    struct power_file file;
    enum log_status status;
    const char *message;   /* what was assumed, or why it is not aligned */
    const char *zone;      /* such as "UTC+02:00", or NULL */
    const char *zone_from; /* "log", "flag" or "overlap", or NULL */
    text_list zones;       /* of a log that states no zone: every zone in which it overlaps the capture */
    int64_t shift_ns;      /* added to its times to give the session's */
};

/* `member` is the host whose clock the log is aligned with, or NULL if the session has no events. */
struct aligned_log power_align_log(struct pool *pool, const struct session *session, const struct session_host *member,
                                   const struct power_inputs *inputs, struct power_file file);
