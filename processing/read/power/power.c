#include "processing/read/power/power.h"

#include "processing/base/sort.h"
#include "processing/read/power/records.h"
#include "processing/read/power/rows.h"
#include "processing/read/tabular/encoding.h"
#include "processing/read/tabular/tabular_text.h"

enum { HEAD_BYTES = 32768, SNIFFED_ROWS = 8, MAX_INTERLEAVED_DEVICES = 16, MIN_ROUNDS = 3 };

struct power_sniffer {
    struct pool *pool;
    struct str head;
    bool is_claimed, is_log;
    size_t row_count;
};

static bool sniff_record(void *context, const struct tabular_record *record)
{
    struct power_sniffer *sniffer = context;
    bool has_time = false, has_power = false;
    VEC_EACH (cell, record->cells) {
        struct power_column column = power_column_of(cell->key);
        bool is_power = column.meaning == GAUGE_POWER || column.meaning == MEANS_INSTANT_POWER;
        has_time |= column.meaning == MEANS_TIME || column.meaning == MEANS_DATE;
        has_power |= is_power || (column.meaning == MEANS_VALUE && sniffer->is_claimed);
        sniffer->is_log |=
            is_power && (column.tool || text_is(cell->key, "powerusage") || text_is(cell->key, "gpupowerw"));
    }
    sniffer->is_log |= has_time && has_power;
    sniffer->row_count += record->cells.count > 1;
    return !sniffer->is_log && sniffer->row_count < SNIFFED_ROWS;
}

static void sniff(void *context)
{
    struct power_sniffer *sniffer = context;
    struct str text = tabular_decode(sniffer->pool, sniffer->head);
    /* The first document may be longer than the head and so cannot be parsed, but its keys can be searched for. */
    if (tabular_is_json(text) && !str_find(text, "\"traceEvents\""))
        sniffer->is_log = str_find(text, "Graphics Package Power (W)\"") || str_find(text, "socket_power\"");
    if (!sniffer->is_log && (sniffer->is_claimed || text_has_any_case(text.data, "power") ||
                             text_has_any_case(text.data, "watt") || str_find(text, " pwr")))
        power_visit_records(sniffer->pool, text, sniff_record, sniffer);
}

bool power_sniff(struct pool *pool, struct str bytes, bool is_claimed)
{
    struct power_sniffer sniffer = {
        .pool = pool_new(pool), .head = {bytes.data, MIN(bytes.size, HEAD_BYTES)}, .is_claimed = is_claimed};
    struct error err;
    if (!guard_run(sniff, &sniffer, &err) && err.code == ERR_NO_MEMORY)
        fail_with(&err);
    pool_free(sniffer.pool);
    /* A log that is damaged near its start still counts as a log, so that the damage is reported. */
    return sniffer.is_log || str_find((struct str){bytes.data, MIN(bytes.size, 1024)}, "power.draw [W]");
}

/* nvidia-smi writes a row for each GPU in quick succession, and then waits. If no column names the GPUs, that rhythm
 * shows how many there are. Returns 0 if the rows have no such rhythm. */
static size_t count_interleaved_devices(const struct power_rows *rows)
{
    if (rows->names_devices || rows->clock == LOG_UNTIMED || !rows->tool || !text_is(rows->tool, "nvidia-smi"))
        return 0;
    const struct raw_meter *raw = rows->meters.items;
    const struct readings *power = raw->instant_power.count ? &raw->instant_power : &raw->meter.gauges[GAUGE_POWER];
    const int64_t *times_ns = power->times_ns;
    bool has_fractions = false;
    for (size_t i = 0; i < power->count; i++)
        has_fractions |= times_ns[i] % SECOND_NS != 0;
    for (size_t size = 2; size <= MAX_INTERLEAVED_DEVICES; size++) {
        size_t rounds = 0, fitting = 0;
        for (size_t next = size; next < power->count; next += size, rounds++) {
            int64_t longest_ns = 0, wait_ns = times_ns[next] - times_ns[next - 1];
            for (size_t i = next - size + 1; i < next; i++)
                longest_ns = MAX(longest_ns, times_ns[i] - times_ns[i - 1]);
            fitting += wait_ns / 3 > longest_ns;
        }
        if (rounds < MIN_ROUNDS || fitting * 10 < rounds * 9)
            continue;
        if (!has_fractions)
            fail(ERR_CORRUPT,
                 "its rows come %zu to a second and name no device, so they may be of one GPU or of %zu. Add index to "
                 "--query-gpu, and keep the milliseconds",
                 size, size);
        return size;
    }
    return 0;
}

/* 03/08/2024 may be in March or in August. The file settles the order of day and month if only one order gives valid
 * dates, or if one order makes the log shorter. */
static struct power_rows read_with_best_date_order(struct pool *pool, struct str text,
                                                   struct power_assumptions *assumptions, struct power_log *log)
{
    struct power_rows rows = power_read_rows(pool, text, *assumptions);
    if (!rows.has_ambiguous_date)
        return rows;
    struct power_rows other = power_read_rows(pool, text, (struct power_assumptions){.is_day_first = true});
    if (rows.bad_date && other.bad_date)
        fail(ERR_CORRUPT, "%s", rows.bad_date);
    if (!rows.bad_date && (other.bad_date || !rows.meters.count))
        return rows;
    if (!rows.bad_date && other.last_ns - other.first_ns >= rows.last_ns - rows.first_ns) {
        log->swap_ns =
            other.last_ns - other.first_ns == rows.last_ns - rows.first_ns ? other.first_ns - rows.first_ns : 0;
        return rows;
    }
    assumptions->is_day_first = true;
    return other;
}

static struct meter finish_meter(struct pool *pool, struct raw_meter raw, bool is_timed)
{
    struct readings *power = &raw.meter.gauges[GAUGE_POWER];
    for (int gauge = 0; gauge < GAUGE_COUNT; gauge++)
        readings_finish(pool, &raw.meter.gauges[gauge], is_timed);
    readings_finish(pool, &raw.instant_power, is_timed);
    /* On recent GPUs power.draw is the mean over the last second, so a log with finer steps uses the instant power. */
    if (raw.instant_power.count && (!power->count || (is_timed && power->interval_ns < SECOND_NS * 9 / 10))) {
        *power = raw.instant_power;
        raw.meter.power_column = raw.instant_column;
    }
    return raw.meter;
}

static int compare_meters(const void *a, const void *b)
{
    const struct raw_meter *x = a, *y = b;
    int order = text_compare_natural(x->meter.machine, y->meter.machine);
    order = order ? order : COMPARE(x->meter.index, y->meter.index);
    return order ? order : COMPARE(x->position, y->position);
}

static void add_notes(struct pool *pool, struct power_log *log, const struct power_rows *rows,
                      size_t interleaved_devices)
{
    if (interleaved_devices)
        VEC_PUSH(pool, log->notes,
                 text_format(pool,
                             "No column names the device, and the rows come %zu at a time, so they are taken for %zu "
                             "GPUs in order.",
                             interleaved_devices, interleaved_devices));
    if (rows->cut_line)
        VEC_PUSH(pool, log->notes, text_format(pool, "Line %zu is cut short, and was left out.", rows->cut_line));
    if (rows->skipped_count)
        VEC_PUSH(pool, log->notes,
                 text_format(pool, "Lines that are not readings were left out: %zu, from line %zu on.",
                             rows->skipped_count, rows->first_skipped_line));
}

struct power_log power_read(struct pool *pool, struct str bytes)
{
    struct pool *scratch = pool_new(pool);
    struct str text = tabular_decode(scratch, bytes);
    struct power_log log = {0};
    struct power_assumptions assumptions = {0};
    struct power_rows rows = read_with_best_date_order(pool, text, &assumptions, &log);
    if (!rows.meters.count)
        fail(ERR_CORRUPT, "%s",
             rows.cut_line ? "it is cut short before the end of its first reading"
                           : "it has no reading of power, temperature or clocks");
    assumptions.interleaved_devices = count_interleaved_devices(&rows);
    if (assumptions.interleaved_devices)
        rows = power_read_rows(pool, text, assumptions);
    pool_free(scratch);
    if (rows.first_ns == rows.last_ns && rows.meters.items[0].meter.gauges[GAUGE_POWER].count > MAX_INTERLEAVED_DEVICES)
        fail(ERR_CORRUPT,
             "all of its rows have the same time. If a spreadsheet has rounded them, use the original log");

    log.tool = rows.tool;
    log.clock = rows.clock;
    log.first_ns = rows.first_ns;
    log.last_ns = rows.last_ns;
    VEC_SORT(rows.meters, compare_meters);
    VEC_EACH (raw, rows.meters)
        VEC_PUSH(pool, log.meters, finish_meter(pool, *raw, rows.clock != LOG_UNTIMED));
    add_notes(pool, &log, &rows, assumptions.interleaved_devices);
    return log;
}
