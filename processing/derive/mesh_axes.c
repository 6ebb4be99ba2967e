#include "processing/derive/mesh_axes.h"

enum { MAX_EARLIER_PROGRAMS = 4 };

const struct instruction *instruction_collective(const struct instruction *instruction)
{
    const struct instruction *inner = instruction->wrapped ? instruction->wrapped : instruction;
    if (hlo_opcode_collective(inner->op) != COLLECTIVE_UNKNOWN)
        return inner;
    VEC_EACH (computation, inner->called)
        VEC_EACH (part, (*computation)->instructions)
            if (hlo_opcode_collective(part->op) != COLLECTIVE_UNKNOWN)
                return part;
    return NULL;
}

static void add_meshes(struct mesh_axis_namer *namer, const struct program *program)
{
    if (!program)
        return;
    named_meshes_find(namer->pool, program->attributes, &namer->meshes);
    VEC_EACH (computation, program->computations)
        VEC_EACH (instruction, computation->instructions) {
            const char *texts[] = {instruction->op_name, instruction->sharding, instruction->replica_groups,
                                   instruction->annotations};
            for (size_t i = 0; i < COUNT_OF(texts); i++)
                if (*texts[i])
                    named_meshes_find(namer->pool, texts[i], &namer->meshes);
        }
}

/* A TPU's capture and its dump number programs differently. The programs of that name then have to agree, so all of
 * them are read, or none if they are many. */
static void find_meshes(struct mesh_axis_namer *namer)
{
    add_meshes(namer, namer->program);
    if (namer->meshes.count)
        return;
    VEC(const struct program_source *) named = {0};
    VEC_EACH (source, namer->host->programs) {
        if (!hlo_stage_is_input(source->stage) || !text_is(source->name, namer->program->name))
            continue;
        if (text_is(source->id, namer->program_id)) {
            add_meshes(namer, program_of(namer->host, source));
            return;
        }
        VEC_PUSH(namer->pool, named, source);
    }
    for (size_t i = 0; named.count <= MAX_EARLIER_PROGRAMS && i < named.count; i++)
        add_meshes(namer, program_of(namer->host, named.items[i]));
}

const char *mesh_axes_of(struct mesh_axis_namer *namer, const struct instruction *instruction)
{
    const struct instruction *collective = instruction_collective(instruction);
    if (!collective)
        return NULL;
    if (!namer->has_searched)
        find_meshes(namer);
    namer->has_searched = true;
    bool lists_pairs = hlo_opcode_collective(collective->op) == COLLECTIVE_PERMUTE;
    struct str groups =
        *collective->replica_groups ? str_of(collective->replica_groups) : replica_groups_find(collective->attributes);
    uint64_t key = hash_bytes(groups.data, groups.size, lists_pairs);
    const char *axes = map_get_pointer(&namer->axes_by_groups, key);
    if (!axes) {
        axes = named_meshes_axes(namer->pool, namer->meshes, text_copy(namer->pool, groups), lists_pairs);
        axes = axes ? axes : "";
        map_claim(namer->pool, &namer->axes_by_groups, key)->pointer = (void *)axes;
    }
    return *axes ? axes : op_name_mesh_axes(namer->pool, collective->op_name);
}
