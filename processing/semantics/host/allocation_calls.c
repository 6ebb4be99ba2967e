#include "processing/semantics/host/allocation_calls.h"

#define JAX_FUNCTION_PREFIX "PjitFunction("

bool call_enters_jax_function(const char *name)
{
    return text_starts(name, JAX_FUNCTION_PREFIX);
}

const char *jax_function_program_name(struct pool *pool, const char *call_name)
{
    char *name = text_format(pool, "jit_%s", call_name + strlen(JAX_FUNCTION_PREFIX));
    name[strlen(name) - (strchr(name, ')') != NULL)] = '\0';
    for (char *at = name; (at = strpbrk(at, "<> ()"));)
        *at = '_';
    return name;
}

bool call_starts_program(const char *name)
{
    return strstr(name, "Execute") && !text_starts(name, "Scheduled");
}

bool call_is_inside_allocator(const char *name)
{
    return strstr(name, "Allocator::") != NULL;
}

bool operator_only_allocates(const char *name)
{
    static const char *const prefixes[] = {"aten::empty", "aten::new_empty", "aten::resize_", NULL};
    return text_starts_one_of(name, prefixes);
}
