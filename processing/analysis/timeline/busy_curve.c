#include "processing/analysis/timeline/busy_curve.h"

#include <math.h>

#include "processing/derive/device_work.h"

enum { CURVE_POINTS = 4096, FULL_POINT = 250, SHARE_STEPS = 1000 };

/* Times are the host's. */
struct busy_curve {
    struct interval window;
    wide_t busy_ps;    /* summed over the devices */
    struct str points; /* the busy share of each of CURVE_POINTS parts of the window, up to FULL_POINT; or empty */
};

static int64_t point_width_ps(struct interval window)
{
    return interval_length(window) / CURVE_POINTS + 1;
}

/* Adds the device's busy time to the points that it falls in. The work comes in order of start. */
static void add_device(struct pool *pool, const struct device *device, struct interval window, wide_t *points_ps)
{
    int64_t width_ps = point_width_ps(window), covered_ps = window.start_ps, point_end_ps = covered_ps + width_ps;
    wide_t *point_ps = points_ps;
    EACH_DEVICE_WORK (event, pool, device) {
        int64_t end_ps = MIN(event.end_ps, window.end_ps);
        for (int64_t at_ps = MAX(event.start_ps, covered_ps); at_ps < end_ps; at_ps = covered_ps) {
            for (; at_ps >= point_end_ps; point_end_ps += width_ps)
                point_ps++;
            covered_ps = MIN(end_ps, point_end_ps);
            *point_ps += covered_ps - at_ps;
        }
    }
}

static void map_busy_curve(struct aggregator *aggregator, void *aggregate)
{
    struct busy_curve *curve = aggregate;
    const struct host *host = aggregator->member->host;
    *curve = (struct busy_curve){.window = {host->dense_first_ps, host->dense_last_ps}, .points = str_of("")};
    struct pool *scratch = pool_new(aggregator->pool);
    wide_t *points_ps = NEW_ARRAY(scratch, wide_t, CURVE_POINTS);
    bool has_main = false;
    size_t device_count = 0;
    VEC_EACH (device, host_devices(host)->all)
        has_main |= !device->process->is_auxiliary;
    VEC_EACH (device, host_devices(host)->all)
        if (!has_main || !device->process->is_auxiliary) {
            add_device(scratch, device, curve->window, points_ps);
            device_count++;
        }
    uint8_t *points = device_count ? NEW_ARRAY(aggregator->pool, uint8_t, CURVE_POINTS) : NULL;
    int64_t width_ps = point_width_ps(curve->window), left_ps = interval_length(curve->window);
    for (size_t i = 0; points && left_ps > 0; i++, left_ps -= width_ps) {
        double full_ps = (double)MIN(width_ps, left_ps) * (double)device_count;
        points[i] = (uint8_t)lround((double)points_ps[i] * FULL_POINT / full_ps);
        curve->busy_ps += points_ps[i];
    }
    if (points)
        curve->points = (struct str){(const char *)points, CURVE_POINTS};
    pool_free(scratch);
}

static void code_busy_curve(struct codec *codec, const struct host_info *info, void *aggregate)
{
    struct busy_curve *curve = aggregate;
    if (!codec->out)
        curve->window = (struct interval){info->extent.dense_first_ps, info->extent.dense_last_ps};
    code_wide(codec, &curve->busy_ps);
    code_bytes(codec, &curve->points);
    codec_require(curve->points.size == 0 || curve->points.size == CURVE_POINTS);
}

const struct host_aggregate_type busy_curve_aggregate = {.name = "busy curve",
                                                         .size = sizeof(struct busy_curve),
                                                         .map = map_busy_curve,
                                                         .code = code_busy_curve,
                                                         .is_cached = true};

static bool note_busy_time(void *context, size_t place, const void *aggregate)
{
    const struct busy_curve *curve = aggregate;
    ((wide_t *)context)[place] = curve->points.size ? curve->busy_ps : TIME_UNKNOWN;
    return false;
}

const wide_t *hosts_busy_ps(struct pool *pool, const struct selection *selection)
{
    wide_t *busy_ps = NEW_ARRAY(pool, wide_t, selection->hosts.count);
    reduce_hosts(reduction_new(pool, selection), &busy_curve_aggregate, note_busy_time, busy_ps);
    return busy_ps;
}

static double round_share(double share)
{
    return round(share * SHARE_STEPS) / SHARE_STEPS;
}

static double mean_share(const struct busy_curve *curve, struct interval range)
{
    int64_t from_ps = MAX(range.start_ps, curve->window.start_ps) - curve->window.start_ps;
    int64_t to_ps = MIN(range.end_ps, curve->window.end_ps) - curve->window.start_ps;
    if (!curve->points.size || from_ps >= to_ps)
        return NAN;
    int64_t width_ps = point_width_ps(curve->window);
    double sum = 0;
    for (int64_t point = from_ps / width_ps; point * width_ps < to_ps; point++)
        sum += MIN((uint8_t)curve->points.data[point], FULL_POINT) *
               (double)(MIN(to_ps, (point + 1) * width_ps) - MAX(from_ps, point * width_ps));
    return round_share(sum / FULL_POINT / (double)(to_ps - from_ps));
}

struct busy_tile_task {
    const struct selection *selection;
    const struct tile_grid *grid;
    void (*add)(void *context, const struct session_host *, const struct busy_tile *);
    void *context;
};

static bool add_host_tile(void *context, size_t place, const void *aggregate)
{
    const struct busy_tile_task *task = context;
    const struct session_host *member = task->selection->hosts.items[place];
    struct busy_tile tile;
    for (size_t i = 0; i < TILE_BUCKETS; i++) {
        int64_t start_ps = task->grid->edges[i], end_ps = MAX(task->grid->edges[i + 1], start_ps + 1);
        tile.shares[i] = mean_share(aggregate, member_host_interval(member, (struct interval){start_ps, end_ps}));
    }
    task->add(task->context, member, &tile);
    return false;
}

void busy_tiles_visit(struct pool *pool, const struct selection *selection, const struct tile_grid *grid,
                      void (*add)(void *context, const struct session_host *, const struct busy_tile *), void *context)
{
    reduce_hosts(reduction_new(pool, selection), &busy_curve_aggregate, add_host_tile,
                 &(struct busy_tile_task){selection, grid, add, context});
}

struct busy_tile_sums {
    struct busy_tile tile;
    size_t counts[TILE_BUCKETS];
};

static void add_to_sums(void *context, const struct session_host *member, const struct busy_tile *tile)
{
    (void)member;
    struct busy_tile_sums *sums = context;
    for (size_t i = 0; i < TILE_BUCKETS; i++)
        if (!isnan(tile->shares[i])) {
            sums->tile.shares[i] += tile->shares[i];
            sums->counts[i]++;
        }
}

const struct busy_tile *busy_tile_mean(struct pool *pool, const struct selection *selection,
                                       const struct tile_grid *grid)
{
    struct busy_tile_sums *sums = NEW_ARRAY(pool, struct busy_tile_sums, 1);
    busy_tiles_visit(pool, selection, grid, add_to_sums, sums);
    for (size_t i = 0; i < TILE_BUCKETS; i++)
        sums->tile.shares[i] = sums->counts[i] ? round_share(sums->tile.shares[i] / (double)sums->counts[i]) : NAN;
    return &sums->tile;
}
