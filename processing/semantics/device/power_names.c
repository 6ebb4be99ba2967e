#include "processing/semantics/device/power_names.h"

bool power_column_is_smoothed(const char *column)
{
    return text_starts(column, "power.draw") && !strstr(column, "instant");
}

bool device_number_matches_power_log(const char *device_name, const char *model)
{
    return strstr(device_name, "GPU") && !(text_starts(device_name, "GPU") && strstr(model, "AMD"));
}
