#include "processing/analysis/program/graph.h"

/* Beyond these limits, a picture is slow to lay out and too crowded to read. */
enum {
    MAX_NEIGHBOURS = 150, /* nodes, before any is opened */
    MAX_NODES = 500,
    MAX_EDGES = 1500,
    MAX_CENTRE_DEGREE = 40, /* the operands, and the users, that are shown of the centre */
    MAX_DEGREE = 10,        /* any other node with more operands, or more users, shows none of them */
};

struct graph_builder {
    struct pool *pool;
    struct graph graph;
    int32_t *numbers; /* by instruction.index: 1 + the instruction's node, or 0 */
};

bool graph_can_open(const struct instruction *instruction)
{
    return instruction->called.count == 1 &&
           (instruction->op == HLO_FUSION || instruction->op == HLO_CALL || instruction->op == HLO_ASYNC_START);
}

static int32_t node_of(const struct graph_builder *builder, const struct instruction *instruction)
{
    return builder->numbers[instruction->index] - 1;
}

static void add_node(struct graph_builder *builder, const struct instruction *instruction, int32_t inside)
{
    VEC_PUSH(builder->pool, builder->graph.nodes, (struct graph_node){.instruction = instruction, .inside = inside});
    builder->numbers[instruction->index] = (int32_t)builder->graph.nodes.count;
}

static void add_neighbours(struct graph_builder *builder, instruction_list neighbours, size_t most)
{
    for (size_t i = 0; i < MIN(neighbours.count, most); i++) {
        if (node_of(builder, neighbours.items[i]) != NO_NODE)
            continue;
        if (builder->graph.nodes.count < MAX_NEIGHBOURS)
            add_node(builder, neighbours.items[i], NO_NODE);
        else
            builder->graph.is_cut = true;
    }
}

/* A breadth-first search from the centre. It does not pass through a constant or a node with many neighbours, such as a
 * long tuple, because their other neighbours are unrelated to the centre. */
static void add_neighbourhood(struct graph_builder *builder, unsigned distance)
{
    size_t next = 0;
    for (unsigned step = 0; step < distance; step++)
        for (size_t end = builder->graph.nodes.count; next < end; next++) {
            const struct instruction *each = builder->graph.nodes.items[next].instruction;
            if (step == 0 || each->operands.count <= MAX_DEGREE)
                add_neighbours(builder, each->operands, MAX_CENTRE_DEGREE);
            if (step == 0 || (each->users.count <= MAX_DEGREE && each->op != HLO_CONSTANT))
                add_neighbours(builder, each->users, MAX_CENTRE_DEGREE);
        }
}

static void open_nodes(struct graph_builder *builder, const struct map *open)
{
    for (size_t i = 0; i < builder->graph.nodes.count; i++) {
        const struct instruction *caller = builder->graph.nodes.items[i].instruction;
        if (!map_get(open, (uintptr_t)caller) || !graph_can_open(caller))
            continue;
        const struct computation *callee = caller->called.items[0];
        if (builder->graph.nodes.count + callee->instructions.count > MAX_NODES ||
            node_of(builder, callee->root) != NO_NODE) {
            builder->graph.is_cut = true;
            continue;
        }
        builder->graph.nodes.items[i].is_open = true;
        VEC_EACH (instruction, callee->instructions)
            add_node(builder, instruction, (int32_t)i);
    }
}

/* An edge leaves an open node at its root, and enters an open node at the parameter for that operand. */
static void add_edge(struct graph_builder *builder, struct map *seen, int32_t from, int32_t to, size_t operand)
{
    const struct graph_node *nodes = builder->graph.nodes.items;
    while (nodes[from].is_open)
        from = node_of(builder, nodes[from].instruction->called.items[0]->root);
    if (nodes[to].is_open) {
        instruction_list parameters = nodes[to].instruction->called.items[0]->parameters;
        if (operand >= parameters.count)
            return;
        to = node_of(builder, parameters.items[operand]);
    }
    size_t count = builder->graph.edges.count;
    if (count == MAX_EDGES)
        builder->graph.is_cut = true;
    else if (map_number(builder->pool, seen, hash_pair((uint64_t)from, (uint64_t)to)) == count)
        VEC_PUSH(builder->pool, builder->graph.edges, (struct graph_edge){.from = from, .to = to});
}

struct graph graph_around(struct pool *pool, const struct program *program, const struct instruction *centre,
                          unsigned distance, const struct map *open)
{
    struct graph_builder builder = {.pool = pool, .numbers = NEW_ARRAY(pool, int32_t, program->instruction_count)};
    struct map seen = {0};
    add_node(&builder, centre, NO_NODE);
    add_neighbourhood(&builder, distance);
    open_nodes(&builder, open);
    for (size_t i = 0; i < builder.graph.nodes.count; i++) {
        struct graph_node *node = &builder.graph.nodes.items[i];
        for (size_t j = 0; j < node->instruction->operands.count; j++) {
            int32_t from = node_of(&builder, node->instruction->operands.items[j]);
            if (from == NO_NODE)
                node->hidden_operands++;
            else
                add_edge(&builder, &seen, from, (int32_t)i, j);
        }
        VEC_EACH (user, node->instruction->users)
            node->hidden_users += node_of(&builder, *user) == NO_NODE;
    }
    return builder.graph;
}
