#include "processing/read/microbench/microbench.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>

#include "processing/read/tabular/number.h"
#include "processing/read/tabular/tabular_text.h"
#include "processing/semantics/data_type.h"

#define MIB 1048576.0
#define GIB 1073741824.0

enum { SNIFFED_BYTES = 16 << 10, MAX_KEY_BYTES = 80, MAX_NAME_BYTES = 60 };

/* One row of a report. All keys and words in this file are spelled as tabular_key() gives them. */
struct benchmark_row {
    struct pool *pool;
    const struct tabular_text *table;
    const struct tabular_record *record;
    struct report *report;
    const char *name, *name_key; /* of the benchmark */
};

static const char *const result_stems[] = {"tflopsper",  "bandwidthgb", "bandwidthper", "bwgbytesec",
                                           "achievedbw", "h2dbwgib",    "d2hbwgib",     NULL};

static bool is_known_column(const char *key)
{
    static const char *const words[] = {"testname",    "benchmark",   "matrixdim",  "seqlen",
                                        "timems",      "datasizemib", "optype",     "indtype",
                                        "numelements", "tensorsize",  "totalflops", NULL};
    return (strlen(key) == 1 && strchr("mkn", *key)) || text_is(key, "size") || text_starts_one_of(key, words) ||
           text_has_one_of(key, result_stems);
}

bool microbench_sniff(struct pool *pool, struct str bytes)
{
    const char *letters = tabular_key(pool, (struct str){bytes.data, MIN(bytes.size, SNIFFED_BYTES)});
    return text_has_one_of(letters, result_stems) || (strstr(letters, "seqlen") && strstr(letters, "timemsp50"));
}

static const char *text_of(const struct benchmark_row *row, const char *key)
{
    const struct tabular_cell *cell = tabular_find(row->record, key);
    return cell ? text_shorten(row->pool, cell->text, MAX_NAME_BYTES) : "";
}

static bool cell_is(const struct benchmark_row *row, const char *key, const char *word)
{
    return text_is(tabular_key(row->pool, str_of(text_of(row, key))), word);
}

/* A benchmark that has no result writes zero. */
static double positive_or_nan(const struct benchmark_row *row, const struct tabular_cell *cell)
{
    double value = tabular_number(row->table->decimal_mark, row->record, cell);
    return value > 0 && isfinite(value) ? value : NAN;
}

static double number_of(const struct benchmark_row *row, const char *key)
{
    return positive_or_nan(row, tabular_find(row->record, key));
}

static double or_else(double value, double fallback)
{
    return isnan(value) ? fallback : value;
}

/* Of the columns that give one result, prefers the profiler's clock to the wall clock, and the median to the mean. */
static double result_of(const struct benchmark_row *row, const char *stem)
{
    static const char *const clocks[] = {"xprof", "wallclock", ""}, *const statistics[] = {"p50", "avg", ""};
    for (size_t i = 0; i < COUNT_OF(clocks); i++)
        for (size_t j = 0; j < COUNT_OF(statistics); j++) {
            char key[MAX_KEY_BYTES];
            snprintf(key, sizeof key, "%s%s%s", clocks[i], stem, statistics[j]);
            double value = number_of(row, key);
            if (!isnan(value))
                return value;
        }
    return NAN;
}

struct benchmark_rate {
    double value;
    enum rate_extent extent;
};

/* Newer reports give a rate per device, per chip or per host. This takes the narrowest of those that the row has. */
static struct benchmark_rate rate_of(const struct benchmark_row *row, const char *quantity, const char *unit,
                                     const char *plain_stem)
{
    static const char *const extents[] = {
        [EXTENT_DEVICE] = "device", [EXTENT_CHIP] = "chip", [EXTENT_SEVERAL] = "host"};
    for (size_t i = 0; i < COUNT_OF(extents); i++) {
        double value = result_of(row, text_format(row->pool, "%sper%s%s", quantity, extents[i], unit));
        if (!isnan(value))
            return (struct benchmark_rate){value, (enum rate_extent)i};
    }
    return (struct benchmark_rate){result_of(row, plain_stem), EXTENT_DEVICE};
}

/* The row's data type, which is written either as a name or as Python prints a class: <class 'jax.numpy.float32'>. */
static const char *type_of(const struct benchmark_row *row)
{
    static const char *const keys[] = {"indtype", "indtypestr", "dtype"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *text = text_of(row, keys[i]), *dot = strrchr(text, '.');
        text = dot && !is_digit(*text) ? dot + 1 : text;
        if (*text)
            return text_copy(row->pool, (struct str){text, strcspn(text, "'")});
    }
    return "";
}

/* Legacy reports of collectives write the size of an element in place of its type. */
static double item_bytes(const struct benchmark_row *row)
{
    static const double sizes[DENSE_CEILING_COUNT] = {8, 4, 4, 2, 2, 1, 1, 0.5, 0.5};
    const char *type = type_of(row);
    enum ceiling_kind kind = data_type_ceiling(data_type_from_name(type));
    return is_digit(*type) ? number_of(row, "dtype") : kind != CEILING_NONE ? sizes[kind] : 2;
}

static const char *series_with(const struct benchmark_row *row, const char *detail)
{
    return *detail ? text_format(row->pool, "%s, %s", row->name, detail) : row->name;
}

static void add_measurement(const struct benchmark_row *row, struct measurement measurement)
{
    /* These limits are a hundred times what any device reaches. */
    double most = measurement.area == AREA_COMPUTE || measurement.area == AREA_ATTENTION ? 2e18 : 2e15;
    if (!(measurement.rate > 0))
        return;
    if (measurement.rate > most)
        fail(ERR_CORRUPT,
             "line %zu gives %.3g a second, which no device reaches. A spreadsheet may have taken its decimal points "
             "for separators of thousands",
             row->record->line, measurement.rate);
    /* Rows of sums and means, which someone added below the runs, have no size and are skipped here. */
    if (!(measurement.size > 0 && isfinite(measurement.size)))
        return;
    const char *platform = tabular_key(row->pool, str_of(text_of(row, "platform")));
    measurement.platform = text_is(platform, "cuda") || text_is(platform, "rocm") ? "gpu" : platform;
    measurement.shape = measurement.shape ? measurement.shape : "";
    VEC_PUSH(row->pool, row->report->measurements, measurement);
}

static void add_matmul(const struct benchmark_row *row)
{
    /* In Ironwood reports the plain column is the sum over all devices, and the type is FP8 unless the row names one.
     */
    double ironwood = or_else(result_of(row, "tflopspersecpredevice"), result_of(row, "tflopspersecperdevice"));
    struct benchmark_rate rate =
        isnan(ironwood) ? rate_of(row, "tflops", "", "tflopspersec") : (struct benchmark_rate){.value = ironwood};
    if (strstr(row->name_key, "collectivematmul") || text_starts(row->name_key, "naivematmul"))
        rate.extent = EXTENT_SEVERAL;
    const char *type = type_of(row);
    enum ceiling_kind kind = *type             ? data_type_ceiling(data_type_from_name(type))
                             : isnan(ironwood) ? CEILING_BF16
                                               : CEILING_FP8;
    /* JAX multiplies float32 as TF32 on a GPU, unless it is told not to. */
    if (kind == CEILING_FP32 && cell_is(row, "platform", "gpu") && !cell_is(row, "precision", "highest"))
        kind = CEILING_TF32;
    double m = number_of(row, "m"), k = number_of(row, "k"), n = number_of(row, "n");
    add_measurement(
        row, (struct measurement){.area = AREA_COMPUTE,
                                  .kind = kind,
                                  .extent = rate.extent,
                                  .series = series_with(row, kind == CEILING_NONE ? type : ceiling_kind_title(kind)),
                                  .shape = isnan(m * k * n) ? "" : text_format(row->pool, "%g×%g×%g", m, k, n),
                                  .size = or_else(2 * m * k * n, number_of(row, "totalflops")),
                                  .rate = rate.value * 1e12});
}

static void add_attention(const struct benchmark_row *row)
{
    double batch = or_else(number_of(row, "batch"), or_else(number_of(row, "batchsize"), 1));
    double length = or_else(number_of(row, "seqlen"), number_of(row, "qseqlen"));
    double heads = or_else(number_of(row, "numqheads"), or_else(number_of(row, "qheads"), number_of(row, "numheads")));
    double width = or_else(number_of(row, "headdim"), (number_of(row, "qkheaddim") + number_of(row, "vheaddim")) / 2);
    width = or_else(width, number_of(row, "dmodel") / heads);
    /* A spreadsheet translates TRUE into the user's language. */
    static const char *const true_words[] = {"true", "1", "yes", "y", "t", "wahr", "vrai", "verdadero", "vero", "waar"};
    bool is_causal = false;
    for (size_t i = 0; i < COUNT_OF(true_words); i++)
        is_causal |= cell_is(row, "causal", true_words[i]);
    double passes = cell_is(row, "mode", "bwd") ? 2 : cell_is(row, "mode", "combined") ? 3 : 1;
    double flops_each =
        (is_causal ? 2 : 4) * passes * length * or_else(number_of(row, "kvseqlen"), length) * heads * width;

    struct benchmark_rate rate = rate_of(row, "tflops", "", "tflopspersec");
    rate.value *= 1e12;
    /* One version of the benchmark counts the FLOPs of one sequence, whatever the batch, and splits the heads over all
     * devices. */
    if (fabs(number_of(row, "totalflops") / flops_each - 1) < 0.01)
        rate.value *= batch;
    double devices = number_of(row, "devicecount");
    if (tabular_find(row->record, "tflopspersec") && fmod(heads, devices) == 0)
        rate.value /= devices;
    const char *detail =
        text_format(row->pool, "%s%s%s", is_causal ? "causal" : "", is_causal && passes > 1 ? ", " : "",
                    passes == 2   ? "backward"
                    : passes == 3 ? "both passes"
                                  : "");
    add_measurement(row, (struct measurement){
                             .area = AREA_ATTENTION,
                             .kind = CEILING_ATTENTION,
                             .extent = rate.extent,
                             .series = series_with(row, detail),
                             .shape = isnan(heads * width) ? ""
                                                           : text_format(row->pool, "batch %g, length %g, %g×%g wide",
                                                                         batch, length, heads, width),
                             .size = length,
                             .rate = or_else(rate.value, batch * flops_each / (result_of(row, "timems") / 1e3))});
}

static void add_memory(const struct benchmark_row *row, struct benchmark_rate gb_per_s)
{
    /* Most kernels read one array and write another. */
    double bytes = 2 * item_bytes(row) * or_else(number_of(row, "numelements"), number_of(row, "size"));
    bytes = or_else(number_of(row, "tensorsizegbytes") * 1e9, or_else(number_of(row, "totalbytesmb") * 1e6, bytes));
    add_measurement(row, (struct measurement){.area = AREA_HBM,
                                              .kind = CEILING_HBM,
                                              .extent = gb_per_s.extent,
                                              .series = series_with(row, text_of(row, "optype")),
                                              .shape = bytes > 0 ? text_size(row->pool, bytes) : "",
                                              .size = bytes,
                                              .rate = gb_per_s.value * 1e9});
}

static void add_network(const struct benchmark_row *row, enum ceiling_kind kind, const char *group, double bytes,
                        struct benchmark_rate gb_per_s)
{
    add_measurement(row,
                    (struct measurement){.area = AREA_NETWORK,
                                         .kind = kind,
                                         .extent = gb_per_s.extent,
                                         .series = series_with(row, group),
                                         .shape = bytes > 0 ? text_size(row->pool, bytes) : "",
                                         .size = bytes,
                                         .rate = gb_per_s.value * 1e9 / (cell_is(row, "direction", "bi") ? 2 : 1)});
}

static void add_legacy_collective(const struct benchmark_row *row, enum ceiling_kind kind, const char *network,
                                  const char *members)
{
    double rate = result_of(row, text_format(row->pool, "%sbandwidthgbytes", network));
    if (isnan(rate))
        return;
    double side = number_of(row, "matrixdim"), count = number_of(row, text_format(row->pool, "%ssize", network));
    add_network(row, kind, isnan(count) ? "" : text_format(row->pool, "%g %s", count, members),
                side * side * item_bytes(row), (struct benchmark_rate){.value = rate});
}

static void add_collective(const struct benchmark_row *row, struct benchmark_rate gb_per_s)
{
    static const struct {
        const char *key;
        double bytes;
    } sizes[] = {{"transferreddatagb", 1e9}, {"tensorsizegbytes", 1e9}, {"shardsizemb", 1e6},
                 {"localsizemb", 1e6},       {"datasizemib", MIB},      {"totalbytesmb", 1e6}};
    double bytes = NAN;
    for (size_t i = 0; i < COUNT_OF(sizes) && isnan(bytes); i++)
        bytes = number_of(row, sizes[i].key) * sizes[i].bytes;
    bytes = or_else(bytes, number_of(row, "matrixdim") * 8 * 128 * item_bytes(row));
    add_network(row, CEILING_INTERCONNECT, text_of(row, "meshshape"), bytes, gb_per_s);
}

static void add_transfer(const struct benchmark_row *row, enum ceiling_kind kind, struct benchmark_rate gib_per_s)
{
    double bytes = number_of(row, "datasizemib") * MIB;
    add_measurement(row,
                    (struct measurement){.area = AREA_HOST_TRANSFER,
                                         .kind = kind,
                                         .extent = gib_per_s.extent,
                                         .series = kind == CEILING_HOST_TO_DEVICE ? "host to device" : "device to host",
                                         .shape = bytes > 0 ? text_size(row->pool, bytes) : "",
                                         .size = bytes,
                                         .rate = gib_per_s.value * GIB});
}

/* In reports from August 2026 on, three areas share one column, and the benchmark's name tells them apart. */
static void add_bandwidth(const struct benchmark_row *row, struct benchmark_rate rate)
{
    static const char *const collectives[] = {"allreduce", "allgather",      "alltoall", "reducescatter",
                                              "psum",      "devicetodevice", "ppermute", NULL};
    const char *name = row->name_key;
    if (strstr(name, "hosttodevice") || strstr(name, "h2d"))
        add_transfer(row, CEILING_HOST_TO_DEVICE, rate);
    else if (strstr(name, "devicetohost") || strstr(name, "d2h"))
        add_transfer(row, CEILING_DEVICE_TO_HOST, rate);
    else if (text_has_one_of(name, collectives) || tabular_find(row->record, "matrixdim"))
        add_collective(row, rate);
    else if (strstr(name, "hbm") || tabular_find(row->record, "optype"))
        add_memory(row, rate);
}

static void add_row(const struct benchmark_row *row)
{
    struct benchmark_rate bandwidth = rate_of(row, "bandwidth", "gbs", "bandwidthgbs");
    double copied = result_of(row, "bwgbytesec"), achieved = result_of(row, "achievedbwgbs");
    bool has_length = tabular_find(row->record, "seqlen") || tabular_find(row->record, "qseqlen");
    if (has_length && (strstr(row->name_key, "attention") || !tabular_find(row->record, "m")))
        add_attention(row);
    else
        add_matmul(row);
    if (!isnan(bandwidth.value))
        add_bandwidth(row, bandwidth);
    if (!isnan(copied))
        add_memory(row, (struct benchmark_rate){.value = copied});
    if (!isnan(achieved))
        add_collective(row, (struct benchmark_rate){.value = achieved});
    add_legacy_collective(row, CEILING_INTERCONNECT, "ici", "devices");
    add_legacy_collective(row, CEILING_DCN, "dcn", "slices");
    add_transfer(row, CEILING_HOST_TO_DEVICE, (struct benchmark_rate){.value = result_of(row, "h2dbwgibs")});
    add_transfer(row, CEILING_DEVICE_TO_HOST, (struct benchmark_rate){.value = result_of(row, "d2hbwgibs")});
}

/* The benchmark's name for rows that give none, taken from a legacy file name of the form t_NAME_XXXXXXXXXX.tsv. */
static const char *name_of_file(struct pool *pool, const char *file_name)
{
    const char *last = strrchr(file_name, '_');
    bool is_legacy = tolower((unsigned char)*file_name) == 't' && file_name[1] == '_' && last > file_name + 2;
    return is_legacy ? text_clean(pool, str_between(file_name + 2, last)) : "benchmark";
}

/* Whether a row holds a single cell or no number at all, as a row of units does. */
static bool is_comment_row(const struct tabular_record *record)
{
    VEC_EACH (cell, record->cells)
        if (is_digit(cell->text[*cell->text == '+']))
            return record->cells.count == 1;
    return true;
}

/* Whether a row holds totals or means that someone added in a spreadsheet. */
static bool is_total_row(const struct benchmark_row *row)
{
    static const char *const words[] = {"total", "subtotal", "grandtotal", "sum", "gesamt", "average", "mean", NULL};
    VEC_EACH (cell, row->record->cells)
        if (!is_digit(*cell->text))
            return text_starts_one_of(tabular_key(row->pool, str_of(cell->text)), words);
    /* A row of totals without a label is the last row, and has only numbers although the runs above have names. */
    return row->record == &VEC_LAST(row->table->records) && !tabular_find(row->record, "testname") &&
           tabular_find(row->table->records.items, "testname");
}

void microbench_read(struct pool *pool, struct str bytes, struct report *report)
{
    static const char *const name_keys[] = {"benchmark", "benchmarkname", "testname"};
    if (bytes.size > MAX_REPORT_BYTES)
        fail(ERR_CORRUPT, "it has %s, and a report may have %s", text_size(pool, (double)bytes.size),
             text_size(pool, MAX_REPORT_BYTES));
    struct tabular_text table = tabular_read(pool, bytes, is_known_column);
    const char *name_above = name_of_file(pool, report->name);
    VEC_EACH (record, table.records) {
        struct benchmark_row row = {.pool = pool, .table = &table, .record = record, .report = report, .name = ""};
        for (size_t i = 0; i < COUNT_OF(name_keys) && !*row.name; i++)
            row.name = text_of(&row, name_keys[i]);
        row.name = name_above = *row.name ? row.name : name_above;
        row.name_key = tabular_key(pool, str_of(row.name));
        size_t before = report->measurements.count;
        if (!is_comment_row(record) && !is_total_row(&row))
            add_row(&row);
        report->skipped_rows += report->measurements.count == before;
    }
    if (!table.records.count)
        fail(ERR_CORRUPT, "it has no rows");
    if (!report->measurements.count)
        fail(ERR_CORRUPT,
             "none of its %zu rows has both a size and a result of a benchmark of compute, memory, network, host "
             "transfer or attention, such as m, k, n and tflops_per_sec",
             table.records.count);
}
