/* tables.c - the tables of the power feature. processing/analysis/tables/tables.def lists them. */
#include "processing/analysis/power/power_metrics.h"
#include "processing/model/table.h"

#define ROW struct meter_row
static const struct column power_columns[] = {
    COLUMN("name", CELL_NAME, name, UNIT_NONE, "What the log calls the meter."),
    COLUMN("log", CELL_SEARCHED, log, UNIT_NONE,
           "The name of the log that holds the readings; null for a capture's own counters."),
    COLUMN("host", CELL_TEXT, host, UNIT_NONE, "The host that the meter is taken to measure."),
    COLUMN("device", CELL_TEXT, device, UNIT_NONE,
           "The device that the meter measures; null if nothing shows which one that is."),
    COLUMN("model", CELL_TEXT, model, UNIT_NONE, "The model that the log gives for the device."),
    COLUMN("status", CELL_TEXT, status, UNIT_NONE,
           "Whether the readings could be put on the timeline: `placed`, `no_overlap`, `unplaced`, `snapshot`, "
           "`no_capture` or `damaged`."),
    COLUMN("power_column", CELL_TEXT, power_column, UNIT_NONE, "The column or counter from which power was read."),
    COLUMN("count", CELL_COUNT, count, UNIT_NONE, "How many readings there are."),
    COLUMN("interval_ns", CELL_TIME, interval_ps, UNIT_NS, "The median time between readings."),
    COLUMN("covered_ns", CELL_TIME, covered_ps, UNIT_NS, "The time that the readings cover."),
    COLUMN("mean_w", CELL_NUMBER, mean_w, UNIT_W, "The mean power over time."),
    COLUMN("min_w", CELL_NUMBER, min_w, UNIT_W, "The lowest reading of power."),
    COLUMN("peak_w", CELL_NUMBER, peak_w, UNIT_W, "The highest reading of power."),
    COLUMN("swing_w", CELL_NUMBER, swing_w, UNIT_W, "The highest reading of power less the lowest."),
    COLUMN("limit_w", CELL_NUMBER, limit_w, UNIT_W, "The power limit that the log states."),
    COLUMN("energy_j", CELL_NUMBER, energy_j, UNIT_J,
           "The sum of each reading of power times the time for which it holds."),
    COLUMN("energy_per_step_j", CELL_NUMBER, energy_per_step_j, UNIT_J,
           "The mean energy of the steps that the readings cover, warm-up included."),
    COLUMN("compute_w", CELL_NUMBER, compute_w, UNIT_W,
           "The mean of the readings around which computation fills 90% of the time. It needs five such readings."),
    COLUMN("communication_w", CELL_NUMBER, communication_w, UNIT_W,
           "The mean of the readings around which exposed communication fills 90% of the time. It needs five such "
           "readings."),
    COLUMN("phases_unavailable", CELL_TEXT, phases_unavailable, UNIT_NONE,
           "Why `compute_w` or `communication_w` is null."),
    COLUMN("mean_c", CELL_NUMBER, mean_c, UNIT_CELSIUS, "The mean temperature over time."),
    COLUMN("min_c", CELL_NUMBER, min_c, UNIT_CELSIUS, "The lowest temperature."),
    COLUMN("peak_c", CELL_NUMBER, peak_c, UNIT_CELSIUS, "The highest temperature."),
    COLUMN("swing_c", CELL_NUMBER, swing_c, UNIT_CELSIUS, "The highest temperature less the lowest."),
    COLUMN("memory_peak_c", CELL_NUMBER, memory_peak_c, UNIT_CELSIUS, "The highest temperature of the memory."),
    COLUMN("mean_mhz", CELL_NUMBER, mean_mhz, UNIT_MHZ, "The mean clock over time."),
    COLUMN("min_mhz", CELL_NUMBER, min_mhz, UNIT_MHZ, "The lowest clock."),
    COLUMN("max_mhz", CELL_NUMBER, max_mhz, UNIT_MHZ, "The highest clock."),
    COLUMN("memory_mean_mhz", CELL_NUMBER, memory_mean_mhz, UNIT_MHZ, "The mean clock of the memory."),
    COLUMN("throttled_ns", CELL_TIME, throttled_ps, UNIT_NS,
           "The time in which heat, the power limit or a hardware slowdown held the device back; null if the log "
           "cannot tell."),
    COLUMN("throttled_share", CELL_NUMBER, throttled_share, UNIT_SHARE,
           "The throttled time divided by the measured time."),
    COLUMN("throttled_mhz", CELL_NUMBER, throttled_mhz, UNIT_MHZ, "The mean clock over the throttled time."),
    COLUMN("throttle_causes", CELL_TEXT, throttle_causes, UNIT_NONE,
           "The causes of throttling, separated by spaces: `power`, `thermal`, `hardware`, `unstated` and `at_limit`."),
    COLUMN("meter", CELL_COUNT, number, UNIT_NONE, "The meter's number in this reply, which `tracks` refers to."),
    COLUMN("id", CELL_TEXT, id, UNIT_NONE, "A name for the meter that stays the same when other logs or hosts appear."),
};
DEFINE_TABLE(power, NULL, "Each meter's readings over the chosen range, or else over the time at work.");
#undef ROW

#define ROW struct power_step
static const struct column power_steps_columns[] = {
    COLUMN("name", CELL_NAME, name, UNIT_NONE, "The step's name or number."),
    COLUMN("start_ns", CELL_TIME, start_ps, UNIT_NS, "When the step starts."),
    COLUMN("duration_ns", CELL_TIME, duration_ps, UNIT_NS, "The step's length."),
    COLUMN("energy_j", CELL_NUMBER, energy_j, UNIT_J, "The energy used in the step."),
    COLUMN("mean_w", CELL_NUMBER, mean_w, UNIT_W, "The mean power over the step."),
    COLUMN("id", CELL_TEXT, id, UNIT_NONE, "The id by which `step` selects the step."),
};
DEFINE_TABLE(power_steps, NULL, "The energy of each step, over all the run's meters.");
#undef ROW
