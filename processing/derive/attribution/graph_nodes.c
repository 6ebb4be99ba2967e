#include "processing/derive/attribution/graph_nodes.h"

#include <stdlib.h>

#include "processing/base/sort.h"

enum { MAX_CALL_DEPTH = 64 };

/* How an instruction shows in the capture. */
enum { NAMES_GRAPH_KERNEL = 1, RUNS_OUTSIDE_GRAPHS = 2 };

struct kernel_node {
    const instruction_list *fusions; /* those that may share the node's kernel, in the order of the schedule */
    const struct label *label;
    uint64_t group;    /* equal for the nodes that run one kernel on one device */
    uint64_t graph_id; /* 0 if unknown */
    uint64_t position; /* the node's id, or how often the launch has run the kernel before */
    uint32_t number;   /* in the order in which the nodes were found */
};

struct node_matcher {
    struct attribution_builder *builder;
    struct map sightings;  /* by instruction: the bits above */
    struct map indexed;    /* the pairs of a scope and a computation that `by_content` covers */
    struct map by_content; /* an instruction_list, by scope and hash_fusion() */
    struct map by_kernel;  /* an instruction_list, by scope and the instruction that names the kernel */
    struct map positions, node_numbers;
    VEC(struct kernel_node) nodes;
};

/* Hashes what a fusion computes, without its names. */
static uint64_t hash_fusion(const struct instruction *fusion)
{
    uint64_t hash = hash_text(fusion->detail, 0);
    const struct computation *body = fusion->called.items[0];
    VEC_EACH (part, body->instructions) {
        hash = hash_text(part->literal, hash_text(part->shape->text, hash_text(part->opcode, hash)));
        hash = part->called.count ? hash : hash_text(part->attributes, hash);
        VEC_EACH (operand, part->operands)
            hash = hash_pair(hash, part->index - (*operand)->index);
    }
    return hash;
}

static bool is_fusion(const struct instruction *instruction)
{
    return instruction->op == HLO_FUSION && instruction->called.count;
}

static instruction_list *list_at(struct pool *pool, struct map *lists, uint64_t key)
{
    struct map_slot *slot = map_claim(pool, lists, key);
    if (!slot->pointer)
        slot->pointer = NEW(pool, instruction_list);
    return slot->pointer;
}

static void index_fusions(struct node_matcher *matcher, const struct computation *scope,
                          const struct computation *computation, int depth)
{
    struct pool *scratch = matcher->builder->scratch;
    if (depth > MAX_CALL_DEPTH ||
        map_claim(scratch, &matcher->indexed, hash_pair((uintptr_t)scope, (uintptr_t)computation))->value++)
        return;
    VEC_EACH (each, computation->sequence) {
        if (!is_fusion(*each)) {
            VEC_EACH (called, (*each)->called)
                index_fusions(matcher, scope, *called, depth + 1);
        } else if (!(map_get(&matcher->sightings, (uintptr_t)*each) & RUNS_OUTSIDE_GRAPHS)) {
            instruction_list *alike =
                list_at(scratch, &matcher->by_content, hash_pair((uintptr_t)scope, hash_fusion(*each)));
            VEC_PUSH(scratch, *alike, *each);
        }
    }
}

/* Older programs hold each command buffer as a computation, which narrows the search. Returns NULL if the kernel is not
 * a fusion's. */
static const instruction_list *find_fusions(struct node_matcher *matcher, const struct op_site *site)
{
    struct pool *scratch = matcher->builder->scratch;
    const struct program *program = host_program(matcher->builder->host, site->program_id, site->module);
    const struct instruction *first = program_instruction(program, site->name);
    if (!first || !is_fusion(first))
        return NULL;
    const struct instruction *buffer = program_instruction(program, site->label->facts[FACT_HLO_OP]);
    const struct computation *scope = buffer && buffer->called.count ? buffer->called.items[0] : program->entry;
    instruction_list *fusions = list_at(scratch, &matcher->by_kernel, hash_pair((uintptr_t)scope, (uintptr_t)first));
    if (fusions->count)
        return fusions;
    index_fusions(matcher, scope, scope, 0);
    const instruction_list *alike =
        list_at(scratch, &matcher->by_content, hash_pair((uintptr_t)scope, hash_fusion(first)));
    VEC_EACH (each, *alike)
        if (*each == first || !map_get(&matcher->sightings, (uintptr_t)*each))
            VEC_PUSH(scratch, *fusions, *each);
    return fusions;
}

/* Returns 1 + the number of the event's node, or 0 if nothing identifies the node. */
static uint32_t find_node(struct node_matcher *matcher, struct event event, const instruction_list *fusions)
{
    struct pool *scratch = matcher->builder->scratch;
    const struct track *track = event.ref.track;
    const char *const *facts = event.label->facts;
    bool has_id = *facts[FACT_GRAPH_NODE];
    if (!has_id && !event_tag(event))
        return 0;
    /* Positions on different streams cannot be compared. */
    uint64_t group = hash_pair((uintptr_t)fusions, has_id ? (uintptr_t)track->process : (uintptr_t)track);
    uint64_t position = has_id ? strtoull(facts[FACT_GRAPH_NODE], NULL, 10)
                               : map_claim(scratch, &matcher->positions, hash_pair(group, event_tag(event)))->value++;
    uint64_t graph = hash_text(facts[FACT_GRAPH], hash_text(facts[FACT_HLO_OP], group));
    uint32_t number = (uint32_t)map_number(scratch, &matcher->node_numbers, hash_pair(graph, position));
    if (number == matcher->nodes.count)
        VEC_PUSH(
            scratch, matcher->nodes,
            (struct kernel_node){fusions, event.label, group, strtoull(facts[FACT_GRAPH], NULL, 10), position, number});
    return number + 1;
}

static int compare_graphs(const struct kernel_node *x, const struct kernel_node *y)
{
    if (x->group != y->group)
        return COMPARE(x->group, y->group);
    int order = text_compare_natural(x->label->facts[FACT_HLO_OP], y->label->facts[FACT_HLO_OP]);
    return order ? order : COMPARE(x->graph_id, y->graph_id);
}

static int compare_nodes(const void *a, const void *b)
{
    const struct kernel_node *x = a, *y = b;
    int order = compare_graphs(x, y);
    return order ? order : COMPARE(x->position, y->position);
}

/* Returns each node's fusion, or NULL, by the node's number. The fusions of a kernel may lie in one graph, which may
 * have been built several times, or be spread over all the program's graphs. */
static const struct instruction **pair_nodes(struct node_matcher *matcher)
{
    const struct instruction **paired =
        NEW_ARRAY(matcher->builder->scratch, const struct instruction *, matcher->nodes.count);
    VEC_SORT(matcher->nodes, compare_nodes);
    const struct kernel_node *nodes = matcher->nodes.items;
    for (int by_graph = 0; by_graph < 2; by_graph++)
        for (size_t from = 0, to = 0; from < matcher->nodes.count; from = to) {
            while (to < matcher->nodes.count && nodes[to].group == nodes[from].group &&
                   (!by_graph || compare_graphs(&nodes[from], &nodes[to]) == 0))
                to++;
            for (size_t i = from; i < to && to - from == nodes[from].fusions->count; i++)
                paired[nodes[i].number] = nodes[i].fusions->items[i - from];
        }
    return paired;
}

/* Returns 1 + the number of the site. */
static uint32_t find_site(struct attribution_builder *builder, const struct label *label,
                          const struct instruction *fusion)
{
    struct map_slot *slot =
        map_claim(builder->scratch, &builder->sites, hash_pair((uintptr_t)fusion, (uintptr_t)label));
    if (!slot->pointer)
        slot->pointer =
            (void *)builder_add_site(builder, site_from_graph_node(builder->pool, builder->host, label, fusion));
    return ((const struct op_site *)slot->pointer)->number + 1;
}

/* The names with which two scopes begin alike. */
static const char *common_scope(struct pool *pool, const char *a, const char *b)
{
    size_t size = 0;
    for (size_t i = 0;; i++) {
        size = (!a[i] || a[i] == '/') && (!b[i] || b[i] == '/') ? i : size;
        if (!a[i] || a[i] != b[i])
            return a[size] ? text_copy(pool, (struct str){a, size}) : a;
    }
}

/* Returns 1 + the number of the site of a kernel that runs any one of the fusions. The site has their cost, and only
 * what they have in common of their places in the program. */
static uint32_t find_shared_site(struct attribution_builder *builder, const struct label *label,
                                 const instruction_list *fusions)
{
    struct map_slot *slot =
        map_claim(builder->scratch, &builder->sites, hash_pair((uintptr_t)fusions, (uintptr_t)label));
    if (slot->pointer)
        return ((const struct op_site *)slot->pointer)->number + 1;
    struct op_site site = site_from_graph_node(builder->pool, builder->host, label, fusions->items[0]);
    for (size_t i = 1; i < fusions->count; i++) {
        struct pool *texts = pool_new(builder->scratch);
        struct op_site other = site_from_graph_node(texts, builder->host, label, fusions->items[i]);
        site.scope = common_scope(builder->pool, site.scope, other.scope);
        site.source = text_is(site.source, other.source) ? site.source : "";
        site.owner = text_is(site.owner, other.owner) ? site.owner : "";
        site.framework_op = text_is(site.framework_op, other.framework_op) ? site.framework_op : "";
        site.hides_recomputation |= other.hides_recomputation || site.rematerialized != other.rematerialized;
        site.rematerialized &= other.rematerialized;
        site.pass = site.pass == other.pass ? site.pass : PASS_UNKNOWN;
        pool_free(texts);
    }
    if (fusions->count > 1)
        site.name = text_format(builder->pool, "one of %zu fusions like %s", fusions->count, site.name);
    const struct op_site *added = builder_add_site(builder, site);
    slot->pointer = (void *)added;
    return added->number + 1;
}

void attribute_graph_nodes(struct attribution_builder *builder)
{
    const struct host *host = builder->host;
    struct attribution *out = builder->out;
    bool has_graphs = false;
    VEC_EACH (site, out->sites)
        has_graphs |= (*site)->from_graph;
    if (!has_graphs)
        return;
    struct node_matcher matcher = {.builder = builder};
    VEC_EACH (site, out->sites) {
        const struct instruction *instruction = site_instruction(host, *site);
        if (instruction)
            map_claim(builder->scratch, &matcher.sightings, (uintptr_t)instruction)->value |=
                (*site)->from_graph ? NAMES_GRAPH_KERNEL : RUNS_OUTSIDE_GRAPHS;
    }
    const instruction_list **by_label = NEW_ARRAY(builder->scratch, const instruction_list *, host->labels->all.count);
    VEC_EACH (site, out->sites) {
        const instruction_list *fusions = (*site)->from_graph ? find_fusions(&matcher, *site) : NULL;
        if (fusions && fusions->count && (fusions->count > 1 || !text_is(fusions->items[0]->name, (*site)->name)))
            by_label[(*site)->label->id] = fusions;
    }

    /* Until the nodes are paired, `site_of` holds each kernel's node. */
    VEC_EACH (each, host->tracks) {
        const struct track *track = *each;
        if (track->role != ROLE_STREAM)
            continue;
        EACH_EVENT (event, events_of(track, DEVICE_WORK_BITS)) {
            const instruction_list *fusions = by_label[event_label_id(event)];
            if (fusions && !out->site_of[track->number])
                out->site_of[track->number] = NEW_ARRAY(builder->pool, uint32_t, track->count);
            if (fusions)
                out->site_of[track->number][event.ref.index] = find_node(&matcher, event, fusions);
        }
    }
    const struct instruction **paired = pair_nodes(&matcher);
    VEC_EACH (track, host->tracks) {
        uint32_t *site_of = (*track)->role == ROLE_STREAM ? out->site_of[(*track)->number] : NULL;
        if (!site_of)
            continue;
        EACH_EVENT (event, events_of(*track, DEVICE_WORK_BITS)) {
            const instruction_list *fusions = by_label[event_label_id(event)];
            uint32_t *site = &site_of[event.ref.index];
            const struct instruction *fusion = fusions && *site ? paired[*site - 1] : NULL;
            if (fusions)
                *site =
                    fusion ? find_site(builder, event.label, fusion) : find_shared_site(builder, event.label, fusions);
        }
    }
}
