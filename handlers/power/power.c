/* power.c - the `power` view. */
#include "handlers/power/power_inputs.h"
#include "handlers/reply_fields.h"
#include "handlers/selection_parameters.h"
#include "handlers/table_output.h"
#include "handlers/views.h"
#include "processing/analysis/power/power_metrics.h"

enum { LISTED_STEPS = 1000 };

#define NO_READINGS                                                                                                    \
    "No power log is beside this capture, and it has no power counters. While the job runs, save the output of "       \
    "`nvidia-smi --query-gpu=timestamp,index,utilization.gpu,power.draw,temperature.gpu,clocks.sm,"                    \
    "clocks_throttle_reasons.active "                                                                                  \
    "--format=csv -lms 100` as a .csv file in the capture's folder. Logs of amd-smi, rocm-smi and xpu-smi, and "       \
    "tables of time and watts, are read too."

const struct view_interface power_interface = {
    .parameters = PARAMETERS(SELECTION_GROUP, TABLE_GROUP),
    .tables = TABLES({TABLE_power, "rows[]", NULL}, {TABLE_power_steps, "run.steps[]", NULL}),
};

static void write_run(struct buffer *out, const struct power_metrics *figures)
{
    const struct power_run *run = &figures->run;
    if (!run->meter_count) {
        json_add_null(out, "run");
        return;
    }
    json_open(out, "run", '{');
    json_add_ns(out, "start_ns", run->window.start_ps);
    json_add_ns(out, "end_ns", run->window.end_ps);
    json_add_integer(out, "meter_count", (int64_t)run->meter_count);
    json_open(out, "meters", '[');
    VEC_EACH (row, figures->rows)
        if (row->is_in_run)
            json_add_integer(out, NULL, row->number);
    json_close(out, ']');
    json_add_integer(out, "device_count", (int64_t)run->device_count);
    json_add_bool(out, "whole", run->is_whole);
    json_add_bool(out, "is_lower_bound", run->is_lower_bound);
    json_add_number(out, "covered_share", run->covered_share);
    json_add_number(out, "mean_w", run->mean_w);
    json_add_number(out, "min_w", run->min_w);
    json_add_number(out, "peak_w", run->peak_w);
    json_add_number(out, "swing_w", run->peak_w - run->min_w);
    json_add_number(out, "energy_j", run->energy_j);
    json_add_number(out, "energy_per_step_j", run->energy_per_step_j);
    json_add_integer(out, "step_count", (int64_t)run->steps.count);
    table_write_rows(out, "steps", TABLE_OF(power_steps, run->steps), LISTED_STEPS);
    json_close(out, '}');
}

static void write_logs(struct buffer *out, const struct power_alignment *placement)
{
    json_open(out, "logs", '[');
    VEC_EACH (placed, placement->logs) {
        const struct power_log *log = placed->file.log;
        json_open(out, NULL, '{');
        json_add_text(out, "name", placed->file.name);
        json_add_text(out, "tool", log->tool);
        json_add_text(out, "status", log_status_name(placed->status));
        json_add_text(out, "message", placed->message);
        json_add_text(out, "zone", placed->zone);
        json_add_text(out, "zone_from", placed->zone_from);
        write_texts(out, "zones", placed->zones);
        json_add_text(out, "first_time", log_time_text(out->pool, log->clock, log->first_ns));
        json_add_text(out, "last_time", log_time_text(out->pool, log->clock, log_last_written_ns(log)));
        json_add_ns(out, "start_ns",
                    placed->status == LOG_PLACED ? ((wide_t)log->first_ns + placed->shift_ns) * 1000 : TIME_UNKNOWN);
        json_add_integer(out, "meter_count", (int64_t)log->meters.count);
        write_texts(out, "notes", log->notes);
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void write_tracks(struct buffer *out, const struct power_metrics *figures)
{
    static const char *const keys[] = {[GAUGE_POWER] = "power",
                                       [GAUGE_TEMPERATURE] = "temperature",
                                       [GAUGE_MEMORY_TEMPERATURE] = "memory_temperature",
                                       [GAUGE_CLOCK] = "clock",
                                       [GAUGE_MEMORY_CLOCK] = "memory_clock",
                                       [GAUGE_THROTTLE] = "throttled"};
    json_open(out, "tracks", '[');
    VEC_EACH (row, figures->rows) {
        if (!row->aligned->member)
            continue;
        json_open(out, NULL, '{');
        json_add_integer(out, "meter", row->number);
        for (size_t gauge = 0; gauge < COUNT_OF(keys); gauge++)
            json_add_text(out, keys[gauge], row->track_ids[gauge]);
        json_close(out, '}');
    }
    json_close(out, ']');
}

void handle_power(struct request *request)
{
    struct buffer *out = &request->body;
    struct selection selection = request_selection(request);
    const struct power_alignment *placement = request_power_alignment(request);
    struct power_metrics *figures = power_measure(request->pool, &selection, placement);
    if (!table_begin(request, "power", TABLE_OF(power, figures->rows)))
        return;
    write_run(out, figures);
    write_logs(out, placement);
    write_tracks(out, figures);
    write_texts(out, "notes", figures->notes);
    write_window(out, &selection);
    if (!figures->rows.count)
        json_add_text(out, "unavailable",
                      placement->meters.count
                          ? "No meter is known to measure the chosen host or device. " POWER_PAIRING_ADVICE
                      : placement->logs.count ? "No power log could be read."
                                              : NO_READINGS);
    json_close(out, '}');
}
