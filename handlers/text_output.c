#include "handlers/text_output.h"

#include <ctype.h>
#include <strings.h>

#include "handlers/sharing/redaction.h"
#include "processing/base/terminal.h"

#define WORD_JOINER "&#8288;"

/* GitHub and GitLab make mentions, references, links and emoji of the text that is left after Markdown's escapes, so an
 * escape does not stop them. An invisible character after the one at `at` does. */
static bool begins_automatic_markup(const char *text, const char *at)
{
    size_t word = strspn(at + 1, "abcdefghijklmnopqrstuvwxyz0123456789_+-");
    if (*at == ':')
        return text_starts(at, "://") ||
               (word && at[1 + word] == ':' && (at == text || !isalnum((unsigned char)at[-1])));
    if (*at == '.')
        return at - text >= 3 && strncasecmp(at - 3, "www", 3) == 0;
    return *at == '@' || ((*at == '#' || *at == '!') && is_digit(at[1]));
}

/* At the start of a line, these begin a list, a rule or one of GitLab's commands. */
static bool begins_block(const char *text, const char *at)
{
    if (at == text)
        return strchr("-+=/", *at);
    return (*at == '.' || *at == ')') && (at[1] == ' ' || !at[1]) && text + strspn(text, "0123456789") == at;
}

/* Markdown is written to be posted, so it is redacted as a report is. */
static const char *escape_markdown(struct pool *pool, const char *text, bool begins_line)
{
    struct buffer escaped = {.pool = pool};
    text = redact_text(pool, text);
    text += begins_line ? strspn(text, " ") : 0;
    for (const char *at = text; *at; at++) {
        if (strchr("\\`*_[]<>|&~$@#", *at) || (begins_line && begins_block(text, at)))
            buffer_add_char(&escaped, '\\');
        buffer_add_char(&escaped, *at);
        if (begins_automatic_markup(text, at))
            buffer_add_text(&escaped, WORD_JOINER);
    }
    return buffer_text(&escaped);
}

static const char *escape(const struct text_writer *writer, const char *text, bool begins_line)
{
    text = terminal_blank_controls(writer->out->pool, text);
    return writer->is_markdown ? escape_markdown(writer->out->pool, text, begins_line) : text;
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
    for (text = escape(writer, text, true); *(text += strspn(text, " "));) {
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
    buffer_add_format(writer->out, writer->is_markdown ? "### %s\n\n" : "%s\n", escape(writer, text, false));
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

void text_fold_begin(struct text_writer *writer, const char *summary)
{
    if (!writer->is_markdown)
        return;
    add_blank_line(writer);
    buffer_add_format(writer->out, "<details><summary>%s</summary>\n", summary);
    writer->is_folded = true;
}

void text_finish(struct text_writer *writer, size_t most_bytes)
{
    struct buffer *out = writer->out;
    if (!writer->is_markdown)
        return;
    size_t cut_lines = 0;
    while (out->size > most_bytes) {
        const char *line_end = memrchr(out->data, '\n', out->size - 1);
        out->size = line_end ? (size_t)(line_end + 1 - out->data) : 0;
        cut_lines++;
    }
    if (writer->is_folded && str_find(buffer_str(out), "<details>"))
        buffer_add_text(out, "\n</details>\n");
    if (cut_lines)
        buffer_add_format(out,
                          "\n%zu more lines are left out, so that this fits in a comment. The text format has them.\n",
                          cut_lines);
}

void text_table_begin(struct text_writer *writer, const char *alignments)
{
    writer->alignments = alignments;
    writer->cells.count = 0;
}

void text_table_add_cell(struct text_writer *writer, const char *text)
{
    VEC_PUSH(writer->out->pool, writer->cells, escape(writer, text, false));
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
