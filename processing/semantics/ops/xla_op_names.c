#include "processing/semantics/ops/xla_op_names.h"

#include "processing/semantics/data_type.h"
#include "processing/semantics/name_match.h"

const char *xla_op_short_name(struct pool *pool, const char *name_or_line)
{
    if (name_or_line[0] != '%')
        return name_or_line;
    return text_copy(pool, (struct str){name_or_line + 1, strcspn(name_or_line + 1, " ")});
}

bool xla_op_is_rematerialized(const char *name)
{
    return strstr(name, ".remat");
}

bool xla_category_wraps_ops(struct str category)
{
    return str_is(category, "megacore fusion");
}

bool xla_line_is_cross_program_prefetch(const char *line)
{
    return strstr(line, "cross_program_prefetch");
}

bool xla_op_is_command_buffer(const char *name)
{
    return text_starts(name, "command_buffer") || text_starts(name, "cuda_graph");
}

const char *xla_kernel_instruction_name(struct pool *pool, const char *kernel_name)
{
    /* ROCm reports the symbol of the kernel's descriptor. */
    if (!text_ends_any_case(kernel_name, ".kd"))
        return kernel_name;
    return text_copy(pool, (struct str){kernel_name, strlen(kernel_name) - strlen(".kd")});
}

const char *xla_fusion_category(struct pool *pool, const char *kind)
{
    return kind[0] == 'k' && kind[1] ? text_format(pool, "%c%s fusion", kind[1] | 0x20, kind + 2) : NULL;
}

/* The element type of the first array in a shape or a list of operands. */
static const char *first_type(struct pool *pool, const char *shape)
{
    shape += strspn(shape, "( ");
    size_t size = strspn(shape, "abcdefghijklmnopqrstuvwxyz0123456789");
    return shape[size] == '[' ? text_copy(pool, (struct str){shape, size}) : "";
}

const char *xla_op_precision(struct pool *pool, const char *category, const char *operands, const char *result)
{
    bool is_product = text_has_one_of(category, NAME_LIST("dot", "convolution", "gemm", "custom"));
    const char *type = is_product ? first_type(pool, operands) : "";
    return data_type_is_float(data_type_from_name(type)) ? type : first_type(pool, result);
}

const char *xla_line_precision(struct pool *pool, const char *category, const char *line)
{
    const char *result = line[0] == '%' ? strstr(line, " = ") : NULL;
    if (!result)
        return "";
    result += strlen(" = ");
    const char *at = result;
    for (int depth = 0; *at && (*at != ' ' || depth > 0); at++)
        depth += (*at == '(') - (*at == ')');
    return xla_op_precision(pool, category, at + strcspn(at, "("), result);
}
