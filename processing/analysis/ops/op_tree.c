#include "processing/analysis/ops/op_tree.h"

#include "processing/base/sort.h"

enum { MAX_SCOPE_DEPTH = 32 };

struct op_tree_builder {
    struct pool *pool;
    enum tree_order order;
    uint64_t scope_id; /* of the total that is being added, in a tree by scope */
    struct map by_path;
    VEC(struct op_node *) nodes;
};

enum node_type { NODE_ROOT, NODE_PROGRAM, NODE_CATEGORY, NODE_FILE, NODE_LINE, NODE_SCOPE, NODE_OP, NODE_OTHERS };

static const char *const node_type_names[] = {"root", "program", "category", "file", "line", "scope", "op", "others"};

static struct op_node *new_node(struct op_tree_builder *tree, struct str name, enum node_type type)
{
    struct op_node *node = NEW(tree->pool, struct op_node);
    *node = (struct op_node){.name = text_copy(tree->pool, name),
                             .type = node_type_names[type],
                             .flops = NAN,
                             .bytes = NAN,
                             .rating = RATING_EMPTY};
    VEC_PUSH(tree->pool, tree->nodes, node);
    return node;
}

static void add_total(struct op_node *node, const struct site_total *total)
{
    node->self_ps += total->self_ps;
    for (int activity = 0; activity < ACTIVITY_COUNT; activity++)
        node->activity_ps[activity] += total->activity_ps[activity];
    pass_times_add(&node->passes, total);
    node->count += total->count;
    const struct cost *cost = total->site->cost;
    double runs = node->is_op && cost->phase == ASYNC_START ? total->whole_runs : site_total_summed_runs(total);
    add_known(&node->flops, cost->flops * runs);
    add_known(&node->bytes, cost->bytes * runs);
    rating_add_total(&node->rating, total);
    if (!node->costliest || total->self_ps > node->costliest->self_ps)
        node->costliest = total;
}

/* Adds a total to the child of `parent` with this name, which is made if need be, and returns the child. */
static struct op_node *descend(struct op_tree_builder *tree, struct op_node *parent, struct str name,
                               enum node_type type, const struct site_total *total)
{
    bool is_op = type == NODE_OP;
    uint64_t seed = hash_pair(parent->id, is_op ? hash_text(total->site->program_id, 0) : 0);
    uint64_t id = hash_bytes(name.data, name.size, seed);
    if (is_op && tree->order == TREE_BY_SCOPE) /* scopes that differ only below MAX_SCOPE_DEPTH share a node */
        id = hash_pair(id, tree->scope_id);
    struct map_slot *slot = map_claim(tree->pool, &tree->by_path, id);
    if (!slot->pointer) {
        struct op_node *child = new_node(tree, name, type);
        child->id = id;
        child->is_op = is_op;
        child->parent = parent;
        VEC_PUSH(tree->pool, parent->children, child);
        slot->pointer = child;
    }
    add_total(slot->pointer, total);
    if (is_op) {
        parent->direct_ps += total->self_ps;
        ((struct op_node *)slot->pointer)->direct_ps += total->self_ps;
    }
    return slot->pointer;
}

static struct op_node *descend_groups(struct op_tree_builder *tree, struct op_node *node,
                                      const struct site_total *total)
{
    const struct op_site *site = total->site;
    if (tree->order == TREE_BY_PROGRAM) {
        node = descend(tree, node, str_of(site_program_name(tree->pool, site)), NODE_PROGRAM, total);
        return descend(tree, node, str_of(site_group_name(tree->pool, site, GROUP_CATEGORY)), NODE_CATEGORY, total);
    }
    if (tree->order == TREE_BY_SOURCE) {
        const char *colon = strrchr(site->source, ':');
        if (!colon)
            return descend(tree, node, str_of(site_group_name(tree->pool, site, GROUP_SOURCE)), NODE_FILE, total);
        node = descend(tree, node, str_between(site->source, colon), NODE_FILE, total);
        const char *slash = strrchr(site->source, '/');
        return descend(tree, node, str_of(slash ? slash + 1 : site->source), NODE_LINE, total);
    }
    const char *rest = site_group_name(tree->pool, site, GROUP_SCOPE);
    tree->scope_id = op_group_id(GROUP_SCOPE, rest);
    struct str name;
    for (int depth = 0; depth < MAX_SCOPE_DEPTH && (name = scope_take_name(&rest)).size; depth++)
        node = descend(tree, node, name, NODE_SCOPE, total);
    return node;
}

static int compare_nodes(const void *a, const void *b)
{
    const struct op_node *x = *(const struct op_node *const *)a, *y = *(const struct op_node *const *)b;
    return x->self_ps != y->self_ps ? COMPARE(y->self_ps, x->self_ps) : COMPARE(x->costliest, y->costliest);
}

/* Sums the ops beyond the costliest `most` into one node under each of their parents. */
static void fold_ops(struct op_tree_builder *tree, site_totals totals, struct op_node *const *leaves, size_t most)
{
    VEC(struct op_node *) ops = {0};
    VEC_EACH (node, tree->nodes)
        if ((*node)->is_op)
            VEC_PUSH(tree->pool, ops, *node);
    if (ops.count <= most)
        return;
    VEC_SORT(ops, compare_nodes);
    for (size_t i = most; i < ops.count; i++) {
        struct op_node *parent = ops.items[i]->parent;
        if (!parent->others)
            parent->others = new_node(tree, str_of(""), NODE_OTHERS);
        parent->others->folded_ops++;
        ops.items[i]->is_folded = true;
    }
    for (size_t i = 0; i < totals.count; i++)
        if (leaves[i]->is_folded)
            add_total(leaves[i]->parent->others, &totals.items[i]);
    VEC_EACH (each, tree->nodes) {
        struct op_node *node = *each;
        if (!node->others)
            continue;
        size_t kept = 0, count = node->others->folded_ops;
        VEC_EACH (child, node->children)
            if (!(*child)->is_folded)
                node->children.items[kept++] = *child;
        node->children.items[kept] = node->others;
        node->children.count = kept + 1;
        node->others->id = hash_pair(node->id, 1);
        node->others->direct_ps = node->others->self_ps;
        node->others->name = text_format(tree->pool, "(%zu smaller op%s)", count, count == 1 ? "" : "s");
    }
}

const struct op_node *op_tree_build(struct pool *pool, site_totals totals, enum tree_order order, size_t most_ops)
{
    struct op_tree_builder tree = {.pool = pool, .order = order};
    map_reserve(pool, &tree.by_path, totals.count);
    struct op_node *root = new_node(&tree, str_of("All ops"), NODE_ROOT);
    root->id = hash_text(root->name, 0);
    struct op_node **leaves = NEW_ARRAY(pool, struct op_node *, totals.count);
    VEC_EACH (total, totals) {
        add_total(root, total);
        leaves[total - totals.items] =
            descend(&tree, descend_groups(&tree, root, total), str_of(total->site->name), NODE_OP, total);
    }
    fold_ops(&tree, totals, leaves, most_ops);
    VEC_EACH (node, tree.nodes) {
        VEC_SORT((*node)->children, compare_nodes);
        pass_times_finish(&(*node)->passes, (*node)->self_ps);
    }
    return root;
}

const char *op_node_within(struct pool *pool, const struct op_node *node, enum tree_order order)
{
    static const enum op_group groups[] = {GROUP_CATEGORY, GROUP_SCOPE, GROUP_SOURCE}; /* by order */
    const struct op_site *site = node->costliest->site;
    const char *group = row_id_text(pool, site_group_id(pool, site, groups[order]));
    if (order != TREE_BY_PROGRAM || node->is_op) /* an op's id implies its program */
        return group;
    return text_format(pool, "%s,%s", row_id_text(pool, site_group_id(pool, site, GROUP_MODULE)), group);
}

instruction_list fused_instructions(struct pool *pool, const struct site_total *total)
{
    instruction_list parts = {0};
    const struct instruction *instruction = site_instruction(total->member->host, total->site);
    if (instruction && instruction->op == HLO_FUSION && instruction->called.count)
        VEC_EACH (part, instruction->called.items[0]->instructions)
            if (part->op != HLO_PARAMETER)
                VEC_PUSH(pool, parts, part);
    return parts;
}
