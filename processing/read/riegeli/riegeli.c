#include "processing/read/riegeli/riegeli.h"

#include "processing/read/riegeli/chunks.h"
#include "processing/read/riegeli/merge.h"
#include "processing/read/xplane/space.h"
#include "processing/read/xplane/xplane.h"

struct record_collector {
    struct pool *scratch;
    struct xspace_merger *merger;
    struct record_extent previous; /* of the latest record that had events */
    bool has_loss;                 /* since that record */
    VEC(struct record_extent) gaps;
};

bool riegeli_is_surely(struct str head)
{
    static const char magic[] = "\x83\xaf\x70\xd1\x0d\x88\x4a\x3f";
    return head.size >= sizeof magic - 1 && memcmp(head.data, magic, sizeof magic - 1) == 0;
}

static void add_record(void *context, struct str record, bool follows_loss)
{
    struct record_collector *collector = context;
    struct record_extent extent = xspace_merger_add(collector->merger, record);
    collector->has_loss |= follows_loss;
    if (!extent.has_events)
        return;
    if (collector->has_loss && collector->previous.has_events)
        VEC_PUSH(collector->scratch, collector->gaps,
                 (struct record_extent){true, collector->previous.last_ps, extent.first_ps});
    collector->previous = extent;
    collector->has_loss = false;
}

/* The time of a lost record must not count as idle. */
static void mark_gaps(struct host *host, const struct record_collector *collector)
{
    const struct xspace *space = host->reader_data;
    if (!space->lines.count)
        return;
    const struct xline *line = space->lines.items[0];
    wide_t origin_ps = (wide_t)line->fields.timestamp_ns * 1000 - line->start_ps;
    VEC_EACH (gap, collector->gaps) {
        wide_t start_ps = MAX(gap->first_ps - origin_ps, host->dense_first_ps);
        wide_t end_ps = MIN(gap->last_ps - origin_ps, host->dense_last_ps);
        if (start_ps < end_ps)
            VEC_PUSH(host->pool, host->blind_ranges, (struct blind_range){NULL, (int64_t)start_ps, (int64_t)end_ps});
    }
}

void riegeli_read(struct host *host, struct str file)
{
    struct record_collector collector = {.scratch = pool_new(host->pool)};
    collector.merger = xspace_merger_new(collector.scratch, &host->diagnostics);
    riegeli_visit_records(collector.scratch, file, &host->diagnostics, add_record, &collector);
    struct str merged = xspace_merger_finish(collector.merger, host->pool);
    if (!collector.previous.has_events && host_is_partial(host))
        fail(ERR_CORRUPT,
             "it is %s, and no sound chunk holds an event. Wait for the profiler to finish, or copy it again",
             host->diagnostics.by_code[DIAG_DAMAGED].count ? "damaged" : "cut short");
    if (merged.size == 0)
        fail(ERR_NOT_A_PROFILE, "it is a Riegeli file that holds no XSpace");
    host->unpacked = merged;
    xplane_read(host, merged);
    mark_gaps(host, &collector);
    pool_free(collector.scratch);
}
