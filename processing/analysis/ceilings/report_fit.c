#include "processing/analysis/ceilings/report_fit.h"

#include "processing/semantics/chips/chip_match.h"
#include "processing/semantics/chips/platform.h"

enum chip_naming { NAMES_NO_CHIP, NAMES_OTHER_CHIP, NAMES_THIS_CHIP };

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

static enum chip_naming chip_named_in(const struct ceilings *ceilings, const char *place)
{
    if (ceilings->chip && path_names_chip(place, ceilings->chip))
        return NAMES_THIS_CHIP;
    for (size_t i = 0; i < chip_count; i++)
        if (path_names_chip(place, &chips[i]))
            return NAMES_OTHER_CHIP;
    return NAMES_NO_CHIP;
}

static bool exceeds_datasheet(const struct ceilings *ceilings, const struct report *report)
{
    VEC_EACH (each, report->measurements)
        if (each->area == AREA_COMPUTE && each->kind != CEILING_NONE && each->extent != EXTENT_SEVERAL &&
            ceilings_accept(ceilings, each) && ceilings->datasheet[each->kind].origin != ORIGIN_OVERRIDE &&
            ceilings_scale(ceilings, each) > 1.1 * ceilings->datasheet[each->kind].value)
            return true;
    return false;
}

const char *report_misfit(const struct ceilings *ceilings, const struct report *report)
{
    if (!report->place || !report->measurements.count)
        return NULL;
    enum chip_naming naming = chip_named_in(ceilings, report->place);
    if (naming != NAMES_NO_CHIP)
        return naming == NAMES_OTHER_CHIP ? "its path names another chip" : NULL;
    if (!report->is_shared)
        return "nothing ties its folder to this run";
    return exceeds_datasheet(ceilings, report) ? "it is faster than this chip can be" : NULL;
}

bool report_is_presumed(const struct ceilings *ceilings, const struct report *report)
{
    return report->place && chip_named_in(ceilings, report->place) == NAMES_NO_CHIP;
}
