#include "processing/analysis/scaling/scaling_summary.h"

#include "processing/analysis/compare/faults.h"

static const char *main_loss_words(struct pool *pool, const struct scaling_row *row)
{
    static const char *const words[LOSS_COUNT] = {
        [LOSS_SMALLER_OPS] = "compute that does not scale",
        [LOSS_COMMUNICATION] = "exposed communication",
        [LOSS_STRAGGLERS] = "waiting for stragglers",
        [LOSS_COPY] = "copies",
        [LOSS_INPUT] = "waiting for input",
        [LOSS_COMPILE] = "compiling",
        [LOSS_IDLE] = "other idle time",
        [LOSS_UNRECORDED] = "time that was not recorded",
    };
    if (row->largest_loss == LOSS_COMMUNICATION && row->main_collective &&
        !text_is(row->main_collective, collective_type_name(COLLECTIVE_UNKNOWN)))
        return text_format(pool, "%s, above all in %s", words[row->largest_loss], row->main_collective);
    return words[row->largest_loss];
}

const char *scaling_summary(struct pool *pool, const struct scaling *scaling)
{
    const struct scaling_row *first = scaling->rows.items, *last = &VEC_LAST(scaling->rows);
    struct buffer out = {.pool = pool};
    buffer_add_format(&out, "From %zu to %zu devices, ", (size_t)first->run.device_count,
                      (size_t)last->run.device_count);
    if (last->run.kind == SCALING_UNKNOWN) {
        buffer_add_format(&out, "the efficiency is %.1f%% if the scaling is strong, and %.1f%% if it is weak.",
                          100 * last->if_strong, 100 * last->if_weak);
        return buffer_text(&out);
    }
    buffer_add_format(&out, "the speed-up is %.2f of an ideal %g: an efficiency of %.1f%%", last->speedup,
                      last->ideal_speedup, 100 * last->efficiency);
    if (isfinite(last->efficiency_high))
        buffer_add_format(&out, " (95%% interval %.1f%% to %.1f%%)", 100 * last->efficiency_low,
                          100 * last->efficiency_high);
    if (last->efficiency < 1 - 1e-9)
        buffer_add_format(&out, ". A step takes %s longer than ideal, and the largest loss, %s, is %s.",
                          text_duration(pool, 1000 * last->gap_ns),
                          text_duration(pool, 1000 * last->losses_ns[last->largest_loss]), main_loss_words(pool, last));
    else
        buffer_add_text(&out, ". No loss shows.");
    if (last->efficiency < 1 - 1e-9 && !last->main_loss_name)
        buffer_add_text(&out, " That is only an estimate: the whole gap is within the noise of the step times.");
    return buffer_text(&out);
}

const char *scaling_basis(struct pool *pool, const struct scaling *scaling)
{
    static const char *const meanings[] = {
        [SCALING_STRONG] = "Strong scaling: the whole job does the same work in a step on any number of devices",
        [SCALING_WEAK] = "Weak scaling: each device does the same work in a step on any number of devices",
        [SCALING_MIXED] = "Neither strong nor weak scaling: each run's ideal follows its own work in a step"};
    static const char *const sources[] = {[WORK_SOURCE_STATED] = "as you stated",
                                          [WORK_SOURCE_TOKENS] = "by the setting tokens_per_step",
                                          [WORK_SOURCE_SAMPLES] = "by the setting samples_per_step",
                                          [WORK_SOURCE_FLOPS] = "by the FLOPs of the ops"};
    if (scaling->runs.kind == SCALING_UNKNOWN)
        return "Nothing tells whether the scaling is strong or weak, since the FLOPs of a run are unknown. Say which "
               "with scaling=strong or scaling=weak, or give each run's tokens_per_step or samples_per_step in a "
               "ridgeline.ini.";
    return text_format(pool, "%s, %s.", meanings[scaling->runs.kind], sources[scaling->runs.source]);
}

static void note_run(struct pool *pool, const struct scaling_row *baseline, const struct scaling_row *row,
                     text_list *notes)
{
    const struct run_stats *stats = &row->stats;
    if (row->run.device_count > stats->device_count && row->first->device_source != DEVICES_STATED)
        VEC_PUSH(
            pool, *notes,
            text_format(
                pool,
                "%s: The files hold %zu of the %zu devices that %s. Waiting for the others counts as communication.",
                stats->name, (size_t)stats->device_count, (size_t)row->run.device_count,
                row->first->device_source == DEVICES_BY_RANKS ? "its number of ranks implies"
                                                              : "its collectives name"));
    if (steps_are_unlike(&baseline->stats, stats))
        VEC_PUSH(pool, *notes,
                 text_format(pool, "%s: Its steps were found in another way than the baseline's, so they may differ.",
                             stats->name));
    faults_add_damage(pool, notes, stats, stats->name);
}

text_list scaling_notes(struct pool *pool, const struct scaling *scaling)
{
    const struct scaling_runs *runs = &scaling->runs;
    text_list notes = {0};
    if (runs->kind_by_flops != SCALING_UNKNOWN && runs->kind_by_flops != runs->kind)
        VEC_PUSH(pool, notes,
                 text_format(pool, "The FLOPs of the ops disagree: they show %s scaling.",
                             runs->kind_by_flops == SCALING_MIXED ? "neither strong nor weak"
                                                                  : scaling_kind_name(runs->kind_by_flops)));
    if (!scaling->knows_waits)
        VEC_PUSH(pool, notes,
                 "A run holds only one member of its collectives, so waiting for stragglers counts as communication. "
                 "Record all ranks to tell the two apart.");
    size_t unquotable = 0;
    bool shares_cores = false, mixes_hardware = false;
    VEC_EACH (row, scaling->rows) {
        note_run(pool, scaling->rows.items, row, &notes);
        unquotable += !row->stats.steps.is_quotable;
        shares_cores |= row->first->shares_cores;
        mixes_hardware |= !text_is(row->stats.hardware, scaling->rows.items[0].stats.hardware);
    }
    if (mixes_hardware)
        VEC_PUSH(pool, notes, "The runs did not all use the same hardware, which the ideal takes for granted.");
    if (shares_cores)
        VEC_PUSH(pool, notes, "XLA's CPU devices share the cores of one machine, so more devices add no hardware.");
    if (unquotable)
        VEC_PUSH(pool, notes,
                 text_format(pool, "In %zu of the %zu runs, the steps are too few or too uneven to quote.", unquotable,
                             scaling->rows.count));
    return notes;
}
