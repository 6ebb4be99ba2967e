#include "processing/derive/steps/matcher.h"

#include <math.h>

#include "processing/base/sort.h"

/* A shift is what to add to a step's position on its host to get its turn. */
#define NO_SHIFT INT64_MIN

struct shift_ballot {
    struct map votes;
    int64_t winner;
    uint64_t most_votes;
};

static void vote(struct pool *pool, struct shift_ballot *ballot, int64_t shift)
{
    uint64_t votes = ++map_claim(pool, &ballot->votes, (uint64_t)shift)->value;
    ballot->winner = votes > ballot->most_votes ? shift : ballot->winner;
    ballot->most_votes = MAX(ballot->most_votes, votes);
}

/* Returns the mean difference in length between the steps and their counterparts under a shift, or NaN if fewer than
 * three have one. The last step is left out, since it ends early. */
static double misfit_ps(const struct step_matcher *matcher, const struct step_mark *steps, size_t count, int64_t shift)
{
    double sum_ps = 0;
    size_t pairs = 0;
    for (size_t i = 0; i + 1 < count; i++) {
        uint64_t number = map_get(&matcher->numbers_by_turn, (uint64_t)((int64_t)i + shift));
        if (!number)
            continue;
        sum_ps +=
            fabs((double)(interval_length(steps[i].window) - interval_length(matcher->steps.items[number - 1].window)));
        pairs++;
    }
    return pairs >= 3 ? sum_ps / (double)pairs : NAN;
}

static int compare_starts(const void *a, const void *b)
{
    const struct matched_step *x = a, *y = b;
    return x->window.start_ps != y->window.start_ps ? COMPARE(x->window.start_ps, y->window.start_ps)
                                                    : COMPARE(x->number, y->number);
}

static size_t add_step(struct step_matcher *matcher, struct interval window, int64_t turn)
{
    struct matched_step step = {window, turn, matcher->steps.count};
    VEC_PUSH(matcher->pool, matcher->steps, step);
    VEC_PUSH(matcher->pool, matcher->by_time, step);
    struct map_slot *slot = map_claim(matcher->pool, &matcher->numbers_by_turn, (uint64_t)turn);
    slot->value = slot->value ? slot->value : matcher->steps.count;
    matcher->next_turn = MAX(matcher->next_turn, turn + 1);
    return step.number;
}

void step_matcher_add(struct step_matcher *matcher, const struct step_mark *steps, size_t count, int64_t offset_ps,
                      bool are_named, size_t *numbers)
{
    struct shift_ballot by_time = {.winner = NO_SHIFT}, by_name = {.winner = NO_SHIFT};
    for (size_t i = 0; i < count; i++) {
        int64_t middle_ps = steps[i].window.start_ps + interval_length(steps[i].window) / 2 + offset_ps;
        ptrdiff_t holder = VEC_FIND_INTERVAL(matcher->by_time, middle_ps);
        if (holder >= 0)
            vote(matcher->pool, &by_time, matcher->by_time.items[holder].turn - (int64_t)i);
        uint64_t namesake = are_named ? map_get(&matcher->numbers_by_key, steps[i].key) : 0;
        if (namesake)
            vote(matcher->pool, &by_name, matcher->steps.items[namesake - 1].turn - (int64_t)i);
    }
    pool_release(matcher->pool, by_time.votes.slots);
    pool_release(matcher->pool, by_name.votes.slots);
    bool uses_names =
        are_named && (by_time.winner == NO_SHIFT || by_time.winner == by_name.winner ||
                      (by_name.winner != NO_SHIFT && 2 * misfit_ps(matcher, steps, count, by_name.winner) <
                                                         misfit_ps(matcher, steps, count, by_time.winner)));
    int64_t shift = uses_names ? by_name.winner : by_time.winner;
    shift = shift == NO_SHIFT ? matcher->next_turn : shift;

    size_t known = matcher->steps.count;
    for (size_t i = 0; i < count; i++) {
        int64_t turn = (int64_t)i + shift;
        uint64_t number = uses_names ? map_get(&matcher->numbers_by_key, steps[i].key)
                                     : map_get(&matcher->numbers_by_turn, (uint64_t)turn);
        struct interval window = {steps[i].window.start_ps + offset_ps, steps[i].window.end_ps + offset_ps};
        numbers[i] = number ? number - 1 : add_step(matcher, window, turn);
        if (!number && uses_names)
            map_claim(matcher->pool, &matcher->numbers_by_key, steps[i].key)->value = numbers[i] + 1;
    }
    if (matcher->steps.count > known)
        VEC_SORT(matcher->by_time, compare_starts);
}
