#include "handlers/sharing/redaction.h"

#include <ctype.h>

#include "processing/io/file.h"

enum { MOST_CONFIG_BYTES = 600, MOST_FOLDER_BYTES = 255, MOST_SUFFIX_BYTES = 8 };

static bool is_separator(char c)
{
    return c == '/' || c == '\\';
}

static bool ends_path(char c)
{
    return (unsigned char)c <= ' ' || strchr("\"'`,;:|()[]<>", c);
}

/* Whether a slash at `at` goes on from a name or a URL, and so does not begin a path. */
static bool follows_name(struct str text, const char *at)
{
    size_t before = (size_t)(at - text.data);
    if (!before || (before >= 7 && memcmp(at - 7, "file://", 7) == 0))
        return false;
    return isalnum((unsigned char)at[-1]) || (unsigned char)at[-1] >= 0x80 || strchr("_.-~*%+/)]}>", at[-1]);
}

static bool has_drive_letter(struct str text, const char *at)
{
    return text.data + text.size - at > 3 && at[1] == ':' && isalpha((unsigned char)*at) && is_separator(at[2]) &&
           (at[2] == '\\' || at[3] != '/') && (at == text.data || !isalnum((unsigned char)at[-1]));
}

static const char *last_name(struct str path)
{
    const char *name = path.data + path.size;
    while (name > path.data && !is_separator(name[-1]))
        name--;
    return name;
}

static bool is_among(struct str word, const char *const *words)
{
    while (*words && !str_is(word, *words))
        words++;
    return *words != NULL;
}

bool property_is_shareable(const char *key, const char *value)
{
    static const char *const keys[] = {"hardware", "instance_type", "driver",    "compiler_commit",
                                       "format",   "backend",       "host_name", NULL};
    /* The names of environment variables are in capitals. */
    bool is_plain_number = !value[strspn(value, "0123456789.-")] && strpbrk(key, "abcdefghijklmnopqrstuvwxyz");
    return !*value || is_plain_number || is_among(str_of(key), keys) || text_starts(key, "device.") ||
           strstr(key, "_version");
}

static bool names_file(struct str path)
{
    static const char *const suffixes[] = {"py",  "pyc",  "pyx", "ipynb",  "c",      "cc",  "cpp",   "cu",
                                           "cuh", "h",    "hpp", "jl",     "rs",     "so",  "dll",   "json",
                                           "gz",  "pb",   "txt", "log",    "csv",    "ini", "jsonl", "yaml",
                                           "pt",  "mlir", "zst", "sqlite", "pickle", NULL};
    for (size_t size = 1; size <= MOST_SUFFIX_BYTES && size < path.size; size++)
        if (path.data[path.size - size - 1] == '.')
            return is_among((struct str){path.data + path.size - size, size}, suffixes);
    return false;
}

/* A capture may come from another machine, whose folders are known only by convention. */
static bool starts_in_root_folder(struct str path)
{
    static const char *const usual[] = {"home", "Users", "root",    "tmp", "var",    "usr",  "opt",       "mnt",
                                        "data", "srv",   "scratch", "nfs", "lustre", "fsx",  "workspace", "private",
                                        "app",  "media", "gpfs",    "net", "nix",    "work", NULL};
    const char *slash = memchr(path.data + 1, '/', path.size - 1);
    size_t size = slash ? (size_t)(slash - path.data) : 0;
    if (size < 2 || size > MOST_FOLDER_BYTES)
        return false;
    char folder[MOST_FOLDER_BYTES + 1] = {0};
    memcpy(folder, path.data, size);
    return is_among(str_of(folder + 1), usual) || file_info(folder).type == FILE_FOLDER;
}

static const char *word_end(const char *at, const char *end)
{
    while (at < end && !ends_path(*at))
        at++;
    return at;
}

/* A folder's name may have a space, as in "/Users/Jo Doe/train.py". */
static const char *extend_over_spaces(const char *start, const char *at, const char *end)
{
    while (end - at > 1 && *at == ' ' && !is_separator(at[1]) && !names_file(str_between(start, at))) {
        const char *next = word_end(at + 1, end);
        if (last_name(str_between(at, next)) == at)
            break;
        at = next;
    }
    return at;
}

static void add_short_path(struct buffer *out, struct str path)
{
    const char *end = path.data + path.size, *kept = last_name(path), *packages = str_find(path, "-packages");
    size_t depth = 0;
    for (size_t i = 0; i < path.size; i++)
        depth += is_separator(path.data[i]);
    if (packages && packages + strlen("-packages") < kept)
        kept = packages + strlen("-packages/");
    buffer_add_text(out, "…");
    /* The second name of a path such as "/home/jo" is a user's. */
    if (depth > 2 || names_file(path))
        buffer_add(out, str_between(kept - 1, end));
}

static void add_without_paths(struct buffer *out, struct str text)
{
    const char *copied = text.data, *end = text.data + text.size;
    for (const char *at = text.data; at < end;) {
        bool has_drive = has_drive_letter(text, at);
        if (!has_drive && (*at != '/' || follows_name(text, at) || (end - at > 1 && at[1] == '/'))) {
            at++;
            continue;
        }
        struct str path = str_between(at, word_end(at + (has_drive ? 2 : 1), end));
        if (has_drive || names_file(path) || starts_in_root_folder(path)) {
            path = str_between(at, extend_over_spaces(at, at + path.size, end));
            buffer_add(out, str_between(copied, at));
            add_short_path(out, path);
            copied = at + path.size;
        }
        at += path.size;
    }
    buffer_add(out, str_between(copied, end));
}

void redaction_add_text(struct buffer *out, struct str text)
{
    const char *config = text.size > MOST_CONFIG_BYTES ? str_find(text, "backend_config=") : NULL;
    bool drops_config = config && text.data + text.size - config > MOST_CONFIG_BYTES;
    add_without_paths(out, drops_config ? str_between(text.data, config) : text);
    buffer_add_text(out, drops_config ? "backend_config=…" : "");
}

const char *redact_text(struct pool *pool, const char *text)
{
    struct buffer out = {.pool = pool};
    redaction_add_text(&out, str_of(text));
    return buffer_text(&out);
}
