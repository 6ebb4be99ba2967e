#include "processing/semantics/device/power_names.h"

bool power_column_is_smoothed(const char *column, int capability)
{
    enum { FIRST_AVERAGING_CAPABILITY = 86 };
    return capability >= FIRST_AVERAGING_CAPABILITY && text_starts(column, "power.draw") && !strstr(column, "instant");
}

bool device_number_matches_power_log(const char *device_name, const char *model)
{
    return strstr(device_name, "GPU") && !(text_starts(device_name, "GPU") && strstr(model, "AMD"));
}

bool key_counts_energy(struct str key)
{
    return str_is(key, "vdd_core_energy_nj") || str_is(key, "hbm_energy_nj");
}

bool power_column_counts_energy(const char *column)
{
    return text_ends_any_case(column, "_energy_nj");
}
