/* source.c - the `source` view. */
#include "handlers/dump_access.h"
#include "handlers/reply_fields.h"
#include "handlers/selection_parameters.h"
#include "handlers/table_output.h"
#include "handlers/views.h"
#include "processing/analysis/source/source_tables.h"
#include "processing/store/dumps/source_roots.h"

enum { MOST_LISTED_OPS = 1000 };

static const struct parameter_spec file_parameter = {
    .name = "file",
    .type = PARAMETER_TEXT,
    .meaning = "A `name` from `files`.",
    .default_note = "the file with the most self time",
};

static const struct parameter_spec line_parameter = {
    .name = "line",
    .type = PARAMETER_INTEGER,
    .meaning = "The line whose callers, callees and ops are listed.",
    .most = INT32_MAX,
    .fallback = -1,
    .default_note = "the file's costliest line",
};

static const struct parameter_spec op_parameter = {
    .name = "op",
    .type = PARAMETER_TEXT,
    .meaning =
        "An op's `name`, as in `ops`. Without `file`, it chooses the file and the line that get most of its time.",
};

static const struct parameter_spec program_id_parameter = {
    .name = "program_id",
    .type = PARAMETER_TEXT,
    .meaning = "The `program_id` of `op`.",
    .default_note = "any program",
};

const struct view_interface source_interface = {
    .parameters = PARAMETERS(SELECTION_GROUP, TABLE_GROUP, &file_parameter, &line_parameter, &op_parameter,
                             &program_id_parameter),
    .tables = TABLES({TABLE_source, "rows[]", NULL}, {TABLE_source_files, "files[]", NULL},
                     {TABLE_source_calls, "callers[]", NULL}, {TABLE_source_calls, "callees[]", NULL},
                     {TABLE_source_ops, "ops[]", NULL}),
};

static void write_text(struct request *request, struct source_profile *profile, const struct source_file *file)
{
    struct buffer *out = &request->body;
    struct source_text source = source_text_read(request->pool, request->options->source_roots, file->name);
    if (source.text)
        json_add_text(out, "text", source.text);
    json_add_text(out, "text_path", source.path);
    json_add_text(out, "text_problem", source.problem);
    int64_t count = 0;
    for (struct str rest = str_of(source.text ? source.text : ""); rest.size; count++)
        dump_take_line(&rest);
    if (source.text && count < file->last_line)
        VEC_PUSH(request->pool, profile->notes,
                 text_format(request->pool,
                             "The profile names line %lld, but %s has %lld lines, so it is not the file that ran.",
                             (long long)file->last_line, source.path, (long long)count));
}

void handle_source(struct request *request)
{
    struct pool *pool = request->pool;
    struct buffer *out = &request->body;
    struct selection selection = request_selection(request);
    const char *name = parameter_text(request, &file_parameter);
    int64_t line = parameter_integer(request, &line_parameter);
    struct source_profile *profile = source_profile_build(pool, &selection, request_dump_files(request), true);
    const char *op = name || !profile->files.count ? NULL : parameter_text(request, &op_parameter);
    if (op) {
        const struct source_line *found =
            source_line_of_op(profile, op, parameter_text(request, &program_id_parameter));
        if (!found)
            fail(ERR_NOT_FOUND, "op: no op \"%.200s\" of the selection has a source line", op);
        name = found->file->name;
        line = line < 0 ? found->line : line;
    }
    const struct source_file *file = !profile->files.count ? NULL
                                     : name                ? source_profile_file(profile, name)
                                                           : profile->files.items[0];
    if (profile->files.count && !file)
        fail(ERR_NOT_FOUND,
             "file: no op of the selection comes from \"%.300s\". Without `file`, `files` lists those "
             "that do",
             name);
    source_line_rows rows = source_line_rows_build(pool, profile, file);
    if (!table_begin(request, "source", TABLE_OF(source, rows)))
        return;
    source_file_rows files = source_file_rows_build(pool, profile);
    line = line < 0 ? source_costliest_line(rows) : line;
    struct source_line_details details =
        source_line_details_build(pool, profile, source_profile_line(profile, file, line));
    json_add_text(out, "file", file ? file->name : NULL);
    json_add_number(out, "line", file ? (double)line : NAN);
    if (file)
        write_text(request, profile, file);
    else
        write_unavailable(out, &selection, NO_SOURCE);
    table_write_rows(out, "files", TABLE_OF(source_files, files), SIZE_MAX);
    table_write_rows(out, "callers", TABLE_OF(source_calls, details.callers), SIZE_MAX);
    table_write_rows(out, "callees", TABLE_OF(source_calls, details.callees), SIZE_MAX);
    table_write_rows(out, "ops", TABLE_OF(source_ops, details.ops), MOST_LISTED_OPS);
    json_add_integer(out, "op_count", (int64_t)details.ops.count);
    json_add_ns(out, "all_self_ns", profile->self_ps);
    json_add_ns(out, "no_line_ns", profile->unplaced_ps);
    json_add_text(out, "peak_module", profile->peak_module);
    json_add_text(out, "peak_allocator", profile->peak_allocator);
    write_texts(out, "notes", profile->notes);
    write_window(out, &selection);
    json_close(out, '}');
}
