#include "processing/analysis/ceilings/datasheet.h"

#include <math.h>

#include "processing/semantics/chips/chip_match.h"

#define GIB 1073741824.0
/* Datasheets round, so rates this close count as equal. */
#define SAME_RATE_SHARE 0.02
/* A device with a smaller share of its chip's cores is a partition, which shares the memory with the others. */
#define LEAST_WHOLE_MEMORY_CORE_SHARE 0.75

struct datasheet_builder {
    struct pool *pool;
    struct ceilings *ceilings;
    struct device_spec spec;
};

#define NOTE(builder, ...) CEILINGS_NOTE((builder)->pool, (builder)->ceilings, __VA_ARGS__)

/* Replaces a datasheet ceiling, unless `value` is 0. Sources are applied from the weakest to the strongest. */
static void set_datasheet(struct datasheet_builder *builder, enum ceiling_kind kind, double value,
                          enum ceiling_origin origin, const char *source)
{
    if (value > 0)
        builder->ceilings->datasheet[kind] = (struct ceiling){value, origin, source, origin == ORIGIN_ESTIMATE};
}

/* Estimates each rate of arithmetic that has no value yet. `cycles_per_s` is summed over the cores. */
static void estimate_arithmetic(struct datasheet_builder *builder, const struct core_rates *rates, double cycles_per_s,
                                const char *source)
{
    for (size_t i = 0; i < DENSE_CEILING_COUNT; i++)
        if (!builder->ceilings->datasheet[i].origin)
            set_datasheet(builder, (enum ceiling_kind)i, rates->ops[i] * cycles_per_s, ORIGIN_ESTIMATE, source);
}

static void apply_architecture(struct datasheet_builder *builder)
{
    const struct device_spec *spec = &builder->spec;
    struct core_rates rates = device_core_rates(spec);
    double clock_hz = spec->clock_hz > 0 ? spec->clock_hz : rates.usual_clock_hz;
    const char *source = text_format(builder->pool, "%g cores at %s%.4g GHz, at the most that their architecture does",
                                     spec->cores, spec->clock_hz > 0 ? "" : "an assumed ", clock_hz / 1e9);
    set_datasheet(builder, CEILING_SHARED, rates.shared_bytes * spec->cores * spec->clock_hz, ORIGIN_ESTIMATE, source);
    if (!builder->ceilings->chip)
        estimate_arithmetic(builder, &rates, spec->cores * clock_hz, source);
}

/* `core_share` is below 1 for a slice of a GPU. */
static void apply_chip_table(struct datasheet_builder *builder, const struct chip *chip, double core_share)
{
    double share = 1.0 / chip->parts;
    for (size_t i = 0; i < DENSE_CEILING_COUNT; i++) {
        double dense = chip->tera_ops[i] * 1e12 * share * core_share;
        set_datasheet(builder, (enum ceiling_kind)i, dense, ORIGIN_TABLE, chip->compute_source);
        if (chip->has_sparsity && i >= CEILING_TF32 && i <= CEILING_INT8)
            set_datasheet(builder, (enum ceiling_kind)(CEILING_TF32_SPARSE + i - CEILING_TF32), 2 * dense, ORIGIN_TABLE,
                          "Twice the dense figure");
    }
    struct core_rates rates = core_rates_of(chip->maker, chip->capability);
    if (rates.ops[CEILING_FP16] > 0 && chip->tera_ops[CEILING_FP16] == 0)
        estimate_arithmetic(builder, &rates, builder->ceilings->datasheet[CEILING_FP32].value / rates.ops[CEILING_FP32],
                            "The FP32 figure, times the architecture's ratio for this type");
    set_datasheet(builder, CEILING_HBM, chip->hbm_gb_per_s * 1e9 * share, ORIGIN_TABLE, chip->memory_source);
    /* A program on a megacore chip has all of its memory. */
    set_datasheet(builder, CEILING_CAPACITY, chip->capacity_gib * GIB * (chip->is_megacore ? 1 : share), ORIGIN_TABLE,
                  chip->memory_source);
    set_datasheet(builder, CEILING_INTERCONNECT, chip->interconnect_gb_per_s * 1e9, ORIGIN_TABLE, chip->link_source);
    set_datasheet(builder, CEILING_HOST_TO_DEVICE, chip->host_gb_per_s * 1e9, ORIGIN_TABLE, chip->link_source);
    set_datasheet(builder, CEILING_DEVICE_TO_HOST, chip->host_gb_per_s * 1e9, ORIGIN_TABLE, chip->link_source);
    if (chip->parts > 1)
        NOTE(builder,
             "A device of this capture is one of the %d %s of a chip, so it has that share of the arithmetic and "
             "the memory's bandwidth.",
             chip->parts, chip->maker == MAKER_GOOGLE ? "cores" : "dies");
}

static void apply_capture(struct datasheet_builder *builder)
{
    static const char source[] = "Stated in the capture";
    const struct ceiling *datasheet = builder->ceilings->datasheet;

    /* ROCm assumes that HBM3 moves two bits a cycle on each pin, but HBM3 moves four. */
    double stated = builder->spec.bytes_per_s, known = datasheet[CEILING_HBM].value;
    if (builder->spec.maker == MAKER_AMD && fabs(stated / known - 0.5) < 0.05)
        NOTE(builder,
             "The capture states %.3g TB/s of memory bandwidth, half of what this GPU has. The datasheet's %.3g "
             "TB/s is used.",
             stated / 1e12, known / 1e12);
    else
        set_datasheet(builder, CEILING_HBM, stated, ORIGIN_FILE, source);

    set_datasheet(builder, CEILING_CAPACITY, builder->spec.capacity_bytes, ORIGIN_FILE, source);
    for (size_t i = 0; i < CEILING_COUNT; i++)
        set_datasheet(builder, (enum ceiling_kind)i, builder->spec.peak_bytes_per_s[i], ORIGIN_FILE, source);

    /* A profiler computes a GPU's peak from its architecture, and so overrates a product that is capped, as the H20 is.
     */
    double peak = builder->spec.peak_flops_per_s;
    if (builder->spec.maker == MAKER_NVIDIA && datasheet[CEILING_FP16].origin == ORIGIN_TABLE &&
        peak > 1.5 * datasheet[CEILING_FP16].value)
        return;
    bool has_fp16 = datasheet[CEILING_FP16].origin != ORIGIN_NONE;
    if (!has_fp16 || datasheet[CEILING_BF16].origin != ORIGIN_NONE)
        set_datasheet(builder, CEILING_BF16, peak, ORIGIN_FILE, source);
    if (has_fp16)
        set_datasheet(builder, CEILING_FP16, peak, ORIGIN_FILE, source);
    for (enum ceiling_kind kind = CEILING_BF16; kind <= CEILING_FP16; kind++)
        builder->ceilings->datasheet[kind].is_upper_bound |= !builder->ceilings->chip && !builder->ceilings->is_tpu;
}

/* Where a chip that fits the capture equally well has another rate, the higher of the two is an upper bound. */
static void allow_for_alternative(struct datasheet_builder *builder, const struct chip *chip, double core_share)
{
    struct ceilings other = {0};
    apply_chip_table(&(struct datasheet_builder){builder->pool, &other, builder->spec}, chip, core_share);
    for (size_t i = 0; i < CEILING_COUNT; i++) {
        struct ceiling *own = &builder->ceilings->datasheet[i];
        if (i == CEILING_CAPACITY || !other.datasheet[i].origin ||
            !(fabs(other.datasheet[i].value / own->value - 1) > SAME_RATE_SHARE))
            continue;
        *own = other.datasheet[i].value > own->value ? other.datasheet[i] : *own;
        own->is_upper_bound = true;
    }
}

/* A device with fewer cores than its chip is a slice or a partition of it, or a product with some cores turned off. */
static void apply_slice(struct datasheet_builder *builder, const struct chip_match *match, double core_share)
{
    struct ceiling *memory = &builder->ceilings->datasheet[CEILING_HBM];
    if (match->mig_memory_share > 0)
        memory->value *= match->mig_memory_share;
    else
        memory->is_upper_bound |= core_share < LEAST_WHOLE_MEMORY_CORE_SHARE;
    NOTE(builder, "This device has %g of the GPU's %d cores, and that share of its arithmetic.%s", builder->spec.cores,
         match->chip->cores, match->mig_memory_share > 0 ? " Its bandwidth follows its share of the memory." : "");
}

static void apply_recognised_chip(struct datasheet_builder *builder)
{
    struct chip_match match = chip_recognise(builder->pool, &builder->spec);
    const struct chip *chip = builder->ceilings->chip = match.chip;
    if (chip && !match.is_named)
        NOTE(builder, "The capture does not name the product. Its architecture, cores and memory are those of the %s.",
             chip->name);
    struct buffer alternatives = {.pool = builder->pool};
    VEC_EACH (alternative, match.alternatives)
        buffer_add_format(&alternatives, "%s%s", alternatives.size ? " or the " : "", (*alternative)->name);
    if (alternatives.size)
        NOTE(builder, "It could as well be the %s.", buffer_text(&alternatives));
    if (chip) {
        bool is_slice = builder->spec.cores > 0 && builder->spec.cores < 0.95 * chip->cores;
        double core_share = is_slice ? builder->spec.cores / chip->cores : 1;
        apply_chip_table(builder, chip, core_share);
        VEC_EACH (alternative, match.alternatives)
            allow_for_alternative(builder, *alternative, core_share);
        if (is_slice)
            apply_slice(builder, &match, core_share);
    }
    apply_architecture(builder);
    apply_capture(builder);
}

void ceilings_fill_datasheet(struct pool *pool, struct ceilings *ceilings, const struct device_spec *spec,
                             const struct chip *chosen)
{
    struct datasheet_builder builder = {pool, ceilings, *spec};
    ceilings->chip = chosen;
    if (chosen)
        apply_chip_table(&builder, chosen, 1);
    else
        apply_recognised_chip(&builder);
}
