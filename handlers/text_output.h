/* text_output.h - writes headings, paragraphs and tables, as text for a terminal or as Markdown.
 *
 * Any text is safe to pass: a name from a profile can neither move the cursor nor become markup. Markdown also leaves
 * out absolute paths (sharing/redaction.h). */
#pragma once

#include "processing/base/text.h"

struct text_writer {
    struct buffer *out;
    bool is_markdown;
    size_t width;        /* at which terminal text wraps; Markdown never wraps */
    bool wraps_by_bytes; /* the width counts bytes instead of characters */
    bool is_folded;      /* text_fold_begin() has been called */

    /* The table that is being collected. */
    const char *alignments;
    text_list cells;
};

void text_write_heading(struct text_writer *writer, const char *text);
void text_write_paragraph(struct text_writer *writer, const char *text);
/* Writes one item of a list. A list must follow a heading. */
void text_write_item(struct text_writer *writer, const char *text);
/* Writes `lead`, and then `text` wrapped so that further lines start below its first word. */
void text_write_wrapped(struct text_writer *writer, const char *lead, const char *text);

/* In Markdown, folds all that follows behind one line. `summary` is written as it is, so it must be the program's own.
 */
void text_fold_begin(struct text_writer *writer, const char *summary);
/* Ends Markdown that may be folded or long. Whole lines are dropped from the end until about `most_bytes` are left, and
 * a last line says so. */
void text_finish(struct text_writer *writer, size_t most_bytes);

/* `alignments` has an 'l' or an 'r' for each column. Add the cells row by row, the titles first. Nothing is written
 * until text_table_end(), which leaves out the columns that have only a title. */
void text_table_begin(struct text_writer *writer, const char *alignments);
void text_table_add_cell(struct text_writer *writer, const char *text);
void text_table_end(struct text_writer *writer);

#define TEXT_TABLE_ADD_ROW(writer, ...)                                                                                \
    do {                                                                                                               \
        const char *const row_[] = {__VA_ARGS__};                                                                      \
        for (size_t at_ = 0; at_ < COUNT_OF(row_); at_++)                                                              \
            text_table_add_cell((writer), row_[at_]);                                                                  \
    } while (0)
