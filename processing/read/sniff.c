#include "processing/read/sniff.h"


#include "processing/io/inflate.h"
#include "processing/io/mapping.h"
#include "processing/read/formats.h"
#include "processing/io/file.h"
#include "processing/read/file_names.h"

enum { FIRST_BYTES = 4 << 10, MOST_BYTES = 256 << 10 };

/* One look at the start of a file. */
struct look {
    struct pool *pool;
    struct str text;
    size_t limit_bytes;
    bool is_whole;   /* `text` is all that the file holds */
    bool is_settled; /* reading more would not change `found` */
    struct sniff found;
};

static const struct {
    const char *magic;
    size_t size;
    const char *what;
} foreign_formats[] = {
#define MAGIC(text) text, sizeof(text) - 1
    {MAGIC("version https://git-lfs"), "It is a Git LFS pointer, not the data. Run `git lfs pull`."},
    {MAGIC("\0\5\26\7"), "It is an AppleDouble file, which macOS puts beside the real one."},
    {MAGIC("\x83\xaf\x70\xd1\x0d\x88\x4a\x3f"), "It is a Riegeli file, which is not read. Capture to .xplane.pb."},
    {MAGIC("PK\3\4"), "It is a zip archive. Unpack it first."},
    {MAGIC("\xfd\x37zXZ"), "It is compressed with xz. Unpack it, or use gzip or zstd."},
    {MAGIC("BZh"), "It is compressed with bzip2. Unpack it, or use gzip or zstd."},
    {MAGIC("\xff\xfe"), "It is UTF-16 text. Save it as UTF-8."},
    {MAGIC("\xfe\xff"), "It is UTF-16 text. Save it as UTF-8."},
#undef MAGIC
};

static const char *foreign_format(struct str text)
{
    enum { TAR_MAGIC_AT = 257 };
    for (size_t i = 0; i < COUNT_OF(foreign_formats); i++)
        if (text.size >= foreign_formats[i].size &&
            memcmp(text.data, foreign_formats[i].magic, foreign_formats[i].size) == 0)
            return foreign_formats[i].what;
    if (text.size > TAR_MAGIC_AT + 6 && memcmp(text.data + TAR_MAGIC_AT - 1, "\0ustar", 6) == 0)
        return "It is a tar archive. Unpack it first.";
    return NULL;
}

static const char *skip_space(const char *at, const char *end)
{
    while (at < end && (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t'))
        at++;
    return at;
}

/* The closing quote, or `end`. A raw line break closes a string too, so that a stray quote spoils only its line. */
static const char *string_end(const char *at, const char *end)
{
    while (at < end && *at != '"' && *at != '\n')
        at += *at == '\\' && at + 1 < end ? 2 : 1;
    return at;
}

static int64_t read_number(const char *at, const char *end)
{
    at = skip_space(at, end);
    int64_t number = 0;
    const char *first = at;
    for (; at < end && at - first < 12 && is_digit(*at); at++)
        number = number * 10 + (*at - '0');
    return at > first && at < end ? number : NO_NUMBER;
}

struct json_walk {
    size_t depth;
    bool in_array;       /* the outermost value is one */
    struct str section;  /* the outermost object's current key */
    bool has_kineto_key; /* one that, unlike "schemaVersion", other tools do not use */
    bool has_schema;
};

static void see_key(struct look *look, struct json_walk *walk, struct str key, const char *value)
{
    struct sniff *found = &look->found;
    bool is_outermost = walk->depth == 1 && !walk->in_array;
    if (is_outermost) {
        walk->section = key;
        walk->has_kineto_key |= str_is(key, "deviceProperties") || str_is(key, "distributedInfo") ||
                                str_is(key, "baseTimeNanoseconds") || str_is(key, "computeProperties");
        walk->has_schema |= str_is(key, "schema");
        found->is_kineto |= walk->has_kineto_key || str_is(key, "schemaVersion");
    }
    const char *end = look->text.data + look->text.size;
    if (walk->depth == 2 && str_is(walk->section, "distributedInfo") && str_is(key, "rank"))
        found->rank = read_number(value, end);
    if (walk->depth == 3 && str_is(walk->section, "traceEvents") && str_is(key, "pid")) {
        found->pid = read_number(value, end);
        look->is_settled = found->pid != NO_NUMBER;
    }
    if ((is_outermost && str_is(key, "traceEvents")) || (walk->depth == 1U + walk->in_array && str_is(key, "ph"))) {
        found->content = CONTENT_TRACE;
        look->is_settled = !found->is_kineto || found->rank != NO_NUMBER;
    } else if (is_outermost && walk->has_schema && str_is(key, "nodes")) {
        found->content = CONTENT_FOREIGN;
        found->what = "It is a PyTorch execution trace, which has no times. Open the trace from export_chrome_trace().";
        look->is_settled = true;
    }
}

static void look_at_json(struct look *look, const char *at, const char *end)
{
    struct json_walk walk = {.in_array = *at == '['};
    while (at < end && !look->is_settled) {
        char c = *at++;
        if (c == '{' || c == '[') {
            walk.depth++;
        } else if (c == '}' || c == ']') {
            walk.depth -= walk.depth > 0;
        } else if (c == '"') {
            struct str string = str_between(at, string_end(at, end));
            at += string.size;
            at = skip_space(at + (at < end), end);
            if (at < end && *at == ':')
                see_key(look, &walk, string, at + 1);
        }
    }
    if (look->found.content != CONTENT_UNDECIDED)
        return;
    if (look->is_whole && walk.depth == 0) {
        look->found.content = CONTENT_OTHER_JSON;
    } else if (walk.has_kineto_key) {
        look->found.content = CONTENT_TRACE;
        look->is_settled = look->found.rank != NO_NUMBER;
    }
}

static void look_at_text(struct look *look)
{
    const char *at = look->text.data, *end = at + look->text.size;
    if (end - at >= 3 && memcmp(at, "\xef\xbb\xbf", 3) == 0)
        at += 3;
    at = skip_space(at, end);
    look->found.what = foreign_format(look->text);
    look->found.format = look->found.what || look->text.size == 0 ? NULL : format_surely_of(look->text);
    if (look->found.what)
        look->found.content = CONTENT_FOREIGN;
    else if (look->found.format)
        look->found.content = CONTENT_FORMAT;
    else if (at == end)
        look->found.content = look->is_whole ? CONTENT_EMPTY : CONTENT_UNDECIDED;
    else if (*at != '{' && *at != '[')
        look->found.content = CONTENT_UNKNOWN;
    look->is_settled = look->found.content != CONTENT_UNDECIDED;
    if (!look->is_settled && at < end)
        look_at_json(look, at, end);
}

static void inflate_start(void *context)
{
    struct look *look = context;
    struct inflater *inflater = inflater_new(look->pool, look->text);
    char *text = pool_resize(look->pool, NULL, look->limit_bytes, 1);
    look->text = (struct str){text, inflater_read(inflater, text, look->limit_bytes)};
    look->is_whole &= inflater_state(inflater) == INFLATE_DONE;
}

static struct look look_at_file(struct pool *pool, const char *path, size_t limit_bytes)
{
    struct look look = {.pool = pool,
                        .limit_bytes = limit_bytes,
                        .found = {.content = CONTENT_UNDECIDED, .rank = NO_NUMBER, .pid = NO_NUMBER}};
    char *bytes = pool_alloc(pool, limit_bytes + MAPPING_PADDING, 1);
    ssize_t size = file_read_at(path, 0, bytes, limit_bytes);
    if (size < 0) {
        look.found.content = CONTENT_UNREADABLE;
        look.found.error_number = (int)-size;
        look.is_settled = true;
        return look;
    }
    look.text = (struct str){bytes, (size_t)size};
    look.is_whole = look.text.size < limit_bytes;
    struct error err;
    if (!inflate_is_compressed(look.text) || guard_run(inflate_start, &look, &err))
        look_at_text(&look);
    else if (err.code == ERR_NO_MEMORY)
        fail_with(&err);
    return look;
}

struct sniff sniff_file(struct pool *pool, const char *path)
{
    struct pool *scratch = pool_new(pool);
    struct look look = look_at_file(scratch, path, FIRST_BYTES);
    if (!look.is_settled && !look.is_whole)
        look = look_at_file(scratch, path, MOST_BYTES);
    pool_free(scratch);
    return look.found;
}

const char *sniff_format_name(struct sniff sniff, const char *file_name)
{
    if (sniff.format)
        return sniff.format->name;
    return sniff.content != CONTENT_TRACE && name_is_xplane(file_name) ? "xplane" : "trace";
}

bool sniff_is_xplane(struct sniff sniff, const char *file_name)
{
    return text_is(sniff_format_name(sniff, file_name), "xplane");
}
