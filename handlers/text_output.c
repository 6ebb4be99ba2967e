#include "handlers/text_output.h"

#include "processing/base/terminal.h"

static const char *escape(const struct text_writer *writer, const char *text)
{
    text = terminal_blank_controls(writer->out->pool, text);
    if (!writer->is_markdown)
        return text;
    struct buffer escaped = {.pool = writer->out->pool};
    for (; *text; text++) {
        if (strchr("\\`*_[]<>|&~$@#", *text))
            buffer_add_char(&escaped, '\\');
        buffer_add_char(&escaped, *text);
    }
    return buffer_text(&escaped);
}

static size_t count_characters(struct str text)
{
    size_t width = 0;
    for (size_t i = 0; i < text.size; i++)
        width += (text.data[i] & 0xc0) != 0x80;
    return width;
}

static void add_blank_line(struct text_writer *writer)
{
    if (writer->out->size)
        buffer_add_char(writer->out, '\n');
}

void text_write_wrapped(struct text_writer *writer, const char *lead, const char *text)
{
    size_t indent = strlen(lead), column = indent;
    buffer_add_text(writer->out, lead);
    for (text = escape(writer, text); *(text += strspn(text, " "));) {
        struct str word = {text, strcspn(text, " ")};
        size_t word_width = writer->wraps_by_bytes ? word.size : count_characters(word);
        bool wraps = !writer->is_markdown && column + 1 + word_width > writer->width;
        if (column > indent)
            buffer_add_format(writer->out, "%c%*s", wraps ? '\n' : ' ', wraps ? (int)indent : 0, "");
        column = (wraps ? indent : column + (column > indent)) + word_width;
        buffer_add(writer->out, word);
        text += word.size;
    }
    buffer_add_char(writer->out, '\n');
}

void text_write_heading(struct text_writer *writer, const char *text)
{
    add_blank_line(writer);
    buffer_add_format(writer->out, writer->is_markdown ? "### %s\n\n" : "%s\n", escape(writer, text));
}

void text_write_paragraph(struct text_writer *writer, const char *text)
{
    if (writer->is_markdown)
        add_blank_line(writer);
    text_write_wrapped(writer, "", text);
}

void text_write_item(struct text_writer *writer, const char *text)
{
    text_write_wrapped(writer, writer->is_markdown ? "- " : "  - ", text);
}

void text_table_begin(struct text_writer *writer, const char *alignments)
{
    writer->alignments = alignments;
    writer->cells.count = 0;
}

void text_table_add_cell(struct text_writer *writer, const char *text)
{
    VEC_PUSH(writer->out->pool, writer->cells, escape(writer, text));
}

static void add_row(struct text_writer *writer, const char *const *cells, const size_t *widths)
{
    struct buffer *out = writer->out;
    for (size_t i = 0; writer->alignments[i]; i++) {
        if (widths[i] == 0)
            continue;
        int spare = (int)(widths[i] - count_characters(str_of(cells[i]))),
            before = writer->alignments[i] == 'r' ? spare : 0;
        buffer_add_format(out, writer->is_markdown ? "| %*s%s%*s " : "  %*s%s%*s", before, "", cells[i], spare - before,
                          "");
    }
    while (!writer->is_markdown && out->size && out->data[out->size - 1] == ' ')
        out->size--;
    buffer_add_text(out, writer->is_markdown ? "|\n" : "\n");
}

void text_table_end(struct text_writer *writer)
{
    size_t columns = strlen(writer->alignments), *widths = NEW_ARRAY(writer->out->pool, size_t, columns);
    const char *const *cells = writer->cells.items;
    for (size_t i = columns; i < writer->cells.count; i++)
        if (*cells[i])
            widths[i % columns] = MAX(widths[i % columns], MAX(count_characters(str_of(cells[i])),
                                                               count_characters(str_of(cells[i % columns]))));
    for (size_t at = 0; at < writer->cells.count; at += columns) {
        add_row(writer, cells + at, widths);
        if (at > 0 || !writer->is_markdown)
            continue;
        for (size_t i = 0; i < columns; i++)
            buffer_add_text(writer->out, !widths[i] ? "" : writer->alignments[i] == 'r' ? "|--:" : "|---");
        buffer_add_text(writer->out, "|\n");
    }
}
