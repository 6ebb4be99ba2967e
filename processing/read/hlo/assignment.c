#include "processing/read/hlo/assignment.h"

/* Older versions of XLA name the defining instruction, and newer ones give its id. */
static const struct instruction *find_definition(const struct hlo_decoder *decoder, const Hlo__Place *place)
{
    if (*place->instruction_name)
        return program_instruction(program_builder_peek(decoder->builder), place->instruction_name);
    return map_get_pointer(&decoder->instructions, (uint64_t)place->instruction_id);
}

static void read_value(const struct hlo_decoder *decoder, const Hlo__Value *from)
{
    const Hlo__Place *place = from->defined_at;
    program_builder_declare_value(decoder->builder, from->id, from->size,
                                  place ? find_definition(decoder, place) : NULL,
                                  place ? NUMBERS(place, shape_index) : (struct numbers){0});
}

static void read_allocation(struct program_builder *builder, const Hlo__Allocation *from)
{
    program_builder_add_allocation(builder, (struct allocation){.size_bytes = from->size,
                                                                .memory_space = from->memory_space,
                                                                .is_parameter = from->is_parameter,
                                                                .is_output = from->is_output,
                                                                .is_constant = from->is_constant,
                                                                .is_thread_local = from->is_thread_local});
    for (size_t i = 0; i < from->n_assigned; i++)
        program_builder_place_value(builder, from->assigned[i]->value_id, from->assigned[i]->offset);
}

static void read_heap_trace(struct program_builder *builder, const Hlo__HeapTrace *from)
{
    static const enum heap_change changes_by_kind[] = {HEAP_TAKE, HEAP_FREE, HEAP_SHARE};
    program_builder_begin_heap_trace(builder);
    for (size_t i = 0; i < from->n_events; i++) {
        const Hlo__HeapEvent *event = from->events[i];
        if ((uint32_t)event->kind < COUNT_OF(changes_by_kind))
            program_builder_add_heap_event(builder, changes_by_kind[event->kind], event->value_id, event->shared_id);
    }
}

void hlo_read_assignment(struct hlo_decoder *decoder, const Hlo__Assignment *from)
{
    program_builder_begin_assignment(decoder->builder, from->n_values, from->n_allocations);
    for (size_t i = 0; i < from->n_values; i++)
        read_value(decoder, from->values[i]);
    for (size_t i = 0; i < from->n_allocations; i++)
        read_allocation(decoder->builder, from->allocations[i]);
    for (size_t i = 0; i < from->n_traces; i++)
        read_heap_trace(decoder->builder, from->traces[i]);
}
