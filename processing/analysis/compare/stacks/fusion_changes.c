#include "processing/analysis/compare/stacks/fusion_changes.h"

#include "processing/base/sort.h"

enum { LISTED_FUSIONS = 3, NAME_BYTES = 60 };

/* A smaller difference in a count comes from the edges of the capture, or from work that only some steps do. */
#define LEAST_COUNT_CHANGE 0.5

static const char *const side_names[2] = {"baseline", "run"};

/* One run's half of a pair of ops. */
struct paired_op {
    const struct item_change *row;
    struct op_contents contents;
    double count, time_ns;
};

typedef VEC(struct paired_op) paired_ops;

struct operation_totals {
    const char *name;
    double counts[2], times_ns[2]; /* where it runs alone */
    paired_ops fusions[2];
};

struct operation_table {
    struct pool *pool;
    struct map numbers;
    VEC(struct operation_totals) operations;
    paired_ops opaque[2];
    bool names_contents[2]; /* the run has a new fusion whose contents its compiler names */
    struct map kind_numbers;
    VEC(double) surpluses; /* by kind of op and contents: how many more runs the run has than the baseline */
};

static struct paired_op paired_op_of(const struct item_change *row, size_t side)
{
    return side ? (struct paired_op){row, row->contents, row->count, row->time_ns}
                : (struct paired_op){row, row->baseline_contents, row->baseline_count, row->baseline_ns};
}

static double *surplus_of(struct operation_table *table, struct paired_op op)
{
    uint64_t key = hash_text(op.contents.operations, hash_text(op.row->kind, op.contents.packing));
    size_t number = map_number(table->pool, &table->kind_numbers, key);
    if (number == table->surpluses.count)
        VEC_PUSH(table->pool, table->surpluses, 0);
    return &table->surpluses.items[number];
}

static void add_op(struct operation_table *table, size_t side, struct paired_op op)
{
    enum op_packing packing = op.contents.packing;
    /* A fusion that the other run has as often, under another scope or shape, explains no difference. */
    if (packing == PACKING_NONE ||
        (packing != PACKING_ALONE && (side ? 1 : -1) * *surplus_of(table, op) < LEAST_COUNT_CHANGE))
        return;
    if (packing == PACKING_OPAQUE)
        VEC_PUSH(table->pool, table->opaque[side], op);
    table->names_contents[side] |= packing == PACKING_FUSED;
    const char *list = op.contents.operations;
    for (struct str name; (name = operations_take(&list)).size;) {
        size_t number = map_number(table->pool, &table->numbers, hash_bytes(name.data, name.size, 0));
        if (number == table->operations.count)
            VEC_PUSH(table->pool, table->operations, (struct operation_totals){.name = text_copy(table->pool, name)});
        struct operation_totals *totals = &table->operations.items[number];
        if (packing != PACKING_ALONE) {
            VEC_PUSH(table->pool, totals->fusions[side], op);
        } else {
            totals->counts[side] += op.count;
            totals->times_ns[side] += op.time_ns;
        }
    }
}

static bool is_fused_alike(const struct item_change *row)
{
    return row->contents.packing == row->baseline_contents.packing &&
           text_is(row->contents.operations, row->baseline_contents.operations) &&
           fabs(row->count - row->baseline_count) < LEAST_COUNT_CHANGE;
}

static int compare_paired_ops(const void *a, const void *b)
{
    const struct paired_op *x = a, *y = b;
    return x->time_ns != y->time_ns ? COMPARE(y->time_ns, x->time_ns) : COMPARE(x->row->order, y->row->order);
}

static const char *list_kinds(struct pool *pool, paired_ops ops)
{
    struct buffer text = {.pool = pool};
    struct map kinds = {0};
    VEC_EACH (op, ops) {
        size_t known = kinds.count;
        if (map_number(pool, &kinds, hash_text(op->row->kind, 0)) == known && known < LISTED_FUSIONS)
            buffer_add_format(&text, "%s%s", known ? "; " : "", text_shorten(pool, op->row->kind, NAME_BYTES));
    }
    if (kinds.count > LISTED_FUSIONS)
        buffer_add_format(&text, " and %zu more", kinds.count - LISTED_FUSIONS);
    return buffer_text(&text);
}

static void add_operation(const struct operation_table *table, const struct operation_totals *totals,
                          fusion_changes *changes)
{
    size_t side = totals->counts[1] < totals->counts[0];
    paired_ops holders = totals->fusions[side];
    /* An operation that compiled code has replaced is most likely inside that code. */
    bool is_inferred = !holders.count && totals->counts[side] == 0 && !table->names_contents[side] &&
                       !table->opaque[!side].count && !operation_is_library_call(str_of(totals->name));
    holders = is_inferred ? table->opaque[side] : holders;
    if (!holders.count || totals->counts[!side] - totals->counts[side] < LEAST_COUNT_CHANGE)
        return;
    VEC_SORT(holders, compare_paired_ops);
    VEC_PUSH(table->pool, *changes,
             (struct fusion_change){.name = totals->name,
                                    .scope = "",
                                    .fused_in = side_names[side],
                                    .evidence = is_inferred ? "absence" : "contents",
                                    .fusions = list_kinds(table->pool, holders),
                                    .row_id = holders.items[0].row->id,
                                    .counts = {totals->counts[0], totals->counts[1]},
                                    .times_ns = {totals->times_ns[0], totals->times_ns[1]}});
}

/* One library does in one kernel what another does in several, as when a bias is added after a product. */
static void add_if_kernels_differ(struct pool *pool, const struct item_change *row, fusion_changes *changes)
{
    double before = row->baseline_kernels_per_run, after = row->kernels_per_run;
    if (before >= 1 && after >= 1 && fabs(after - before) >= LEAST_COUNT_CHANGE)
        VEC_PUSH(pool, *changes,
                 (struct fusion_change){.name = row->kind,
                                        .scope = row->scope,
                                        .fused_in = side_names[after < before],
                                        .evidence = "kernels",
                                        .fusions = "",
                                        .row_id = row->id,
                                        .counts = {before * row->baseline_count, after * row->count},
                                        .times_ns = {row->baseline_ns, row->time_ns}});
}

static int compare_fusion_changes(const void *a, const void *b)
{
    const struct fusion_change *x = a, *y = b;
    double x_ns = fmax(x->times_ns[0], x->times_ns[1]), y_ns = fmax(y->times_ns[0], y->times_ns[1]);
    int order = x_ns != y_ns ? COMPARE(y_ns, x_ns) : strcmp(x->name, y->name);
    return order ? order : COMPARE(x->row_id, y->row_id);
}

fusion_changes fusion_changes_find(struct pool *pool, item_changes ops)
{
    struct operation_table table = {.pool = pool};
    fusion_changes changes = {0};
    VEC_EACH (row, ops) {
        add_if_kernels_differ(pool, row, &changes);
        for (size_t side = 0; side < 2 && !is_fused_alike(row); side++)
            *surplus_of(&table, paired_op_of(row, side)) += side ? row->count : -row->baseline_count;
    }
    VEC_EACH (row, ops)
        for (size_t side = 0; side < 2 && !is_fused_alike(row); side++)
            add_op(&table, side, paired_op_of(row, side));
    VEC_EACH (totals, table.operations)
        add_operation(&table, totals, &changes);
    VEC_SORT(changes, compare_fusion_changes);
    return changes;
}
