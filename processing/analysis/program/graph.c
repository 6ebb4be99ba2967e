#include "processing/analysis/program/graph.h"

/* Past these, a picture is slow to lay out and too crowded to read. */
enum { MOST_NEAR = 150, MOST_NODES = 500, MOST_EDGES = 1500, CENTRE_FAN = 40, FAN = 10 };

struct builder {
    struct pool *pool;
    struct graph graph;
    int32_t *numbers; /* by instruction.index: 1 + its node, or 0 */
};

bool graph_can_open(const struct instruction *instruction)
{
    const char *opcode = instruction->opcode;
    return instruction->called.count == 1 &&
           (text_is(opcode, "fusion") || text_is(opcode, "call") || text_is(opcode, "async-start"));
}

static int32_t node_of(const struct builder *builder, const struct instruction *instruction)
{
    return builder->numbers[instruction->index] - 1;
}

static void add_node(struct builder *builder, const struct instruction *instruction, int32_t inside)
{
    VEC_PUSH(builder->pool, builder->graph.nodes, (struct graph_node){.instruction = instruction, .inside = inside});
    builder->numbers[instruction->index] = (int32_t)builder->graph.nodes.count;
}

static void add_neighbours(struct builder *builder, instruction_list neighbours, size_t most)
{
    for (size_t i = 0; i < MIN(neighbours.count, most); i++) {
        if (node_of(builder, neighbours.items[i]) != NO_NODE)
            continue;
        if (builder->graph.nodes.count < MOST_NEAR)
            add_node(builder, neighbours.items[i], NO_NODE);
        else
            builder->graph.is_cut = true;
    }
}

/* A constant's other users, and the other members of a long tuple, have nothing to do with the centre. */
static void spread(struct builder *builder, unsigned distance)
{
    size_t next = 0;
    for (unsigned step = 0; step < distance; step++)
        for (size_t end = builder->graph.nodes.count; next < end; next++) {
            const struct instruction *each = builder->graph.nodes.items[next].instruction;
            if (step == 0 || each->operands.count <= FAN)
                add_neighbours(builder, each->operands, CENTRE_FAN);
            if (step == 0 || (each->users.count <= FAN && !text_is(each->opcode, "constant")))
                add_neighbours(builder, each->users, CENTRE_FAN);
        }
}

static void open_nodes(struct builder *builder, const struct map *open)
{
    for (size_t i = 0; i < builder->graph.nodes.count; i++) {
        const struct instruction *caller = builder->graph.nodes.items[i].instruction;
        if (!map_get(open, (uintptr_t)caller) || !graph_can_open(caller))
            continue;
        const struct computation *callee = caller->called.items[0];
        if (builder->graph.nodes.count + callee->instructions.count > MOST_NODES ||
            node_of(builder, callee->root) != NO_NODE) {
            builder->graph.is_cut = true;
            continue;
        }
        builder->graph.nodes.items[i].is_open = true;
        VEC_EACH (instruction, callee->instructions)
            add_node(builder, instruction, (int32_t)i);
    }
}

/* An edge leaves an open node at its root, and enters it at the parameter for that operand. */
static void add_edge(struct builder *builder, struct map *seen, int32_t from, int32_t to, size_t operand)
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
    if (count == MOST_EDGES)
        builder->graph.is_cut = true;
    else if (map_number(builder->pool, seen, hash_pair((uint64_t)from, (uint64_t)to)) == count)
        VEC_PUSH(builder->pool, builder->graph.edges, (struct graph_edge){.from = from, .to = to});
}

struct graph graph_around(struct pool *pool, const struct program *program, const struct instruction *centre,
                          unsigned distance, const struct map *open)
{
    struct builder builder = {.pool = pool, .numbers = NEW_ARRAY(pool, int32_t, program->instruction_count)};
    struct map seen = {0};
    add_node(&builder, centre, NO_NODE);
    spread(&builder, distance);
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
