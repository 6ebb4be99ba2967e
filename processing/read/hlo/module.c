/* module.c - a module: its computations, their schedule and its stack frames. */
#include "processing/base/sort.h"
#include "processing/io/file.h"
#include "processing/io/inflate.h"
#include "processing/io/mapping.h"
#include "processing/read/hlo/hlo.h"
#include "processing/read/hlo/parser.h"

enum { ARENA_BLOCK_BYTES = 64 << 10, ARENA_ALIGNMENT = 8 };

static void *arena_allocate(void *context, size_t size)
{
    struct arena *arena = context;
    size = (size + ARENA_ALIGNMENT) & ~(size_t)(ARENA_ALIGNMENT - 1);
    if (size > arena->size - arena->used) {
        arena->size = MAX(size, MAX(ARENA_BLOCK_BYTES, arena->size + arena->size / 4));
        arena->block = pool_alloc_sparse(arena->pool, arena->size, 1);
        arena->used = 0;
    }
    arena->used += size;
    return arena->block + arena->used - size;
}

static void arena_keep(void *context, void *memory)
{
    (void)context;
    (void)memory;
}

static void arena_open(struct arena *arena, struct pool *pool)
{
    *arena = (struct arena){.allocator = {arena_allocate, arena_keep, arena}, .pool = pool};
}

/* Ids count from 1. */
static bool is_within(int32_t id, size_t count)
{
    return id > 0 && (size_t)id <= count;
}

static void read_frames(struct parser *parser, const Hlo__Frames *frames)
{
    for (size_t i = 0; frames && i < frames->n_stack_frames; i++) {
        const Hlo__Frame *frame = frames->stack_frames[i];
        struct stack_frame read = {"", "", 0, is_within(frame->parent_frame_id, i) ? frame->parent_frame_id : 0};
        if (is_within(frame->file_location_id, frames->n_file_locations)) {
            const Hlo__Location *location = frames->file_locations[frame->file_location_id - 1];
            if (is_within(location->file_name_id, frames->n_file_names))
                read.file = hlo_keep(parser, frames->file_names[location->file_name_id - 1]);
            if (is_within(location->function_name_id, frames->n_function_names))
                read.function = hlo_keep(parser, frames->function_names[location->function_name_id - 1]);
            read.line = location->line;
        }
        VEC_PUSH(parser->pool, parser->program->frames, read);
    }
}

static int by_number(const void *a, const void *b)
{
    const struct instruction *left = *(const struct instruction *const *)a,
                             *right = *(const struct instruction *const *)b;
    return left->number != right->number ? COMPARE(left->number, right->number) : COMPARE(left, right);
}

static void index_computation(struct parser *parser, struct computation *computation)
{
    VEC_EACH (instruction, computation->instructions) {
        if (instruction->users.capacity)
            instruction->users.items = pool_small(parser->pool, instruction->users.capacity * sizeof(void *));
        VEC_EACH (operand, instruction->operands) {
            instruction_list *users = &((struct instruction *)*operand)->users;
            if (users->count == 0 || VEC_LAST(*users) != instruction)
                users->items[users->count++] = instruction;
        }
        if (text_is(instruction->opcode, "parameter"))
            VEC_PUSH(parser->pool, computation->parameters, instruction);
        struct map *by_name = &parser->program->by_name;
        map_claim(parser->pool, by_name, hash_text(instruction->name, 0))->pointer = instruction;
        map_claim(parser->pool, by_name, program_name_key(instruction->name))->pointer = instruction;
    }
    VEC_SORT(computation->parameters, by_number);
}

/* Whatever the schedule leaves out follows it. */
static void read_sequence(struct parser *parser, struct computation *computation, const Hlo__Numbers *ids,
                          const struct map *siblings)
{
    size_t count = computation->instructions.count;
    bool *is_placed = memset(arena_allocate(&parser->brief, count), 0, count);
    instruction_list *sequence = &computation->sequence;
    sequence->items = pool_small(parser->pool, count * sizeof(void *));
    for (size_t i = 0; ids && i < ids->n_values; i++) {
        const struct instruction *instruction = map_get_pointer(siblings, (uint32_t)ids->values[i]);
        if (instruction && !is_placed[instruction - computation->instructions.items]) {
            is_placed[instruction - computation->instructions.items] = true;
            sequence->items[sequence->count++] = instruction;
        }
    }
    for (size_t i = 0; i < count; i++)
        if (!is_placed[i])
            sequence->items[sequence->count++] = &computation->instructions.items[i];
}

/* Newer programs number instructions within each computation, and put its id in the upper half. */
static bool read_computation(struct parser *parser, const Hlo__Computation *from, const Hlo__Numbers *schedule)
{
    struct program *program = parser->program;
    struct computation *computation = &program->computations.items[program->computations.count++];
    *computation = (struct computation){.name = hlo_keep(parser, from->name),
                                        .thread = text_is(from->thread, "main") ? "" : hlo_keep(parser, from->thread)};
    computation->instructions.items = pool_small(parser->pool, from->n_instructions * sizeof(struct instruction));
    struct map siblings = {0};
    map_reserve(parser->scratch, &siblings, from->n_instructions);
    for (size_t i = 0; i < from->n_instructions; i++) {
        parser->brief.used = 0;
        const Hlo__Instruction *each =
            hlo__instruction__unpack(&parser->brief.allocator, from->instructions[i].len, from->instructions[i].data);
        if (!each)
            return false;
        struct instruction *instruction = &computation->instructions.items[computation->instructions.count++];
        hlo_read_instruction(parser, each, &siblings, instruction);
        instruction->index = program->instruction_count++;
        instruction->parent = computation;
        instruction->in_entry = from->id == parser->module->entry_computation_id;
        map_claim(parser->scratch, &siblings, (uint32_t)each->id)->pointer = instruction;
        map_claim(parser->scratch, &parser->by_id, (uint64_t)each->id)->pointer = instruction;
    }
    computation->root = map_get_pointer(&siblings, (uint32_t)from->root_id);
    computation->root = computation->root ? computation->root : &VEC_LAST(computation->instructions);
    index_computation(parser, computation);
    read_sequence(parser, computation, schedule, &siblings);
    pool_release(parser->scratch, siblings.slots);
    map_claim(parser->scratch, &parser->computations, (uint64_t)from->id)->pointer = computation;
    return true;
}

static const char *read_attributes(struct parser *parser, const Hlo__Module *module)
{
    struct buffer *out = &parser->text;
    buffer_add_text(out, module->schedule ? ", is_scheduled=true" : "");
    for (size_t i = 0; module->aliases && i < module->aliases->n_entries; i++) {
        const Hlo__Alias *alias = module->aliases->entries[i];
        hlo_add_numbers(out, i ? ", " : ", input_output_alias={ ", NUMBERS(alias, output_index), "{}");
        hlo_add_number(out, ": (", alias->input);
        hlo_add_numbers(out, ", ", NUMBERS(alias, input_index), "{}");
        buffer_add_format(out, ", %s-alias)%s", alias->kind == 2 ? "must" : "may",
                          i + 1 == module->aliases->n_entries ? " }" : "");
    }
    for (size_t i = 0; module->donors && i < module->donors->n_entries; i++) {
        hlo_add_number(out, i ? ", (" : ", buffer_donor={ (", module->donors->entries[i]->parameter);
        hlo_add_numbers(out, ", ", NUMBERS(module->donors->entries[i], index), "{}");
        buffer_add_text(out, i + 1 == module->donors->n_entries ? ") }" : ")");
    }
    if (module->signature) {
        buffer_add_text(out, ", entry_computation_layout={(");
        hlo_add_shapes(parser, module->signature->parameters, module->signature->n_parameters, true);
        buffer_add_format(out, ")->%s}", hlo_shape(parser, module->signature->result)->text);
    }
    hlo_add_settings(out, module->frontend_attributes);
    return hlo_keep_text(parser);
}

static bool read_module(struct parser *parser, const Hlo__Module *module)
{
    struct program *program = parser->program;
    parser->module = module;
    program->name = hlo_keep(parser, module->name);
    program->attributes = read_attributes(parser, module);
    read_frames(parser, module->stack_frame_index);
    struct map schedules = {0};
    for (size_t i = 0; module->schedule && i < module->schedule->n_sequences; i++) {
        const Hlo__Sequence *sequence = module->schedule->sequences[i];
        if (sequence->instruction_ids)
            map_claim(parser->scratch, &schedules, (uint64_t)sequence->computation_id)->pointer =
                sequence->instruction_ids;
    }
    size_t instructions = 0;
    for (size_t i = 0; i < module->n_computations; i++)
        instructions += module->computations[i]->n_instructions;
    map_reserve(parser->pool, &program->by_name, 2 * instructions);
    map_reserve(parser->scratch, &parser->by_id, instructions);
    VEC_RESERVE(parser->pool, program->computations, module->n_computations);
    for (size_t i = 0; i < module->n_computations; i++) {
        const Hlo__Computation *each = module->computations[i];
        if (each->n_instructions && !read_computation(parser, each, map_get_pointer(&schedules, (uint64_t)each->id)))
            return false;
    }
    program->entry = map_get_pointer(&parser->computations, (uint64_t)module->entry_computation_id);
    if (!program->entry && program->computations.count)
        program->entry = &VEC_LAST(program->computations);
    return true;
}

struct opening {
    struct pool *pool;
    const char *path;
    struct str bytes;
};

static void open_file(void *context)
{
    struct opening *opening = context;
    opening->bytes = mapping_open(opening->pool, opening->path);
    if (inflate_is_compressed(opening->bytes))
        opening->bytes = inflate_rest(opening->pool, inflater_new(opening->pool, opening->bytes), str_of(""));
}

/* A copy, because protobuf-c reads its input twice and a mapped file may change between. Empty if it cannot be read. */
static struct str read_bytes(struct pool *pool, const struct program_source *source)
{
    struct opening opening = {pool, source->path, source->bytes};
    struct error err;
    bool is_open = !source->path || guard_run(open_file, &opening, &err);
    if (!is_open && err.code == ERR_NO_MEMORY)
        fail_with(&err);
    struct str copy = is_open ? mapping_copy(pool, opening.bytes) : str_of("");
    if (source->path && file_version_of(source->path).stamp != source->stamp)
        fail(ERR_CHANGED, "%s has changed", source->path);
    return copy;
}

const struct program *hlo_parse(struct pool *pool, const struct program_source *source)
{
    struct pool *scratch = pool_new(pool);
    struct parser parser = {
        .pool = pool, .scratch = scratch, .program = NEW(pool, struct program), .text = {.pool = scratch}};
    arena_open(&parser.lasting, scratch);
    arena_open(&parser.brief, scratch);
    struct str bytes = read_bytes(scratch, source);
    const Hlo__Program *from = hlo__program__unpack(&parser.lasting.allocator, bytes.size, (const uint8_t *)bytes.data);
    const Hlo__Module *module = from ? from->module : NULL;
    if (!module || module->n_computations == 0) { /* as_serialized_hlo_module_proto() gives the module alone */
        module = hlo__module__unpack(&parser.lasting.allocator, bytes.size, (const uint8_t *)bytes.data);
        from = NULL;
    }
    if (!module || !read_module(&parser, module))
        *parser.program = (struct program){0};
    else if (from && from->assignment)
        hlo_read_assignment(&parser, from->assignment);
    pool_free(scratch);
    return parser.program;
}
