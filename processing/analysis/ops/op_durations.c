#include "processing/analysis/ops/op_durations.h"

#include "processing/analysis/ops/host_op_totals.h"

/* A bin holds the durations that agree in their highest 8 bits. */
enum { BIN_BITS = 7, BIN_COUNT = (64 - BIN_BITS) << BIN_BITS };

static uint32_t bin_of(int64_t duration_ps)
{
    uint64_t value = (uint64_t)MAX(duration_ps, 0);
    int shift = 63 - BIN_BITS - __builtin_clzll(value | 1 << BIN_BITS);
    return (uint32_t)(((uint64_t)shift << BIN_BITS) + (value >> shift));
}

static int64_t middle_of(uint32_t bin)
{
    uint32_t shift = MAX(bin >> BIN_BITS, 1) - 1;
    return (int64_t)(((uint64_t)(bin - (shift << BIN_BITS)) << shift) + ((uint64_t)1 << shift >> 1));
}

struct duration_histogram {
    uint64_t key;
    int64_t least_ps, most_ps;
    size_t bin_count; /* in an aggregate: how many of the aggregate's `bins` are this op's */
    int64_t *counts;  /* after merging: a count for each bin from that of `least_ps` to that of `most_ps` */
};

struct duration_bin {
    uint32_t distance; /* from the op's previous bin, or from the bin of `least_ps` */
    int64_t count;
};

struct op_durations {
    struct pool *pool;
    struct map numbers;
    VEC(struct duration_histogram) ops;
    VEC(struct duration_bin) bins; /* in an aggregate: the bins that are not empty, op by op */
};

/* Returns the histogram of an op, after making room in it for a range of durations. */
static struct duration_histogram *widen_histogram(struct op_durations *all, uint64_t key, int64_t least_ps,
                                                  int64_t most_ps)
{
    size_t number = map_number(all->pool, &all->numbers, key);
    if (number == all->ops.count)
        VEC_PUSH(all->pool, all->ops,
                 (struct duration_histogram){.key = key, .least_ps = least_ps, .most_ps = most_ps});
    struct duration_histogram *op = &all->ops.items[number];
    uint32_t old_first = bin_of(op->least_ps), old_count = op->counts ? bin_of(op->most_ps) - old_first + 1 : 0;
    op->least_ps = MIN(op->least_ps, least_ps);
    op->most_ps = MAX(op->most_ps, most_ps);
    uint32_t first = bin_of(op->least_ps), count = bin_of(op->most_ps) - first + 1;
    if (count == old_count)
        return op;
    int64_t *counts = NEW_ARRAY(all->pool, int64_t, count);
    if (op->counts)
        memcpy(counts + (old_first - first), op->counts, old_count * sizeof *counts);
    pool_release(all->pool, op->counts);
    op->counts = counts;
    return op;
}

static void map_durations(struct aggregator *aggregator, struct op_durations *host, enum side side)
{
    host->pool = aggregator->pool;
    site_totals totals = {0}, all = aggregator_site_totals(aggregator, side, true);
    struct pool *scratch = pool_new(aggregator->pool);
    VEC_EACH (total, all)
        VEC_PUSH(scratch, totals, *total);
    site_totals_take_sparse_cores(scratch, &totals);
    VEC_EACH (total, totals) {
        if (total->durations.count == 0)
            continue;
        int64_t least_ps = INT64_MAX, most_ps = INT64_MIN;
        VEC_EACH (duration_ps, total->durations) {
            least_ps = MIN(least_ps, *duration_ps);
            most_ps = MAX(most_ps, *duration_ps);
        }
        struct duration_histogram *op =
            widen_histogram(host, op_key(total->site->name, total->site->program_id), least_ps, most_ps);
        uint32_t first = bin_of(op->least_ps);
        VEC_EACH (duration_ps, total->durations)
            op->counts[bin_of(*duration_ps) - first]++;
    }
    pool_free(scratch);
    VEC_EACH (op, host->ops) {
        uint32_t count = bin_of(op->most_ps) - bin_of(op->least_ps) + 1;
        for (uint32_t bin = 0, previous = 0; bin < count; bin++)
            if (op->counts[bin]) {
                VEC_PUSH(aggregator->pool, host->bins, (struct duration_bin){bin - previous, op->counts[bin]});
                op->bin_count++;
                previous = bin;
            }
        pool_release(aggregator->pool, op->counts);
        op->counts = NULL;
    }
}

static void map_device_durations(struct aggregator *aggregator, void *aggregate)
{
    map_durations(aggregator, aggregate, SIDE_DEVICE);
}

static void map_host_durations(struct aggregator *aggregator, void *aggregate)
{
    map_durations(aggregator, aggregate, SIDE_HOST);
}

static void code_durations(struct codec *codec, const struct host_info *info, void *aggregate)
{
    (void)info;
    struct op_durations *host = aggregate;
    CODE_EACH (codec, bin, host->bins) {
        CODE_BELOW(codec, bin->distance, BIN_COUNT);
        code_tally(codec, &bin->count);
    }
    size_t used = 0;
    CODE_EACH (codec, op, host->ops) {
        code_key(codec, &op->key);
        code_integer(codec, &op->least_ps, INT64_MIN, INT64_MAX);
        code_integer(codec, &op->most_ps, op->least_ps, INT64_MAX);
        CODE_BELOW(codec, op->bin_count, host->bins.count - used + 1);
        uint64_t bin = bin_of(op->least_ps);
        for (size_t end = used + op->bin_count; used < end; used++)
            bin += host->bins.items[used].distance;
        codec_require(bin <= bin_of(op->most_ps));
    }
}

const struct host_aggregate_type durations_aggregates[2] = {
    {.name = "device durations",
     .size = sizeof(struct op_durations),
     .map = map_device_durations,
     .code = code_durations},
    {.name = "host durations", .size = sizeof(struct op_durations), .map = map_host_durations, .code = code_durations}};

static bool add_durations(void *context, size_t place, const void *aggregate)
{
    (void)place;
    const struct op_durations *host = aggregate;
    const struct duration_bin *bin = host->bins.items;
    VEC_EACH (own, host->ops) {
        struct duration_histogram *op = widen_histogram(context, own->key, own->least_ps, own->most_ps);
        int64_t *count = &op->counts[bin_of(own->least_ps) - bin_of(op->least_ps)];
        for (size_t i = 0; i < own->bin_count; i++, bin++) {
            count += bin->distance;
            *count = saturating_add(*count, bin->count);
        }
    }
    return false;
}

const struct op_durations *reduce_durations(struct reduction *reduction, enum side side)
{
    struct op_durations *all = NEW(reduction->pool, struct op_durations);
    all->pool = reduction->pool;
    reduce_hosts(reduction, &durations_aggregates[side], add_durations, all);
    return all;
}

/* Returns the middle of the bin at the nearest rank, which is the rank that quantile() takes. */
static int64_t percentile(const struct duration_histogram *op, int64_t runs, double share)
{
    uint32_t first = bin_of(op->least_ps), last = bin_of(op->most_ps), bin = first;
    for (double left = ceil(share * (double)runs); bin < last && (left -= (double)op->counts[bin - first]) > 0;)
        bin++;
    return MIN(MAX(middle_of(bin), op->least_ps), op->most_ps);
}

void durations_fill_rows(const struct op_durations *durations, struct op_table *table)
{
    VEC_EACH (row, table->rows) {
        size_t number = map_get(&durations->numbers, op_key(row->name, row->program_id));
        if (!number)
            continue;
        const struct duration_histogram *op = &durations->ops.items[number - 1];
        int64_t runs = 0;
        for (uint32_t bin = 0; bin <= bin_of(op->most_ps) - bin_of(op->least_ps); bin++)
            runs = saturating_add(runs, op->counts[bin]);
        row->mean_ps = row->total_ps / MAX(runs, 1);
        row->p50_ps = percentile(op, runs, 0.5);
        row->p99_ps = percentile(op, runs, 0.99);
    }
}
