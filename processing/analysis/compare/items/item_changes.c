#include "processing/analysis/compare/items/item_changes.h"

#include "processing/base/sort.h"
#include "processing/semantics/kernel/short_names.h"

#define FALSE_DISCOVERY_SHARE 0.05

struct item_match {
    uint64_t key;
    struct work_item sides[2]; /* the baseline's and the run's */
    bool has_shapes[2];        /* the items of a side differ in shape */
    size_t counts[2];          /* of the items that were summed into each side */
    double costliest_ns[2];
};

static void add_to_side(struct item_match *match, size_t side, const struct work_item *item)
{
    struct work_item *sum = &match->sides[side], before = *sum;
    match->has_shapes[side] |= match->counts[side] && !text_is(before.shape, item->shape);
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
    double kernels = before.count * before.kernels_per_run + item->count * item->kernels_per_run;
    sum->kernels_per_run = sum->count > 0 ? kernels / sum->count : 0;
}

static const char *shape_of(struct pool *pool, const struct item_match *match, size_t side)
{
    size_t count = match->counts[side];
    const char *shape = count ? match->sides[side].shape : "";
    return match->has_shapes[side] ? text_format(pool, "%s and %zu more", shape, count - 1) : shape;
}

static struct item_change describe_match(struct pool *pool, const struct item_match *match, uint32_t order)
{
    static const struct work_item absent = {
        .name = "", .program_id = "", .scope = "", .time = {0, 0, 1}, .contents.operations = ""};
    const struct work_item *before = match->counts[0] ? &match->sides[0] : &absent;
    const struct work_item *after = match->counts[1] ? &match->sides[1] : &absent,
                           *either = match->counts[1] ? after : before;
    struct change change = change_between(before->time, after->time);
    bool is_same = change.difference == 0 || fabs(change.share) < 1e-9;
    return (struct item_change){.id = match->key,
                                .op_id = after->op_id,
                                .baseline_op_id = before->op_id,
                                .status = !match->counts[0]       ? "came"
                                          : !match->counts[1]     ? "went"
                                          : is_same               ? "same"
                                          : change.difference > 0 ? "rose"
                                                                  : "fell",
                                .name = either->name,
                                .program_id = either->program_id,
                                .baseline_name = before->name,
                                .baseline_program_id = before->program_id,
                                .scope = *either->scope || !match->counts[0] ? either->scope : before->scope,
                                .kind = either->kind,
                                .shape = shape_of(pool, match, 1),
                                .baseline_shape = shape_of(pool, match, 0),
                                .activity = either->activity,
                                .time_ns = after->time.mean,
                                .baseline_ns = before->time.mean,
                                .count = after->count,
                                .baseline_count = before->count,
                                .kernels_per_run = after->kernels_per_run,
                                .baseline_kernels_per_run = before->kernels_per_run,
                                .contents = after->contents,
                                .baseline_contents = before->contents,
                                .change = change,
                                .order = order};
}

static int compare_changes(const void *a, const void *b)
{
    const struct item_change *x = a, *y = b;
    double first = fabs(x->change.difference), second = fabs(y->change.difference);
    return first != second ? COMPARE(second, first) : COMPARE(x->order, y->order);
}

static int compare_chances(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

static bool is_tested(const struct item_change *row)
{
    return row->time_ns > 0 && row->baseline_ns > 0 && !isnan(row->change.chance);
}

/* Of many unchanged rows, one in twenty has an interval without 0. The method of Benjamini and Hochberg keeps the rows
 * that rose or fell by chance to a twentieth of those that are said to have changed. */
static void discard_chance_changes(struct pool *scratch, item_changes changes)
{
    VEC(double) chances = {0};
    VEC_EACH (row, changes)
        if (is_tested(row))
            VEC_PUSH(scratch, chances, row->change.chance);
    VEC_SORT(chances, compare_chances);
    double most = -1;
    for (size_t i = 0; i < chances.count; i++)
        if (chances.items[i] <= FALSE_DISCOVERY_SHARE * (double)(i + 1) / (double)chances.count)
            most = chances.items[i];
    VEC_EACH (row, changes)
        if (is_tested(row) && row->change.chance > most)
            row->status = "same";
}

/* The ways to pair items, in the order in which they are tried. */
enum pairing { PAIR_EXACTLY, PAIR_ANY_SHAPE, PAIR_ANY_SCOPE, PAIRING_COUNT };

static uint64_t pairing_key(const struct work_item *item, enum pairing pairing)
{
    if (pairing == PAIR_ANY_SCOPE && item->is_operator)
        return hash_text(item->shape, hash_text(item->kind, PAIR_ANY_SCOPE));
    return pairing == PAIR_ANY_SHAPE ? item->family : item->key;
}

/* Returns the key under which both runs have the item, by the first `count` pairings, or else 0. Each map holds a bit
 * for each run that has a key. */
static uint64_t paired_key(const struct map *sides_by_key, size_t count, const struct work_item *item)
{
    enum { BOTH = 3 };
    for (enum pairing pairing = 0; pairing < count; pairing++)
        if (map_get(&sides_by_key[pairing], pairing_key(item, pairing)) == BOTH)
            return pairing_key(item, pairing);
    return 0;
}

item_changes compare_items(struct pool *pool, work_item_list baseline, work_item_list items)
{
    struct pool *scratch = pool_new(pool);
    const work_item_list sides[] = {baseline, items};
    struct map sides_by_key[PAIRING_COUNT] = {0}, numbers = {0};
    VEC(struct item_match) matches = {0};
    map_reserve(scratch, &sides_by_key[PAIR_EXACTLY], items.count);
    map_reserve(scratch, &numbers, items.count);
    VEC_RESERVE(scratch, matches, items.count);
    for (enum pairing pairing = 0; pairing < PAIRING_COUNT; pairing++)
        for (size_t side = 0; side < 2; side++)
            VEC_EACH (item, sides[side])
                if (!paired_key(sides_by_key, pairing, item))
                    map_claim(scratch, &sides_by_key[pairing], pairing_key(item, pairing))->value |= 1U << side;
    for (size_t side = 0; side < 2; side++)
        VEC_EACH (item, sides[side]) {
            uint64_t key = paired_key(sides_by_key, PAIRING_COUNT, item);
            size_t number = map_number(scratch, &numbers, key ? key : item->key);
            if (number >= matches.count)
                VEC_PUSH(scratch, matches, (struct item_match){.key = key ? key : item->key});
            add_to_side(&matches.items[number], side, item);
        }
    item_changes changes = {0};
    VEC_RESERVE(pool, changes, matches.count);
    for (uint32_t i = 0; i < matches.count; i++)
        VEC_PUSH(pool, changes, describe_match(pool, &matches.items[i], i));
    discard_chance_changes(scratch, changes);
    VEC_SORT(changes, compare_changes);
    VEC_ASSIGN_SHORT_NAMES(pool, changes, kind);
    pool_free(scratch);
    return changes;
}

void item_changes_allow_for_early_work(item_changes changes, double baseline_early_ns, double early_ns)
{
    if (baseline_early_ns == 0 && early_ns == 0)
        return;
    VEC_EACH (row, changes)
        if (row->change.difference <= baseline_early_ns && -row->change.difference <= early_ns)
            row->status = "unknown";
}
