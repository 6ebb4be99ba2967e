#include "processing/semantics/classify/counter_samples.h"

#include "processing/semantics/classify/argument_keys.h"

/* A TPU's firmware names the line, and each event on it, after the meter. */
static bool is_firmware_meter(const char *name)
{
    static const char *const meters[] = {" FW Power Meter", " FW Max Temperature", " FW Throttle", NULL};
    return text_has_one_of(name, meters);
}

bool classify_is_counter_line(const char *line_name)
{
    return text_is(line_name, "_counters_") || is_firmware_meter(line_name);
}

struct str classify_counter_name(struct str key, const char *event_name, bool on_counter_line)
{
    static const char *const not_counters[] = {"device_offset_ps", "device_duration_ps", "group_id",
                                               "performance_counter_id", "Time Scale Multiplier"};
    if (str_is(key, "counter_value"))
        return str_of(event_name);
    for (size_t i = 0; on_counter_line && i < COUNT_OF(not_counters); i++)
        on_counter_line = !str_is(key, not_counters[i]);
    if (on_counter_line && is_firmware_meter(event_name))
        return str_of(event_name);
    return on_counter_line || key_is_counter(key) ? key : str_of("");
}
