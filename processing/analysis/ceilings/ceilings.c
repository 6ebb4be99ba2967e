#include "processing/analysis/ceilings/ceilings.h"

#include <math.h>

#include "processing/analysis/ceilings/report_fit.h"
#include "processing/semantics/chips/chip_match.h"
#include "processing/semantics/chips/platform.h"

#define GIB 1073741824.0
/* On a CPU or GPU, a copy of less than this may never leave the caches. */
#define BEYOND_CACHES_BYTES (256.0 * 1024 * 1024)
/* No CPU's dense products are this fast. */
#define BEYOND_CPUS_FLOPS_PER_S 2e14

struct ceilings_builder {
    struct pool *pool;
    struct ceilings *ceilings;
    struct device_spec spec;
};

#define NOTE(builder, ...)                                                                                             \
    VEC_PUSH((builder)->pool, (builder)->ceilings->notes, text_format((builder)->pool, __VA_ARGS__))

/* Replaces a datasheet ceiling, unless `value` is 0. Sources are applied from the weakest to the strongest. */
static void set_datasheet(struct ceilings_builder *builder, enum ceiling_kind kind, double value, enum origin origin,
                          const char *source)
{
    if (value > 0)
        builder->ceilings->datasheet[kind] = (struct ceiling){value, origin, source};
}

static void apply_architecture(struct ceilings_builder *builder)
{
    struct core_rates rates = core_rates_of(builder->spec.maker, builder->spec.capability);
    double cycles_per_s = builder->spec.cores * builder->spec.clock_hz;
    const char *source = text_format(builder->pool, "%g cores at %.4g GHz, at the most that their architecture does",
                                     builder->spec.cores, builder->spec.clock_hz / 1e9);
    set_datasheet(builder, CEILING_SHARED, rates.shared_bytes * cycles_per_s, ORIGIN_ESTIMATE, source);
    if (builder->ceilings->chip)
        return;
    set_datasheet(builder, CEILING_FP32, rates.fp32_ops * cycles_per_s, ORIGIN_ESTIMATE, source);
    set_datasheet(builder, CEILING_FP16, rates.fp16_ops * cycles_per_s, ORIGIN_ESTIMATE, source);
}

/* `core_share` is below 1 for a slice of a GPU. */
static void apply_chip_table(struct ceilings_builder *builder, const struct chip *chip, double core_share)
{
    double share = 1.0 / chip->parts;
    for (size_t i = 0; i < DENSE_CEILING_COUNT; i++) {
        double dense = chip->tera_ops[i] * 1e12 * share * core_share;
        set_datasheet(builder, (enum ceiling_kind)i, dense, ORIGIN_TABLE, chip->compute_source);
        if (chip->has_sparsity && i >= CEILING_TF32 && i <= CEILING_INT8)
            set_datasheet(builder, (enum ceiling_kind)(CEILING_TF32_SPARSE + i - CEILING_TF32), 2 * dense, ORIGIN_TABLE,
                          "Twice the dense figure");
    }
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

static void apply_capture(struct ceilings_builder *builder)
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

    double peak = builder->spec.peak_flops_per_s;
    bool has_fp16 = datasheet[CEILING_FP16].origin != ORIGIN_NONE;
    if (!has_fp16 || datasheet[CEILING_BF16].origin != ORIGIN_NONE)
        set_datasheet(builder, CEILING_BF16, peak, ORIGIN_FILE, source);
    if (has_fp16)
        set_datasheet(builder, CEILING_FP16, peak, ORIGIN_FILE, source);
}

static void apply_recognised_chip(struct ceilings_builder *builder)
{
    struct chip_match match = chip_recognise(builder->pool, &builder->spec);
    const struct chip *chip = builder->ceilings->chip = match.chip;
    if (chip && !match.is_named)
        NOTE(builder, "The capture does not name the product. Its architecture, cores and memory are those of the %s.",
             chip->name);
    struct buffer alternatives = {.pool = builder->pool};
    VEC_EACH (alternative, match.alternatives)
        buffer_add_format(&alternatives, "%s%s", alternatives.size ? " or the " : "", *alternative);
    if (alternatives.size)
        NOTE(builder, "It could as well be the %s.", buffer_text(&alternatives));
    if (chip) {
        bool is_slice = builder->spec.cores > 0 && builder->spec.cores < 0.95 * chip->cores;
        apply_chip_table(builder, chip, is_slice ? builder->spec.cores / chip->cores : 1);
        if (is_slice)
            NOTE(builder,
                 "This device has %g of the GPU's %d cores, and that share of its arithmetic. The bandwidths are "
                 "those of the whole GPU.",
                 builder->spec.cores, chip->cores);
    }
    apply_architecture(builder);
    apply_capture(builder);
}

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

static bool may_be_cached(const struct measurement *measurement)
{
    enum platform platform = platform_from_name(measurement->platform);
    return measurement->kind == CEILING_HBM && measurement->size < BEYOND_CACHES_BYTES &&
           (platform == PLATFORM_CPU || platform == PLATFORM_GPU);
}

struct candidate_ceiling {
    const struct report *report;
    const struct measurement *measurement;
    double rate;
};

/* A report that the user gave beats one that was found, main memory beats caches, and then the higher rate wins. */
static bool is_better(struct candidate_ceiling a, struct candidate_ceiling b)
{
    if (!b.report || a.report->is_given != b.report->is_given)
        return !b.report || a.report->is_given;
    if (may_be_cached(a.measurement) != may_be_cached(b.measurement))
        return !may_be_cached(a.measurement);
    return a.rate > b.rate;
}

static void keep_if_best(struct candidate_ceiling *best, struct candidate_ceiling each)
{
    if (is_better(each, best[each.measurement->kind]))
        best[each.measurement->kind] = each;
    if (may_be_cached(each.measurement) && is_better(each, best[CEILING_CACHE]))
        best[CEILING_CACHE] = each;
}

/* Whether a report that was found, and that states no platform, is too fast to have been measured on a CPU. */
static bool is_beyond_cpus(const struct report *report)
{
    VEC_EACH (measurement, report->measurements)
        if (!*measurement->platform && measurement->rate > BEYOND_CPUS_FLOPS_PER_S)
            return !report->is_given;
    return false;
}

static void apply_reports(struct ceilings_builder *builder, const report_list *reports, bool is_beside_accelerators)
{
    struct ceilings *ceilings = builder->ceilings;
    struct candidate_ceiling best[CEILING_COUNT] = {0};
    const char *report_without_platform = NULL;
    VEC_EACH (report, *reports) {
        const char *other_platform = NULL, *misfit = report_misfit(ceilings, report);
        if (misfit) {
            NOTE(builder, "%s is not used: %s. If it is of this device, give it with --ceilings.", report->place,
                 misfit);
            continue;
        }
        if (ceilings->is_cpu && is_beyond_cpus(report)) {
            NOTE(builder, "%s is not used: its rates are an accelerator's.", report->name);
            continue;
        }
        if (report->failure)
            NOTE(builder, "%s is not used: %s.", report->name, report->failure);
        VEC_EACH (measurement, report->measurements) {
            struct candidate_ceiling each = {report, measurement, ceilings_scale(ceilings, measurement)};
            if (!ceilings_accept(ceilings, measurement))
                other_platform = measurement->platform;
            else if (measurement->kind != CEILING_NONE && measurement->extent != EXTENT_SEVERAL &&
                     (*measurement->platform || !is_beside_accelerators))
                keep_if_best(best, each);
        }
        if (ceilings->is_cpu && !is_beside_accelerators && report->measurements.count &&
            !*report->measurements.items[0].platform)
            report_without_platform = report->name;
        if (other_platform)
            NOTE(builder, "What %s measured on the platform \"%s\" is not used for this device.", report->name,
                 other_platform);
    }
    if (best[CEILING_CACHE].rate <= best[CEILING_HBM].rate)
        best[CEILING_CACHE] = (struct candidate_ceiling){0};
    const struct report *presumed = NULL;
    for (size_t i = 0; i < CEILING_COUNT && !ceilings->is_cpu; i++)
        presumed = best[i].report && report_is_presumed(ceilings, best[i].report) ? best[i].report : presumed;
    if (presumed)
        NOTE(builder, "%s lies outside this run's folder and names no chip. It is taken to be of this device.",
             presumed->place);
    if (report_without_platform)
        NOTE(builder, "%s does not say what it ran on, and is taken to be of this CPU.", report_without_platform);
    for (size_t i = 0; i < CEILING_COUNT; i++) {
        const struct measurement *measurement = best[i].measurement;
        if (!measurement)
            continue;
        const char *source = text_format(builder->pool, "%s (%s%s%s)", best[i].report->name, measurement->series,
                                         *measurement->shape ? ", " : "", measurement->shape);
        ceilings->measured[i] = (struct ceiling){best[i].rate, ORIGIN_MEASURED, source};
        if (best[i].rate > 1.1 * ceilings->datasheet[i].value && ceilings->datasheet[i].origin != ORIGIN_OVERRIDE)
            NOTE(builder,
                 "%s was measured at %.1f times the datasheet's figure. %s may be from another kind of device.",
                 ceiling_kind_title((enum ceiling_kind)i), best[i].rate / ceilings->datasheet[i].value,
                 best[i].report->name);
    }
}

static void explain_unknown(struct ceilings_builder *builder)
{
    const struct ceilings *ceilings = builder->ceilings;
    if (ceilings->used[ceilings_compute_kind(ceilings, CEILING_NONE)].origin && ceilings->used[CEILING_HBM].origin)
        return;
    if (ceilings->is_cpu)
        NOTE(builder,
             "A CPU has no datasheet here. Measure it with examples/measure_ceilings.py and put the report beside "
             "the profile, or give figures with --peak.");
    else if (!*builder->spec.name)
        NOTE(builder,
             "The capture does not say what this device is. Choose a chip (--chip), or give figures (--peak).");
    else
        NOTE(builder,
             "\"%s\" is not in the table of chips. Give figures (--peak), or a report of microbenchmarks "
             "(--ceilings).",
             text_shorten(builder->pool, builder->spec.name, 80));
}

static const char *name_of(const struct ceilings *ceilings, const struct device *device)
{
    if (ceilings->chip)
        return ceilings->chip->name;
    if (*device->model)
        return device->model;
    return ceilings->is_cpu ? "CPU" : ceilings->is_tpu ? "Unknown TPU" : "Unknown chip";
}

static struct device_spec spec_of(const struct process *process)
{
    const char *values[DEVICE_SPEC_KEY_COUNT];
    for (size_t i = 0; i < DEVICE_SPEC_KEY_COUNT; i++)
        values[i] = property_get(&process->properties, device_spec_keys[i]);
    return device_spec_parse(process->name, process->model, values);
}

const struct ceilings *device_ceilings(struct pool *pool, const struct ceiling_inputs *inputs,
                                       const struct devices *devices, const struct device *device)
{
    struct ceilings *ceilings = NEW(pool, struct ceilings);
    struct ceilings_builder builder = {pool, ceilings, spec_of(device->process)};
    for (size_t i = 0; i < CEILING_COUNT; i++)
        ceilings->datasheet[i] = ceilings->measured[i] = (struct ceiling){.value = NAN};
    ceilings->is_cpu = device->is_cpu;
    ceilings->is_tpu = builder.spec.maker == MAKER_GOOGLE;
    ceilings->sharers = !device->is_cpu;
    VEC_EACH (other, devices->all)
        ceilings->sharers += device->is_cpu && other->is_cpu;
    ceilings->sharers = MAX(ceilings->sharers, 1);

    if (inputs->chip && !device->is_cpu) {
        ceilings->chip = inputs->chip;
        ceilings->is_tpu = inputs->chip->maker == MAKER_GOOGLE;
        apply_chip_table(&builder, inputs->chip, 1);
    } else if (!device->is_cpu) {
        apply_recognised_chip(&builder);
    }
    ceilings->name = name_of(ceilings, device);
    if (ceilings->sharers > 1)
        NOTE(&builder, "The host's %u CPU devices are threads on one processor, and share these ceilings.",
             ceilings->sharers);

    /* The user's figures apply to the accelerators, if the host has any, and not to the CPU beside them. */
    bool is_beside_accelerators = device->is_cpu && device->process->is_auxiliary;
    for (size_t i = 0; i < CEILING_COUNT && !is_beside_accelerators; i++)
        set_datasheet(&builder, (enum ceiling_kind)i, inputs->peaks[i], ORIGIN_OVERRIDE, "Given by you");
    apply_reports(&builder, &inputs->reports, is_beside_accelerators);
    for (size_t i = 0; i < CEILING_COUNT; i++) {
        struct ceiling datasheet = ceilings->datasheet[i], measured = ceilings->measured[i];
        bool is_measured =
            measured.origin && datasheet.origin != ORIGIN_OVERRIDE && (inputs->prefers_measured || !datasheet.origin);
        ceilings->used[i] = is_measured ? measured : datasheet;
    }
    explain_unknown(&builder);
    return ceilings;
}

static enum ceiling_kind first_known(const struct ceilings *ceilings, const enum ceiling_kind *kinds)
{
    while (*kinds != CEILING_NONE && !ceilings->used[*kinds].origin)
        kinds++;
    return *kinds;
}

enum ceiling_kind ceilings_compute_kind(const struct ceilings *ceilings, enum ceiling_kind wanted)
{
    static const enum ceiling_kind for_cpu[] = {CEILING_FP32, CEILING_BF16, CEILING_FP16, CEILING_FP64,
                                                CEILING_FP8,  CEILING_INT8, CEILING_NONE};
    static const enum ceiling_kind for_accelerator[] = {CEILING_BF16, CEILING_FP16, CEILING_TF32, CEILING_FP32,
                                                        CEILING_FP8,  CEILING_INT8, CEILING_FP64, CEILING_NONE};
    static const enum ceiling_kind fallbacks[DENSE_CEILING_COUNT][4] = {
        [CEILING_FP64] = {CEILING_NONE},
        [CEILING_FP32] = {CEILING_NONE},
        [CEILING_TF32] = {CEILING_FP32, CEILING_NONE},
        [CEILING_BF16] = {CEILING_FP16, CEILING_NONE},
        [CEILING_FP16] = {CEILING_BF16, CEILING_NONE},
        [CEILING_FP8] = {CEILING_BF16, CEILING_FP16, CEILING_NONE},
        [CEILING_INT8] = {CEILING_BF16, CEILING_FP16, CEILING_NONE},
        [CEILING_FP4] = {CEILING_FP8, CEILING_BF16, CEILING_FP16, CEILING_NONE},
        [CEILING_INT4] = {CEILING_INT8, CEILING_BF16, CEILING_FP16, CEILING_NONE},
    };
    bool is_dense = (int)wanted < DENSE_CEILING_COUNT;
    if (wanted != CEILING_NONE && ceilings->used[wanted].origin)
        return wanted;
    const enum ceiling_kind *choices = ceilings->is_cpu                ? for_cpu
                                       : is_dense && !ceilings->is_tpu ? fallbacks[wanted]
                                                                       : for_accelerator;
    enum ceiling_kind found = first_known(ceilings, choices);
    return found != CEILING_NONE ? found : is_dense ? wanted : choices[0];
}

const char *origin_name(enum origin origin)
{
    static const char *const names[] = {NULL, "override", "file", "table", "estimate", "measured"};
    return names[origin];
}
