/* reply_filter.h - copies a view's JSON reply into a report. Every text of a report passes through here.
 *
 * Texts are redacted (handlers/sharing/redaction.h), and the values of private properties are withheld. Numbers are
 * copied as they are written. Only lists of objects are cut, because lists of plain values come in parallel. */
#pragma once

#include "processing/base/text.h"

/* The lists under one key that were cut, added up. */
struct list_cut {
    struct str key;
    size_t kept, total;
};

/* Set the first three members, and zero the rest. */
struct reply_filter {
    struct buffer out;
    size_t most_items, most_text_bytes;

    size_t longest_list; /* before any cut */
    bool has_shortened_texts;
    VEC(struct list_cut) cuts;
};

/* Adds one line of JSON to `filter->out`. Fails with ERR_LIMIT if the reply is nested too deeply. */
void reply_filter_run(struct reply_filter *filter, struct str reply);
