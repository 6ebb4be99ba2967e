#include "processing/analysis/ceilings/report_fit.h"

#include "processing/semantics/chips/chip_match.h"
#include "processing/semantics/chips/platform.h"

bool ceilings_accept(const struct ceilings *ceilings, const struct measurement *measurement)
{
    enum platform own = ceilings->is_cpu ? PLATFORM_CPU : ceilings->is_tpu ? PLATFORM_TPU : PLATFORM_GPU;
    return !*measurement->platform || platform_from_name(measurement->platform) == own;
}

double ceilings_scale(const struct ceilings *ceilings, const struct measurement *measurement)
{
    /* A link's rate is not divided among a chip's cores, because any one core can use all of the links. */
    if (measurement->area == AREA_NETWORK || measurement->area == AREA_HOST_TRANSFER ||
        measurement->extent == EXTENT_SEVERAL)
        return measurement->rate;
    const struct chip *chip = ceilings->chip;
    bool is_whole_chip = chip && (chip->is_megacore || measurement->extent == EXTENT_CHIP);
    return measurement->rate / (is_whole_chip ? chip->parts : 1);
}

const char *report_misfit(const struct ceilings *ceilings, const struct report *report)
{
    if (!report->place || !report->measurements.count ||
        (ceilings->chip && path_names_chip(report->place, ceilings->chip)))
        return NULL;
    for (size_t i = 0; i < chip_count; i++)
        if (path_names_chip(report->place, &chips[i]))
            return "its path names another chip";
    return "it lies above this run's folder and names no chip";
}
