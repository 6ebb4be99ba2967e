#include "processing/analysis/ceilings/report_fit.h"

#include "processing/semantics/chips/chip_match.h"

enum chip_naming { NAMES_NO_CHIP, NAMES_OTHER_CHIP, NAMES_THIS_CHIP };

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
