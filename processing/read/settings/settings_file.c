#include "processing/read/settings/settings_file.h"

#include <ini.h>

#include "processing/read/settings/setting_keys.h"

enum { MAX_FILE_BYTES = 64 << 10 };

struct settings_parser {
    struct pool *pool;
    struct run_settings *settings;
    const char *path;
    const char *rest; /* the text that inih has not read yet */
    size_t line;      /* the number of the line that inih read last */
};

static void configure_inih(void)
{
    static char ignored_line_prefixes[] = "#;[";
    ini_start_comment_prefixes = ignored_line_prefixes;
    ini_allow_inline_comments = false; /* inih would end even a quoted value at a # */
    ini_allow_multiline = false;       /* an indented line is a setting of its own */
    ini_stop_on_first_error = true;
    ini_max_line = MAX_FILE_BYTES + 3;
    ini_use_stack = true; /* fail() unwinds through inih, which must then hold no memory */
}

/* Hands inih the next line, and counts lines because inih does not tell its handler the line number. */
static char *read_line(char *line, int capacity, void *context)
{
    struct settings_parser *parser = context;
    if (!*parser->rest)
        return NULL;
    size_t size = MIN(strcspn(parser->rest, "\n"), (size_t)capacity - 1);
    memcpy(line, parser->rest, size);
    line[size] = '\0';
    parser->rest += size + (parser->rest[size] == '\n');
    parser->line++;
    return line;
}

/* The text between a value's quotes or, if the value has none, the text before its comment. */
static struct str strip_value(const char *value)
{
    const char *end = *value == '"' || *value == '\'' ? strchr(value + 1, *value) : NULL;
    if (end)
        return str_between(value + 1, end);
    for (end = value; *end && !(*end == '#' && (end == value || strchr(" \t", end[-1])));)
        end++;
    while (end > value && strchr(" \t\r", end[-1]))
        end--;
    return str_between(value, end);
}

static int take_setting(void *context, const char *section, const char *key, const char *value)
{
    (void)section;
    const struct settings_parser *parser = context;
    run_settings_set(parser->pool, parser->settings, key, text_copy(parser->pool, strip_value(value)), ERR_CORRUPT,
                     text_format(parser->pool, "%s, line %zu: ", parser->path, parser->line));
    return true;
}

void settings_file_read(struct pool *pool, struct run_settings *settings, struct str bytes, const char *path)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, configure_inih);

    if (bytes.size > MAX_FILE_BYTES)
        fail(ERR_CORRUPT, "%s: it is larger than 64 KiB, so it is not a file of settings", path);
    struct settings_parser parser = {.pool = pool, .settings = settings, .path = path, .rest = text_copy(pool, bytes)};
    if (strlen(parser.rest) != bytes.size)
        fail(ERR_CORRUPT, "%s: it holds a NUL byte. Save it as UTF-8", path);
    if (ini_parse_stream(read_line, &parser, take_setting, &parser) != 0)
        fail(ERR_CORRUPT, "%s, line %zu: write it as key = value", path, parser.line);
}
