#include "processing/analysis/fleet/idle_causes.h"

#include "processing/aggregate/aggregator.h"
#include "processing/analysis/time/gaps.h"

enum { MAX_IDLE_CAUSES = 24, GAPS_EXPLAINED = 500, NAME_BYTES = 200 };

host_idle_causes find_host_idle_causes(struct pool *pool, const struct host *host, const struct interval *window,
                                       const struct host_time_breakdown *breakdown)
{
    struct pool *scratch = pool_new(pool);
    if (!breakdown && window) {
        struct session_host *member = NEW(scratch, struct session_host);
        *member = (struct session_host){.name = "", .file_name = "", .host = host};
        struct session session = {.hosts = member, .host_count = 1};
        struct selection selection = {.session = &session, .window = *window, .has_window = true};
        breakdown = aggregator_get(aggregator_new(scratch, &selection, member), &time_breakdown_aggregate);
    }
    breakdown = breakdown ? breakdown : aggregate_cache_get(host, &time_breakdown_aggregate);
    struct gap_table gaps =
        find_gaps(scratch, &(struct time_breakdown){.hosts = {(struct host_time_breakdown *)breakdown, 1, 1}},
                  (struct gap_query){.most_explained = GAPS_EXPLAINED, .explained_only = true});
    host_idle_causes causes = {0};
    VEC_EACH (cause, gaps.causes) {
        int64_t start_ps = (int64_t)cause->longest_start_ps - breakdown->member->offset_ps;
        if (cause->longest && causes.count < MAX_IDLE_CAUSES)
            VEC_PUSH(pool, causes,
                     (struct host_idle_cause){text_copy(pool, str_of(text_shorten(scratch, cause->name, NAME_BYTES))),
                                              cause->activity,
                                              (int64_t)cause->total_ps,
                                              {start_ps, start_ps + (int64_t)cause->longest_ps}});
    }
    pool_free(scratch);
    return causes;
}
