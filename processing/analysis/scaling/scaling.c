#include "processing/analysis/scaling/scaling.h"

#include "processing/analysis/compare/run_rows.h"

#define ROUNDING_NS 0.007

static const char *const loss_names[LOSS_COUNT] = {"smaller_ops", "communication", "stragglers", "copy",
                                                   "input",       "compile",       "idle",       "unrecorded"};

static const char *const device_source_names[] = {"recorded", "ranks", "groups", "stated"};

/* The mean parts of one run's step. */
struct step_account {
    struct estimate parts[LOSS_COUNT], collectives[COLLECTIVE_TYPE_COUNT];
};

/* Estimates the mean time of the types from `first` up to `end`, in waiting, in moving data or in both. */
static struct estimate estimate_exposed(struct pool *pool, const struct scaling_run *run, size_t first, size_t end,
                                        bool with_waiting, bool with_moving)
{
    VEC(double) values = {0};
    VEC_EACH (sample, run->samples)
        for (size_t step = 0; step < (*sample)->stats->steps.steps.count; step++) {
            const struct exposed_times *times = &(*sample)->exposed.steps[step];
            double sum_ns = 0;
            for (size_t type = first; type < end; type++)
                sum_ns += (with_waiting ? times->waiting_ns[type] : 0) + (with_moving ? times->moving_ns[type] : 0);
            VEC_PUSH(pool, values, sum_ns);
        }
    struct estimate estimate = step_series_estimate(pool, &run->stats->steps, values.items, run->samples.count);
    pool_release(pool, values.items);
    return estimate;
}

static struct step_account account_of(struct pool *pool, const struct scaling_run *run, bool knows_waits)
{
    const struct estimate *split = run->stats->steps.split;
    struct step_account account = {
        .parts = {[LOSS_SMALLER_OPS] = split[SPLIT_COMPUTE],
                  [LOSS_COMMUNICATION] = estimate_exposed(pool, run, 0, COLLECTIVE_TYPE_COUNT, !knows_waits, true),
                  [LOSS_STRAGGLERS] = knows_waits ? estimate_exposed(pool, run, 0, COLLECTIVE_TYPE_COUNT, true, false)
                                                  : ESTIMATE_UNKNOWN,
                  [LOSS_COPY] = split[SPLIT_COPY],
                  [LOSS_INPUT] = split[SPLIT_INPUT],
                  [LOSS_COMPILE] = split[SPLIT_COMPILE],
                  [LOSS_IDLE] = split[SPLIT_IDLE],
                  [LOSS_UNRECORDED] = split[SPLIT_UNRECORDED]}};
    for (size_t type = 0; type < COLLECTIVE_TYPE_COUNT; type++)
        account.collectives[type] = estimate_exposed(pool, run, type, type + 1, !knows_waits, true);
    return account;
}

static struct estimate estimate_times(struct estimate estimate, double factor)
{
    return (struct estimate){factor * estimate.mean, factor * estimate.error, estimate.freedom};
}

static void add_loss_row(struct pool *pool, struct scaling *scaling, enum scaling_loss loss, const char *collective,
                         struct estimate ideal, struct estimate measured)
{
    const struct scaling_row *row = &VEC_LAST(scaling->rows);
    /* Each step's parts are rounded to picoseconds, and what that leaves over is no part. */
    if (!(ideal.mean > ROUNDING_NS) && !(measured.mean > ROUNDING_NS))
        return;
    struct change change = change_between(ideal, measured);
    if (scaling->rows.count == 1)
        change.low = change.high = 0;
    VEC_PUSH(pool, scaling->losses,
             (struct scaling_loss_row){.kind = loss,
                                       .run = row->stats.name,
                                       .name = loss_names[loss],
                                       .collective = collective,
                                       .run_number = (int64_t)scaling->rows.count,
                                       .device_count = row->run.device_count,
                                       .time_ns = measured.mean,
                                       .ideal_ns = ideal.mean,
                                       .share = change.difference / row->stats.steps.wall.estimate.mean,
                                       .loss = change});
}

/* Fills in the losses of the last row. `factor` turns the baseline's times into that row's ideal ones. */
static void add_losses(struct pool *pool, struct scaling *scaling, const struct step_account *baseline,
                       const struct step_account *own, double factor)
{
    struct scaling_row *row = &VEC_LAST(scaling->rows);
    enum scaling_loss largest = LOSS_SMALLER_OPS;
    double collective_ns = 0;
    for (enum scaling_loss loss = 0; loss < LOSS_COUNT; loss++) {
        row->losses_ns[loss] = own->parts[loss].mean - factor * baseline->parts[loss].mean;
        largest = row->losses_ns[loss] > row->losses_ns[largest] ? loss : largest;
        if (loss != LOSS_COMMUNICATION)
            add_loss_row(pool, scaling, loss, NULL, estimate_times(baseline->parts[loss], factor), own->parts[loss]);
        for (enum collective_type type = 0; loss == LOSS_COMMUNICATION && type < COLLECTIVE_TYPE_COUNT; type++) {
            struct estimate ideal = estimate_times(baseline->collectives[type], factor);
            add_loss_row(pool, scaling, loss, collective_type_name(type), ideal, own->collectives[type]);
            if (own->collectives[type].mean - ideal.mean > collective_ns) {
                collective_ns = own->collectives[type].mean - ideal.mean;
                row->main_collective = collective_type_name(type);
            }
        }
    }
    /* A run of one step has no interval, and its best estimate decides. */
    bool is_slower = row->efficiency < 1 - 1e-9 && !(row->efficiency_high >= 1);
    row->largest_loss = largest;
    row->main_loss_name = is_slower ? loss_names[largest] : NULL;
}

static struct scaling_row row_of(struct pool *pool, const struct scaling_run *baseline, const struct scaling_run *run)
{
    struct estimate first = baseline->stats->steps.wall.estimate, own = run->stats->steps.wall.estimate;
    double device_ratio = (double)run->device_count / (double)baseline->device_count;
    struct estimate ideal = estimate_times(first, run->work_ratio / device_ratio);
    struct change change = change_between(own, ideal);
    struct run_row compared = run_row_of(pool, run->stats, NULL, NAN);
    bool is_unknown = run->kind == SCALING_UNKNOWN;
    return (struct scaling_row){.run = *run,
                                .first = run->samples.items[0],
                                .stats = *run->stats,
                                .yield = compared.yield,
                                .sessions = compared.sessions,
                                .kind = run == baseline ? NULL : scaling_kind_name(run->kind),
                                .device_source = device_source_names[run->samples.items[0]->device_source],
                                .quotable = compared.quotable,
                                .remarks = compared.notes,
                                .repeat_count = compared.repeat_count,
                                .steps_per_s = 1e9 / own.mean,
                                .speedup = run->work_ratio * first.mean / own.mean,
                                .ideal_speedup = device_ratio,
                                .efficiency = ideal.mean / own.mean,
                                .efficiency_low = run == baseline ? 1 : 1 + change.share_low,
                                .efficiency_high = run == baseline ? 1 : 1 + change.share_high,
                                .if_strong = is_unknown ? first.mean / device_ratio / own.mean : NAN,
                                .if_weak = is_unknown ? first.mean / own.mean : NAN,
                                .ideal_ns = ideal.mean,
                                .gap_ns = own.mean - ideal.mean};
}

struct scaling *scaling_measure(struct pool *pool, struct scaling_runs runs)
{
    struct scaling *scaling = NEW(pool, struct scaling);
    *scaling = (struct scaling){.runs = runs, .knows_waits = true};
    VEC_EACH (run, runs.all)
        VEC_EACH (sample, run->samples)
            scaling->knows_waits &=
                (*sample)->exposed.knows_waits || !(*sample)->exposed.has_calls || run->device_count == 1;
    struct step_account baseline = {0};
    VEC_EACH (run, runs.all) {
        struct step_account account = account_of(pool, run, scaling->knows_waits);
        baseline = run == runs.all.items ? account : baseline;
        VEC_PUSH(pool, scaling->rows, row_of(pool, runs.all.items, run));
        add_losses(pool, scaling, &baseline, &account, run->work_ratio / VEC_LAST(scaling->rows).ideal_speedup);
    }
    return scaling;
}
