#include "processing/analysis/time/gap_filter.h"

void gaps_keep_cause(struct gap_table *table, const char *cause)
{
    size_t kept = 0;
    VEC_EACH (gap, table->rows) {
        const char *name = gap->cause ? gap->cause : UNEXPLAINED_GAPS;
        if (text_is(name, cause))
            table->rows.items[kept++] = *gap;
    }
    table->rows.count = kept;
}
