/* memory_viewer.c - the `memory_viewer` and `buffers` views. */
#include <inttypes.h>

#include "handlers/ceilings/ceiling_inputs.h"
#include "handlers/program/module_choice.h"
#include "handlers/table.h"
#include "handlers/views.h"
#include "processing/analysis/memory/memory_plan.h"
#include "processing/findings/memory_plan.h"

enum { DEVICE_SPACE = 0, HOST_SPACE = 5, MOST_SPACES_LISTED = 16 };

/* False if there is no module or it has no buffer assignment. */
static bool choose_plan(const struct request *request, const struct module_choice *choice, struct memory_plan *plan)
{
    int64_t wanted = request_integer(request, "memory_space", -1, 0, INT32_MAX);
    struct numbers spaces = choice->module ? memory_spaces(request->pool, choice->program) : (struct numbers){0};
    if (spaces.count == 0)
        return false;
    struct buffer known = {.pool = request->pool};
    for (size_t i = 0; i < spaces.count; i++) {
        if (wanted < 0 || wanted == spaces.items[i]) {
            *plan = plan_memory(request->pool, choice->program, spaces.items[i]);
            return true;
        }
        buffer_add_format(&known, "%s%" PRId64, i ? ", " : "", spaces.items[i]);
    }
    fail(ERR_NOT_FOUND, "memory_space: %.200s has nothing in space %" PRId64 ". It uses %.200s", choice->module->name,
         wanted, buffer_text(&known));
}

static void write_why_not(struct buffer *out, const struct module_choice *choice)
{
    const char *why =
        choice->program->assignment.is_damaged
            ? "The sizes in this program's buffer assignment are damaged. Copy or record it again."
        : choice->source != VEC_LAST(choice->module->stages)
            ? "Buffers are assigned at the end of compilation, so this stage has none. Choose the last stage."
            : "This program has no buffer assignment. Run with XLA_FLAGS=\"--xla_dump_to=FOLDER "
              "--xla_dump_hlo_as_proto\" "
              "and open the file that ends in after_optimizations.hlo.pb. A program from the compilation cache may "
              "lack it too: set JAX_ENABLE_COMPILATION_CACHE=false.";
    json_add_text(out, "unavailable", why);
}

static const char *space_name(struct pool *pool, const struct module_choice *choice, int64_t space)
{
    const struct devices *devices = host_devices(choice->module->member->host);
    bool is_tpu = devices->all.count && process_kind_is_tpu(devices->all.items[0].process->kind);
    static const char *const on_tpu[] = {"HBM", "VMEM", "Sync flags", "CMEM", "SMEM", "Host memory", "SparseCore"};
    if (space == HOST_SPACE || (is_tpu && (uint64_t)space < COUNT_OF(on_tpu)))
        return on_tpu[space];
    return space == DEVICE_SPACE ? "Device memory" : text_format(pool, "Space %" PRId64, space);
}

static void write_spaces(struct buffer *out, const struct module_choice *choice)
{
    struct numbers spaces = memory_spaces(out->pool, choice->program);
    json_open(out, "memory_spaces", '[');
    for (size_t i = 0; i < MIN(spaces.count, MOST_SPACES_LISTED); i++) {
        int64_t bytes = 0;
        VEC_EACH (allocation, choice->program->assignment.allocations)
            bytes += allocation->memory_space == spaces.items[i] ? allocation->size_bytes : 0;
        json_open(out, NULL, '{');
        json_add_integer(out, "id", spaces.items[i]);
        json_add_text(out, "name", space_name(out->pool, choice, spaces.items[i]));
        json_add_integer(out, "allocated_bytes", bytes);
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void write_parts(struct buffer *out, const struct memory_plan *plan)
{
    static const char *const keys[] = {"parameters", "outputs", "constants", "temporaries"};
    int64_t padding_bytes = 0;
    json_open(out, "parts", '{');
    for (int kind = 0; kind < BUFFER_KIND_COUNT; kind++) {
        json_open(out, keys[kind], '{');
        json_add_integer(out, "size_bytes", plan->parts[kind].size_bytes);
        json_add_integer(out, "padding_bytes", plan->parts[kind].padding_bytes);
        json_add_integer(out, "count", plan->parts[kind].count);
        json_close(out, '}');
        padding_bytes += plan->parts[kind].padding_bytes;
    }
    json_close(out, '}');
    json_add_integer(out, "padding_bytes", padding_bytes);
    json_add_integer(out, "aliased_bytes", plan->aliased_bytes);
    json_add_integer(out, "thread_local_bytes", plan->thread_local_bytes);
}

static void write_points(struct buffer *out, const struct memory_plan *plan)
{
    json_open(out, "points", '{');
    json_open(out, "ops", '[');
    VEC_EACH (point, plan->points)
        json_add_text(out, NULL, point->instruction->name);
    json_close(out, ']');
    json_open(out, "used_bytes", '[');
    VEC_EACH (point, plan->points)
        json_add_integer(out, NULL, point->used_bytes);
    json_close(out, ']');
    json_close(out, '}');
}

void handle_memory_viewer(struct request *request)
{
    struct buffer *out = &request->body;
    const struct ceiling_inputs *inputs = request_ceiling_inputs(request);
    struct module_choice choice = choose_module(request);
    struct memory_plan plan;
    bool has_plan = choose_plan(request, &choice, &plan);
    json_open(out, NULL, '{');
    if (write_module(out, &choice) && !has_plan)
        write_why_not(out, &choice);
    if (has_plan) {
        const struct instruction *op = choose_instruction(request, &choice);
        int64_t op_point = op ? plan_point_of(&plan, op) : -1;
        json_add_integer(out, "memory_space", plan.memory_space);
        write_spaces(out, &choice);
        json_add_integer(out, "peak_bytes", plan.peak_bytes);
        json_add_integer(out, "allocated_bytes", plan.allocated_bytes);
        json_add_integer(out, "fragmentation_bytes", plan.allocated_bytes - plan.peak_bytes);
        json_add_number(out, "capacity_bytes",
                        plan.memory_space == DEVICE_SPACE
                            ? plan_capacity_bytes(out->pool, inputs, choice.module->member->host)
                            : NAN);
        write_parts(out, &plan);
        json_add_integer(out, "peak_point", plan.peak_point);
        json_add_text(out, "peak_op", plan.points.items[plan.peak_point].instruction->name);
        json_add_number(out, "op_point", op_point < 0 ? NAN : (double)op_point);
        write_points(out, &plan);
    } else {
        json_add_null(out, "peak_bytes");
        json_add_null(out, "allocated_bytes");
    }
    json_close(out, '}');
}

struct buffer_row {
    const char *name, *kind, *op, *opcode, *shape, *note;
    struct provenance from;
    int64_t id, count, size_bytes, unpadded_bytes, padding_bytes, offset_bytes, first_point, last_point;
};

static const struct column columns[] = {
    {"name", CELL_NAME, offsetof(struct buffer_row, name)},
    {"kind", CELL_SEARCHED, offsetof(struct buffer_row, kind)},
    {"count", CELL_COUNT, offsetof(struct buffer_row, count)},
    {"size_bytes", CELL_COUNT, offsetof(struct buffer_row, size_bytes)},
    {"unpadded_bytes", CELL_COUNT, offsetof(struct buffer_row, unpadded_bytes)},
    {"padding_bytes", CELL_COUNT, offsetof(struct buffer_row, padding_bytes)},
    /* A group has none of the rest. */
    {"id", CELL_COUNT, offsetof(struct buffer_row, id)},
    {"shape", CELL_SEARCHED, offsetof(struct buffer_row, shape)},
    {"op", CELL_TEXT, offsetof(struct buffer_row, op)},
    {"opcode", CELL_SEARCHED, offsetof(struct buffer_row, opcode)},
    {"scope", CELL_SEARCHED, offsetof(struct buffer_row, from.scope)},
    {"framework_op", CELL_SEARCHED, offsetof(struct buffer_row, from.framework_op)},
    {"source", CELL_SEARCHED, offsetof(struct buffer_row, from.source)},
    {"source_op", CELL_TEXT, offsetof(struct buffer_row, from.source_op)},
    {"offset_bytes", CELL_COUNT, offsetof(struct buffer_row, offset_bytes)},
    {"first_point", CELL_COUNT, offsetof(struct buffer_row, first_point)},
    {"last_point", CELL_COUNT, offsetof(struct buffer_row, last_point)},
    {"note", CELL_SEARCHED, offsetof(struct buffer_row, note)},
};

enum { GROUP_COLUMN_COUNT = 6 };
enum grouping { BY_BUFFER, BY_KIND, BY_SCOPE, BY_SOURCE };

static struct buffer_row make_row(struct pool *pool, const struct memory_plan *plan, const struct lifetime *lifetime)
{
    const struct value *value = lifetime->value;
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

typedef VEC(struct buffer_row) buffer_rows;

static void add_to_group(struct pool *pool, buffer_rows *rows, struct map *numbers, const struct buffer_row *row,
                         enum grouping grouping)
{
    const char *name = grouping == BY_KIND ? row->kind : grouping == BY_SCOPE ? row->from.scope : row->from.source;
    if (!*name)
        name = text_format(pool, "(%s, no %s)", row->kind, grouping == BY_SCOPE ? "scope" : "source");
    size_t number = map_number(pool, numbers, hash_text(name, 0));
    if (number >= rows->count)
        VEC_PUSH(pool, *rows, (struct buffer_row){.name = name, .kind = row->kind});
    struct buffer_row *group = &rows->items[number];
    group->kind = group->kind == row->kind ? row->kind : NULL;
    group->count++;
    group->size_bytes = saturating_add(group->size_bytes, row->size_bytes);
    group->unpadded_bytes = saturating_add(group->unpadded_bytes, row->unpadded_bytes);
    group->padding_bytes = saturating_add(group->padding_bytes, row->padding_bytes);
}

/* -1 for all points. */
static int64_t choose_point(const struct request *request, const struct memory_plan *plan)
{
    const char *text = request_text(request, "point");
    if (text && text_is(text, "all"))
        return -1;
    return request_integer(request, "point", plan->peak_point, 0, (int64_t)plan->points.count - 1);
}

void handle_buffers(struct request *request)
{
    struct buffer *out = &request->body;
    enum grouping grouping = (enum grouping)request_choice(
        request, "group", (const char *const[]){"buffer", "kind", "scope", "source", NULL});
    struct module_choice choice = choose_module(request);
    struct memory_plan plan = {0};
    bool has_plan = choose_plan(request, &choice, &plan);
    int64_t point = has_plan ? choose_point(request, &plan) : -1;
    buffer_rows rows = {0};
    struct map numbers = {0};
    VEC_EACH (lifetime, plan.lifetimes) {
        if (point >= 0 && !lifetime_holds(lifetime, (uint32_t)point))
            continue;
        struct buffer_row row = make_row(request->pool, &plan, lifetime);
        if (grouping == BY_BUFFER)
            VEC_PUSH(request->pool, rows, row);
        else
            add_to_group(request->pool, &rows, &numbers, &row, grouping);
    }
    struct table table = *TABLE_OF(columns, rows, "-size_bytes");
    table.column_count = grouping == BY_BUFFER ? table.column_count : GROUP_COLUMN_COUNT;
    if (!table_begin(request, "buffers", &table))
        return;
    if (write_module(out, &choice) && !has_plan)
        write_why_not(out, &choice);
    json_add_number(out, "point", point < 0 ? NAN : (double)point);
    json_add_text(out, "op", point < 0 ? NULL : plan.points.items[point].instruction->name);
    json_add_number(out, "used_bytes", point < 0 ? NAN : (double)plan.points.items[point].used_bytes);
    json_close(out, '}');
}
