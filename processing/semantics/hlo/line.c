#include "processing/semantics/hlo/line.h"

#include <stdlib.h>

#include "processing/semantics/data_type.h"
#include "processing/semantics/hlo/memory_space.h"

/* A type that is not in the table is taken to have its width in its name, as "f8e4m3fn" does. */
static double element_bytes(struct str type)
{
    enum data_type known = data_type_from_hlo(type);
    if (known != DATA_TYPE_UNKNOWN)
        return data_type_bits(known) / 8.0;
    size_t letters = strcspn(type.data, "0123456789[");
    return letters < type.size ? (double)strtol(type.data + letters, NULL, 10) / 8 : 0;
}

/* Reads "[8,128]{1,0:T(8,128)S(1)}" and returns the position where its layout closes. */
static const char *add_array(struct hlo_arrays *arrays, struct str type, const char *at)
{
    double bytes = element_bytes(type);
    while (*at && *at != ']') {
        char *end = NULL;
        bytes *= is_digit(*at) ? (double)strtoll(at, &end, 10) : 1;
        at = end ? end : at + 1;
    }
    at += *at == ']';
    struct str layout = {at, *at == '{' ? strcspn(at, "}") : 0};
    const char *space = str_find(layout, "S(");
    enum memory_level level = hlo_memory_level(space ? strtol(space + 2, NULL, 10) : 0);
    if (level < MEMORY_LEVELS)
        arrays->level_bytes[level] += bytes;
    arrays->bytes += bytes;
    if (bytes > arrays->largest_bytes) {
        arrays->largest_bytes = bytes;
        arrays->largest_type = type;
    }
    return at + layout.size;
}

/* Reads up to the first `end` that is outside all parentheses, and returns that position. */
static const char *read_arrays(struct hlo_arrays *arrays, const char *at, char end, struct str *last_name)
{
    for (int depth = 0; *at && (*at != end || depth > 0);) {
        size_t size = strspn(at, "abcdefghijklmnopqrstuvwxyz0123456789");
        if (*at == '%') {
            *last_name = (struct str){at + 1, strcspn(at + 1, ",) ")};
            at += 1 + last_name->size;
        } else if (size && at[size] == '[') {
            at = add_array(arrays, (struct str){at, size}, at + size);
        } else {
            depth += (*at == '(') - (*at == ')');
            at += MAX(size, 1);
        }
    }
    return at;
}

struct hlo_line hlo_line_parse(const char *text)
{
    struct hlo_line line = {.opcode = str_of(""), .last_operand = str_of(""), .attributes = ""};
    const char *at = text[0] == '%' ? strstr(text, " = ") : NULL;
    if (!at)
        return line;
    at = read_arrays(&line.result, at + 3, ' ', &line.last_operand);
    at += *at == ' ';
    line.opcode = (struct str){at, strcspn(at, "(")};
    at += line.opcode.size;
    line.attributes = read_arrays(&line.operands, at + (*at == '('), ')', &line.last_operand);
    return line;
}

/* Replica groups are written as a list, "{{0,1},{2,3}}", or by their count and size, "[2,2]<=[4]". Returns "" if the
 * line has none. */
static const char *find_replica_groups(const struct hlo_line *line)
{
    const char *key = strstr(line->attributes, "replica_groups=");
    return key ? key + strlen("replica_groups=") : "";
}

double hlo_line_group_size(const struct hlo_line *line)
{
    const char *groups = find_replica_groups(line);
    if (groups[0] == '[' && groups[strcspn(groups, ",]")] == ',')
        return (double)strtoll(groups + strcspn(groups, ",") + 1, NULL, 10);
    if (!text_starts(groups, "{{") || !is_digit(groups[2]))
        return NAN;
    double members = 1;
    for (; *groups && *groups != '}'; groups++)
        members += *groups == ',';
    return members;
}

bool hlo_category_has_product(const char *category)
{
    return strstr(category, "convolution") || strstr(category, "dot");
}
