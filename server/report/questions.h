/* questions.h - the requests whose answers a report holds. They are those that the pages make, with the same
 * parameters, less the session and the selection. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct report_question {
    /* The page that cannot open without the answer. A page is in the report unless the first answer of its first row is
     * `unavailable`. A row without a page holds details, and gets the room that the pages leave. */
    const char *page;

    /* Such as "ops?group=op|scope&side=|host". Every combination of the values between bars is asked, and an empty
     * value leaves its parameter out. */
    const char *request;

    /* With `after`, the request is made for each item of a list in the answers of the earlier row that has this `name`.
     * In the request, {a.b} is then a member of the item, {^a} one of the whole answer, and {=key} a parameter of the
     * earlier request. An item that lacks a member is skipped. Without `list`, the whole answer is the one item. */
    const char *name, *after, *list;
    size_t most_items; /* of each list; a large session gets fewer */

    size_t most_kb;     /* for all the row's answers, compressed; 0 for the usual size */
    bool stays_whole;   /* a page would draw wrong figures from a part of the answer, so it is whole or absent */
    bool needs_graph;   /* the view builds the dependency graph, so a large session goes without it */
    bool is_for_fleets; /* a session of one host goes without it */
};

extern const struct report_question report_questions[];
extern const size_t report_question_count;
