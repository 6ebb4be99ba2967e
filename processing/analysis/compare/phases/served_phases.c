#include "processing/analysis/compare/phases/served_phases.h"

#include "processing/analysis/serving/serving_summary.h"

enum serving_phase served_main_phase(const struct iteration_table *iterations, enum serving_phase preferred)
{
    bool has_phase[SERVING_PHASE_COUNT] = {0};
    VEC_EACH (row, iterations->rows)
        has_phase[row->batch.phase] = true;
    const enum serving_phase order[] = {preferred, SERVING_DECODE, SERVING_MIXED, SERVING_PREFILL};
    for (size_t i = 0; iterations->are_steps && i < COUNT_OF(order); i++)
        if (has_phase[order[i]])
            return order[i];
    return SERVING_ALL;
}

struct selection served_selection(struct selection selection, const struct iteration_table *iterations,
                                  enum serving_phase phase)
{
    VEC_EACH (row, iterations->rows)
        if (phase && row->batch.phase != phase)
            return selection_with_phase(selection, phase);
    return selection;
}

/* Replaces the series, and returns the mean tokens of its iterations, for all replicas together. Batches differ by
 * design, so none is an outlier, and none is warm-up unless the user says so. A decode includes the gap before it, as a
 * token's time does. */
static double fill_series(struct pool *pool, const struct iteration_table *iterations, bool is_decode, double warmup,
                          struct step_series *series)
{
    struct step_series own = {.basis =
                                  text_format(pool, "The iterations of %s that %s", iterations->engine,
                                              is_decode ? "only decode, with the gaps before them" : "hold prompts")};
    VEC(double) tokens = {0};
    VEC_EACH (row, iterations->rows) {
        enum serving_phase phase = row->batch.phase;
        double wall_ns = row->times_ns[ITERATION_DURATION] + (is_decode ? fmax(row->times_ns[ITERATION_GAP], 0) : 0);
        if (!(wall_ns > 0) ||
            (is_decode ? phase != SERVING_DECODE : phase != SERVING_PREFILL && phase != SERVING_MIXED))
            continue;
        VEC_PUSH(pool, own.steps,
                 (struct timed_step){
                     .start_ns = (double)row->start_ps / 1e3, .wall_ns = wall_ns, .device_ns = NAN, .weight = 1});
        VEC_PUSH(pool, tokens, row->batch.counts[is_decode ? BATCH_DECODE_TOKENS : BATCH_PREFILL_TOKENS]);
    }
    own.basis = own.steps.count ? own.basis : NULL;
    step_series_mark_warmup(&own, fmax(warmup, 0));
    step_series_summarise(pool, &own, 1);
    *series = own;
    double sum = 0;
    for (size_t i = 0; i < tokens.count; i++)
        sum += own.steps.items[i].status == STEP_KEPT ? tokens.items[i] : 0;
    pool_release(pool, tokens.items);
    return own.steps.count ? sum / (double)own.counts[STEP_KEPT] * (double)iterations->replica_count : NAN;
}

struct served_tokens served_phases_measure(struct pool *pool, const struct iteration_table *iterations,
                                           enum serving_phase selected, const struct run_settings *settings,
                                           struct step_series *prefill, struct step_series *decode)
{
    struct served_tokens tokens = {NAN, NAN, NAN};
    if (!iterations->engine)
        return tokens;
    if (!*settings->texts[RUN_PREFILL])
        tokens.in_prefill = fill_series(pool, iterations, false, settings->numbers[RUN_WARMUP], prefill);
    if (!*settings->texts[RUN_DECODE])
        tokens.in_decode = fill_series(pool, iterations, true, settings->numbers[RUN_WARMUP], decode);
    struct pool *scratch = pool_new(pool);
    struct serving_totals totals = serving_summarise(scratch, iterations).totals;
    pool_free(scratch);
    double per_s = selected == SERVING_PREFILL ? totals.prefill_tokens_per_s : totals.decode_tokens_per_s;
    tokens.per_s = per_s > 0 ? per_s : NAN;
    return tokens;
}
