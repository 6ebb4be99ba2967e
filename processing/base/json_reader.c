#include "processing/base/json_reader.h"

#include <ctype.h>

/* The pool of the document that this thread is parsing. A failed allocation unwinds through jansson, which is safe
 * because jansson holds no lock and all its memory is in this pool. */
static _Thread_local struct pool *document_pool;

static void *allocate(size_t size)
{
    return pool_small(document_pool, size);
}

static void leave_to_pool(void *memory)
{
    (void)memory;
}

static void set_allocator(void)
{
    json_set_alloc_funcs(allocate, leave_to_pool);
}

/* The position after the string that opens at `at`, or NULL if the text ends first. */
static const char *skip_string(const char *at, const char *end)
{
    for (at++; at < end; at++) {
        if (*at == '"')
            return at + 1;
        at += *at == '\\' && at + 1 < end;
    }
    return NULL;
}

/* Copies a number or a word as a string, and returns the position after it. */
static const char *copy_bare_scalar(struct buffer *out, const char *at, const char *end)
{
    const char *after = at + 1;
    while (after < end && !strchr(",[]{}\"", *after))
        after++;
    while (isspace((unsigned char)after[-1]))
        after--;
    buffer_add_char(out, '"');
    buffer_add_clean(out, str_between(at, after));
    buffer_add_char(out, '"');
    return after;
}

/* Copies the first document of `text` with quotes around every scalar, and returns how many bytes that document takes.
 * Whether the document is valid is left to jansson. Returns 0 if the document is nested too deeply. */
static size_t quote_scalars(struct buffer *out, struct str text)
{
    const char *at = text.data, *end = at + text.size;
    for (int depth = 0; at < end && (depth > 0 || at == text.data);) {
        if (isspace((unsigned char)*at)) {
            at++;
        } else if (*at == '"') {
            const char *after = skip_string(at, end);
            if (!after)
                return text.size;
            buffer_add_clean(out, str_between(at, after));
            at = after;
        } else if (*at == ']' || *at == '}') {
            out->size -= out->size && out->data[out->size - 1] == ',';
            buffer_add_char(out, *at++);
            depth--;
        } else if (*at == '[' || *at == '{') {
            buffer_add_char(out, *at++);
            if (++depth > JSON_MAX_DEPTH)
                return 0;
        } else if (*at == ',' || *at == ':') {
            buffer_add_char(out, *at++);
        } else {
            at = copy_bare_scalar(out, at, end);
        }
    }
    return (size_t)(at - text.data);
}

struct json_document json_read_document(struct pool *pool, struct str text)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_allocator);

    struct buffer quoted = {.pool = pool};
    struct json_document document = {.size = quote_scalars(&quoted, text)};
    if (document.size > 0) {
        json_error_t error;
        document_pool = pool;
        document.root = json_loadb(buffer_str(&quoted).data, quoted.size, JSON_ALLOW_NUL, &error);
        document.is_cut_short = !document.root && json_error_code(&error) == json_error_premature_end_of_input;
    }
    pool_release(pool, quoted.data);
    return document;
}
