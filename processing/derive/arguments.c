#include "processing/derive/arguments.h"

#include <math.h>

struct argument_filter {
    struct pool *pool;
    const char *const *keys, **texts;
    size_t count;
};

/* Returns a JSON string without its quotes, and any other value as it is. Apart from escaped quotes and slashes, the
 * readers escape only control characters and bad bytes, which become spaces here. */
static const char *unquote_json(struct pool *pool, struct str json)
{
    enum { HEX_DIGITS = 4 };
    char *text = text_copy(pool, json), *out = text;
    if (json.size < 2 || text[0] != '"')
        return text;
    for (size_t i = 1; i + 1 < json.size; i++) {
        char c = json.data[i];
        if (c == '\\') {
            c = json.data[++i];
            i += c == 'u' ? HEX_DIGITS : 0;
            c = (char)(strchr("\"\\/", c) ? c : ' ');
        }
        *out++ = c;
    }
    *out = '\0';
    return text;
}

static void keep_wanted(void *context, struct str key, struct str json)
{
    struct argument_filter *wanted = context;
    bool is_null = json.data[0] == 'n'; /* no other JSON value begins so */
    for (size_t i = 0; i < wanted->count; i++)
        if (str_is(key, wanted->keys[i]) && !is_null)
            wanted->texts[i] = unquote_json(wanted->pool, json);
}

void event_arguments(struct pool *pool, const struct host *host, struct event_ref event, const char *const *keys,
                     size_t count, const char **texts)
{
    for (size_t i = 0; i < count; i++)
        texts[i] = "";
    if (event.track)
        host->reader->read_arguments(host, event, pool, keep_wanted,
                                     &(struct argument_filter){pool, keys, texts, count});
}

double argument_size(const char *text)
{
    wide_t value;
    return decimal_parse(str_of(text), 0, &value) && value >= 0 && value <= INT64_MAX ? (double)value : NAN;
}
