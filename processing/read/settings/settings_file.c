#include "processing/read/settings/settings_file.h"

#include <ini.h>
#include <stdio.h>

#include "processing/read/settings/setting_keys.h"

struct settings_parser {
    struct pool *pool;
    struct run_settings *settings;
    const char *path;
    char *rest;       /* the text that inih has not read yet, or NULL at the end */
    const char *line; /* the whole of the line that inih read last, without its indent */
    const char *copy; /* inih's copy of that line */
    size_t line_number;
    bool awaits_setting; /* the line is no comment, and inih has not passed it to take_setting() */
};

/* Hands inih the next line. The indent is left out, because inih would take an indented line for the rest of the one
 * before. Sections mean nothing here, so a heading becomes an empty line, however it is spelt. */
static char *read_line(char *copy, int capacity, void *context)
{
    struct settings_parser *parser = context;
    const char *line = strsep(&parser->rest, "\n");
    /* Ending the text after a line that inih refused makes that line the one to be reported. */
    if (!line || parser->awaits_setting)
        return NULL;
    parser->line = line + strspn(line, " \t\r\v\f");
    parser->copy = copy;
    parser->line_number++;
    parser->awaits_setting = !strchr("#;[", *parser->line);
    snprintf(copy, (size_t)capacity - 1, "%s", *parser->line == '[' ? "" : parser->line);
    return copy;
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
    struct settings_parser *parser = context;
    parser->awaits_setting = false;
    /* inih cuts its copy at 200 bytes and at a semicolon, and only Debian's build lets a program change that. The value
     * is therefore taken from the same place in the whole line. */
    const char *whole = parser->line + (value - parser->copy);
    run_settings_set(parser->pool, parser->settings, key,
                     text_copy(parser->pool, strip_value(whole + strspn(whole, " \t"))), ERR_CORRUPT,
                     text_format(parser->pool, "%s, line %zu: ", parser->path, parser->line_number));
    return true;
}

void settings_file_read(struct pool *pool, struct run_settings *settings, struct str bytes, const char *path)
{
    if (bytes.size > SETTINGS_FILE_MAX_BYTES)
        fail(ERR_CORRUPT, "%s: it is larger than 64 KiB, so it is not a file of settings", path);
    bytes = str_without_bom(bytes);
    struct settings_parser parser = {.pool = pool, .settings = settings, .path = path, .rest = text_copy(pool, bytes)};
    if (strlen(parser.rest) != bytes.size)
        fail(ERR_CORRUPT, "%s: it holds a NUL byte. Save it as UTF-8", path);
    int bad_line = ini_parse_stream(read_line, &parser, take_setting, &parser);
    if (bad_line)
        fail(ERR_CORRUPT, "%s, line %d: write it as key = value", path, bad_line);
}

bool settings_file_mentions_marker(struct str bytes)
{
    return str_find(bytes, "marker") != NULL;
}
