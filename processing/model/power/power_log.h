/* power_log.h - readings of power, temperature and clocks, from a log or from a capture's counters. */
#pragma once

#include "processing/base/text.h"

#define SECOND_NS ((int64_t)1000000000)
#define MINUTE_NS (60 * SECOND_NS)
#define DAY_NS (86400 * SECOND_NS)

enum gauge {
    GAUGE_POWER,              /* watts */
    GAUGE_TEMPERATURE,        /* degrees Celsius */
    GAUGE_MEMORY_TEMPERATURE, /* degrees Celsius */
    GAUGE_CLOCK,              /* megahertz */
    GAUGE_MEMORY_CLOCK,       /* megahertz */
    GAUGE_THROTTLE,           /* a set of enum throttle */
    GAUGE_POWER_LIMIT,        /* watts */
    GAUGE_BUSY,               /* percent */
    GAUGE_COUNT
};

enum throttle {
    THROTTLE_POWER = 1,
    THROTTLE_THERMAL = 2,
    THROTTLE_HARDWARE = 4,
    THROTTLE_UNSTATED = 8,
    THROTTLE_AT_LIMIT = 16, /* the log has no column for throttling, but the power is at its limit */
};

/* What a counter of a capture measures. A value times `times` and divided by `over` is in the gauge's unit. */
struct counter_gauge {
    enum gauge gauge;
    int rank;  /* of two counters of one gauge, the lower rank is read; those of rank -1 are added up */
    int index; /* the device that the counter's name gives, or -1 */
    double times, over;
};

struct track;

/* The readings of one gauge, in ascending time. A value holds until the next reading. NaN begins a time without
 * readings, and the last value is always NaN. */
struct readings {
    int64_t *times_ns;
    double *values;
    size_t count, capacity;
    int64_t interval_ns; /* the median time between readings; 0 with fewer than two times */
    int64_t tick_ns;     /* the same between distinct timestamps; readings_finish() measures it unless it is set */
    const struct track *source; /* the capture's counter with these values, or NULL */
};

/* A half-open range in the readings' own time. Logs count nanoseconds since 1970, which picoseconds in a struct
 * interval could not hold. */
struct interval_ns {
    int64_t start_ns, end_ns;
};

#define ALL_TIME_NS ((struct interval_ns){INT64_MIN, INT64_MAX})

struct reading_stats {
    double integral;          /* of the value over seconds */
    double sum;               /* of the values */
    double mean, least, most; /* NaN without readings; the mean is weighted by time if they cover any */
    int64_t covered_ns;
    size_t count; /* of readings taken within the range */
};

struct clocked_time {
    double ns, clocked_ns; /* all of it, and the part with readings of the clock */
    double cycles;         /* megahertz times nanoseconds */
};

struct throttle_stats {
    struct clocked_time throttled, unthrottled;
    unsigned causes; /* a set of enum throttle */
};

/* One meter's statistics over a whole log. */
struct meter_totals {
    struct reading_stats gauges[GAUGE_COUNT];
    int64_t intervals_ns[GAUGE_COUNT]; /* as in struct readings */
    struct throttle_stats throttling;
};

/* The gauges of one device, or of one whole machine. */
struct meter {
    const char *name;
    const char *machine, *model;         /* or "" */
    const char *power_column;            /* or "" */
    int index;                           /* the device's number, or -1 */
    struct readings gauges[GAUGE_COUNT]; /* of a log, only those in the range that was loaded */
    const struct meter_totals *totals;   /* NULL for a capture's counters */
};

enum log_clock {
    LOG_UNTIMED,     /* the times count rows */
    LOG_ELAPSED,     /* from a start that the log does not state */
    LOG_TIME_OF_DAY, /* without a date or a zone */
    LOG_LOCAL,       /* without a zone; since 1970, as if it were UTC */
    LOG_UTC,
};

/* Daylight saving time begins or ends in a log of local times. The log's times go on steadily, as if it had not. */
struct clock_change {
    int64_t time_ns;  /* of the first reading after the change */
    int64_t added_ns; /* to the times as they are written, from then on */
};

typedef VEC(struct clock_change) clock_changes;

/* What is known of a whole log, without its readings. It never changes once it has been read. */
struct power_log {
    const char *tool;    /* such as "nvidia-smi"; NULL if the columns do not tell */
    const char *failure; /* why the log could not be read, or NULL */
    enum log_clock clock;
    int64_t first_ns, last_ns;
    int64_t swap_ns; /* what to add if the dates have the day first; 0 unless both orders are possible */
    clock_changes changes;
    VEC(struct meter) meters;
    text_list notes;
};

struct power_index;

struct power_file {
    const char *path, *name;
    const struct power_log *log;
    const struct power_index *index; /* finds the readings */
};

/* The logs of a session, and the flags that say how to place them. */
struct power_inputs {
    VEC(struct power_file) files;
    bool has_zone, has_start;
    int64_t zone_ns;  /* ahead of UTC */
    int64_t start_ns; /* the session's time at each log's first reading */
    VEC(int) devices; /* for each device number of the capture, the logs' number for that device; or empty */
};

void readings_add(struct pool *pool, struct readings *readings, int64_t time_ns, double value);

/* Sorts the readings and adds the NaN that ends them. With `may_pause`, readings that share a time are spread over the
 * interval to the next, and a NaN is added wherever the readings pause for long. */
void readings_finish(struct pool *pool, struct readings *readings, bool may_pause);

/* The position of the reading that holds at `time_ns`, or 0 if all readings are later. */
size_t readings_at(const struct readings *readings, int64_t time_ns);

/* A time such as "2024-03-08 05:48:08.957", with as many parts as the clock knows. NULL for LOG_UNTIMED. */
const char *log_time_text(struct pool *pool, enum log_clock clock, int64_t time_ns);
/* The log's last time as it is written, which differs from `last_ns` after a change of the clock. */
int64_t log_last_written_ns(const struct power_log *log);
/* A time zone such as "UTC+05:30". */
const char *zone_text(struct pool *pool, int64_t zone_ns);
