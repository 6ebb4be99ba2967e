#include "processing/derive/cost/stated.h"

#include <stdlib.h>

#include "processing/derive/cost/xla.h"

/* The arrays in a result or a list of operands. */
struct arrays {
    double level_bytes[MEMORY_LEVELS], bytes, largest_bytes;
    struct str largest_type;
};

struct line {
    struct arrays result, operands;
    struct str opcode, last_operand;
    const char *attributes;
};

/* "bf16" and "f8e4m3fn" hold their width. */
static double type_bytes(struct str type)
{
    const char *digits = type.data;
    while (digits < type.data + type.size && !is_digit(*digits))
        digits++;
    return digits < type.data + type.size ? (double)strtol(digits, NULL, 10) / 8 : str_is(type, "pred");
}

/* Reads "[8,128]{1,0:T(8,128)S(1)}" and returns its end. */
static const char *add_array(struct arrays *arrays, struct str type, const char *at)
{
    double bytes = type_bytes(type);
    while (*at && *at != ']') {
        char *end = NULL;
        bytes *= is_digit(*at) ? (double)strtoll(at, &end, 10) : 1;
        at = end ? end : at + 1;
    }
    at += *at == ']';
    struct str layout = {at, *at == '{' ? strcspn(at, "}") : 0};
    const char *space = str_find(layout, "S(");
    enum memory_level level = xla_memory_level(space ? strtol(space + 2, NULL, 10) : 0);
    if (level < MEMORY_LEVELS)
        arrays->level_bytes[level] += bytes;
    arrays->bytes += bytes;
    if (bytes > arrays->largest_bytes) {
        arrays->largest_bytes = bytes;
        arrays->largest_type = type;
    }
    return at + layout.size;
}

/* Reads up to the first of `ends` that is outside any brackets, and returns where that is. */
static const char *read_arrays(struct arrays *arrays, const char *at, char end, struct str *last_name)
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

static struct line read_line(const char *text)
{
    struct line line = {.opcode = str_of(""), .last_operand = str_of(""), .attributes = ""};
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

/* From "{{0,1},{2,3}}" or "[2,2]<=[4]". */
static double group_size(const char *attributes)
{
    const char *groups = strstr(attributes, "replica_groups=");
    groups = groups ? groups + strlen("replica_groups=") : "";
    if (groups[0] == '[' && groups[strcspn(groups, ",]")] == ',')
        return (double)strtoll(groups + strcspn(groups, ",") + 1, NULL, 10);
    if (!text_starts(groups, "{{") || !is_digit(groups[2]))
        return NAN;
    double members = 1;
    for (; *groups && *groups != '}'; groups++)
        members += *groups == ',';
    return members;
}

static bool has_several_groups(const char *attributes)
{
    const char *groups = strstr(attributes, "replica_groups=");
    groups = groups ? groups + strlen("replica_groups=") : "";
    if (groups[0] == '[')
        return strtoll(groups + 1, NULL, 10) > 1;
    return text_starts(groups, "{{") && text_starts(groups + strcspn(groups, "}"), "},{");
}

struct stated_collective stated_collective(const char *text)
{
    struct line line = read_line(text);
    double bytes = line.operands.bytes;
    if (str_is(line.opcode, "all-gather") || str_is(line.opcode, "all-gather-start"))
        bytes = line.result.bytes - (line.result.bytes > line.result.largest_bytes && !str_is(line.opcode, "all-gather")
                                         ? line.operands.bytes
                                         : 0);
    else if (str_is(line.opcode, "recv"))
        bytes = line.result.largest_bytes;
    else if (str_find(line.opcode, "-done") || str_is(line.opcode, "fusion"))
        bytes = NAN;
    return (struct stated_collective){line.opcode, line.last_operand, bytes > 0 && bytes < 0x1p62 ? bytes : NAN,
                                      group_size(line.attributes), has_several_groups(line.attributes)};
}

/* The breakdown numbers the memories as the profiler does, and is for a whole chip where a device is half of one. */
static bool split_as_stated(struct cost *cost, const char *breakdown)
{
    static const enum memory_level levels[] = {MEMORY_LEVELS, LEVEL_MAIN, LEVEL_CMEM, LEVEL_VMEM};
    double level_bytes[MEMORY_LEVELS + 1] = {0}, all = 0;
    for (char *at = (char *)breakdown; is_digit(*at); at += *at == ',') {
        unsigned long long space = strtoull(at, &at, 10);
        for (int way = 0; way < 2 && *at == ':'; way++) {
            double bytes = (double)strtoull(at + 1, &at, 10);
            level_bytes[space < COUNT_OF(levels) ? levels[space] : MEMORY_LEVELS] += bytes;
            all += bytes;
        }
    }
    for (int level = 0; all > 0 && level < MEMORY_LEVELS; level++)
        cost->level_bytes[level] = level_bytes[level] * fmin(1, cost->bytes / all);
    return all > 0;
}

/* An op may read only part of an operand. Those on the chip are taken whole, so main memory is never overstated. */
static void split_by_layouts(struct cost *cost, const struct line *line)
{
    double left = cost->bytes;
    for (int level = LEVEL_VMEM; level <= LEVEL_CMEM; level++) {
        cost->level_bytes[level] = fmin(left, line->operands.level_bytes[level] + line->result.level_bytes[level]);
        left -= cost->level_bytes[level];
    }
    cost->level_bytes[LEVEL_MAIN] = left;
}

static int fullest(const double *level_bytes, const double *less)
{
    int most = LEVEL_MAIN;
    for (int level = 0; level < MEMORY_LEVELS; level++)
        most = level_bytes[level] - less[level] > level_bytes[most] - less[most] ? level : most;
    return most;
}

/* The file gives a copy's reading to its start and its writing to its end. Here the end bears both: its operand holds
 * the source beside the result. */
static void split_by_ends(struct cost *cost, const struct line *line)
{
    static const double nothing[MEMORY_LEVELS];
    memset(cost->level_bytes, 0, sizeof cost->level_bytes);
    cost->level_bytes[fullest(line->result.level_bytes, nothing)] += cost->bytes;
    cost->level_bytes[fullest(line->operands.level_bytes, line->result.level_bytes)] += cost->bytes;
}

static void set_phase(struct cost *cost, const char *opcode, const char *name, const struct line *line)
{
    if (text_ends_any_case(opcode, "-start")) {
        cost->phase = PHASE_START;
        cost->transfer = hash_text(name, 0);
    } else if (text_ends_any_case(opcode, "-done")) {
        cost->phase = PHASE_DONE;
        cost->transfer = hash_bytes(line->last_operand.data, line->last_operand.size, 0);
    }
}

struct cost stated_cost(struct pool *pool, const struct label *label, const char *name, const char *text)
{
    double flops = fact_number(label, FACT_FLOPS), bytes = fact_number(label, FACT_BYTES);
    bool at_main_rate = !isnan(flops);
    flops = at_main_rate ? flops : fact_number(label, FACT_MODEL_FLOPS);
    if (isnan(flops) && isnan(bytes))
        return cost_unknown("");
    struct line line = read_line(text);
    const char *category = label->facts[FACT_HLO_CATEGORY];
    const char *opcode = line.opcode.size ? text_copy(pool, line.opcode) : category;
    bool is_custom = text_is(opcode, "custom-call");
    if (is_custom && !(flops > 0) && !(bytes > 0))
        return xla_opaque_cost();
    bool is_product = is_custom || text_has_one_of(category, (const char *const[]){"convolution", "dot", NULL}) ||
                      text_is(opcode, "convolution") || text_is(opcode, "dot");
    struct str type = (line.operands.bytes > 0 ? line.operands : line.result).largest_type;
    struct cost cost = cost_of(COST_FROM_FILE, flops, bytes, type.size ? text_copy(pool, type) : "",
                               "As the compiler states it in the file");
    cost.at_main_rate = at_main_rate;
    cost.matrix_flops = is_product ? cost.flops : cost.matrix_flops;
    set_phase(&cost, opcode, name, &line);
    if (isnan(cost.bytes))
        return cost;
    if (cost.phase == PHASE_DONE && label->activity == ACTIVITY_COPY && line.result.bytes > 0)
        split_by_ends(&cost, &line);
    else if (!split_as_stated(&cost, label->facts[FACT_MEMORY_BREAKDOWN]))
        split_by_layouts(&cost, &line);
    if (label->activity == ACTIVITY_COPY &&
        line.result.level_bytes[LEVEL_HOST] + line.operands.level_bytes[LEVEL_HOST] > 0)
        cost_cross_host(&cost, cost.phase == PHASE_DONE && cost.bytes > 0
                                   ? cost.bytes
                                   : fmin(line.operands.bytes, line.result.bytes));
    if (label->activity == ACTIVITY_COMMUNICATION)
        cost.link_bytes = collective_link_bytes(opcode, cost.phase == PHASE_DONE ? NAN : line.operands.bytes,
                                                line.result.bytes, group_size(line.attributes));
    return cost;
}
