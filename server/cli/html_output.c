#include "server/cli/html_output.h"

#include <strings.h>

#include "processing/base/terminal.h"
#include "processing/io/file.h"
#include "processing/io/path.h"

/* "--html A B" is an easy slip for "A B --html FILE", and must not cost the user a capture. */
static bool is_other_kind_of_file(const char *path, struct file_info info)
{
    static const char start[] = "<!doctype html";
    char head[sizeof start] = {0};
    file_read_at(path, 0, head, sizeof head - 1);
    return info.size_bytes > 0 && strcasecmp(head, start) != 0 && !text_ends_any_case(path, ".html") &&
           !text_ends_any_case(path, ".htm");
}

void html_output_check(struct pool *pool, const char *path)
{
    if (!*path || text_is(path, "-") || strstr(path, "://"))
        fail(ERR_BAD_REQUEST, "--html takes the path of a file on this machine, not \"%s\"", path);
    struct file_info info = file_info(path);
    if (info.type == FILE_FOLDER || info.type == FILE_SPECIAL)
        fail(ERR_IO, "--html: %s is %s. Name the file to write", path,
             info.type == FILE_FOLDER ? "a folder" : "not an ordinary file");
    if (info.type == FILE_REGULAR && is_other_kind_of_file(path, info))
        fail(ERR_IO, "--html: %s exists and is not an HTML file, so it is left alone", path);
    const char *folder = text_copy(pool, path_folder(path));
    if (*folder && file_info(folder).type != FILE_FOLDER)
        fail(ERR_IO, "--html: %s cannot be written: there is no folder %s", path, folder);
}

void html_output_write(struct pool *pool, const char *path, struct str html)
{
    int error = file_write_atomically(pool, path_resolve_or_keep(pool, path), &html, 1);
    if (error)
        fail(ERR_IO, "--html: %s cannot be written: %s", path, strerror(error));
    log_message("wrote %s (%s)", path, text_size(pool, (double)html.size));
}
