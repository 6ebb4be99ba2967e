#include "processing/analysis/memory/buffer_rows.h"
#include "processing/derive/devices.h"
#include "processing/model/program_text.h"
#include "processing/model/selection.h"

static struct buffer_row buffer_row_of(struct pool *pool, const struct memory_plan *plan,
                                       const struct buffer_lifetime *lifetime)
{
    const struct buffer_value *value = lifetime->value;
    const struct instruction *instruction = value ? value->instruction : NULL;
    return (struct buffer_row){
        .name = instruction ? text_format(pool, "%s%s", instruction->name, value->index) : "(unnamed)",
        .kind = buffer_kind_name(lifetime->kind),
        .op = instruction ? instruction->name : NULL,
        .opcode = instruction ? instruction_opcode(pool, instruction) : NULL,
        .shape = value && value->shape ? value->shape->text : NULL,
        .note = lifetime->is_aliased     ? "aliased"
                : lifetime->is_estimated ? "estimated"
                                         : NULL,
        .from = instruction ? value_provenance(pool, value) : (struct provenance){"", "", "", NULL},
        .id = lifetime - plan->lifetimes.items,
        .count = 1,
        .size_bytes = lifetime->size_bytes,
        .unpadded_bytes = lifetime->size_bytes - lifetime->padding_bytes,
        .padding_bytes = lifetime->padding_bytes,
        .offset_bytes = lifetime->offset_bytes,
        .first_point = lifetime->first_point,
        .last_point = lifetime->last_point,
    };
}

uint64_t buffer_group_id(enum buffer_group grouping, const char *name)
{
    return hash_text(name, grouping);
}

static const char *const grouping_names[] = {"buffer", "kind", "scope", "source"};

static const char *group_name(struct pool *pool, const struct buffer_row *row, enum buffer_group grouping)
{
    const char *name = grouping == BUFFERS_BY_KIND    ? row->kind
                       : grouping == BUFFERS_BY_SCOPE ? row->from.scope
                                                      : row->from.source;
    return *name ? name : text_format(pool, "(%s, no %s)", row->kind, grouping_names[grouping]);
}

static bool is_within(struct pool *pool, const struct buffer_row *row, row_groups groups)
{
    size_t matches = 0;
    for (enum buffer_group by = BUFFERS_BY_KIND; groups.count && by <= BUFFERS_BY_SOURCE; by++) {
        const char *name = group_name(pool, row, by);
        matches += row_groups_match(groups, (struct row_group){buffer_group_id(by, name), grouping_names[by], name});
    }
    return matches == groups.count;
}

static void add_to_group(struct pool *pool, buffer_rows *rows, struct map *numbers, const struct buffer_row *row,
                         enum buffer_group grouping)
{
    const char *name = group_name(pool, row, grouping);
    uint64_t id = buffer_group_id(grouping, name);
    size_t number = map_number(pool, numbers, id);
    if (number >= rows->count)
        VEC_PUSH(pool, *rows, (struct buffer_row){.group_id = id, .name = name, .kind = row->kind});
    struct buffer_row *group = &rows->items[number];
    group->kind = group->kind == row->kind ? row->kind : NULL;
    group->count++;
    group->size_bytes = saturating_add(group->size_bytes, row->size_bytes);
    group->unpadded_bytes = saturating_add(group->unpadded_bytes, row->unpadded_bytes);
    group->padding_bytes = saturating_add(group->padding_bytes, row->padding_bytes);
}

buffer_rows buffer_rows_build(struct pool *pool, const struct memory_plan *plan, int64_t point,
                              enum buffer_group grouping, row_groups within)
{
    buffer_rows rows = {0};
    struct map numbers = {0};
    VEC_EACH (lifetime, plan->lifetimes) {
        if (point != ALL_POINTS && !lifetime_holds(lifetime, (uint32_t)point))
            continue;
        struct buffer_row row = buffer_row_of(pool, plan, lifetime);
        if (!is_within(pool, &row, within))
            continue;
        if (grouping == BUFFERS_SINGLY)
            VEC_PUSH(pool, rows, row);
        else
            add_to_group(pool, &rows, &numbers, &row, grouping);
    }
    return rows;
}

int64_t plan_padding_bytes(const struct memory_plan *plan)
{
    int64_t bytes = 0;
    for (int kind = 0; kind < BUFFER_KIND_COUNT; kind++)
        bytes += plan->parts[kind].padding_bytes;
    return bytes;
}

int64_t memory_space_allocated_bytes(const struct program *program, int64_t memory_space)
{
    int64_t bytes = 0;
    VEC_EACH (allocation, program->assignment.allocations)
        bytes += allocation->memory_space == memory_space ? allocation->size_bytes : 0;
    return bytes;
}

bool host_has_tpu_memory_spaces(const struct host *host)
{
    const struct devices *devices = host_devices(host);
    return devices->all.count && process_kind_is_tpu(devices->all.items[0].process->kind);
}
