#include "processing/read/power/power.h"

#include "processing/base/sort.h"
#include "processing/read/power/records.h"
#include "processing/read/power/rows.h"

enum { HEAD_BYTES = 32768, SNIFFED_ROWS = 8, MOST_IN_TURN = 16, LEAST_TURNS = 3 };

struct sniffing {
    struct pool *pool;
    struct str head;
    bool is_claimed, is_log;
    size_t row_count;
};

static bool sniff_record(void *context, const struct tabular_record *record)
{
    struct sniffing *sniffing = context;
    bool has_time = false, has_power = false;
    VEC_EACH (cell, record->cells) {
        struct power_column column = power_column_of(cell->key);
        bool is_power = column.meaning == GAUGE_POWER || column.meaning == MEANS_INSTANT_POWER;
        has_time |= column.meaning == MEANS_TIME || column.meaning == MEANS_DATE;
        has_power |= is_power || (column.meaning == MEANS_VALUE && sniffing->is_claimed);
        sniffing->is_log |=
            is_power && (column.tool || text_is(cell->key, "powerusage") || text_is(cell->key, "gpupowerw"));
    }
    sniffing->is_log |= has_time && has_power;
    sniffing->row_count += record->cells.count > 1;
    return !sniffing->is_log && sniffing->row_count < SNIFFED_ROWS;
}

static void sniff(void *context)
{
    struct sniffing *sniffing = context;
    struct str text = tabular_decode(sniffing->pool, sniffing->head);
    /* The first document may be longer than the head. */
    if (tabular_is_json(text) && !str_find(text, "\"traceEvents\""))
        sniffing->is_log = str_find(text, "Graphics Package Power (W)\"") || str_find(text, "socket_power\"");
    if (!sniffing->is_log && (sniffing->is_claimed || text_has_any_case(text.data, "power") ||
                              text_has_any_case(text.data, "watt") || str_find(text, " pwr")))
        power_walk(sniffing->pool, text, sniff_record, sniffing);
}

bool power_sniff(struct pool *pool, struct str bytes, bool is_claimed)
{
    struct sniffing sniffing = {
        .pool = pool_new(pool), .head = {bytes.data, MIN(bytes.size, HEAD_BYTES)}, .is_claimed = is_claimed};
    struct error err;
    if (!guard_run(sniff, &sniffing, &err) && err.code == ERR_NO_MEMORY)
        fail_with(&err);
    pool_free(sniffing.pool);
    /* A log that is damaged near its start is still one. */
    return sniffing.is_log || str_find((struct str){bytes.data, MIN(bytes.size, 1024)}, "power.draw [W]");
}

/* nvidia-smi writes a row for each GPU in quick succession, and then waits. If no column names them, that rhythm tells
 * how many there are. */
static size_t count_in_turn(const struct power_rows *rows)
{
    if (rows->names_devices || rows->clock == LOG_UNTIMED || !rows->tool || !text_is(rows->tool, "nvidia-smi"))
        return 0;
    const struct raw_meter *raw = rows->meters.items;
    const struct readings *power = raw->instant_power.count ? &raw->instant_power : &raw->meter.gauges[GAUGE_POWER];
    const int64_t *times_ns = power->times_ns;
    bool has_fractions = false;
    for (size_t i = 0; i < power->count; i++)
        has_fractions |= times_ns[i] % SECOND_NS != 0;
    for (size_t size = 2; size <= MOST_IN_TURN; size++) {
        size_t turns = 0, fitting = 0;
        for (size_t next = size; next < power->count; next += size, turns++) {
            int64_t longest_ns = 0, wait_ns = times_ns[next] - times_ns[next - 1];
            for (size_t i = next - size + 1; i < next; i++)
                longest_ns = MAX(longest_ns, times_ns[i] - times_ns[i - 1]);
            fitting += wait_ns / 3 > longest_ns;
        }
        if (turns < LEAST_TURNS || fitting * 10 < turns * 9)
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

/* 03/08/2024 is two dates. The file settles it if only one order gives dates, or if one makes the log shorter. */
static struct power_rows read_in_order(struct pool *pool, struct str text, struct power_premises *premises,
                                       struct power_log *log)
{
    struct power_rows rows = power_read_rows(pool, text, *premises);
    if (!rows.has_order)
        return rows;
    struct power_rows other = power_read_rows(pool, text, (struct power_premises){.is_day_first = true});
    if (rows.bad_date && other.bad_date)
        fail(ERR_CORRUPT, "%s", rows.bad_date);
    if (!rows.bad_date && (other.bad_date || !rows.meters.count))
        return rows;
    if (!rows.bad_date && other.last_ns - other.first_ns >= rows.last_ns - rows.first_ns) {
        log->swap_ns =
            other.last_ns - other.first_ns == rows.last_ns - rows.first_ns ? other.first_ns - rows.first_ns : 0;
        return rows;
    }
    premises->is_day_first = true;
    return other;
}

static struct meter finish_meter(struct pool *pool, struct raw_meter raw, bool is_timed)
{
    struct readings *power = &raw.meter.gauges[GAUGE_POWER];
    for (int gauge = 0; gauge < GAUGE_COUNT; gauge++)
        readings_finish(pool, &raw.meter.gauges[gauge], is_timed);
    readings_finish(pool, &raw.instant_power, is_timed);
    /* On recent GPUs power.draw is the mean of the last second, which suits only a log that is no finer than that. */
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

static void add_notes(struct pool *pool, struct power_log *log, const struct power_rows *rows, size_t in_turn)
{
    if (in_turn)
        VEC_PUSH(pool, log->notes,
                 text_format(pool,
                             "No column names the device, and the rows come %zu at a time, so they are taken for %zu "
                             "GPUs in order.",
                             in_turn, in_turn));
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
    struct power_premises premises = {0};
    struct power_rows rows = read_in_order(pool, text, &premises, &log);
    if (!rows.meters.count)
        fail(ERR_CORRUPT, "%s",
             rows.cut_line ? "it is cut short before the end of its first reading"
                           : "it has no reading of power, temperature or clocks");
    premises.devices_in_turn = count_in_turn(&rows);
    if (premises.devices_in_turn)
        rows = power_read_rows(pool, text, premises);
    pool_free(scratch);
    if (rows.first_ns == rows.last_ns && rows.meters.items[0].meter.gauges[GAUGE_POWER].count > MOST_IN_TURN)
        fail(ERR_CORRUPT,
             "all of its rows have the same time. If a spreadsheet has rounded them, use the original log");

    log.tool = rows.tool;
    log.clock = rows.clock;
    log.first_ns = rows.first_ns;
    log.last_ns = rows.last_ns;
    VEC_SORT(rows.meters, compare_meters);
    VEC_EACH (raw, rows.meters)
        VEC_PUSH(pool, log.meters, finish_meter(pool, *raw, rows.clock != LOG_UNTIMED));
    add_notes(pool, &log, &rows, premises.devices_in_turn);
    return log;
}
