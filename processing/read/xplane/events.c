#include "processing/read/xplane/events.h"

#include "processing/base/sort.h"
#include "processing/model/finish/finish.h"
#include "processing/model/tiles/lanes.h"
#include "processing/read/xplane/blocks.h"
#include "processing/read/xplane/labels.h"
#include "processing/read/xplane/part_walk.h"
#include "processing/read/xplane/preview.h"

enum { MIN_LAID_OUT_EVENTS = 1 << 14 }; /* A shorter line costs little to decode again. */

struct part_task {
    struct xline_part *part;
    struct pool *lanes_pool; /* or NULL */
    struct lanes *lanes;
    bool has_grid;
};

struct xspace_indexer {
    struct xspace *space;
    struct pool *scratch;
    wide_t origin_ps;             /* on the lines' clock */
    VEC(struct xline_part) parts; /* in the file's order */
    VEC(struct part_task) tasks;
    struct interval extent; /* what the host is expected to span */
    struct block_indexer *workers[MAX_WORKERS];
    atomic_size_t done_bytes;
};

static void add_parts(struct xspace_indexer *indexer, struct xline *line)
{
    struct pool *pool = indexer->space->host->pool;
    struct block_index *index = NEW(indexer->scratch, struct block_index);
    *index = (struct block_index){.decode = xline_decode_block, .stats = TRACK_STATS_EMPTY};
    struct xline_part part = {.line = line,
                              .line_ps = (wide_t)xline_expected_fields(line)->timestamp_ns * 1000 - indexer->origin_ps,
                              .index = index};
    line->start_ps = (int64_t)part.line_ps;
    line->type_labels = xplane_type_labels(line->plane, line->track->role);
    if (line->preview) {
        VEC_PUSH(indexer->scratch, indexer->parts, part);
        return;
    }
    index->first_starts = NEW_ARRAY(pool, int64_t, line->blocks.count);
    index->latest_ends = NEW_ARRAY(pool, int64_t, line->blocks.count);
    index->traits = NEW_ARRAY(pool, uint32_t, line->blocks.count);
    line->patches.count = xline_chunk_count(line);
    line->patches.items = pool_small(pool, line->patches.count * sizeof *line->patches.items);
    for (; part.first_block < line->blocks.count; part.first_block = part.end_block) {
        part.end_block = MIN(part.first_block + CHUNK_BLOCKS, line->blocks.count);
        VEC_PUSH(indexer->scratch, indexer->parts, part);
    }
}

/* The span of a line that has a preview, in the host's time, or an empty interval if it lies far off. */
static struct interval expected_span(const struct xspace_indexer *indexer, const struct xline *line)
{
    wide_t first_ps = line->preview->first_ps - indexer->origin_ps,
           last_ps = line->preview->last_ps - indexer->origin_ps;
    bool is_near = first_ps > -TIME_LIMIT_PS && first_ps <= last_ps && last_ps < TIME_LIMIT_PS;
    return is_near ? (struct interval){(int64_t)first_ps, (int64_t)last_ps} : (struct interval){INT64_MAX, INT64_MIN};
}

/* The lines that have no preview must have been indexed. */
static struct interval expected_extent(const struct xspace_indexer *indexer)
{
    struct interval extent = {INT64_MAX, INT64_MIN};
    VEC_EACH (part, indexer->parts) {
        struct interval span = part->line->preview ? expected_span(indexer, part->line)
                                                   : (struct interval){part->stats.first_ps, part->stats.last_ps};
        extent = (struct interval){MIN(extent.start_ps, span.start_ps), MAX(extent.end_ps, span.end_ps)};
    }
    return extent;
}

/* A stream is laid out later, because track_finish() copies it and the ends of its events may be repaired. */
static void begin_previewed_line(const struct xspace_indexer *indexer, struct part_task *task)
{
    struct xline *line = task->part->line;
    struct host *host = indexer->space->host;
    size_t count = line->preview->event_count;
    VEC_RESERVE(host->pool, line->blocks, blocks_for(count + count / 4));
    if (!host->will_be_drawn || count < MIN_LAID_OUT_EVENTS || line->track->role == ROLE_STREAM)
        return;
    struct lanes_estimate estimate = {count, expected_span(indexer, line), indexer->extent};
    task->lanes_pool = pool_new(host->pool);
    task->has_grid = lanes_estimate_has_grid(estimate);
    task->part->lanes = lanes_builder_new(task->lanes_pool, estimate);
}

static void index_part(void *context, size_t index, unsigned worker)
{
    struct xspace_indexer *indexer = context;
    struct part_task *task = &indexer->tasks.items[index];
    if (!indexer->workers[worker])
        indexer->workers[worker] = block_indexer_new(indexer->scratch);
    if (task->part->line->preview)
        begin_previewed_line(indexer, task);
    xline_part_index(task->part, indexer->workers[worker], &indexer->done_bytes);
    if (task->part->lanes)
        task->lanes = lanes_builder_finish(task->part->lanes);
}

static int compare_longest_first(const void *a, const void *b)
{
    return COMPARE(wire_str(((const struct part_task *)b)->part->line->body).size,
                   wire_str(((const struct part_task *)a)->part->line->body).size);
}

static void index_parts(struct xspace_indexer *indexer, bool of_previewed_lines)
{
    indexer->tasks.count = 0;
    VEC_EACH (part, indexer->parts)
        if ((part->line->preview != NULL) == of_previewed_lines)
            VEC_PUSH(indexer->scratch, indexer->tasks, (struct part_task){.part = part});
    if (of_previewed_lines)
        VEC_SORT(indexer->tasks, compare_longest_first);
    parallel_for(indexer->tasks.count, index_part, indexer);
}

/* The parts must be added in order. The last of a line gives the index to the line's track. */
static void add_to_index(const struct xline_part *part)
{
    struct block_index *index = part->index;
    track_stats_add(&index->stats, part->stats);
    index->stats.unsorted |= part->first_block > 0 && !follows_in_order(part[-1].last, part->first);
    index->has_tags |= part->has_tags;
    index->has_drifts |= part->drifted > 0;
    index->count = part->line->count;
    if (part->end_block == part->line->blocks.count)
        track_set_blocks(part->line->track, *index);
}

/* Lanes whose grid is not the host's would make every picture of the whole capture slow, so those are built again. */
static void keep_lanes(const struct xspace_indexer *indexer)
{
    const struct host *host = indexer->space->host;
    bool is_extent_right = host->first_ps == indexer->extent.start_ps && host->last_ps == indexer->extent.end_ps;
    VEC_EACH (task, indexer->tasks)
        if (task->lanes && !task->part->stats.unsorted && (is_extent_right || !task->has_grid))
            track_set_lanes(task->part->line->track, task->lanes);
        else
            pool_free(task->lanes_pool);
}

bool xspace_read_events(struct xspace *space, wide_t origin_ps)
{
    struct host *host = space->host;
    struct xspace_indexer indexer = {.space = space, .scratch = pool_new(host->pool), .origin_ps = origin_ps};
    VEC_EACH (line, space->lines)
        if ((*line)->track)
            add_parts(&indexer, *line);
    index_parts(&indexer, false);
    indexer.extent = expected_extent(&indexer);
    index_parts(&indexer, true);

    VEC(struct counter_set *) counters = {0};
    VEC(struct far_event) far = {0};
    VEC_EACH (part, indexer.parts) {
        if (!xline_confirm_preview(part->line))
            return false;
        add_to_index(part);
        diagnose(&host->diagnostics, DIAG_CLOCK_DRIFT, part->drifted, NO_OFFSET);
        VEC_EACH (set, part->counters)
            VEC_PUSH(indexer.scratch, counters, *set);
        VEC_EACH (event, part->far)
            VEC_PUSH(indexer.scratch, far, *event);
    }
    counters_to_tracks(host, counters.items, counters.count);
    host_finish(host, far.items, far.count);
    keep_lanes(&indexer);
    pool_free(indexer.scratch);
    return true;
}
