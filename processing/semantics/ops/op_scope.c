#include "processing/semantics/ops/op_scope.h"

struct str scope_take_name(const char **scope)
{
    const char *from = *scope + strspn(*scope, "/"), *at = from;
    for (int depth = 0; *at && (*at != '/' || depth > 0); at++)
        depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
    *scope = at;
    return str_between(from, at);
}

struct framework_name framework_name_parse(struct pool *pool, const char *full_name)
{
    char *name = text_copy(pool, (struct str){full_name, strcspn(full_name, "#;")}), *colon = strrchr(name, ':');
    const char *type = "";
    if (colon && !strpbrk(colon, "/)]") && (colon == name || colon[-1] != ':')) {
        *colon = '\0';
        type = colon + 1;
    }
    struct str last = {name, 0};
    const char *rest = name;
    for (struct str part; (part = scope_take_name(&rest)).size;)
        last = part;
    return (struct framework_name){.scope = text_copy(pool, (struct str){name, (size_t)MAX(last.data - name - 1, 0)}),
                                   .op = text_copy(pool, last),
                                   .type = type,
                                   .rematerialized = strstr(name, "rematted_computation") != NULL};
}

const char *framework_name_in_facts(const char *const *facts)
{
    const char *name = facts[FACT_FRAMEWORK_OP];
    if (!*name || text_starts(name, "XlaModule"))
        name = facts[FACT_OP_NAME];
    return name[0] == '#' || text_starts(name, "XlaModule") ? "" : name;
}
