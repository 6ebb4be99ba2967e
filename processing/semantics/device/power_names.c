#include "processing/semantics/device/power_names.h"

bool power_column_is_smoothed(const char *column, int capability)
{
    enum { FIRST_AVERAGING_CAPABILITY = 86 };
    return capability >= FIRST_AVERAGING_CAPABILITY && text_starts(column, "power.draw") && !strstr(column, "instant");
}

double device_resting_limit_w(const struct device_spec *spec)
{
    enum { BLACKWELL_CAPABILITY = 100 };
    return spec->maker == MAKER_AMD || spec->capability >= BLACKWELL_CAPABILITY ? 300 : 150;
}

bool key_counts_energy(struct str key)
{
    return str_is(key, "vdd_core_energy_nj") || str_is(key, "hbm_energy_nj");
}

bool power_column_counts_energy(const char *column)
{
    return text_ends_any_case(column, "_energy_nj");
}
