#include "processing/read/power/counters.h"

#include <math.h>

#include "processing/read/power/columns.h"
#include "processing/read/tabular/record.h"

/* Of a TPU's four meters for each rail, PL1 is the one that Google's own benchmarks add up. */
static bool is_rail(const char *key)
{
    return text_starts(key, "vddcorefwpowermeterpl1w") || text_starts(key, "hbmfwpowermeterpl1w");
}

/* A trace names a counter after its event and then its key, as in "Power (W) gpu0" or "GPU 0 power". */
static struct power_column classify(struct pool *pool, const char *name)
{
    const char *key = tabular_key(pool, str_of(name)), *space = strrchr(name, ' ');
    if (is_rail(key))
        return (struct power_column){.meaning = GAUGE_POWER, .rank = -1, .index = -1};
    struct power_column column = power_column_of(key);
    if (column.meaning == MEANS_NOTHING && space)
        column = power_column_of(tabular_key(pool, str_between(name, space)));
    return column;
}

void power_mark_counters(struct host *host)
{
    struct pool *scratch = pool_new(host->pool);
    VEC_EACH (track, host->tracks) {
        if ((*track)->role != ROLE_COUNTER || track_is_allocator(*track))
            continue;
        struct power_column column = classify(scratch, (*track)->name);
        if (column.meaning >= GAUGE_COUNT || column.throttle == THROTTLE_MASK)
            continue;
        double one = 1;
        power_convert(column.meaning, column.unit, &one);
        struct counter_gauge *gauge = NEW(host->pool, struct counter_gauge);
        *gauge = (struct counter_gauge){.gauge = (enum gauge)column.meaning,
                                        .rank = column.meaning == GAUGE_THROTTLE ? -1 : column.rank,
                                        .index = column.index,
                                        .times = MAX(one, 1),
                                        .over = MAX(round(1 / one), 1)};
        (*track)->gauge = gauge;
    }
    pool_free(scratch);
}
