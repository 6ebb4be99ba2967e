/* hlo.c - the `hlo` view. */
#include "handlers/program/instruction_output.h"
#include "handlers/program/module_choice.h"
#include "handlers/views.h"
#include "processing/analysis/program/instruction_rows.h"

static const struct parameter_spec op_parameter = {
    .name = "op",
    .type = PARAMETER_TEXT,
    .meaning = "An instruction to locate and describe. A computation's name stands for its root.",
};

static const struct parameter_spec line_limit_parameter = {
    .name = "limit",
    .type = PARAMETER_INTEGER,
    .meaning = "The most lines to return.",
    .most = UINT32_MAX,
    .fallback = UINT32_MAX,
    .default_note = "all lines",
};

static const struct parameter_spec line_offset_parameter = {
    .name = "offset",
    .type = PARAMETER_INTEGER,
    .meaning = "How many lines to skip.",
    .most = UINT32_MAX,
};

static const struct parameter_spec hlo_format_parameter = {
    .name = "format",
    .type = PARAMETER_CHOICE,
    .meaning = "`text` returns only the lines, as a download.",
    .choices = CHOICES("json", "text"),
};

const struct view_interface hlo_interface = {
    .parameters = PARAMETERS(SELECTION_GROUP, PROGRAM_GROUP, &op_parameter, &line_limit_parameter,
                             &line_offset_parameter, &hlo_format_parameter),
    .tables = TABLES({TABLE_instructions, "instruction", "with `op`"}),
};

/* Control characters become spaces, so that each line has exactly one line feed, at its end. */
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

void handle_hlo(struct request *request)
{
    struct buffer *out = &request->body;
    bool as_text = parameter_choice(request, &hlo_format_parameter) == 1;
    size_t first = (size_t)parameter_integer(request, &line_offset_parameter);
    size_t count = (size_t)parameter_integer(request, &line_limit_parameter);
    struct module_choice choice = choose_module(request);
    const struct instruction *instruction = choice.module ? choose_instruction(request, &op_parameter, &choice) : NULL;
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
        int64_t line = instruction_line_index(lines, instruction);
        if (line < 0)
            json_add_null(out, "line");
        else
            json_add_integer(out, "line", line);
    }
    if (instruction)
        write_instruction(out, &choice, instruction, choice_times(request->pool, &choice));
    json_close(out, '}');
}
