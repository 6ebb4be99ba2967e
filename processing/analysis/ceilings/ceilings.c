#include "processing/analysis/ceilings/ceilings.h"

#include <math.h>

#include "processing/analysis/ceilings/report_fit.h"

#define GIB 1073741824.0
/* Smaller copies on a CPU or GPU may never leave its caches. */
#define BEYOND_CACHES_BYTES (256.0 * 1024 * 1024)
/* No processor's dense products are this fast. */
#define BEYOND_CPUS_FLOPS_PER_S 2e14

struct finding_ceilings {
    struct pool *pool;
    struct ceilings *ceilings;
    const struct process *process;
    struct device_facts facts;
};

#define NOTE(work, ...) VEC_PUSH((work)->pool, (work)->ceilings->notes, text_format((work)->pool, __VA_ARGS__))

static void state(struct finding_ceilings *work, enum ceiling_kind kind, double value, enum origin origin,
                  const char *source)
{
    if (value > 0)
        work->ceilings->datasheet[kind] = (struct ceiling){value, origin, source};
}

static void take_architecture(struct finding_ceilings *work)
{
    struct core_rates rates = core_rates_of(&work->facts);
    double cycles_per_s = work->facts.cores * work->facts.clock_hz;
    const char *source = text_format(work->pool, "%g cores at %.4g GHz, at the most that their architecture does",
                                     work->facts.cores, work->facts.clock_hz / 1e9);
    state(work, CEILING_SHARED, rates.shared_bytes * cycles_per_s, ORIGIN_ESTIMATE, source);
    if (work->ceilings->chip)
        return;
    state(work, CEILING_FP32, rates.fp32_ops * cycles_per_s, ORIGIN_ESTIMATE, source);
    state(work, CEILING_FP16, rates.fp16_ops * cycles_per_s, ORIGIN_ESTIMATE, source);
}

/* `core_share` is below 1 for a slice of a GPU. */
static void take_table(struct finding_ceilings *work, const struct chip *chip, double core_share)
{
    double share = 1.0 / chip->parts;
    for (size_t i = 0; i < DENSE_CEILING_COUNT; i++) {
        double dense = chip->tera_ops[i] * 1e12 * share * core_share;
        state(work, (enum ceiling_kind)i, dense, ORIGIN_TABLE, chip->compute_source);
        if (chip->has_sparsity && i >= CEILING_TF32 && i <= CEILING_INT8)
            state(work, (enum ceiling_kind)(CEILING_TF32_SPARSE + i - CEILING_TF32), 2 * dense, ORIGIN_TABLE,
                  "Twice the dense figure");
    }
    state(work, CEILING_HBM, chip->hbm_gb_per_s * 1e9 * share, ORIGIN_TABLE, chip->memory_source);
    /* A program on a megacore chip has all of its memory. */
    state(work, CEILING_CAPACITY, chip->capacity_gib * GIB * (chip->is_megacore ? 1 : share), ORIGIN_TABLE,
          chip->memory_source);
    state(work, CEILING_INTERCONNECT, chip->interconnect_gb_per_s * 1e9, ORIGIN_TABLE, chip->link_source);
    state(work, CEILING_HOST_TO_DEVICE, chip->host_gb_per_s * 1e9, ORIGIN_TABLE, chip->link_source);
    state(work, CEILING_DEVICE_TO_HOST, chip->host_gb_per_s * 1e9, ORIGIN_TABLE, chip->link_source);
    if (chip->parts > 1)
        NOTE(work,
             "A device of this capture is one of the %d %s of a chip, so it has that share of the arithmetic and "
             "the memory's bandwidth.",
             chip->parts, chip->maker == MAKER_GOOGLE ? "cores" : "dies");
}

static void take_file(struct finding_ceilings *work)
{
    static const char source[] = "Stated in the capture";
    static const struct {
        enum ceiling_kind kind;
        const char *key;
    } rates[] = {
        {CEILING_HBM, "peak_hbm_bw_gigabytes_per_second"},
        {CEILING_VMEM_READ, "peak_vmem_rd_bw_gigabytes_per_second"},
        {CEILING_VMEM_WRITE, "peak_vmem_wr_bw_gigabytes_per_second"},
        {CEILING_CMEM_READ, "peak_cmem_rd_bw_gigabytes_per_second"},
        {CEILING_CMEM_WRITE, "peak_cmem_wr_bw_gigabytes_per_second"},
    };
    struct ceilings *ceilings = work->ceilings;
    struct ceiling *sheet = ceilings->datasheet;

    /* ROCm takes HBM3 to move two bits a cycle on each pin, where it moves four. */
    double stated = work->facts.bytes_per_s, known = sheet[CEILING_HBM].value;
    if (work->facts.maker == MAKER_AMD && fabs(stated / known - 0.5) < 0.05)
        NOTE(work,
             "The capture states %.3g TB/s of memory bandwidth, half of what this GPU has. The datasheet's %.3g "
             "TB/s is used.",
             stated / 1e12, known / 1e12);
    else
        state(work, CEILING_HBM, stated, ORIGIN_FILE, source);

    state(work, CEILING_CAPACITY, work->facts.capacity_bytes, ORIGIN_FILE, source);
    for (size_t i = 0; i < COUNT_OF(rates); i++)
        state(work, rates[i].kind, 1e9 * process_number(work->process, rates[i].key), ORIGIN_FILE, source);

    double peak = 1e12 * process_number(work->process, "peak_teraflops_per_second");
    bool has_fp16 = sheet[CEILING_FP16].origin != ORIGIN_NONE;
    if (!has_fp16 || sheet[CEILING_BF16].origin != ORIGIN_NONE)
        state(work, CEILING_BF16, peak, ORIGIN_FILE, source);
    if (has_fp16)
        state(work, CEILING_FP16, peak, ORIGIN_FILE, source);
    if (!ceilings->is_tpu)
        state(work, CEILING_SHARED, 1e9 * process_number(work->process, "peak_sram_rd_bw_gigabytes_per_second"),
              ORIGIN_FILE, source);
}

static void take_recognised(struct finding_ceilings *work)
{
    struct chip_match match = chip_recognise(work->pool, &work->facts);
    const struct chip *chip = work->ceilings->chip = match.chip;
    if (chip && !match.is_named)
        NOTE(work, "The capture does not name the product. Its architecture, cores and memory are those of the %s.",
             chip->name);
    struct buffer rivals = {.pool = work->pool};
    VEC_EACH (rival, match.rivals)
        buffer_add_format(&rivals, "%s%s", rivals.size ? " or the " : "", *rival);
    if (rivals.size)
        NOTE(work, "It could as well be the %s.", buffer_text(&rivals));
    if (chip) {
        bool is_slice = work->facts.cores > 0 && work->facts.cores < 0.95 * chip->cores;
        take_table(work, chip, is_slice ? work->facts.cores / chip->cores : 1);
        if (is_slice)
            NOTE(work,
                 "This device has %g of the GPU's %d cores, and that share of its arithmetic. The bandwidths are "
                 "those of the whole GPU.",
                 work->facts.cores, chip->cores);
    }
    take_architecture(work);
    take_file(work);
}

bool ceilings_accept(const struct ceilings *ceilings, const struct measurement *measurement)
{
    const char *platform = ceilings->is_cpu ? "cpu" : ceilings->is_tpu ? "tpu" : "gpu";
    return !*measurement->platform || text_is(measurement->platform, platform);
}

double ceilings_scale(const struct ceilings *ceilings, const struct measurement *measurement)
{
    /* Either core can use all of a chip's links. */
    if (measurement->area == AREA_NETWORK || measurement->area == AREA_HOST_TRANSFER ||
        measurement->extent == EXTENT_SEVERAL)
        return measurement->rate;
    const struct chip *chip = ceilings->chip;
    bool is_whole_chip = chip && (chip->is_megacore || measurement->extent == EXTENT_CHIP);
    return measurement->rate / (is_whole_chip ? chip->parts : 1);
}

static bool may_be_cached(const struct measurement *measurement)
{
    return measurement->kind == CEILING_HBM && measurement->size < BEYOND_CACHES_BYTES &&
           (text_is(measurement->platform, "cpu") || text_is(measurement->platform, "gpu"));
}

struct best {
    const struct report *report;
    const struct measurement *measurement;
    double rate;
};

/* A report that was asked for comes before one that was found, and main memory before caches. */
static bool is_better(struct best a, struct best b)
{
    if (!b.report || a.report->is_given != b.report->is_given)
        return !b.report || a.report->is_given;
    if (may_be_cached(a.measurement) != may_be_cached(b.measurement))
        return !may_be_cached(a.measurement);
    return a.rate > b.rate;
}

static void keep_if_best(struct best *best, struct best each)
{
    if (is_better(each, best[each.measurement->kind]))
        best[each.measurement->kind] = each;
    if (may_be_cached(each.measurement) && is_better(each, best[CEILING_CACHE]))
        best[CEILING_CACHE] = each;
}

/* For a report that was only found, and does not say what it ran on. */
static bool is_beyond_cpus(const struct report *report)
{
    VEC_EACH (measurement, report->measurements)
        if (!*measurement->platform && measurement->rate > BEYOND_CPUS_FLOPS_PER_S)
            return !report->is_given;
    return false;
}

static void take_reports(struct finding_ceilings *work, const report_list *reports, bool is_beside_accelerators)
{
    struct ceilings *ceilings = work->ceilings;
    struct best best[CEILING_COUNT] = {0};
    const char *unsure = NULL;
    VEC_EACH (report, *reports) {
        const char *other_platform = NULL, *misfit = report_misfit(ceilings, report);
        if (misfit) {
            NOTE(work, "%s is not used: %s. If it is of this device, give it with --ceilings.", report->place, misfit);
            continue;
        }
        if (ceilings->is_cpu && is_beyond_cpus(report)) {
            NOTE(work, "%s is not used: its rates are an accelerator's.", report->name);
            continue;
        }
        if (report->failure)
            NOTE(work, "%s is not used: %s.", report->name, report->failure);
        VEC_EACH (measurement, report->measurements) {
            struct best each = {report, measurement, ceilings_scale(ceilings, measurement)};
            if (!ceilings_accept(ceilings, measurement))
                other_platform = measurement->platform;
            else if (measurement->kind != CEILING_NONE && measurement->extent != EXTENT_SEVERAL &&
                     (*measurement->platform || !is_beside_accelerators))
                keep_if_best(best, each);
        }
        if (ceilings->is_cpu && !is_beside_accelerators && report->measurements.count &&
            !*report->measurements.items[0].platform)
            unsure = report->name;
        if (other_platform)
            NOTE(work, "What %s measured on the platform \"%s\" is not used for this device.", report->name,
                 other_platform);
    }
    if (best[CEILING_CACHE].rate <= best[CEILING_HBM].rate)
        best[CEILING_CACHE] = (struct best){0};
    const struct report *presumed = NULL;
    for (size_t i = 0; i < CEILING_COUNT && !ceilings->is_cpu; i++)
        presumed = best[i].report && report_is_presumed(ceilings, best[i].report) ? best[i].report : presumed;
    if (presumed)
        NOTE(work, "%s lies outside this run's folder and names no chip. It is taken to be of this device.",
             presumed->place);
    if (unsure)
        NOTE(work, "%s does not say what it ran on, and is taken to be of this CPU.", unsure);
    for (size_t i = 0; i < CEILING_COUNT; i++) {
        const struct measurement *measurement = best[i].measurement;
        if (!measurement)
            continue;
        const char *source = text_format(work->pool, "%s (%s%s%s)", best[i].report->name, measurement->series,
                                         *measurement->shape ? ", " : "", measurement->shape);
        ceilings->measured[i] = (struct ceiling){best[i].rate, ORIGIN_MEASURED, source};
        if (best[i].rate > 1.1 * ceilings->datasheet[i].value && ceilings->datasheet[i].origin != ORIGIN_OVERRIDE)
            NOTE(work, "%s was measured at %.1f times the datasheet's figure. %s may be from another kind of device.",
                 ceiling_kind_title((enum ceiling_kind)i), best[i].rate / ceilings->datasheet[i].value,
                 best[i].report->name);
    }
}

static void explain_unknown(struct finding_ceilings *work)
{
    const struct ceilings *ceilings = work->ceilings;
    if (ceilings->used[ceilings_compute_kind(ceilings, CEILING_NONE)].origin && ceilings->used[CEILING_HBM].origin)
        return;
    if (ceilings->is_cpu)
        NOTE(work,
             "A CPU has no datasheet here. Measure it with examples/measure_ceilings.py and put the report beside "
             "the profile, or give figures with --peak.");
    else if (!*work->facts.name)
        NOTE(work, "The capture does not say what this device is. Choose a chip (--chip), or give figures (--peak).");
    else
        NOTE(work,
             "\"%s\" is not in the table of chips. Give figures (--peak), or a report of microbenchmarks "
             "(--ceilings).",
             text_shorten(work->pool, work->facts.name, 80));
}

static const char *name_of(const struct ceilings *ceilings, const struct device *device)
{
    if (ceilings->chip)
        return ceilings->chip->name;
    if (*device->model)
        return device->model;
    return ceilings->is_cpu ? "CPU" : ceilings->is_tpu ? "Unknown TPU" : "Unknown chip";
}

const struct ceilings *device_ceilings(struct pool *pool, const struct ceiling_inputs *inputs,
                                       const struct devices *devices, const struct device *device)
{
    struct ceilings *ceilings = NEW(pool, struct ceilings);
    struct finding_ceilings work = {pool, ceilings, device->process, device_facts_of(device->process)};
    for (size_t i = 0; i < CEILING_COUNT; i++)
        ceilings->datasheet[i] = ceilings->measured[i] = (struct ceiling){.value = NAN};
    ceilings->is_cpu = device->is_cpu;
    ceilings->is_tpu = work.facts.maker == MAKER_GOOGLE;
    ceilings->sharers = !device->is_cpu;
    VEC_EACH (other, devices->all)
        ceilings->sharers += device->is_cpu && other->is_cpu;
    ceilings->sharers = MAX(ceilings->sharers, 1);

    if (inputs->chip && !device->is_cpu) {
        ceilings->chip = inputs->chip;
        ceilings->is_tpu = inputs->chip->maker == MAKER_GOOGLE;
        take_table(&work, inputs->chip, 1);
    } else if (!device->is_cpu) {
        take_recognised(&work);
    }
    ceilings->name = name_of(ceilings, device);
    if (ceilings->sharers > 1)
        NOTE(&work, "The host's %u CPU devices are threads on one processor, and share these ceilings.",
             ceilings->sharers);

    /* What the user says is about the accelerators, if there are any. */
    bool is_beside_accelerators = device->is_cpu && device->process->is_auxiliary;
    for (size_t i = 0; i < CEILING_COUNT && !is_beside_accelerators; i++)
        state(&work, (enum ceiling_kind)i, inputs->peaks[i], ORIGIN_OVERRIDE, "Given by you");
    take_reports(&work, &inputs->reports, is_beside_accelerators);
    for (size_t i = 0; i < CEILING_COUNT; i++) {
        struct ceiling sheet = ceilings->datasheet[i], measured = ceilings->measured[i];
        bool is_measured =
            measured.origin && sheet.origin != ORIGIN_OVERRIDE && (inputs->prefers_measured || !sheet.origin);
        ceilings->used[i] = is_measured ? measured : sheet;
    }
    explain_unknown(&work);
    return ceilings;
}

static enum ceiling_kind first_known(const struct ceilings *ceilings, const enum ceiling_kind *figures)
{
    while (*figures != CEILING_NONE && !ceilings->used[*figures].origin)
        figures++;
    return *figures;
}

enum ceiling_kind ceilings_compute_kind(const struct ceilings *ceilings, enum ceiling_kind wanted)
{
    static const enum ceiling_kind for_cpu[] = {CEILING_FP32, CEILING_BF16, CEILING_FP16, CEILING_FP64,
                                                CEILING_FP8,  CEILING_INT8, CEILING_NONE};
    static const enum ceiling_kind for_accelerator[] = {CEILING_BF16, CEILING_FP16, CEILING_TF32, CEILING_FP32,
                                                        CEILING_FP8,  CEILING_INT8, CEILING_FP64, CEILING_NONE};
    static const enum ceiling_kind stand_ins[DENSE_CEILING_COUNT][4] = {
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
                                       : is_dense && !ceilings->is_tpu ? stand_ins[wanted]
                                                                       : for_accelerator;
    enum ceiling_kind found = first_known(ceilings, choices);
    return found != CEILING_NONE ? found : is_dense ? wanted : choices[0];
}

const char *origin_name(enum origin origin)
{
    static const char *const names[] = {NULL, "override", "file", "table", "estimate", "measured"};
    return names[origin];
}
