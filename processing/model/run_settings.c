#include "processing/model/run_settings.h"

#include <math.h>

struct run_settings run_settings_none(void)
{
    struct run_settings settings = {0};
    for (size_t i = 0; i < RUN_TEXT_COUNT; i++)
        settings.texts[i] = "";
    for (size_t i = 0; i < RUN_NUMBER_COUNT; i++)
        settings.numbers[i] = NAN;
    return settings;
}
