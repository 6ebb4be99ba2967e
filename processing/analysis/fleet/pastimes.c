/* pastimes.c - what a host did while its devices were idle, to be held against what the other hosts did. */
#include "processing/analysis/fleet/part.h"
#include "processing/analysis/gaps.h"
#include "processing/analysis/summary/kept.h"

enum { MAX_PASTIMES = 24, GAPS_EXPLAINED = 500, NAME_BYTES = 200 };

void fleet_part_add_pastimes(struct pool *pool, struct fleet_part *part, const struct host *host,
                             const struct window *window, const struct host_usage *usage)
{
    struct pool *scratch = pool_new(pool);
    if (!usage && window) {
        struct session_host *member = NEW(scratch, struct session_host);
        *member = (struct session_host){.name = "", .file_name = "", .host = host};
        struct session session = {.hosts = member, .host_count = 1};
        struct scope scope = {.session = &session, .window = *window, .has_window = true};
        usage = work_digest(work_new(scratch, &scope, member), &usage_digest);
    }
    usage = usage ? usage : kept_digest(host, &usage_digest);
    struct gap_table gaps =
        find_gaps(scratch, &(struct usage){.hosts = {(struct host_usage *)usage, 1, 1}},
                  (struct gap_query){.most_explained = GAPS_EXPLAINED, .active_only = true, .explained_only = true});
    VEC_EACH (cause, gaps.causes) {
        int64_t start_ps = (int64_t)cause->longest_start_ps - usage->member->offset_ps;
        if (cause->longest && part->pastimes.count < MAX_PASTIMES)
            VEC_PUSH(pool, part->pastimes,
                     (struct pastime){text_copy(pool, str_of(text_shorten(scratch, cause->name, NAME_BYTES))),
                                      cause->activity,
                                      (int64_t)cause->total_ps,
                                      {start_ps, start_ps + (int64_t)cause->longest_ps}});
    }
    pool_free(scratch);
}
