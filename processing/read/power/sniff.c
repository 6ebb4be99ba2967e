#include "processing/read/power/sniff.h"

#include "processing/read/power/columns.h"
#include "processing/read/power/records.h"
#include "processing/read/tabular/encoding.h"
#include "processing/read/tabular/tabular_text.h"

enum { HEAD_BYTES = 32768, SNIFFED_ROWS = 8 };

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
        power_visit_records(sniffer->pool, text, true, &(struct record_position){0}, sniff_record, sniffer);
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
