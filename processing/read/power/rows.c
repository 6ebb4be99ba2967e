#include "processing/read/power/rows.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "processing/base/map.h"
#include "processing/read/power/records.h"
#include "processing/read/power/stamp.h"

enum { MAX_METERS = 4096, MAX_CELL_BYTES = 120, SURVEYED_ROWS = 2000, LEAST_ROWS_FOR_SHAPE = 2 };

#define AT_LIMIT_SHARE 0.98
#define LARGEST_READING 1e9

struct pass {
    struct pool *pool;
    struct power_premises premises;
    struct power_rows rows;
    struct tabular_text table; /* for its decimal mark */
    size_t points, commas, row_count;
    struct map columns, meters;
    struct stamp lone_time;        /* from a line of its own, for the rows below it */
    size_t least_size, least_tail; /* of the numbers that have ended a row */
};

/* The best cell for each meaning. */
struct row {
    const struct tabular_record *record;
    const struct tabular_cell *cells[MEANING_COUNT];
    const struct power_column *columns[MEANING_COUNT];
    double throttle;
};

static const struct power_column *column_of(struct pass *pass, const struct tabular_cell *cell)
{
    struct map_slot *slot = map_claim(pass->pool, &pass->columns, hash_text(cell->key, 0));
    if (!slot->pointer) {
        struct power_column *column = NEW(pass->pool, struct power_column);
        *column = power_column_of(cell->key);
        slot->pointer = column;
    }
    return slot->pointer;
}

static bool is_number_meaning(int meaning)
{
    return meaning <= MEANS_VALUE && meaning != GAUGE_THROTTLE;
}

static bool has_digit(const char *text)
{
    return strpbrk(text, "0123456789") != NULL;
}

/* Such as "[N/A]", "[Not Supported]" or a dash. Other text without a digit may be a number in another script. */
static bool is_no_reading(const char *text)
{
    for (const char *at = text; *at; at++)
        if (is_digit(*at) || (unsigned char)*at >= 0x80)
            return text_is(text, "\u2013") || text_is(text, "\u2014");
    return true;
}

/* Splits "(1402Mhz)" or "34.63 W" into `number` and `unit`, each of MAX_CELL_BYTES. */
static void split_unit(const char *text, char *number, char *unit)
{
    text += *text == '(';
    size_t size = strnlen(text, MAX_CELL_BYTES - 1), end = size;
    while (end && !is_digit(text[end - 1]))
        end--;
    memcpy(number, text, end);
    number[end] = '\0';
    for (; end < size; end++)
        if (isalpha((unsigned char)text[end]))
            *unit++ = (char)tolower((unsigned char)text[end]);
    *unit = '\0';
}

static double number_of(const struct pass *pass, const struct row *row, int meaning)
{
    const struct tabular_cell *cell = row->cells[meaning];
    if (!cell)
        return NAN;
    char number[MAX_CELL_BYTES], unit[MAX_CELL_BYTES];
    split_unit(cell->text, number, unit);
    double value = tabular_number(&pass->table, row->record,
                                  &(struct tabular_cell){cell->key, cell->heading, *number ? number : cell->text});
    if (!power_convert(meaning, *unit ? unit : row->columns[meaning]->unit, &value))
        fail(ERR_CORRUPT, "line %zu: \"%.60s\" in the column %.60s has a unit that is not known", row->record->line,
             cell->text, cell->heading);
    bool may_be_negative = meaning == GAUGE_TEMPERATURE || meaning == GAUGE_MEMORY_TEMPERATURE;
    if (!(fabs(value) < LARGEST_READING) || (value < 0 && !may_be_negative))
        fail(ERR_CORRUPT, "line %zu: \"%.60s\" in the column %.60s cannot be a reading", row->record->line, cell->text,
             cell->heading);
    return value;
}

/* A set of enum throttle, or -1 if the cell does not say. */
static int throttle_of(const struct power_column *column, const char *text)
{
    static const char *const noes[] = {"not active", "unthrottled", "not throttled", "false"};
    static const char *const yeses[] = {"active", "throttled", "true", "excursion"};
    if (column->throttle == THROTTLE_MASK) {
        unsigned long long bits = strtoull(text, NULL, 16);
        return !is_digit(*text) ? -1
                                : (bits & 0x84 ? THROTTLE_POWER : 0) | (bits & 0x60 ? THROTTLE_THERMAL : 0) |
                                      (bits & 0x08 ? THROTTLE_HARDWARE : 0);
    }
    if (is_digit(*text))
        return strpbrk(text, "123456789") ? (int)column->throttle : 0;
    for (size_t i = 0; i < COUNT_OF(noes); i++)
        if (text_has_any_case(text, noes[i]))
            return 0;
    for (size_t i = 0; i < COUNT_OF(yeses); i++)
        if (text_has_any_case(text, yeses[i]))
            return (int)column->throttle;
    return -1;
}

/* The cells whose headings name the device `index`, or no device for -1. */
static struct row choose_cells(struct pass *pass, const struct tabular_record *record, int index)
{
    struct row row = {.record = record, .throttle = NAN};
    VEC_EACH (cell, record->cells) {
        const struct power_column *column = column_of(pass, cell);
        int meaning = column->meaning;
        if (meaning == MEANS_NOTHING || column->index != index ||
            (is_number_meaning(meaning) && is_no_reading(cell->text)))
            continue;
        pass->rows.tool = pass->rows.tool ? pass->rows.tool : column->tool;
        int throttle = meaning == GAUGE_THROTTLE ? throttle_of(column, cell->text) : -1;
        if (throttle >= 0)
            row.throttle = throttle | (isnan(row.throttle) ? 0 : (int)row.throttle);
        if (!row.cells[meaning] || column->rank < row.columns[meaning]->rank) {
            row.cells[meaning] = cell;
            row.columns[meaning] = column;
        }
    }
    return row;
}

static const char *text_in(const struct row *row, int meaning)
{
    return row->cells[meaning] ? row->cells[meaning]->text : "";
}

/* The number in "3", "card3" or "GPU 3", or -1. */
static int index_in(const char *text)
{
    while (isalpha((unsigned char)*text) || *text == ' ')
        text++;
    size_t digits = strspn(text, "0123456789");
    bool is_whole = !text[digits] || text_is(text + digits, ".0");
    return digits && digits <= 6 && is_whole ? (int)strtol(text, NULL, 10) : -1;
}

static struct raw_meter *meter_of(struct pass *pass, const struct row *row, int index)
{
    struct pool *pool = pass->pool;
    /* Beside nvidia-smi's own columns "index" is the device. Elsewhere it may count the rows. */
    const struct tabular_cell *index_cell = row->cells[MEANS_INDEX];
    bool has_index = index_cell && (pass->rows.tool || !text_is(index_cell->key, "index"));
    const char *identity = index >= 0 ? "" : has_index ? index_cell->text : text_in(row, MEANS_IDENTITY);
    const char *machine = text_in(row, MEANS_MACHINE), *part = text_in(row, MEANS_PART);
    bool is_tile = is_digit(*part) && text_is(row->cells[MEANS_PART]->key, "tileid");
    if (!is_tile && index_in(part) > 0)
        return NULL; /* every partition repeats the readings of its device */
    pass->rows.names_devices |= index >= 0 || *identity || *machine;
    index = index < 0 && has_index ? index_in(identity) : index;
    if (pass->premises.devices_in_turn)
        index = (int)(pass->row_count % pass->premises.devices_in_turn);
    uint64_t key =
        hash_text(machine, hash_text(is_tile ? part : "", hash_text(index < 0 ? identity : "", (uint64_t)index)));
    size_t number = map_number(pool, &pass->meters, key);
    if (number == MAX_METERS)
        fail(ERR_CORRUPT, "line %zu: it has more than %d devices", row->record->line, MAX_METERS);
    if (number == pass->rows.meters.count) {
        const char *name = index >= 0 ? text_format(pool, "GPU %d", index) : text_shorten(pool, identity, 60);
        struct meter meter = {.name = text_format(pool, "%s%s%.8s", name, is_tile ? " tile " : "", is_tile ? part : ""),
                              .machine = text_copy(pool, str_of(machine)),
                              .model = text_copy(pool, str_of(text_in(row, MEANS_MODEL))),
                              .power_column = "",
                              .index = is_tile ? -1 : index};
        VEC_PUSH(pool, pass->rows.meters, (struct raw_meter){.meter = meter, .position = number});
    }
    return &pass->rows.meters.items[number];
}

/* `shared` has the cells that name no device, and `own` those of the device `index`. */
static void add_readings(struct pass *pass, const struct row *shared, const struct row *own, int index, int64_t time_ns)
{
    double values[MEANS_VALUE + 1];
    bool has_any = false;
    int power =
        own->cells[GAUGE_POWER] || own->cells[MEANS_INSTANT_POWER] || pass->rows.tool ? GAUGE_POWER : MEANS_VALUE;
    for (int meaning = 0; meaning < MEANS_VALUE; meaning++) {
        values[meaning] = meaning == GAUGE_THROTTLE ? own->throttle : number_of(pass, own, meaning ? meaning : power);
        has_any |= !isnan(values[meaning]);
    }
    if (isnan(values[GAUGE_THROTTLE]) && values[GAUGE_POWER_LIMIT] > 0 && !isnan(values[GAUGE_POWER]))
        values[GAUGE_THROTTLE] =
            values[GAUGE_POWER] >= AT_LIMIT_SHARE * values[GAUGE_POWER_LIMIT] ? THROTTLE_AT_LIMIT : 0;
    struct raw_meter *raw = has_any ? meter_of(pass, shared, index) : NULL;
    if (!raw)
        return;
    for (int meaning = 0; meaning < MEANS_VALUE; meaning++)
        if (!isnan(values[meaning]))
            readings_add(pass->pool, meaning < GAUGE_COUNT ? &raw->meter.gauges[meaning] : &raw->instant_power, time_ns,
                         values[meaning]);
    if (own->cells[power] && !*raw->meter.power_column)
        raw->meter.power_column = text_copy(pass->pool, str_of(own->cells[power]->heading));
    if (own->cells[MEANS_INSTANT_POWER] && !raw->instant_column)
        raw->instant_column = text_copy(pass->pool, str_of(own->cells[MEANS_INSTANT_POWER]->heading));
    pass->rows.first_ns = MIN(pass->rows.first_ns, time_ns);
    pass->rows.last_ns = MAX(pass->rows.last_ns, time_ns);
}

static void skip(struct pass *pass, const struct tabular_record *record)
{
    if (pass->row_count && !pass->rows.skipped_count++)
        pass->rows.first_skipped_line = record->line;
}

/* False for a row that is to be passed over. */
static bool take_stamp(struct pass *pass, const struct row *row, struct stamp *stamp)
{
    const struct tabular_cell *time = row->cells[MEANS_TIME], *date = row->cells[MEANS_DATE];
    if (!time && !date) {
        *stamp = pass->lone_time.clock != LOG_UNTIMED ? pass->lone_time
                                                      : (struct stamp){.time_ns = (int64_t)pass->row_count};
        return stamp->clock == pass->rows.clock || !pass->row_count;
    }
    char text[2 * MAX_CELL_BYTES];
    bool is_split = time && date && strchr(time->text, ':') && strcspn(time->text, ":") <= 2;
    (void)snprintf(text, sizeof text, "%.100s%s%.100s", is_split || !time ? date->text : "", is_split ? " " : "",
                   time ? time->text : "");
    if (!has_digit(text))
        return false;
    const char *unit = time ? row->columns[MEANS_TIME]->unit : "";
    bool is_utc = text_is(unit, "utc"), is_elapsed = time && (*time->key == 'e' || *time->key == 's');
    double unit_ns = 1;
    power_convert(MEANS_TIME, is_elapsed && !*unit ? "s" : unit, &unit_ns);
    bool has_unit = (*unit && !is_utc) || (is_elapsed && !text_is(time->key, "epoch"));
    bool is_read = stamp_parse(text, has_unit ? (int64_t)unit_ns : 0, pass->premises.is_day_first, stamp);
    pass->rows.has_order |= stamp->has_order;
    stamp->clock = is_utc && stamp->clock == LOG_LOCAL ? LOG_UTC : stamp->clock;
    if (is_read && (stamp->clock == pass->rows.clock || !pass->row_count))
        return true;
    const char *problem = text_format(
        pass->pool, "line %zu: \"%.60s\" in the column %.60s is %s", row->record->line, text,
        (time ? time : date)->heading,
        is_read ? "not written like the times above it"
                : "not a time such as 2024-03-08 05:48:08.957. If a spreadsheet has saved it, use the original log");
    if (is_read || !stamp->has_order)
        fail(ERR_CORRUPT, "%s", problem);
    pass->rows.bad_date = problem;
    return false;
}

/* Without a line break after it, the last cell may have lost its end. It has if it is shorter than all above it, or has
 * less after its first digits. */
static bool is_cut(struct pass *pass, const struct tabular_record *record)
{
    const struct tabular_cell *last = &VEC_LAST(record->cells);
    if (record->is_short || column_of(pass, last)->meaning == MEANS_NOTHING || !has_digit(last->text))
        return record->is_short && record->is_unended;
    size_t size = strlen(last->text), tail = size - strspn(last->text, "0123456789");
    if (record->is_unended)
        return pass->row_count >= LEAST_ROWS_FOR_SHAPE && (size < pass->least_size || tail < pass->least_tail);
    pass->least_size = MIN(pass->least_size, size);
    pass->least_tail = MIN(pass->least_tail, tail);
    return false;
}

/* The least device above `index` that a heading names, or -1. */
static int next_named(struct pass *pass, const struct tabular_record *record, int index)
{
    int next = -1;
    VEC_EACH (cell, record->cells) {
        int named = column_of(pass, cell)->index;
        next = named > index && (next < 0 || named < next) ? named : next;
    }
    return next;
}

static bool take_record(void *context, const struct tabular_record *record)
{
    struct pass *pass = context;
    if (!record->cells.count)
        return true;
    if (is_cut(pass, record)) {
        pass->rows.cut_line = record->line;
        return true;
    }
    struct stamp stamp;
    if (record->cells.count == 1 && !*record->cells.items[0].key) {
        const char *text = record->cells.items[0].text;
        if (stamp_parse(text, 0, pass->premises.is_day_first, &stamp) && stamp.clock != LOG_ELAPSED)
            pass->lone_time = stamp;
        else
            skip(pass, record);
        return true;
    }
    bool has_number = false; /* a row of units has none */
    VEC_EACH (cell, record->cells)
        has_number |= has_digit(cell->text);
    struct row row = choose_cells(pass, record, -1);
    if (!has_number || !take_stamp(pass, &row, &stamp)) {
        skip(pass, record);
        return !pass->rows.bad_date;
    }
    if (stamp.clock == LOG_TIME_OF_DAY && pass->rows.meters.count) {
        int64_t days = llround((double)(pass->rows.last_ns - stamp.time_ns) / (double)DAY_NS);
        stamp.time_ns += MIN(days, 10000) * DAY_NS;
    }
    pass->rows.clock = stamp.clock;
    int first = next_named(pass, record, -1);
    for (int index = first; index >= 0; index = next_named(pass, record, index)) {
        struct row own = choose_cells(pass, record, index);
        add_readings(pass, &row, &own, index, stamp.time_ns);
    }
    /* Beside columns for single devices, any other is their sum. */
    if (first < 0 || !pass->rows.names_devices)
        add_readings(pass, &row, &row, -1, stamp.time_ns);
    pass->row_count++;
    return true;
}

static bool survey_record(void *context, const struct tabular_record *record)
{
    struct pass *pass = context;
    VEC_EACH (cell, record->cells) {
        char number[MAX_CELL_BYTES], unit[MAX_CELL_BYTES];
        split_unit(cell->text, number, unit);
        char mark = is_number_meaning(column_of(pass, cell)->meaning) ? tabular_decimal_evidence(number) : '\0';
        pass->points += mark == '.';
        pass->commas += mark == ',';
    }
    return ++pass->row_count < SURVEYED_ROWS;
}

struct power_rows power_read_rows(struct pool *pool, struct str text, struct power_premises premises)
{
    struct pass pass = {.pool = pool,
                        .premises = premises,
                        .rows = {.first_ns = INT64_MAX, .last_ns = INT64_MIN},
                        .least_size = SIZE_MAX,
                        .least_tail = SIZE_MAX};
    char delimiter = power_walk(pool, text, survey_record, &pass);
    if (pass.points != pass.commas)
        pass.table.decimal_mark = pass.points > pass.commas ? '.' : ',';
    else if (delimiter == ',' || !delimiter)
        pass.table.decimal_mark = '.';
    pass.row_count = 0;
    power_walk(pool, text, take_record, &pass);
    return pass.rows;
}
