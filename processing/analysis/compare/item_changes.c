#include "processing/analysis/compare/item_changes.h"

#include "processing/base/sort.h"

struct item_match {
    struct work_item sides[2]; /* the baseline's and the run's */
    size_t counts[2];          /* of the items that were summed into each side */
    double costliest_ns[2];
};

static void add_to_side(struct item_match *match, size_t side, const struct work_item *item)
{
    struct work_item *sum = &match->sides[side], before = *sum;
    if (match->counts[side]++ == 0 || item->time.mean > match->costliest_ns[side]) {
        *sum = *item;
        match->costliest_ns[side] = item->time.mean;
    }
    if (match->counts[side] == 1)
        return;
    /* The items' times may rise and fall together, so their errors are added and not combined in quadrature. */
    sum->time = (struct estimate){before.time.mean + item->time.mean, before.time.error + item->time.error,
                                  fmin(before.time.freedom, item->time.freedom)};
    sum->count = before.count + item->count;
}

static const char *shape_of(struct pool *pool, const struct item_match *match, size_t side)
{
    size_t count = match->counts[side];
    const char *shape = count ? match->sides[side].shape : "";
    return count > 1 ? text_format(pool, "%s and %zu more", shape, count - 1) : shape;
}

static struct item_change describe_match(struct pool *pool, const struct item_match *match, uint32_t order)
{
    static const struct work_item absent = {.name = "", .program_id = "", .time = {0, 0, 1}};
    const struct work_item *before = match->counts[0] ? &match->sides[0] : &absent;
    const struct work_item *after = match->counts[1] ? &match->sides[1] : &absent,
                           *either = match->counts[1] ? after : before;
    struct change change = change_between(before->time, after->time);
    bool is_same = (change.low <= 0 && change.high >= 0) || fabs(change.share) < 1e-9;
    return (struct item_change){.status = !match->counts[0]       ? "came"
                                          : !match->counts[1]     ? "went"
                                          : is_same               ? "same"
                                          : change.difference > 0 ? "rose"
                                                                  : "fell",
                                .name = either->name,
                                .program_id = either->program_id,
                                .baseline_name = before->name,
                                .baseline_program_id = before->program_id,
                                .scope = either->scope,
                                .kind = either->kind,
                                .shape = shape_of(pool, match, 1),
                                .baseline_shape = shape_of(pool, match, 0),
                                .activity = either->activity,
                                .time_ns = after->time.mean,
                                .baseline_ns = before->time.mean,
                                .count = after->count,
                                .baseline_count = before->count,
                                .change = change,
                                .order = order};
}

static int compare_changes(const void *a, const void *b)
{
    const struct item_change *x = a, *y = b;
    double first = fabs(x->change.difference), second = fabs(y->change.difference);
    return first != second ? COMPARE(second, first) : COMPARE(x->order, y->order);
}

item_changes compare_items(struct pool *pool, work_item_list baseline, work_item_list items)
{
    enum { BOTH = 3 };
    struct pool *scratch = pool_new(pool);
    const work_item_list sides[] = {baseline, items};
    struct map by_key = {0}, by_family = {0}, numbers = {0};
    VEC(struct item_match) matches = {0};
    map_reserve(scratch, &by_key, items.count);
    map_reserve(scratch, &numbers, items.count);
    VEC_RESERVE(scratch, matches, items.count);
    for (size_t side = 0; side < 2; side++)
        VEC_EACH (item, sides[side])
            map_claim(scratch, &by_key, item->key)->value |= 1U << side;
    for (size_t side = 0; side < 2; side++)
        VEC_EACH (item, sides[side])
            if (map_get(&by_key, item->key) != BOTH)
                map_claim(scratch, &by_family, item->family)->value |= 1U << side;
    for (size_t side = 0; side < 2; side++)
        VEC_EACH (item, sides[side]) {
            bool is_reshaped = map_get(&by_key, item->key) != BOTH && map_get(&by_family, item->family) == BOTH;
            size_t number = map_number(scratch, &numbers, is_reshaped ? item->family : item->key);
            if (number >= matches.count)
                VEC_PUSH(scratch, matches, (struct item_match){0});
            add_to_side(&matches.items[number], side, item);
        }
    item_changes changes = {0};
    VEC_RESERVE(pool, changes, matches.count);
    for (uint32_t i = 0; i < matches.count; i++)
        VEC_PUSH(pool, changes, describe_match(pool, &matches.items[i], i));
    VEC_SORT(changes, compare_changes);
    pool_free(scratch);
    return changes;
}
