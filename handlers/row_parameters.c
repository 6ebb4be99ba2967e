#include "handlers/row_parameters.h"

#include "processing/base/json_writer.h"

enum { MAX_GROUPS = 8 };

const struct parameter_spec row_parameter = {
    .name = "row",
    .type = PARAMETER_TEXT,
    .meaning = "Keeps only the row with this [key](#keys).",
};

row_groups request_within(const struct request *request, const struct parameter_spec *spec)
{
    row_groups groups = {0};
    for (const char *rest = parameter_text(request, spec); rest;) {
        struct str text = {rest, strcspn(rest, ",")};
        uint64_t id = row_id_parse(text);
        if (!id || groups.count == MAX_GROUPS)
            fail(ERR_BAD_REQUEST, "%s must be up to %d ids of 16 hexadecimal digits, not \"%.160s\"", spec->name,
                 MAX_GROUPS, parameter_text(request, spec));
        VEC_PUSH(request->pool, groups, (struct row_group){.id = id});
        rest = rest[text.size] ? rest + text.size + 1 : NULL;
    }
    return groups;
}

void write_within(struct buffer *out, row_groups groups)
{
    if (groups.count == 0)
        return;
    json_open(out, "within", '[');
    VEC_EACH (group, groups) {
        json_open(out, NULL, '{');
        json_add_text(out, "id", row_id_text(out->pool, group->id));
        json_add_text(out, "type", group->type);
        json_add_text(out, "name", group->name);
        json_close(out, '}');
    }
    json_close(out, ']');
}
