#include "processing/analysis/compare/faults.h"

static void add_fault(struct pool *pool, text_list *faults, const struct run_stats *run,
                      const struct run_session *repeat, const char *role, const char *sentence)
{
    VEC_PUSH(pool, *faults,
             repeat && run->repeats.count > 1 ? text_format(pool, "%s (%s): %s", role, repeat->name, sentence)
                                              : text_format(pool, "%s: %s", role, sentence));
}

void faults_add_damage(struct pool *pool, text_list *faults, const struct run_stats *run, const char *role)
{
    VEC_EACH (repeat, run->repeats)
        VEC_EACH (sentence, repeat->coverage.damage)
            add_fault(pool, faults, run, repeat, role, *sentence);
    VEC_EACH (sentence, run->lost_captures)
        add_fault(pool, faults, run, NULL, role, *sentence);
}

/* Many jobs record only rank 0, or one rank of each machine. Ranks were left out on purpose if both runs hold the same
 * ones, and those are at most half of the job. Their steps show a slower absent rank only if they wait for it. */
static bool is_same_sample_of_ranks(const struct coverage *own, const struct coverage *other)
{
    return own->ranks_hash == other->ranks_hash && 2 * own->absent_count >= own->world_size;
}

static size_t count_lossy_files(const struct run_stats *run)
{
    size_t count = 0;
    VEC_EACH (repeat, run->repeats)
        count += repeat->coverage.lost_events.count;
    return count;
}

static bool is_same_recording(const struct run_stats *a, const struct run_stats *b)
{
    return a->steps.steps.count == b->steps.steps.count && a->steps.wall.estimate.mean == b->steps.wall.estimate.mean &&
           count_lossy_files(a) == count_lossy_files(b);
}

/* Returns the coverage of the repeat with the most hosts and devices. */
static const struct coverage *widest_coverage(const struct run_stats *run)
{
    const struct coverage *widest = &run->repeats.items[0].coverage;
    VEC_EACH (repeat, run->repeats)
        if (repeat->coverage.host_names.count + repeat->coverage.device_count >
            widest->host_names.count + widest->device_count)
            widest = &repeat->coverage;
    return widest;
}

static void add_faults_of_run(struct pool *pool, text_list *faults, const struct run_stats *run,
                              const struct run_stats *other, bool is_baseline)
{
    const char *role = is_baseline ? "The baseline" : "The run";
    const struct coverage *wanted = widest_coverage(other);
    faults_add_damage(pool, faults, run, role);
    VEC_EACH (repeat, run->repeats) {
        const struct coverage *own = &repeat->coverage;
        if (!is_same_recording(run, other))
            VEC_EACH (sentence, own->lost_events)
                add_fault(pool, faults, run, repeat, role, *sentence);
        /* A job may grow, if the baseline's files state that they are the whole job. */
        bool may_be_smaller = is_baseline && own->world_size && !own->idle_host;
        const char *sentence = NULL;
        if (own->absent_count && !is_same_sample_of_ranks(own, wanted))
            sentence = coverage_absent_sentence(pool, own);
        else if (own->absent_count && !own->waits_for_all_ranks && run->files_hash != other->files_hash)
            sentence = text_format(pool,
                                   "%s The recorded ranks do not wait for all others in each step, so those may be "
                                   "slower. Choose a host to judge it alone.",
                                   coverage_absent_sentence(pool, own));
        else if (repeat->count == 0)
            sentence = "It holds neither steps nor work on a device.";
        else if (!text_is(repeat->step_source, run->step_source))
            sentence = "Its steps were found in another way than those of the first repeat.";
        else if (!may_be_smaller)
            sentence = coverage_shortfall(pool, own, wanted, is_baseline ? "the run" : "the baseline");
        if (sentence)
            add_fault(pool, faults, run, repeat, role, sentence);
    }
}

/* Steps that are inferred from different events may be different turns, such as batches and updates. If the runs have
 * equally many, the program was merely renamed. */
static bool are_inferred_differently(const struct run_stats *a, const struct run_stats *b)
{
    return a->has_inferred_steps && b->has_inferred_steps && !text_is(a->steps.basis, b->steps.basis) &&
           a->steps.steps.count * b->repeats.count != b->steps.steps.count * a->repeats.count;
}

static bool have_different_sources(const struct run_stats *a, const struct run_stats *b)
{
    return a->steps.steps.count && b->steps.steps.count && !text_is(a->step_source, b->step_source);
}

static bool have_different_phases(const struct run_stats *baseline, const struct run_stats *run)
{
    return baseline->outline.phase && run->outline.phase && baseline->outline.phase != run->outline.phase;
}

bool steps_are_unlike(const struct run_stats *baseline, const struct run_stats *run)
{
    return have_different_sources(baseline, run) || are_inferred_differently(baseline, run) ||
           have_different_phases(baseline, run);
}

text_list faults_between(struct pool *pool, const struct run_stats *baseline, const struct run_stats *run)
{
    text_list faults = {0};
    add_faults_of_run(pool, &faults, run, baseline, false);
    add_faults_of_run(pool, &faults, baseline, run, true);
    if (have_different_sources(baseline, run))
        VEC_PUSH(pool, faults,
                 text_format(pool,
                             "The runs' steps were found in different ways (%s and %s), so they may not hold the same "
                             "work. Mark the steps in both.",
                             baseline->step_source, run->step_source));
    if (have_different_phases(baseline, run))
        VEC_PUSH(pool, faults,
                 text_format(pool,
                             "The baseline has no %s iterations, and its %s iterations hold other work. Select a phase "
                             "that both runs have.",
                             serving_phase_name(run->outline.phase), serving_phase_name(baseline->outline.phase)));
    if (are_inferred_differently(baseline, run))
        VEC_PUSH(pool, faults,
                 "The runs' steps were inferred from different events, so they may not hold the same work. Mark the "
                 "steps, or name a step marker.");
    return faults;
}
