#include "processing/analysis/ceilings/report_fit.h"

#include <ctype.h>
#include <strings.h>

enum naming { NAMES_NO_CHIP, NAMES_OTHER_CHIP, NAMES_THIS_CHIP };

/* By the word of its key that tells the product: "v6e" or "h100". A "v2" alone is more likely a version. */
static bool names_chip(const char *place, const struct chip *chip)
{
    bool is_tpu = text_starts(chip->key, "tpu-");
    const char *word = chip->key + (is_tpu ? strlen("tpu-") : 0);
    size_t size = strcspn(word, "-");
    if (is_tpu && size == 2 && !text_has_any_case(place, "tpu"))
        return false;
    for (const char *at = place; *at; at++) {
        bool begins =
            at == place || !isalnum((unsigned char)at[-1]) || (at - place >= 3 && strncasecmp(at - 3, "tpu", 3) == 0);
        if (begins && strncasecmp(at, word, size) == 0 && !isalnum((unsigned char)at[size]))
            return true;
    }
    return false;
}

static enum naming naming_of(const struct ceilings *ceilings, const char *place)
{
    if (ceilings->chip && names_chip(place, ceilings->chip))
        return NAMES_THIS_CHIP;
    for (size_t i = 0; i < chip_count; i++)
        if (names_chip(place, &chips[i]))
            return NAMES_OTHER_CHIP;
    return NAMES_NO_CHIP;
}

static bool outruns_datasheet(const struct ceilings *ceilings, const struct report *report)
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
    enum naming naming = naming_of(ceilings, report->place);
    if (naming != NAMES_NO_CHIP)
        return naming == NAMES_OTHER_CHIP ? "its path names another chip" : NULL;
    if (!report->is_shared)
        return "nothing ties its folder to this run";
    return outruns_datasheet(ceilings, report) ? "it is faster than this chip can be" : NULL;
}

bool report_is_presumed(const struct ceilings *ceilings, const struct report *report)
{
    return report->place && naming_of(ceilings, report->place) == NAMES_NO_CHIP;
}
