#include "processing/analysis/compare/change_points.h"

#include <math.h>

#include "processing/analysis/compare/statistics.h"
#include "processing/base/map.h"
#include "processing/base/sort.h"

enum { SHUFFLES = 1999 };

#define STEP_CHANCE 0.02
#define BUMP_CHANCE 0.01
#define LEAST_STRENGTH 4.0   /* in standard errors */
#define MOST_CORRELATION 0.6 /* a steady climb has nearly 1, and would otherwise pass for noise */
#define WANDERING_SIGMAS 2.0 /* how significant the correlation must be for values to wander */
#define JUMP_SIGMAS 3.5
#define SIGMAS_PER_MAD 1.4826

struct level_search {
    struct pool *pool;
    const double *values;
    size_t count;
    struct least_change least;
    double *spare, *sums; /* room for `count` values, and one more */
    level_list levels;
};

/* Proposing cuts */

static bool is_smaller(const void *values, uint32_t a, uint32_t b)
{
    return ((const double *)values)[a] < ((const double *)values)[b];
}

/* Replaces each value with its normal score, by Tukey's approximation, and centres the scores on 0. An outlier then
 * counts no more than the largest value would, and a few values beyond all others count more than with plain ranks. */
static void score_ranks(struct pool *pool, const double *values, size_t count, double *scores)
{
    uint32_t *order = sorted_order(pool, count, is_smaller, values);
    double sum = 0;
    for (size_t from = 0, to = 0; from < count; from = to) {
        while (to < count && values[order[to]] == values[order[from]])
            to++;
        double share = (double)(from + to) / (double)(2 * count), score = pow(share, 0.14) - pow(1 - share, 0.14);
        for (size_t i = from; i < to; i++)
            sum += scores[order[i]] = score;
    }
    for (size_t i = 0; i < count; i++)
        scores[i] -= sum / (double)count;
    pool_release(pool, order);
}

/* A range of values, and how far its scores lie from those of the rest. */
struct contrast_range {
    size_t from, to;
    double contrast;
};

typedef struct contrast_range range_finder(const double *sums, size_t count);

static void keep_stronger(struct contrast_range *best, const double *sums, size_t from, size_t to, double weight)
{
    double sum = sums[to] - sums[from], contrast = sum * sum * weight;
    if (contrast > best->contrast)
        *best = (struct contrast_range){from, to, contrast};
}

static double weight_of(size_t length, size_t count)
{
    return 1 / ((double)length * (double)(count - length));
}

static struct contrast_range best_step(const double *sums, size_t count)
{
    struct contrast_range best = {0};
    for (size_t to = FEWEST_OF_A_LEVEL; to + FEWEST_OF_A_LEVEL <= count; to++)
        keep_stronger(&best, sums, 0, to, weight_of(to, count));
    return best;
}

/* A change that is later reverted leaves both ends alike, so no single cut shows it. Only a few lengths and positions
 * need to be tried, since the cuts are moved afterwards. */
static struct contrast_range best_bump(const double *sums, size_t count)
{
    struct contrast_range best = {0};
    size_t end = count - FEWEST_OF_A_LEVEL;
    for (size_t length = FEWEST_OF_A_LEVEL; FEWEST_OF_A_LEVEL + length <= end; length += 1 + length / 6) {
        double weight = weight_of(length, count);
        for (size_t from = FEWEST_OF_A_LEVEL; from + length <= end; from += 1 + length / 12)
            keep_stronger(&best, sums, from, from + length, weight);
    }
    return best;
}

static struct contrast_range scan(const struct level_search *search, size_t count, range_finder *best_of)
{
    for (size_t i = 0; i < count; i++)
        search->sums[i + 1] = search->sums[i] + search->spare[i];
    return best_of(search->sums, count);
}

static void shuffle(double *items, size_t count, uint64_t *state)
{
    for (size_t left = count; left > 1; left--) {
        *state = *state * 6364136223846793005U + 1442695040888963407U;
        size_t other = (size_t)(((*state >> 32) * left) >> 32);
        double item = items[other];
        items[other] = items[left - 1];
        items[left - 1] = item;
    }
}

/* Returns the range with the highest contrast, or an empty one if more than `chance` of the shuffles have one as high.
 */
static struct contrast_range permutation_test(const struct level_search *search, size_t from, size_t to,
                                              range_finder *best_of, double chance)
{
    size_t count = to - from, as_good = 1;
    score_ranks(search->pool, search->values + from, count, search->spare);
    struct contrast_range best = scan(search, count, best_of);
    uint64_t state = hash_pair(count, 0);
    for (int round = 0; round < SHUFFLES; round++) {
        shuffle(search->spare, count, &state);
        as_good += scan(search, count, best_of).contrast >= best.contrast * (1 - 1e-9);
        if ((double)as_good > chance * (SHUFFLES + 1))
            return (struct contrast_range){0};
    }
    return best;
}

static int compare_values(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

static double median_of(double *items, size_t count)
{
    sort_items(items, count, sizeof *items, compare_values);
    return items[(count - 1) / 2] / 2 + items[count / 2] / 2;
}

static struct trend_level measure_level(const struct level_search *search, size_t from, size_t to)
{
    size_t count = to - from;
    double median = median_of(memcpy(search->spare, search->values + from, count * sizeof(double)), count);
    for (size_t i = 0; i < count; i++)
        search->spare[i] = fabs(search->spare[i] - median);
    double spread = median_of(search->spare, count);
    /* A climb within a level is not noise. It shows in that neighbours differ far less than the values do overall. */
    for (size_t i = 1; i < count; i++)
        search->spare[i - 1] = fabs(search->values[from + i] - search->values[from + i - 1]);
    if (count > FEWEST_OF_A_LEVEL)
        spread = fmin(spread, 2 * median_of(search->spare, count - 1));
    return (struct trend_level){from, to, median, SIGMAS_PER_MAD * spread, false};
}

static void propose_cuts(struct level_search *search)
{
    VEC(size_t) ends = {0}; /* a stack of the ends of the ranges that are still to be tested */
    VEC_PUSH(search->pool, ends, search->count);
    for (size_t from = 0; ends.count;) {
        size_t to = VEC_LAST(ends);
        struct contrast_range found = {0};
        if (to - from >= FEWEST_FOR_A_SHIFT) {
            found = permutation_test(search, from, to, best_step, STEP_CHANCE);
            found = found.to ? found : permutation_test(search, from, to, best_bump, BUMP_CHANCE);
        }
        if (found.to) {
            VEC_PUSH(search->pool, ends, from + found.to);
            if (found.from)
                VEC_PUSH(search->pool, ends, from + found.from);
            continue;
        }
        VEC_PUSH(search->pool, search->levels, measure_level(search, from, to));
        from = to;
        ends.count--;
    }
}

/* Removing cuts. Cut N lies between levels N - 1 and N. */

/* Ranks show well that there is a cut, but not where. This moves the cut to where the values lie nearest to their
 * levels. */
static void refine_cut(struct level_search *search, size_t cut)
{
    if (cut == 0 || cut >= search->levels.count)
        return;
    struct trend_level *after = &search->levels.items[cut], *before = after - 1;
    double cost = 0, least = INFINITY, tie = 1e-9 * fabs(after->median - before->median);
    size_t best = after->from;
    for (size_t at = before->from + 1; at < after->to; at++) {
        double value = search->values[at - 1];
        cost += fabs(value - before->median) - fabs(value - after->median);
        if (at == after->from ? cost <= least + tie : cost < least - tie) {
            least = cost;
            best = at;
        }
    }
    if (best == after->from)
        return;
    *before = measure_level(search, before->from, best);
    *after = measure_level(search, best, after->to);
}

/* Returns the correlation of each value's distance from its level with the next one's. */
static double residual_correlation(const struct level_search *search)
{
    VEC_EACH (level, search->levels)
        for (size_t i = level->from; i < level->to; i++)
            search->spare[i] = fmax(-2 * level->scatter, fmin(search->values[i] - level->median, 2 * level->scatter));
    /* Fitting a level removes some of the correlation, which is added back here. */
    double lost = 2 * (double)search->levels.count / (double)search->count;
    return fmax(serial_correlation(search->spare, search->count) + lost, 0);
}

/* Correlated values wander further than shuffled ones. Returns the factor by which that widens standard errors. */
static double autocorrelation_factor(const struct level_search *search)
{
    double correlation = fmin(residual_correlation(search), MOST_CORRELATION);
    return sqrt((1 + correlation) / (1 - correlation));
}

/* Returns the change at a cut in standard errors. The result is below 0 if the change does not count however small the
 * noise is. */
static double strength(const struct level_search *search, size_t cut)
{
    const struct trend_level *after = &search->levels.items[cut], *before = after - 1;
    double counts[] = {(double)(before->to - before->from), (double)(after->to - after->from)};
    double change = fabs(after->median - before->median),
           least = fmax(search->least.share * fabs(before->median), search->least.amount);
    if (change == 0 || change < least)
        return change == 0 ? -2 : change / least - 2;
    if (fmin(counts[0], counts[1]) < FEWEST_OF_A_LEVEL)
        return -1 + change / (change + fabs(before->median) + fabs(after->median));
    double scatter = (counts[0] * before->scatter + counts[1] * after->scatter) / (counts[0] + counts[1]);
    return scatter > 0 ? change / (scatter * sqrt(1 / counts[0] + 1 / counts[1])) : INFINITY;
}

static bool drop_weakest(struct level_search *search)
{
    size_t weakest = 0;
    double least = LEAST_STRENGTH * autocorrelation_factor(search);
    for (size_t cut = 1; cut < search->levels.count; cut++)
        if (strength(search, cut) < least) {
            least = strength(search, cut);
            weakest = cut;
        }
    if (!weakest)
        return false;
    struct trend_level *after = &search->levels.items[weakest];
    after[-1] = measure_level(search, after[-1].from, after->to);
    memmove(after, after + 1, (--search->levels.count - weakest) * sizeof *after);
    refine_cut(search, weakest - 1);
    refine_cut(search, weakest);
    return true;
}

/* Returns the largest jump between neighbours, in the direction of the cut, at the cut or next to it. */
static double jump_at(const struct level_search *search, const struct trend_level *after)
{
    double sign = after->median > after[-1].median ? 1 : -1, jump = 0;
    for (size_t at = after->from - 1; at <= after->from + 1; at++)
        jump = fmax(jump, sign * (search->values[at] - search->values[at - 1]));
    return jump;
}

static void mark_gradual_cuts(struct level_search *search)
{
    if (search->levels.count < 2 || residual_correlation(search) < WANDERING_SIGMAS / sqrt((double)search->count))
        return;
    for (size_t i = 1; i < search->count; i++)
        search->spare[i - 1] = fabs(search->values[i] - search->values[i - 1]);
    double usual_jump = SIGMAS_PER_MAD * median_of(search->spare, search->count - 1);
    for (struct trend_level *level = search->levels.items + 1; level <= &VEC_LAST(search->levels); level++)
        level->is_gradual = jump_at(search, level) <= JUMP_SIGMAS * usual_jump;
}

level_list find_levels(struct pool *pool, const double *values, size_t count, struct least_change least)
{
    if (count == 0)
        return (level_list){0};
    double *room = NEW_ARRAY(pool, double, 2 * count + 1);
    struct level_search search = {pool, values, count, least, .spare = room, .sums = room + count};
    propose_cuts(&search);
    for (size_t cut = 1; cut < search.levels.count; cut++)
        refine_cut(&search, cut);
    while (drop_weakest(&search))
        continue;
    mark_gradual_cuts(&search);
    pool_release(pool, room);
    return search.levels;
}
