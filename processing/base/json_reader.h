/* json_reader.h - parses small JSON documents, such as reports and logs, with jansson.
 *
 * Every scalar arrives as a string that holds the scalar's text as written, so 1.50 is "1.50" and null is "null". That
 * keeps all digits of a timestamp, which a double would round, and lets Python's NaN and Infinity through. A comma
 * before a closing bracket is allowed, and bytes that are not UTF-8 become U+FFFD. Of two equal keys, the last counts.
 *
 * Values belong to a pool: never call json_decref(). This module sets jansson's allocator for the whole process, so
 * other code may read jansson's values but must not create any. Any thread may parse. */
#pragma once

#include <jansson.h>

#include "processing/base/text.h"

enum { JSON_MAX_DEPTH = 128 };

struct json_document {
    json_t *root;      /* NULL if the text is malformed, cut short, or nested deeper than JSON_MAX_DEPTH */
    size_t size;       /* how many bytes of the text the document takes */
    bool is_cut_short; /* nothing is wrong but that the text ends too soon */
};

/* Parses the object or array with which `text` begins. More documents, or anything else, may follow in `text`. */
struct json_document json_read_document(struct pool *pool, struct str text);

/* The text of a scalar; empty for an object, an array or NULL. */
static inline struct str json_scalar_text(const json_t *value)
{
    return json_is_string(value) ? (struct str){json_string_value(value), json_string_length(value)} : str_of("");
}
