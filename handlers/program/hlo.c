/* hlo.c - the `hlo` and `instructions` views. */
#include "handlers/program/module_choice.h"
#include "handlers/table.h"
#include "handlers/views.h"
#include "processing/analysis/program/transfers.h"

struct instruction_row {
    const char *name, *opcode, *detail, *shape, *computation, *fusion, *sharding, *replica_groups;
    struct provenance from;
    int64_t result_bytes;
    double transfer_bytes, count;
    wide_t self_ps, total_ps;
};

static const struct column columns[] = {
    {"name", CELL_NAME, offsetof(struct instruction_row, name)},
    {"opcode", CELL_NAME, offsetof(struct instruction_row, opcode)},
    {"detail", CELL_SEARCHED, offsetof(struct instruction_row, detail)},
    {"shape", CELL_NAME, offsetof(struct instruction_row, shape)},
    {"result_bytes", CELL_COUNT, offsetof(struct instruction_row, result_bytes)},
    {"computation", CELL_TEXT, offsetof(struct instruction_row, computation)},
    {"fusion", CELL_TEXT, offsetof(struct instruction_row, fusion)},
    {"sharding", CELL_SEARCHED, offsetof(struct instruction_row, sharding)},
    {"replica_groups", CELL_SEARCHED, offsetof(struct instruction_row, replica_groups)},
    {"scope", CELL_SEARCHED, offsetof(struct instruction_row, from.scope)},
    {"framework_op", CELL_SEARCHED, offsetof(struct instruction_row, from.framework_op)},
    {"source", CELL_SEARCHED, offsetof(struct instruction_row, from.source)},
    {"count", CELL_NUMBER, offsetof(struct instruction_row, count)},
    {"self_ns", CELL_TIME, offsetof(struct instruction_row, self_ps)},
    {"total_ns", CELL_TIME, offsetof(struct instruction_row, total_ps)},
    {"transfer_bytes", CELL_NUMBER, offsetof(struct instruction_row, transfer_bytes)},
};

static struct instruction_row make_row(struct pool *pool, const struct instruction *instruction,
                                       const struct measured *times)
{
    const struct measured *time = &times[instruction->index];
    return (struct instruction_row){
        .name = instruction->name,
        .opcode = instruction_opcode(pool, instruction),
        .detail = instruction->detail,
        .shape = instruction->shape->text,
        .computation = instruction->parent->name,
        .fusion = instruction_is_fused(instruction) ? instruction->parent->caller->name : "",
        .sharding = instruction->sharding,
        .replica_groups = (instruction->wrapped ? instruction->wrapped : instruction)->replica_groups,
        .from = instruction_provenance(pool, instruction),
        .result_bytes = instruction->shape->bytes,
        .transfer_bytes = transfer_activity(instruction) == ACTIVITY_OTHER ? NAN : (double)transfer_bytes(instruction),
        .count = time->count ? (double)time->count : NAN,
        .self_ps = time->count ? time->self_ps : TIME_UNKNOWN,
        .total_ps = time->count ? time->total_ps : TIME_UNKNOWN,
    };
}

void handle_instructions(struct request *request)
{
    static const enum activity activities[] = {ACTIVITY_OTHER, ACTIVITY_COMMUNICATION, ACTIVITY_COPY};
    size_t only = request_choice(request, "only", (const char *const[]){"all", "collectives", "copies", NULL});
    struct module_choice choice = choose_module(request);
    VEC(struct instruction_row) rows = {0};
    if (choice.module) {
        const struct measured *times = choice_times(request->pool, &choice);
        text_lines lines = program_lines(request->pool, choice.program);
        for (int fused = 0; fused <= 1; fused++)
            VEC_EACH (line, lines)
                if (line->instruction && instruction_is_fused(line->instruction) == fused &&
                    (!only || transfer_activity(line->instruction) == activities[only]))
                    VEC_PUSH(request->pool, rows, make_row(request->pool, line->instruction, times));
    }
    if (!table_begin(request, "instructions", TABLE_OF(columns, rows, "-self_ns")))
        return;
    write_module(&request->body, &choice);
    json_close(&request->body, '}');
}

static void write_names(struct buffer *out, const char *key, instruction_list instructions)
{
    json_open(out, key, '[');
    VEC_EACH (instruction, instructions)
        json_add_text(out, NULL, (*instruction)->name);
    json_close(out, ']');
}

void write_instruction(struct buffer *out, const struct program *program, const struct instruction *instruction,
                       const struct measured *times)
{
    struct instruction_row row = make_row(out->pool, instruction, times);
    json_open(out, "instruction", '{');
    table_write_cells(out, columns, COUNT_OF(columns), &row);
    json_add_text(out, "text", instruction_text(out->pool, instruction));
    json_add_text(out, "caller", instruction->parent->caller ? instruction->parent->caller->name : NULL);
    write_names(out, "operands", instruction->operands);
    write_names(out, "users", instruction->users);
    if (transfer_is_start(instruction))
        write_names(out, "meanwhile", transfer_meanwhile(out->pool, instruction));
    else
        json_add_null(out, "meanwhile");
    json_open(out, "calls", '[');
    VEC_EACH (callee, instruction->called)
        json_add_text(out, NULL, (*callee)->name);
    json_close(out, ']');
    json_open(out, "stack", '[');
    for (int32_t number = instruction->frame; number; number = program->frames.items[number - 1].parent) {
        const struct stack_frame *frame = &program->frames.items[number - 1];
        json_add_text(out, NULL, text_format(out->pool, "%s:%d %s", frame->file, frame->line, frame->function));
    }
    json_close(out, ']');
    json_close(out, '}');
}

/* Each line ends in a line feed, and holds no other. */
static void add_lines(struct buffer *text, const struct program *program, text_lines lines, size_t first, size_t count)
{
    for (size_t i = first; i < lines.count && i - first < count; i++) {
        size_t start = text->size;
        program_add_line(text, program, &lines.items[i]);
        buffer_add_char(text, '\n');
        for (char *at = text->data + start, *end = text->data + text->size - 1; at < end; at++)
            if ((unsigned char)*at < ' ')
                *at = ' ';
    }
}

/* An op that an asynchronous one wraps is written on that one's line. */
static void write_line_of(struct buffer *out, text_lines lines, const struct instruction *instruction)
{
    for (const struct instruction *each = instruction; each; each = each->parent->caller)
        for (size_t i = 0; i < lines.count; i++)
            if (lines.items[i].instruction == each) {
                json_add_integer(out, "line", (int64_t)i);
                return;
            }
    json_add_null(out, "line");
}

void handle_hlo(struct request *request)
{
    struct buffer *out = &request->body;
    bool as_text = request_choice(request, "format", (const char *const[]){"json", "text", NULL});
    size_t first = (size_t)request_integer(request, "offset", 0, 0, UINT32_MAX);
    size_t count = (size_t)request_integer(request, "limit", UINT32_MAX, 0, UINT32_MAX);
    struct module_choice choice = choose_module(request);
    const struct instruction *instruction = choice.module ? choose_instruction(request, &choice) : NULL;
    text_lines lines = choice.module ? program_lines(request->pool, choice.program) : (text_lines){0};
    if (as_text && choice.module) {
        request->content_type = "text/plain; charset=utf-8";
        request->download_name = "module.hlo.txt";
        add_lines(out, choice.program, lines, first, count);
        return;
    }
    json_open(out, NULL, '{');
    if (write_module(out, &choice)) {
        struct buffer text = {.pool = request->pool};
        add_lines(&text, choice.program, lines, first, count);
        json_add_integer(out, "total", (int64_t)lines.count);
        json_add_text(out, "text", buffer_text(&text));
        write_line_of(out, lines, instruction);
    }
    if (instruction)
        write_instruction(out, choice.program, instruction, choice_times(request->pool, &choice));
    json_close(out, '}');
}
