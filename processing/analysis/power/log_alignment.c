#include "processing/analysis/power/log_alignment.h"

#include <assert.h>

#define QUARTER_HOUR_NS (900 * SECOND_NS)
#define YEAR_2010_NS (1262304000 * SECOND_NS)
#define YEAR_2100_NS (4102444800 * SECOND_NS)

#define START_HELP "Give --power-start with the second on the timeline at which its first reading was taken."

struct zone_fit {
    int64_t zone_ns, shift_ns;
    bool is_swapped;
    bool is_repeated; /* the capture lies in the hour that the log has twice, because its clock was put back */
};

struct zone_search {
    const struct power_log *log;
    int64_t epoch_ns;          /* of the session's time 0 */
    int64_t start_ns, end_ns;  /* of the capture, in the session's time */
    VEC(struct zone_fit) fits; /* those in which the log overlaps the capture */
};

const char *log_status_name(enum log_status status)
{
    static const char *const names[] = {"placed", "no_overlap", "unplaced", "snapshot", "no_capture", "damaged"};
    return names[status];
}

/* Whether some place on Earth keeps this offset from UTC, given in quarters of an hour. */
static bool is_zone(int quarters)
{
    static const int uneven[] = {-38, -14, -10, 14, 18, 22, 23, 26, 35, 38, 42, 51, 55};
    for (size_t i = 0; i < COUNT_OF(uneven); i++)
        if (quarters == uneven[i])
            return true;
    return quarters % 4 == 0;
}

static int64_t overlap_of(const struct zone_search *search, int64_t shift_ns)
{
    return MIN(search->log->last_ns + shift_ns, search->end_ns) -
           MAX(search->log->first_ns + shift_ns, search->start_ns);
}

/* `zone_ns` is the zone when the capture began. Between two changes of the log's clock, a constant is added to the
 * written times, so each such stretch of the log gives its own shift, which fits if it puts the capture's start there.
 */
static void try_stretch(struct pool *pool, struct zone_search *search, int64_t zone_ns, size_t stretch)
{
    const struct power_log *log = search->log;
    const struct clock_change *before = stretch ? &log->changes.items[stretch - 1] : NULL;
    const struct clock_change *after = stretch < log->changes.count ? &log->changes.items[stretch] : NULL;
    int64_t shift_ns = -zone_ns - search->epoch_ns - (before ? before->added_ns : 0);
    if (log->clock == LOG_TIME_OF_DAY) {
        /* A log without dates is put on the last day on which it begins before the capture ends. */
        int64_t lead_ns = search->end_ns - (log->first_ns + shift_ns);
        shift_ns += lead_ns - (lead_ns % DAY_NS + DAY_NS) % DAY_NS;
    }
    for (int is_swapped = 0; is_swapped <= (log->swap_ns != 0); is_swapped++) {
        struct zone_fit fit = {zone_ns, shift_ns + is_swapped * log->swap_ns, is_swapped, false};
        int64_t start_ns = search->start_ns - fit.shift_ns;
        if ((before && start_ns < before->time_ns) || (after && start_ns >= after->time_ns) ||
            overlap_of(search, fit.shift_ns) <= 0)
            continue;
        if (search->fits.count && VEC_LAST(search->fits).zone_ns == zone_ns)
            VEC_LAST(search->fits).is_repeated |= VEC_LAST(search->fits).is_swapped == fit.is_swapped;
        else
            VEC_PUSH(pool, search->fits, fit);
    }
}

static void try_zone(struct pool *pool, struct zone_search *search, int64_t zone_ns)
{
    for (size_t stretch = 0; stretch <= search->log->changes.count; stretch++)
        try_stretch(pool, search, zone_ns, stretch);
}

static const char *describe_lack(const struct power_log *log)
{
    return log->clock == LOG_TIME_OF_DAY ? "no date and no zone" : "no zone";
}

static const char *describe_fit(struct pool *pool, const struct power_log *log, const struct zone_fit *fit,
                                bool is_zone_given)
{
    struct buffer text = {.pool = pool};
    if (log->clock == LOG_UTC)
        buffer_add_text(&text, "Its times say which zone they are in.");
    else
        buffer_add_format(&text, "Its times have %s. They are taken as %s, %s.", describe_lack(log),
                          zone_text(pool, fit->zone_ns),
                          is_zone_given ? "the zone that you gave" : "the only zone in which it overlaps the capture");
    if (log->swap_ns)
        buffer_add_format(&text, " Its dates are taken to have the %s first.", fit->is_swapped ? "day" : "month");
    return buffer_text(&text);
}

static const char *ask_for_zone(struct pool *pool, const struct power_log *log, text_list zones)
{
    assert(zones.count && zones.items);
    const char *where =
        zones.count == 1
            ? text_format(pool, "only if they are in %s; otherwise it is of another time", zones.items[0])
            : text_format(pool, "in %zu zones, from %s to %s", zones.count, zones.items[0], VEC_LAST(zones));
    return text_format(pool,
                       "Its times have %s. It overlaps the capture %s. Which zone did the machine keep at that time? "
                       "Choose it on the power page, or give --power-zone.",
                       describe_lack(log), where);
}

static void fit_by_clock(struct pool *pool, struct zone_search *search, const struct power_inputs *inputs,
                         struct aligned_log *aligned)
{
    const struct power_log *log = search->log;
    for (int quarters = -12 * 4; log->clock != LOG_UTC && quarters <= 14 * 4; quarters++)
        if (is_zone(quarters))
            try_zone(pool, search, quarters * QUARTER_HOUR_NS);
    VEC_EACH (fit, search->fits)
        VEC_PUSH(pool, aligned->zones, zone_text(pool, fit->zone_ns));
    bool is_known = log->clock == LOG_UTC || inputs->has_zone;
    int64_t known_ns = log->clock == LOG_UTC ? 0 : inputs->zone_ns;
    if (is_known) {
        search->fits.count = 0;
        try_zone(pool, search, known_ns);
    }
    const struct zone_fit *fit = search->fits.items;
    if (search->fits.count == 1 && fit->is_repeated) {
        aligned->message =
            "The capture lies in the hour that the log has twice, because daylight saving time ended. " START_HELP;
    } else if (search->fits.count == 1 && (is_known || fit->zone_ns == 0)) {
        aligned->status = LOG_PLACED;
        aligned->shift_ns = fit->shift_ns;
        aligned->zone = zone_text(pool, fit->zone_ns);
        aligned->zone_from = log->clock == LOG_UTC ? "log" : is_known ? "flag" : "overlap";
        aligned->message = describe_fit(pool, log, fit, is_known);
    } else if (search->fits.count) {
        aligned->message = ask_for_zone(pool, log, aligned->zones);
    } else {
        aligned->status = LOG_APART;
        aligned->message = text_format(
            pool, "It does not overlap the capture%s%s. It runs from %s to %s, and the capture from %s to %s.",
            log->clock == LOG_UTC ? "" : " in ",
            log->clock == LOG_UTC ? ""
            : is_known            ? zone_text(pool, known_ns)
                                  : "any time zone",
            log_time_text(pool, log->clock, log->first_ns), log_time_text(pool, log->clock, log_last_written_ns(log)),
            log_time_text(pool, LOG_UTC, search->epoch_ns + search->start_ns),
            log_time_text(pool, LOG_UTC, search->epoch_ns + search->end_ns));
    }
}

static bool is_snapshot(const struct power_log *log)
{
    VEC_EACH (meter, log->meters)
        for (int gauge = 0; gauge < GAUGE_COUNT; gauge++)
            if (meter->totals->intervals_ns[gauge])
                return false;
    return true;
}

struct aligned_log power_align_log(struct pool *pool, const struct session *session, const struct session_host *member,
                                   const struct power_inputs *inputs, struct power_file file)
{
    const struct power_log *log = file.log;
    struct aligned_log aligned = {.file = file, .status = LOG_UNPLACED};
    struct zone_search search = {
        .log = log, .start_ns = session->dense_start_ps / 1000, .end_ns = session->dense_end_ps / 1000 + 1};
    wide_t epoch_ns = member ? (member->extent.origin_ps - member->offset_ps) / 1000 : 0;
    if (log->failure) {
        aligned.status = LOG_DAMAGED;
        aligned.message = text_format(pool, "It cannot be read: %s.", log->failure);
    } else if (is_snapshot(log)) {
        aligned.status = LOG_SNAPSHOT;
        aligned.message = "It is a snapshot: one reading of each device.";
    } else if (log->clock == LOG_UNTIMED) {
        aligned.message = "Its readings have no times, so each counts the same and the energy is not known.";
    } else if (!member) {
        aligned.status = LOG_ALONE;
        aligned.message = "There is no capture, so the figures are of the whole log.";
    } else if (inputs->has_start) {
        aligned.shift_ns = inputs->start_ns - log->first_ns;
        aligned.status = overlap_of(&search, aligned.shift_ns) > 0 ? LOG_PLACED : LOG_APART;
        aligned.message =
            text_format(pool, "Its first reading is put at %g s, from --power-start.%s", (double)inputs->start_ns / 1e9,
                        aligned.status == LOG_APART ? " It then does not overlap the capture." : "");
    } else if (log->clock == LOG_ELAPSED) {
        aligned.message = "Its times count from a start that it does not state. " START_HELP;
    } else if (epoch_ns < YEAR_2010_NS || epoch_ns > YEAR_2100_NS) {
        aligned.message = "The capture does not say at what time of day it was recorded. " START_HELP;
    } else {
        search.epoch_ns = (int64_t)epoch_ns;
        fit_by_clock(pool, &search, inputs, &aligned);
    }
    return aligned;
}
