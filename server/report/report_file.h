/* report_file.h - the HTML file of a report: the pages' script and styles, and the answers of views.
 *
 * The answers are lines of text, compressed with gzip and written in base64, so that no text from a profile is ever
 * read as markup. A line has a JSON object that names a view and its parameters, a tab, and the view's reply. A reply
 * that repeats an earlier one is left out, and its line has that one's number as `same_as`. The last line is that of
 * the view "report", which describes the file. static/report/answers.js reads these lines.
 *
 * The file never reaches REPORT_MOST_BYTES. Sizes in this interface are those of compressed answers. */
#pragma once

#include "handlers/compare/run_loading.h"

enum { REPORT_MOST_BYTES = 5000000 };

struct report_file;

struct report_file *report_file_new(struct pool *pool);

/* How many more bytes of answers the file can take. */
size_t report_file_room(struct report_file *file);

struct report_answer {
    const char *view;
    parameter_list parameters;
    struct str reply; /* JSON */
    bool stays_whole; /* it is left out rather than cut */
};

/* Adds an answer in at most `most_bytes`, with its lists cut if it would not fit whole. Returns how many bytes it took,
 * at most, or 0 if it was left out. */
size_t report_file_add(struct report_file *file, struct report_answer answer, size_t most_bytes);

/* What the file says about itself. */
struct report_description {
    const char *name;
    text_list pages;           /* as static/pages/page_table.js names them; the file opens on the first */
    parameter_list parameters; /* that the user gave, and that every answer has therefore been narrowed by */
    text_list notes;           /* sentences about what was left out */
};

/* Returns the whole file. Nothing can be added afterwards. */
struct str report_file_finish(struct report_file *file, const struct report_description *description);
