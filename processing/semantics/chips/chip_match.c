#include "processing/semantics/chips/chip_match.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "processing/semantics/name_match.h"

#define GIB 1073741824.0

static const struct chip *find_tpu(struct pool *pool, const char *name)
{
    struct buffer letters = {.pool = pool};
    for (; *name; name++)
        if (isalnum((unsigned char)*name))
            buffer_add_char(&letters, *name);
    for (size_t i = 0; i < chip_count && letters.size; i++)
        if (chips[i].maker == MAKER_GOOGLE && name_has_token(chips[i].family, buffer_text(&letters)))
            return &chips[i];
    return NULL;
}

/* Whether the name is one that a driver or profiler writes when it does not know the product. */
static bool is_placeholder(const char *name)
{
    static const char *const parts[] = {"compute capability", "Radeon Graphics", "Graphics Device", "PG50", NULL};
    return !*name || text_starts(name, "gfx") || text_has_one_of(name, parts);
}

/* The relative difference of two figures, or 0 if either is unknown. */
static double mismatch(double stated, double known)
{
    return stated > 0 && known > 0 ? fabs(log(stated / known)) : 0;
}

static double capacity_mismatch(const struct chip *chip, const struct device_spec *spec)
{
    return mismatch(spec->capacity_bytes, chip->capacity_gib * GIB / chip->parts);
}

/* The bandwidth that an AMD driver states is ignored, because it may be half of the real one. */
static double bandwidth_mismatch(const struct chip *chip, const struct device_spec *spec)
{
    return chip->maker == MAKER_AMD ? 0 : mismatch(spec->bytes_per_s, chip->hbm_gb_per_s * 1e9);
}

/* A laptop's GPU bears the name of a desktop card, but is a smaller chip. */
static bool fits_by_name(const struct chip *chip, const struct device_spec *spec)
{
    static const char *const forms[] = {"pcie", "nvl", "max-q", "server", "laptop"};
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (name_has_token(spec->name, forms[i]) && !text_is(forms[i], chip->form))
            return false;
    return chip->maker != MAKER_GOOGLE && name_has_token(spec->name, chip->family);
}

static bool fits_by_figures(const struct chip *chip, const struct device_spec *spec)
{
    return chip->maker == spec->maker && spec->cores > 0 && chip->capability == spec->capability &&
           chip->cores == spec->cores && capacity_mismatch(chip, spec) < 0.12 && bandwidth_mismatch(chip, spec) < 0.08;
}

static double distance(const struct chip *chip, const struct device_spec *spec, bool is_named)
{
    double fp32_per_s = core_rates_of(spec->maker, spec->capability).ops[CEILING_FP32] * spec->cores * spec->clock_hz;
    double sum = mismatch(spec->cores, chip->cores) + capacity_mismatch(chip, spec) + bandwidth_mismatch(chip, spec) +
                 mismatch(fp32_per_s, chip->tera_ops[CEILING_FP32] * 1e12 / chip->parts);
    /* The name of a PCIe or NVL card states its form, while that of an SXM module often states none. */
    return sum + (is_named && *chip->form && !name_has_token(spec->name, chip->form) ? 0.1 : 0);
}

static chip_list chips_that_fit(struct pool *pool, const struct device_spec *spec,
                                bool (*fits)(const struct chip *, const struct device_spec *))
{
    chip_list found = {0};
    for (size_t i = 0; i < chip_count; i++)
        if (fits(&chips[i], spec))
            VEC_PUSH(pool, found, &chips[i]);
    return found;
}

/* The figures of a MIG slice are the slice's own, so only its name describes the whole GPU:
 * "NVIDIA A100-SXM4-80GB MIG 3g.40gb". */
static struct device_spec whole_of_slice(const struct device_spec *slice)
{
    const char *size = strstr(slice->name, "GB");
    while (size && size > slice->name && is_digit(size[-1]))
        size--;
    return (struct device_spec){
        .name = slice->name, .maker = slice->maker, .capacity_bytes = size ? MIN(strtod(size, NULL), 1e6) * GIB : 0};
}

struct chip_match chip_recognise(struct pool *pool, const struct device_spec *stated)
{
    const double tie = 0.01;
    const struct device_spec whole = name_has_token(stated->name, "mig") ? whole_of_slice(stated) : *stated,
                             *spec = &whole;
    if (spec->maker == MAKER_GOOGLE)
        return (struct chip_match){.chip = find_tpu(pool, spec->name), .is_named = true};

    chip_list candidates = chips_that_fit(pool, spec, fits_by_name);
    struct chip_match match = {.is_named = candidates.count > 0};
    if (!match.is_named && is_placeholder(spec->name))
        candidates = chips_that_fit(pool, spec, fits_by_figures);
    double least = INFINITY;
    VEC_EACH (chip, candidates)
        least = MIN(least, distance(*chip, spec, match.is_named));
    VEC_EACH (chip, candidates) {
        if (distance(*chip, spec, match.is_named) > least + tie)
            continue;
        if (match.chip)
            VEC_PUSH(pool, match.alternatives, *chip);
        else
            match.chip = *chip;
    }
    /* MIG hands out memory in eighths. */
    if (match.chip && match.chip->capacity_gib > 0 && name_has_token(stated->name, "mig"))
        match.mig_memory_share = fmin(round(8 * stated->capacity_bytes / (match.chip->capacity_gib * GIB)) / 8, 1);
    return match;
}

struct core_rates device_core_rates(const struct device_spec *spec)
{
    struct core_rates rates = core_rates_of(spec->maker, spec->capability);
    if (!name_has_token(spec->name, "geforce") || spec->capability < 75)
        return rates;
    /* A GeForce card sums in FP32, as frameworks ask for, at half of its architecture's rate. A GTX has no matrix
     * units. */
    for (size_t kind = CEILING_TF32; kind < DENSE_CEILING_COUNT; kind++)
        rates.ops[kind] *= name_has_token(spec->name, "gtx") ? 0 : kind <= CEILING_FP8 ? 0.5 : 1;
    return rates;
}

bool path_names_chip(const char *path, const struct chip *chip)
{
    bool is_tpu = chip->maker == MAKER_GOOGLE;
    const char *word = chip->key + (is_tpu ? strlen("tpu-") : 0);
    /* An RTX card is known by its number. */
    word += text_starts(word, "rtx-") ? strcspn(word, "0123456789") : 0;
    size_t size = strcspn(word, "-");
    /* A "v2" alone is more likely a version than a TPU. */
    if (is_tpu && size == 2 && !text_has_any_case(path, "tpu"))
        return false;
    for (const char *at = path; *at; at++) {
        bool begins =
            at == path || !isalnum((unsigned char)at[-1]) || (at - path >= 3 && strncasecmp(at - 3, "tpu", 3) == 0);
        if (is_digit(*word))
            begins = text_has_any_case(path, "rtx") && (at == path || !is_digit(at[-1]));
        if (begins && strncasecmp(at, word, size) == 0 && !isalnum((unsigned char)at[size]))
            return true;
    }
    return false;
}
