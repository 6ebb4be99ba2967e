#include "processing/analysis/serving/serving_summary.h"

#include "processing/base/sort.h"

typedef VEC(const struct iteration_row *) iteration_list;

/* The sum of the times that are known, or NaN if none is. */
static double sum_times_ns(iteration_list rows, enum iteration_time time)
{
    double sum_ns = NAN;
    VEC_EACH (row, rows)
        if (!isnan((*row)->times_ns[time]))
            sum_ns = (isnan(sum_ns) ? 0 : sum_ns) + (*row)->times_ns[time];
    return sum_ns;
}

/* The sum of a count, or NaN unless every iteration has it. */
static double sum_counts(iteration_list rows, enum batch_count count)
{
    double sum = rows.count ? 0 : NAN;
    VEC_EACH (row, rows)
        sum += (*row)->batch.counts[count];
    return sum;
}

static struct latency_stats measure_latency(struct pool *scratch, iteration_list rows, enum iteration_time time)
{
    VEC(int64_t) times_ps = {0};
    VEC_EACH (row, rows)
        if (!isnan((*row)->times_ns[time]))
            VEC_PUSH(scratch, times_ps, llround((*row)->times_ns[time] * 1e3));
    struct latency_stats stats = {NAN, NAN, NAN, NAN, NAN};
    if (times_ps.count == 0)
        return stats;
    stats.mean_ns = sum_times_ns(rows, time) / (double)times_ps.count;
    stats.p50_ns = (double)quantile(times_ps.items, times_ps.count, 0.5) / 1e3;
    stats.p90_ns = (double)quantile(times_ps.items, times_ps.count, 0.9) / 1e3;
    stats.p99_ns = (double)quantile(times_ps.items, times_ps.count, 0.99) / 1e3;
    stats.max_ns = (double)quantile(times_ps.items, times_ps.count, 1) / 1e3;
    return stats;
}

struct replica_rate {
    double tokens, time_ns;
};

/* An iteration whose time is unknown counts on neither side of a rate. */
static double rate_per_s(struct pool *scratch, iteration_list rows, enum batch_count count, bool counts_gaps)
{
    struct map numbers = {0};
    VEC(struct replica_rate) replicas = {0};
    VEC_EACH (each, rows) {
        const struct iteration_row *row = *each;
        if (isnan(row->times_ns[ITERATION_DURATION]))
            continue;
        size_t number = map_number(scratch, &numbers, (uint64_t)row->replica);
        if (number >= replicas.count)
            VEC_PUSH(scratch, replicas, (struct replica_rate){0});
        replicas.items[number].tokens += row->batch.counts[count];
        replicas.items[number].time_ns +=
            row->times_ns[ITERATION_DURATION] + (counts_gaps ? fmax(row->times_ns[ITERATION_GAP], 0) : 0);
    }
    double per_s = replicas.count ? 0 : NAN;
    VEC_EACH (replica, replicas)
        per_s += replica->time_ns > 0 ? replica->tokens / replica->time_ns * 1e9 : NAN;
    return per_s;
}

static struct phase_row measure_set(struct pool *scratch, iteration_list rows, double all_ns)
{
    enum serving_phase phase = rows.items[0]->batch.phase;
    double total_ns = sum_times_ns(rows, ITERATION_DURATION);
    return (struct phase_row){.phase = phase,
                              .name = serving_phase_name(phase),
                              .count = (int64_t)rows.count,
                              .latency = measure_latency(scratch, rows, ITERATION_DURATION),
                              .total_ns = total_ns,
                              .share = total_ns / all_ns,
                              .busy_share = sum_times_ns(rows, ITERATION_BUSY) / total_ns,
                              .mean_gap_ns = measure_latency(scratch, rows, ITERATION_GAP).mean_ns,
                              .stalled_ns = sum_times_ns(rows, ITERATION_STALL),
                              .tokens = sum_counts(rows, BATCH_TOKENS),
                              .prefill_tokens = sum_counts(rows, BATCH_PREFILL_TOKENS),
                              .decode_tokens = sum_counts(rows, BATCH_DECODE_TOKENS),
                              .tokens_per_s = rate_per_s(scratch, rows, BATCH_TOKENS, false),
                              .mean_requests = sum_counts(rows, BATCH_REQUESTS) / (double)rows.count,
                              .work_shares = {NAN, NAN, NAN, NAN, NAN, NAN},
                              .bytes_per_s = NAN,
                              .bandwidth_share = NAN};
}

/* A decode's cost follows its requests. Any other follows its tokens, of which hardly two batches have equally many. */
static double size_of(const struct iteration_row *row)
{
    double tokens = row->batch.counts[BATCH_TOKENS];
    if (row->batch.phase == SERVING_DECODE)
        return row->batch.counts[BATCH_REQUESTS];
    return tokens > 0 ? exp2(ceil(log2(tokens))) : tokens;
}

static int compare_sizes(const void *a, const void *b)
{
    const struct iteration_row *x = *(const struct iteration_row *const *)a,
                               *y = *(const struct iteration_row *const *)b;
    return size_of(x) != size_of(y) ? COMPARE(size_of(x), size_of(y)) : COMPARE(x, y);
}

static void add_sizes(struct pool *pool, struct pool *scratch, iteration_list of_phase, double all_ns,
                      phase_rows *sizes)
{
    iteration_list sized = {0};
    VEC_EACH (row, of_phase)
        if (!isnan(size_of(*row)))
            VEC_PUSH(scratch, sized, *row);
    VEC_SORT(sized, compare_sizes);
    for (size_t first = 0, end = 0; first < sized.count; first = end) {
        while (end < sized.count && size_of(sized.items[end]) == size_of(sized.items[first]))
            end++;
        struct phase_row row = measure_set(scratch, (iteration_list){sized.items + first, end - first, 0}, all_ns);
        row.size = size_of(sized.items[first]);
        VEC_PUSH(pool, *sizes, row);
    }
}

static struct serving_totals measure_totals(struct pool *scratch, const struct iteration_table *table,
                                            iteration_list all)
{
    iteration_list with_prompts = {0}, decoding = {0};
    VEC_EACH (row, all) {
        enum serving_phase phase = (*row)->batch.phase;
        if (phase == SERVING_PREFILL || phase == SERVING_MIXED)
            VEC_PUSH(scratch, with_prompts, *row);
        if (phase_decodes(phase))
            VEC_PUSH(scratch, decoding, *row);
    }
    double replicas = (double)MAX(table->replica_count, 1);
    double wall_ns = (sum_times_ns(all, ITERATION_DURATION) + fmax(sum_times_ns(all, ITERATION_GAP), 0)) / replicas;
    double gap_ns = sum_times_ns(decoding, ITERATION_GAP) / replicas;
    double stalled_ns = sum_times_ns(all, ITERATION_STALL) / replicas;
    /* Decodes stall nothing, so their zeros alone must not pass for the sum. */
    if (with_prompts.count && isnan(sum_times_ns(with_prompts, ITERATION_STALL)))
        stalled_ns = NAN;
    return (struct serving_totals){.engine = table->engine,
                                   .count = (int64_t)all.count,
                                   .idle_count = (int64_t)(table->rows.count - all.count),
                                   .replica_count = (int64_t)table->replica_count,
                                   .rank_count = (int64_t)table->rank_count,
                                   .wall_ns = wall_ns,
                                   .prefill_tokens = sum_counts(all, BATCH_PREFILL_TOKENS),
                                   .decode_tokens = sum_counts(all, BATCH_DECODE_TOKENS),
                                   .prefill_tokens_per_s = rate_per_s(scratch, all, BATCH_PREFILL_TOKENS, true),
                                   .decode_tokens_per_s = rate_per_s(scratch, all, BATCH_DECODE_TOKENS, true),
                                   .first_token_ns = measure_latency(scratch, with_prompts, ITERATION_DURATION).mean_ns,
                                   .token_gap = measure_latency(scratch, all, ITERATION_TOKEN_GAP),
                                   .gap_ns = gap_ns,
                                   .gap_share = gap_ns / wall_ns,
                                   .stalled_ns = stalled_ns,
                                   .stalled_share = stalled_ns / wall_ns};
}

struct serving_summary serving_summarise(struct pool *pool, const struct iteration_table *iterations)
{
    struct pool *scratch = pool_new(pool);
    iteration_list all = {0}, by_phase[SERVING_PHASE_COUNT] = {0};
    VEC_EACH (row, iterations->rows)
        if (row->batch.phase != SERVING_IDLE) {
            VEC_PUSH(scratch, all, row);
            VEC_PUSH(scratch, by_phase[row->batch.phase], row);
        }
    struct serving_summary summary = {.totals = measure_totals(scratch, iterations, all)};
    double all_ns = sum_times_ns(all, ITERATION_DURATION);
    for (enum serving_phase phase = SERVING_PREFILL; phase < SERVING_IDLE; phase++)
        if (by_phase[phase].count) {
            struct phase_row row = measure_set(scratch, by_phase[phase], all_ns);
            VEC_PUSH(pool, summary.phases, row);
            add_sizes(pool, scratch, by_phase[phase], all_ns, &summary.sizes);
        }
    pool_free(scratch);
    return summary;
}

const struct phase_row *serving_phase_row(const struct serving_summary *summary, enum serving_phase phase)
{
    VEC_EACH (row, summary->phases)
        if (row->phase == phase)
            return row;
    return NULL;
}
