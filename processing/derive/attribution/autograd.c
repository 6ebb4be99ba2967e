#include "processing/derive/attribution/autograd.h"

#include "processing/semantics/ops/operator_category.h"

/* Each member is 1 + a run, or 0. */
struct autograd_links {
    uint32_t node;                          /* the innermost autograd operator around this one */
    uint32_t first_numbered, last_numbered; /* of a node: among its children that are no nodes themselves */
    uint32_t first_node, last_child;        /* of a node: among all its children */
    uint32_t recomputing_node;              /* the innermost node around this operator that recomputes values */
    uint32_t annotation;                    /* not a run, but the number of the annotation in which the operator ran */
};

struct operator_placer {
    struct attribution_builder *builder;
    struct operator_place *places;
    uint32_t first;                   /* the first run of the batch */
    VEC(struct autograd_links) links; /* of the batch */
    struct map modules;               /* by name: the module's frame in the forward pass */
    struct map forward_threads;       /* by process: the thread that runs most of the forward pass */
    struct map recomputed;            /* by node and sequence number: 1 + a run */
};

/* `run` is 1 + a run of the batch. */
static struct autograd_links *links_of(const struct operator_placer *placer, uint32_t run)
{
    return &placer->links.items[run - 1 - placer->first];
}

static const struct call *call_at(const struct operator_placer *placer, uint32_t number)
{
    return placer->builder->calls_by_number.items[number];
}

static void link_nodes(struct operator_placer *placer, uint32_t end)
{
    const struct attributed_run *runs = placer->builder->out->runs.items;
    VEC_RESERVE(placer->builder->scratch, placer->links, end - placer->first);
    for (uint32_t i = placer->first; i < end; i++) {
        *links_of(placer, i + 1) = (struct autograd_links){.annotation = placer->places[i].annotation};
        if (!runs[i].parent)
            continue;
        struct autograd_links *parent = links_of(placer, runs[i].parent);
        bool is_in_node = runs[runs[i].parent - 1].is_autograd;
        links_of(placer, i + 1)->node = is_in_node ? runs[i].parent : parent->node;
        if (!is_in_node)
            continue;
        parent->last_child = i + 1;
        uint64_t number = run_sequence_tag(&runs[i]);
        /* A node may have any name, but shares its number with the engine's call around it. */
        bool is_called_node =
            number && runs[i].parent == i && !parent->node && number == run_sequence_tag(&runs[runs[i].parent - 1]);
        if (is_called_node || runs[i].is_autograd) {
            parent->first_node = parent->first_node ? parent->first_node : i + 1;
        } else if (number && !parent->first_node) {
            parent->first_numbered = parent->first_numbered ? parent->first_numbered : i + 1;
            parent->last_numbered = i + 1;
        }
    }
}

/* A node that recomputes runs operators with autograd on, and then works out its gradients with autograd off. With
 * create_graph=True, and in old versions of PyTorch, a node's operators have numbers up to the last one. */
static bool node_recomputes(const struct autograd_links *node)
{
    return node->first_numbered && node->last_child > node->last_numbered;
}

/* Notes the threads and the modules of the forward pass. */
static void survey_forward_pass(struct operator_placer *placer, const bool *in_backward)
{
    struct attribution_builder *builder = placer->builder;
    uint32_t *counts = NEW_ARRAY(builder->scratch, uint32_t, builder->host->tracks.count);
    bool *is_surveyed = NEW_ARRAY(builder->scratch, bool, builder->calls_by_number.count);
    for (size_t i = 0; i < builder->operator_count; i++) {
        const struct attributed_run *run = &builder->out->runs.items[i];
        if (in_backward[i])
            continue;
        counts[run->event.track->number] += run->is_numbered;
        if (is_surveyed[placer->places[i].python])
            continue;
        is_surveyed[placer->places[i].python] = true;
        for (const struct call *python = call_at(placer, placer->places[i].python); python && python->module;
             python = python->module->caller) {
            struct map_slot *slot =
                map_claim(builder->scratch, &placer->modules, (uintptr_t)python->module->label->name);
            if (slot->pointer)
                break;
            slot->pointer = (void *)python->module;
        }
    }
    VEC_EACH (track, builder->host->tracks) {
        const struct track *best = map_get_pointer(&placer->forward_threads, (uintptr_t)(*track)->process);
        if (counts[(*track)->number] > (best ? counts[best->number] : 0))
            map_claim(builder->scratch, &placer->forward_threads, (uintptr_t)(*track)->process)->pointer =
                (void *)*track;
    }
}

/* Returns the annotation of the forward pass that `replayed` repeats, or NULL. `outside` is the annotation around the
 * recomputing node, and `anchor` is the one around the node's forward op. The annotations below `outside` are looked
 * for below the anchor, and then below each of its callers. */
static const struct call *find_original_annotation(const struct attribution_builder *builder,
                                                   const struct call *replayed, const struct call *outside,
                                                   const struct call *anchor)
{
    enum { MAX_DEPTH = 16 };
    const struct label *path[MAX_DEPTH];
    size_t length = 0;
    for (; replayed && replayed != outside && length < MAX_DEPTH; replayed = replayed->caller)
        path[length++] = replayed->label;
    for (int depth = 0; depth < MAX_DEPTH; depth++, anchor = anchor->caller) {
        const struct call *call = anchor;
        size_t left = length;
        while (left && (call = map_get_pointer(&builder->calls, call_key(call, path[left - 1]))))
            left--;
        if (!left || !anchor)
            return call;
    }
    return NULL;
}

/* A recomputed operator keeps its source line. Its stack lacks the modules and annotations outside the checkpoint, so
 * its scope is taken from the forward pass. */
static void place_recomputed(struct operator_placer *placer, uint32_t node, struct operator_place *place)
{
    const struct attribution_builder *builder = placer->builder;
    const struct call *own = place->python ? call_at(placer, place->python)->module : NULL;
    const struct call *module = own ? map_get_pointer(&placer->modules, (uintptr_t)own->label->name) : NULL;
    place->module = module ? module->number : place->module;
    if (!node || !placer->places[node - 1].is_at_forward_op)
        return;
    const struct operator_place *anchor = &placer->places[node - 1];
    place->module = own ? place->module : anchor->module;
    const struct call *annotation = find_original_annotation(builder, call_at(placer, place->annotation),
                                                             call_at(placer, links_of(placer, node)->annotation),
                                                             call_at(placer, anchor->annotation));
    place->annotation = annotation ? annotation->number : place->annotation;
}

/* A backward op is credited to the scope and source line of its forward op. If the capture lacks that op, the backward
 * op belongs to the annotation in which the forward thread waits for it. */
static void place_backward(struct operator_placer *placer, uint32_t index, struct operator_place *place)
{
    const struct attributed_run *run = &placer->builder->out->runs.items[index];
    uint32_t forward = run->forward, checkpoint = links_of(placer, index + 1)->recomputing_node;
    if (checkpoint) {
        uint32_t again =
            run->is_numbered ? (uint32_t)map_get(&placer->recomputed, hash_pair(checkpoint, run_sequence_tag(run))) : 0;
        forward = again ? again : run->parent;
    }
    if (forward) {
        const struct operator_place *from = &placer->places[forward - 1];
        place->python = from->python;
        place->annotation = from->annotation;
        place->module = from->module;
        place->is_at_forward_op = from->pass != PASS_BACKWARD || from->is_recomputed || from->is_at_forward_op;
        return;
    }
    const struct track *thread = map_get_pointer(&placer->forward_threads, (uintptr_t)run->event.track->process);
    if (thread && !place->annotation)
        place->annotation = call_number(
            span_index_find(&placer->builder->annotations[thread->number], event_interval(event_get(run->event))).call);
}

static void place_operator(struct operator_placer *placer, uint32_t index)
{
    struct attribution_builder *builder = placer->builder;
    const struct attributed_run *run = &builder->out->runs.items[index];
    struct autograd_links *links = links_of(placer, index + 1);
    struct operator_place *place = &placer->places[index];
    const struct operator_place *outer = run->parent ? &placer->places[run->parent - 1] : &(struct operator_place){0};
    bool is_node = run->is_autograd;
    place->pass = is_node || links->node                            ? PASS_BACKWARD
                  : run->is_numbered || outer->pass == PASS_FORWARD ? PASS_FORWARD
                                                                    : PASS_NEITHER;
    place->is_recomputed = outer->is_recomputed || (place->python && call_at(placer, place->python)->recomputes);
    place->hides_recomputation =
        outer->hides_recomputation || (is_node && operator_is_compiled_backward(event_get(run->event).label->name));
    if (run->parent) {
        const struct autograd_links *parent = links_of(placer, run->parent);
        links->recomputing_node = node_recomputes(parent) ? run->parent : parent->recomputing_node;
        place->is_recomputed |=
            node_recomputes(parent) && index + 1 >= parent->first_numbered && index + 1 <= parent->last_numbered;
    }
    if (place->is_recomputed) {
        place_recomputed(placer, links->node, place);
        if (run->is_numbered && links->node)
            map_claim(builder->scratch, &placer->recomputed, hash_pair(links->node, run_sequence_tag(run)))->value =
                index + 1;
    } else if (place->pass == PASS_BACKWARD) {
        place_backward(placer, index, place);
    }
}

void place_operators(struct attribution_builder *builder, const bool *in_backward)
{
    struct operator_placer placer = {.builder = builder, .places = builder->places};
    survey_forward_pass(&placer, in_backward);
    for (uint32_t end; placer.first < builder->operator_count; placer.first = end) {
        end = (uint32_t)operator_batch_end(builder->out->runs.items, builder->operator_count, placer.first);
        link_nodes(&placer, end);
        for (uint32_t i = placer.first; i < end; i++)
            place_operator(&placer, i);
    }
    pool_release(builder->scratch, placer.links.items);
}
