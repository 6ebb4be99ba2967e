/* From what a capture says of a device to a row of the table. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "processing/semantics/chips.h"

#define GIB 1073741824.0

double process_number(const struct process *process, const char *key)
{
    const char *text = property_get(&process->properties, key);
    char *end;
    double value = strtod(text, &end);
    return !*end && value > 1e-9 && value < 1e18 ? value : 0;
}

/* An XSpace and a PyTorch trace have their own keys. */
static double either_number(const struct process *process, const char *xspace_key, const char *trace_key)
{
    double value = process_number(process, xspace_key);
    return value > 0 ? value : process_number(process, trace_key);
}

static bool has_word(const char *text, const char *word)
{
    size_t size = strlen(word);
    for (const char *at = text; *at; at++)
        if ((at == text || !isalnum((unsigned char)at[-1])) && strncasecmp(at, word, size) == 0 &&
            !isalnum((unsigned char)at[size]))
            return true;
    return false;
}

static enum maker maker_of(const struct process *process)
{
    const char *vendor = property_get(&process->properties, "device_vendor"), *name = process->model;
    if (text_has_any_case(name, "tpu") || (!*name && text_has_any_case(process->name, "tpu")))
        return MAKER_GOOGLE;
    if (has_word(vendor, "amd") || has_word(name, "amd") || text_starts(name, "gfx") ||
        process_number(process, "warpSize") == 64)
        return MAKER_AMD;
    /* TensorFlow named no vendor while it profiled only CUDA. */
    bool is_cuda = !*vendor && either_number(process, "compute_cap_major", "computeMajor") > 0;
    return is_cuda || has_word(vendor, "nvidia") || has_word(name, "nvidia") ? MAKER_NVIDIA : MAKER_UNKNOWN;
}

struct device_facts device_facts_of(const struct process *process)
{
    double major = either_number(process, "compute_cap_major", "computeMajor"),
           minor = either_number(process, "compute_cap_minor", "computeMinor");
    return (struct device_facts){.name = process->model,
                                 .maker = maker_of(process),
                                 .capability = major < 100 && minor < 10 ? (int)(10 * major + minor) : 0,
                                 .cores = either_number(process, "core_count", "numSms"),
                                 .clock_hz = 1e3 * process_number(process, "clock_rate"),
                                 .capacity_bytes = either_number(process, "memory_size", "totalGlobalMem"),
                                 .bytes_per_s = process_number(process, "memory_bandwidth")};
}

struct core_rates core_rates_of(const struct device_facts *facts)
{
    /* gfx908 and gfx90a both call themselves 9.0, and agree in these. */
    static const struct {
        enum maker maker;
        int capability;
        struct core_rates rates;
    } architectures[] = {
        {MAKER_NVIDIA, 60, {128, 256, 128}},   {MAKER_NVIDIA, 61, {256, 0, 128}},
        {MAKER_NVIDIA, 70, {128, 1024, 128}},  {MAKER_NVIDIA, 75, {128, 1024, 128}},
        {MAKER_NVIDIA, 80, {128, 2048, 128}},  {MAKER_NVIDIA, 86, {256, 1024, 128}},
        {MAKER_NVIDIA, 89, {256, 1024, 128}},  {MAKER_NVIDIA, 90, {256, 4096, 128}},
        {MAKER_NVIDIA, 100, {256, 8192, 128}}, {MAKER_AMD, 90, {256, 1024, 128}},
        {MAKER_AMD, 94, {256, 2048, 128}},     {MAKER_AMD, 95, {256, 4096, 256}},
    };
    for (size_t i = 0; i < COUNT_OF(architectures); i++)
        if (architectures[i].maker == facts->maker && architectures[i].capability == facts->capability)
            return architectures[i].rates;
    return (struct core_rates){0};
}

static const struct chip *find_tpu(struct pool *pool, const char *name)
{
    struct buffer letters = {.pool = pool};
    for (; *name; name++)
        if (isalnum((unsigned char)*name))
            buffer_add_char(&letters, *name);
    for (size_t i = 0; i < chip_count && letters.size; i++)
        if (chips[i].maker == MAKER_GOOGLE && has_word(chips[i].family, buffer_text(&letters)))
            return &chips[i];
    return NULL;
}

/* What drivers and profilers write when they do not know the product. */
static bool is_placeholder(const char *name)
{
    static const char *const parts[] = {"compute capability", "Radeon Graphics", "Graphics Device", "PG50", NULL};
    return !*name || text_starts(name, "gfx") || text_has_one_of(name, parts);
}

/* 0 if either is unknown. */
static double mismatch(double stated, double known)
{
    return stated > 0 && known > 0 ? fabs(log(stated / known)) : 0;
}

static double capacity_mismatch(const struct chip *chip, const struct device_facts *facts)
{
    return mismatch(facts->capacity_bytes, chip->capacity_gib * GIB / chip->parts);
}

/* AMD's figure is no guide, since it may be half of the real one. */
static double bandwidth_mismatch(const struct chip *chip, const struct device_facts *facts)
{
    return chip->maker == MAKER_AMD ? 0 : mismatch(facts->bytes_per_s, chip->hbm_gb_per_s * 1e9);
}

static bool fits_by_name(const struct chip *chip, const struct device_facts *facts)
{
    const char *form = has_word(facts->name, "pcie") ? "pcie" : has_word(facts->name, "nvl") ? "nvl" : "";
    return chip->maker != MAKER_GOOGLE && has_word(facts->name, chip->family) && (!*form || text_is(form, chip->form));
}

static bool fits_by_build(const struct chip *chip, const struct device_facts *facts)
{
    return chip->maker == facts->maker && facts->cores > 0 && chip->capability == facts->capability &&
           chip->cores == facts->cores && capacity_mismatch(chip, facts) < 0.12 &&
           bandwidth_mismatch(chip, facts) < 0.08;
}

static double distance(const struct chip *chip, const struct device_facts *facts, bool is_named)
{
    double fp32_per_s = core_rates_of(facts).fp32_ops * facts->cores * facts->clock_hz;
    double sum = mismatch(facts->cores, chip->cores) + capacity_mismatch(chip, facts) +
                 bandwidth_mismatch(chip, facts) +
                 mismatch(fp32_per_s, chip->tera_ops[CEILING_FP32] * 1e12 / chip->parts);
    /* Cards say that they are cards; modules often say nothing. */
    return sum + (is_named && *chip->form && !has_word(facts->name, chip->form) ? 0.1 : 0);
}

typedef VEC(const struct chip *) chip_list;

static chip_list chips_that_fit(struct pool *pool, const struct device_facts *facts,
                                bool (*fits)(const struct chip *, const struct device_facts *))
{
    chip_list found = {0};
    for (size_t i = 0; i < chip_count; i++)
        if (fits(&chips[i], facts))
            VEC_PUSH(pool, found, &chips[i]);
    return found;
}

/* Of the GPU under a slice, only the name speaks: "NVIDIA A100-SXM4-80GB MIG 3g.40gb". */
static struct device_facts whole_of_slice(const struct device_facts *slice)
{
    const char *size = strstr(slice->name, "GB");
    while (size && size > slice->name && is_digit(size[-1]))
        size--;
    return (struct device_facts){
        .name = slice->name, .maker = slice->maker, .capacity_bytes = size ? MIN(strtod(size, NULL), 1e6) * GIB : 0};
}

struct chip_match chip_recognise(struct pool *pool, const struct device_facts *stated)
{
    const double tie = 0.01;
    const struct device_facts whole = has_word(stated->name, "mig") ? whole_of_slice(stated) : *stated, *facts = &whole;
    if (facts->maker == MAKER_GOOGLE)
        return (struct chip_match){.chip = find_tpu(pool, facts->name), .is_named = true};

    chip_list candidates = chips_that_fit(pool, facts, fits_by_name);
    struct chip_match match = {.is_named = candidates.count > 0};
    if (!match.is_named && is_placeholder(facts->name))
        candidates = chips_that_fit(pool, facts, fits_by_build);
    double least = INFINITY;
    VEC_EACH (chip, candidates)
        least = MIN(least, distance(*chip, facts, match.is_named));
    VEC_EACH (chip, candidates) {
        if (distance(*chip, facts, match.is_named) > least + tie)
            continue;
        if (match.chip)
            VEC_PUSH(pool, match.rivals, (*chip)->name);
        else
            match.chip = *chip;
    }
    return match;
}
