#include "processing/semantics/ops/stable_names.h"

#include <ctype.h>

enum { MAX_NAME_BYTES = 2000, MAX_SHAPE_BYTES = 400 };

const char *name_without_number(struct pool *pool, const char *name)
{
    char *copy = text_copy(pool, str_of(text_shorten(pool, name, MAX_NAME_BYTES)));
    for (size_t size = strlen(copy), before = 0; size != before; copy[size] = '\0') {
        size_t digits = before = size;
        while (digits && is_digit(copy[digits - 1]))
            digits--;
        if (digits > 1 && digits < size && strchr("._", copy[digits - 1]))
            size = digits - 1;
        else if (text_ends_any_case(copy, ".clone") || text_ends_any_case(copy, ".kd"))
            size = (size_t)(strrchr(copy, '.') - copy);
    }
    return copy;
}

struct str module_name_without_instance(struct str name)
{
    size_t size = name.size;
    while (size && is_digit(name.data[size - 1]))
        size--;
    bool is_instance = size > 1 && size < name.size && name.data[size - 1] == '_' && isupper((unsigned char)*name.data);
    return (struct str){name.data, is_instance ? size - 1 : name.size};
}

bool scope_starts_with_jit(const char *scope)
{
    return text_starts(scope, "jit(") || text_starts(scope, "pjit(");
}

bool scope_name_is_compilers(struct str name)
{
    static const char *const prefixes[] = {"## Call CompiledFxGraph", "Torch-Compiled Region", NULL};
    return text_starts_one_of(name.data, prefixes) || str_is(module_name_without_instance(name), "OptimizedModule");
}

/* Adds each array shape, such as "f32[8,128]", up to the first space outside brackets. Returns where it stopped. */
static const char *add_arrays(struct buffer *out, const char *at)
{
    size_t first = out->size;
    for (int depth = 0; *at && (*at != ' ' || depth > 0) && out->size < MAX_SHAPE_BYTES; at++) {
        size_t type = strspn(at, "abcdefghijklmnopqrstuvwxyz0123456789"), size = type;
        if (type && at[type] == '[' && at[size += strspn(at + type, "[0123456789,<=")] == ']') {
            buffer_add_text(out, out->size > first ? ", " : "");
            buffer_add(out, (struct str){at, size + 1});
            at += size;
        } else if (type) {
            at += type - 1;
        } else {
            depth += (*at == '(' || *at == '{') - (*at == ')' || *at == '}');
        }
    }
    return at;
}

/* Returns how many tensors an operator takes before its `out` argument, or SIZE_MAX if that is not fixed. */
static size_t input_tensor_count(const char *operator_name)
{
    static const struct {
        const char *name;
        size_t count;
    } products[] = {{"aten::mm", 2}, {"aten::bmm", 2}, {"aten::_int_mm", 2}, {"aten::addmm", 3}, {"aten::baddbmm", 3}};
    for (size_t i = 0; i < COUNT_OF(products); i++)
        if (text_is(operator_name, products[i].name))
            return products[i].count;
    return SIZE_MAX;
}

static void add_input_sizes(struct buffer *out, const char *at, size_t left)
{
    while (left && (at = strchr(at, '[')) && out->size < MAX_SHAPE_BYTES) {
        size_t size = strspn(++at, "0123456789, ");
        if (!is_digit(*at) || at[size] != ']')
            continue;
        left--;
        buffer_add_text(out, out->size ? ", [" : "[");
        for (size_t i = 0; i <= size; i++)
            if (at[i] != ' ')
                buffer_add_char(out, at[i]);
    }
}

const char *stable_input_shapes(struct pool *pool, const char *operator_name, const char *input_dims)
{
    struct buffer out = {.pool = pool};
    add_input_sizes(&out, input_dims, input_tensor_count(operator_name));
    return buffer_text(&out);
}

const char *stable_hlo_shapes(struct pool *pool, const char *hlo_line, bool with_operands)
{
    const char *result = strstr(hlo_line, " = ");
    if (!result)
        return "";
    struct buffer out = {.pool = pool}, operands = {.pool = pool};
    const char *rest = add_arrays(&out, result + strlen(" = "));
    if (with_operands && *rest == ' ')
        add_arrays(&operands, rest + 1);
    if (operands.size)
        buffer_add_format(&out, " from %s", buffer_text(&operands));
    return buffer_text(&out);
}
