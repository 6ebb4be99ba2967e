#include "processing/model/power/power_log.h"

#include <math.h>
#include <time.h>

#include "processing/base/sort.h"

enum { PAUSE_INTERVALS = 10 };

void readings_add(struct pool *pool, struct readings *readings, int64_t time_ns, double value)
{
    if (readings->count == readings->capacity) {
        readings->capacity = 2 * readings->capacity + 4;
        readings->times_ns = pool_resize(pool, readings->times_ns, readings->capacity, sizeof(int64_t));
        readings->values = pool_resize(pool, readings->values, readings->capacity, sizeof(double));
    }
    readings->times_ns[readings->count] = time_ns;
    readings->values[readings->count++] = value;
}

static bool is_earlier(const void *times_ns, uint32_t a, uint32_t b)
{
    return ((const int64_t *)times_ns)[a] < ((const int64_t *)times_ns)[b];
}

static int64_t median_interval_ns(struct pool *pool, const int64_t *times_ns, size_t count)
{
    int64_t *steps = NEW_ARRAY(pool, int64_t, count);
    size_t step_count = 0;
    for (size_t i = 1; i < count; i++)
        if (times_ns[i] > times_ns[i - 1])
            steps[step_count++] = times_ns[i] - times_ns[i - 1];
    return step_count ? quantile(steps, step_count, 0.5) : 0;
}

/* A log whose times are whole seconds may have several readings in each second. This spaces them evenly. */
static void spread_ties(int64_t *times_ns, size_t count, int64_t tick_ns)
{
    for (size_t from = 0, to = 0; from < count; from = to) {
        for (to = from + 1; to < count && times_ns[to] == times_ns[from];)
            to++;
        int64_t room_ns = to < count ? MIN(times_ns[to] - times_ns[from], tick_ns) : 0;
        for (size_t i = from + 1; i < to; i++)
            times_ns[i] += room_ns / (int64_t)(to - from) * (int64_t)(i - from);
    }
}

void readings_finish(struct pool *pool, struct readings *readings, bool may_pause)
{
    size_t count = readings->count;
    if (!count)
        return;
    struct pool *scratch = pool_new(pool);
    const uint32_t *order = sorted_order(scratch, count, is_earlier, readings->times_ns);
    int64_t *times_ns = NEW_ARRAY(scratch, int64_t, count);
    for (size_t i = 0; i < count; i++)
        times_ns[i] = readings->times_ns[order[i]];
    int64_t tick_ns = readings->tick_ns ? readings->tick_ns : median_interval_ns(scratch, times_ns, count);
    if (may_pause)
        spread_ties(times_ns, count, tick_ns);
    struct readings done = {.times_ns = NEW_ARRAY(pool, int64_t, count + 1),
                            .values = NEW_ARRAY(pool, double, count + 1),
                            .capacity = count + 1,
                            .interval_ns = median_interval_ns(scratch, times_ns, count),
                            .tick_ns = tick_ns,
                            .source = readings->source};
    for (size_t i = 0; i < count; i++) {
        readings_add(pool, &done, times_ns[i], readings->values[order[i]]);
        int64_t step_ns = i + 1 < count ? times_ns[i + 1] - times_ns[i] : 0;
        if (may_pause && step_ns > SECOND_NS && step_ns / PAUSE_INTERVALS > tick_ns)
            readings_add(pool, &done, times_ns[i] + tick_ns, NAN);
    }
    readings_add(pool, &done, times_ns[count - 1], NAN);
    pool_free(scratch);
    pool_release(pool, readings->times_ns);
    pool_release(pool, readings->values);
    *readings = done;
}

size_t readings_at(const struct readings *readings, int64_t time_ns)
{
    size_t at = lower_bound(readings->times_ns, readings->count, time_ns);
    return at - (at > 0 && (at == readings->count || readings->times_ns[at] > time_ns));
}

const char *log_time_text(struct pool *pool, enum log_clock clock, int64_t time_ns)
{
    if (clock == LOG_UNTIMED)
        return NULL;
    if (clock == LOG_ELAPSED)
        return text_format(pool, "%.3f s", (double)time_ns / 1e9);
    int64_t part_ns = (time_ns % SECOND_NS + SECOND_NS) % SECOND_NS;
    time_t seconds = (time_t)((time_ns - part_ns) / SECOND_NS);
    struct tm fields;
    char text[40] = "";
    if (gmtime_r(&seconds, &fields) && !strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S", &fields))
        *text = '\0';
    const char *time = strchr(text, ' ');
    return text_format(pool, "%s.%03d%s", clock == LOG_TIME_OF_DAY && time ? time + 1 : text, (int)(part_ns / 1000000),
                       clock == LOG_UTC ? " UTC" : "");
}

int64_t log_last_written_ns(const struct power_log *log)
{
    return log->last_ns - (log->changes.count ? VEC_LAST(log->changes).added_ns : 0);
}

const char *zone_text(struct pool *pool, int64_t zone_ns)
{
    int minutes = (int)(MAX(zone_ns, -zone_ns) / MINUTE_NS);
    return zone_ns ? text_format(pool, "UTC%c%02d:%02d", zone_ns < 0 ? '-' : '+', minutes / 60, minutes % 60) : "UTC";
}
