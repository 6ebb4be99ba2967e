/* log_time.c - settles a log's time zone, and whether it overlaps the capture. */
#include "processing/analysis/power/placement.h"

#define QUARTER_HOUR_NS (900 * SECOND_NS)
#define YEAR_2010_NS (1262304000 * SECOND_NS)
#define YEAR_2100_NS (4102444800 * SECOND_NS)

#define START_HELP "Give --power-start with the second on the timeline at which its first reading was taken."

struct fit {
    int64_t zone_ns, shift_ns, overlap_ns;
    bool is_swapped;
};

struct fitting {
    const struct power_log *log;
    int64_t epoch_ns;         /* of the session's time 0 */
    int64_t start_ns, end_ns; /* of the capture, in the session's time */
    VEC(struct fit) best;     /* those with the longest overlap */
};

const char *log_status_name(enum log_status status)
{
    static const char *const names[] = {"placed", "no_overlap", "unplaced", "snapshot", "no_capture", "damaged"};
    return names[status];
}

/* In quarters of an hour. Only those that some place on Earth keeps. */
static bool is_zone(int quarters)
{
    static const int uneven[] = {-38, -14, -10, 14, 18, 22, 23, 26, 35, 38, 42, 51, 55};
    for (size_t i = 0; i < COUNT_OF(uneven); i++)
        if (quarters == uneven[i])
            return true;
    return quarters % 4 == 0;
}

static int64_t overlap_of(const struct fitting *fitting, int64_t shift_ns)
{
    return MIN(fitting->log->last_ns + shift_ns, fitting->end_ns) -
           MAX(fitting->log->first_ns + shift_ns, fitting->start_ns);
}

static void try_fit(struct pool *pool, struct fitting *fitting, struct fit fit)
{
    fit.overlap_ns = overlap_of(fitting, fit.shift_ns);
    if (fit.overlap_ns <= 0 || (fitting->best.count && fit.overlap_ns < fitting->best.items[0].overlap_ns))
        return;
    if (fitting->best.count && fit.overlap_ns > fitting->best.items[0].overlap_ns)
        fitting->best.count = 0;
    VEC_EACH (other, fitting->best)
        if (other->shift_ns == fit.shift_ns)
            return;
    VEC_PUSH(pool, fitting->best, fit);
}

static void try_zone(struct pool *pool, struct fitting *fitting, int64_t zone_ns)
{
    const struct power_log *log = fitting->log;
    int64_t shift_ns = -zone_ns - fitting->epoch_ns;
    if (log->clock == LOG_TIME_OF_DAY) {
        /* The last day on which the log begins before the capture ends. */
        int64_t lead_ns = fitting->end_ns - (log->first_ns + shift_ns);
        shift_ns += lead_ns - (lead_ns % DAY_NS + DAY_NS) % DAY_NS;
    }
    try_fit(pool, fitting, (struct fit){.zone_ns = zone_ns, .shift_ns = shift_ns});
    if (log->swap_ns)
        try_fit(pool, fitting,
                (struct fit){.zone_ns = zone_ns, .shift_ns = shift_ns + log->swap_ns, .is_swapped = true});
}

/* UTC if it fits, or else the only zone of whole hours that does. NULL if that does not settle it. */
static const struct fit *choose_fit(const struct fitting *fitting)
{
    const struct fit *whole = NULL;
    size_t whole_count = 0;
    VEC_EACH (fit, fitting->best) {
        if (fit->zone_ns == 0 || fitting->best.count == 1)
            return fit;
        if (fit->zone_ns % (4 * QUARTER_HOUR_NS) == 0) {
            whole = fit;
            whole_count++;
        }
    }
    return whole_count == 1 ? whole : NULL;
}

static const char *describe_fit(struct pool *pool, const struct fitting *fitting, const struct placed_log *placed,
                                const struct fit *fit)
{
    struct buffer text = {.pool = pool};
    const char *lack = fitting->log->clock == LOG_TIME_OF_DAY ? "no date and no zone" : "no zone";
    if (text_is(placed->zone_from, "log"))
        buffer_add_text(&text, "Its times say which zone they are in.");
    else if (text_is(placed->zone_from, "flag"))
        buffer_add_format(&text, "Its times have %s. They are taken as %s, from --power-zone.", lack, placed->zone);
    else if (fitting->best.count == 1)
        buffer_add_format(&text, "Its times have %s. They are taken as %s, in which it overlaps the capture best.",
                          lack, placed->zone);
    else
        buffer_add_format(&text,
                          "Its times have %s, and it overlaps the capture in %zu zones. %s is assumed. If the machine "
                          "kept another, give --power-zone.",
                          lack, fitting->best.count, placed->zone);
    if (fitting->log->swap_ns)
        buffer_add_format(&text, " Its dates are taken to have the %s first.", fit->is_swapped ? "day" : "month");
    return buffer_text(&text);
}

static void fit_by_clock(struct pool *pool, struct fitting *fitting, const struct power_inputs *inputs,
                         struct placed_log *placed)
{
    const struct power_log *log = fitting->log;
    bool is_known = log->clock == LOG_UTC || inputs->has_zone;
    int64_t known_ns = log->clock == LOG_UTC ? 0 : inputs->zone_ns;
    if (is_known)
        try_zone(pool, fitting, known_ns);
    for (int quarters = -12 * 4; !is_known && quarters <= 14 * 4; quarters++)
        if (is_zone(quarters))
            try_zone(pool, fitting, quarters * QUARTER_HOUR_NS);
    const struct fit *fit = choose_fit(fitting);
    if (fit) {
        placed->status = LOG_PLACED;
        placed->shift_ns = fit->shift_ns;
        placed->zone = zone_text(pool, fit->zone_ns);
        placed->zone_from = log->clock == LOG_UTC      ? "log"
                            : is_known                 ? "flag"
                            : fitting->best.count == 1 ? "overlap"
                                                       : "assumed";
        placed->message = describe_fit(pool, fitting, placed, fit);
    } else if (fitting->best.count) {
        placed->message = text_format(
            pool, "Its times have no zone, and it overlaps the capture in %zu zones, from %s to %s. Give --power-zone.",
            fitting->best.count, zone_text(pool, fitting->best.items[0].zone_ns),
            zone_text(pool, VEC_LAST(fitting->best).zone_ns));
    } else {
        placed->status = LOG_APART;
        placed->message = text_format(
            pool, "It does not overlap the capture%s%s. It runs from %s to %s, and the capture from %s to %s.",
            log->clock == LOG_UTC ? "" : " in ",
            log->clock == LOG_UTC ? ""
            : is_known            ? zone_text(pool, known_ns)
                                  : "any time zone",
            log_time_text(pool, log->clock, log->first_ns), log_time_text(pool, log->clock, log->last_ns),
            log_time_text(pool, LOG_UTC, fitting->epoch_ns + fitting->start_ns),
            log_time_text(pool, LOG_UTC, fitting->epoch_ns + fitting->end_ns));
    }
}

static bool is_snapshot(const struct power_log *log)
{
    VEC_EACH (meter, log->meters)
        for (int gauge = 0; gauge < GAUGE_COUNT; gauge++)
            if (meter->gauges[gauge].interval_ns)
                return false;
    return true;
}

struct placed_log power_place_log(struct pool *pool, const struct session *session, const struct session_host *member,
                                  const struct power_inputs *inputs, struct power_file file)
{
    const struct power_log *log = file.log;
    struct placed_log placed = {.file = file, .status = LOG_UNPLACED};
    struct fitting fitting = {
        .log = log, .start_ns = session->dense_start_ps / 1000, .end_ns = session->dense_end_ps / 1000 + 1};
    wide_t epoch_ns = member ? (member->extent.origin_ps - member->offset_ps) / 1000 : 0;
    if (log->failure) {
        placed.status = LOG_DAMAGED;
        placed.message = text_format(pool, "It cannot be read: %s.", log->failure);
    } else if (is_snapshot(log)) {
        placed.status = LOG_SNAPSHOT;
        placed.message = "It is a snapshot: one reading of each device.";
    } else if (log->clock == LOG_UNTIMED) {
        placed.message = "Its readings have no times, so each counts the same and the energy is not known.";
    } else if (!member) {
        placed.status = LOG_ALONE;
        placed.message = "There is no capture, so the figures are of the whole log.";
    } else if (inputs->has_start) {
        placed.shift_ns = inputs->start_ns - log->first_ns;
        placed.status = overlap_of(&fitting, placed.shift_ns) > 0 ? LOG_PLACED : LOG_APART;
        placed.message =
            text_format(pool, "Its first reading is put at %g s, from --power-start.%s", (double)inputs->start_ns / 1e9,
                        placed.status == LOG_APART ? " It then does not overlap the capture." : "");
    } else if (log->clock == LOG_ELAPSED) {
        placed.message = "Its times count from a start that it does not state. " START_HELP;
    } else if (epoch_ns < YEAR_2010_NS || epoch_ns > YEAR_2100_NS) {
        placed.message = "The capture does not say at what time of day it was recorded. " START_HELP;
    } else {
        fitting.epoch_ns = (int64_t)epoch_ns;
        fit_by_clock(pool, &fitting, inputs, &placed);
    }
    return placed;
}
