#include "processing/derive/cost/stated.h"

#include "processing/derive/cost/xla.h"
#include "processing/semantics/hlo/line.h"
#include "processing/semantics/hlo/memory_space.h"

/* Divides the cost's bytes among the memories as the file's breakdown does. Returns false if there is no breakdown.
 * Where a device is half of a chip, the breakdown covers the whole chip, so the breakdown is scaled down to the cost.
 */
static bool split_as_stated(struct cost *cost, const char *breakdown)
{
    double level_bytes[MEMORY_LEVELS] = {0}, all = hlo_read_memory_breakdown(breakdown, level_bytes);
    for (int level = 0; all > 0 && level < MEMORY_LEVELS; level++)
        cost->level_bytes[level] = level_bytes[level] * fmin(1, cost->bytes / all);
    return all > 0;
}

/* Divides the cost's bytes by the memory spaces in the line's layouts. An op may read only part of an operand. Arrays
 * in on-chip memory are counted whole and main memory gets the rest, so traffic to main memory is never overstated. */
static void split_by_layouts(struct cost *cost, const struct hlo_line *line)
{
    double left = cost->bytes;
    for (int level = LEVEL_VMEM; level <= LEVEL_CMEM; level++) {
        cost->level_bytes[level] = fmin(left, line->operands.level_bytes[level] + line->result.level_bytes[level]);
        left -= cost->level_bytes[level];
    }
    cost->level_bytes[LEVEL_MAIN] = left;
}

/* The level at which `level_bytes` exceeds `less` by the most. */
static int fullest_level(const double *level_bytes, const double *less)
{
    int most = LEVEL_MAIN;
    for (int level = 0; level < MEMORY_LEVELS; level++)
        most = level_bytes[level] - less[level] > level_bytes[most] - less[most] ? level : most;
    return most;
}

/* The file charges an asynchronous copy's reading to the start and its writing to the done. This charges both to the
 * done. The done's operand is a tuple of the source and the result, so the source is what the result leaves over. */
static void split_by_source_and_result(struct cost *cost, const struct hlo_line *line)
{
    static const double nothing[MEMORY_LEVELS];
    memset(cost->level_bytes, 0, sizeof cost->level_bytes);
    cost->level_bytes[fullest_level(line->result.level_bytes, nothing)] += cost->bytes;
    cost->level_bytes[fullest_level(line->operands.level_bytes, line->result.level_bytes)] += cost->bytes;
}

/* A start and its done get the same `transfer`, because the done's operand is the start. */
static void set_phase(struct cost *cost, enum hlo_opcode op, const char *name, const struct hlo_line *line)
{
    cost->phase = hlo_opcode_phase(op);
    if (cost->phase == ASYNC_START)
        cost->transfer = hash_text(name, 0);
    else if (cost->phase == ASYNC_DONE)
        cost->transfer = hash_bytes(line->last_operand.data, line->last_operand.size, 0);
}

struct cost stated_cost(struct pool *pool, const struct label *label, const char *name, const char *text)
{
    double flops = fact_number(label, FACT_FLOPS), bytes = fact_number(label, FACT_BYTES);
    bool at_main_rate = !isnan(flops);
    flops = at_main_rate ? flops : fact_number(label, FACT_MODEL_FLOPS);
    if (isnan(flops) && isnan(bytes))
        return cost_unknown("");
    struct hlo_line line = hlo_line_parse(text);
    const char *category = label->facts[FACT_HLO_CATEGORY];
    const char *opcode = line.opcode.size ? text_copy(pool, line.opcode) : category;
    enum hlo_opcode op = hlo_opcode_from_name(str_of(opcode));
    bool is_custom = op == HLO_CUSTOM_CALL;
    if (is_custom && !(flops > 0) && !(bytes > 0))
        return xla_opaque_cost();
    bool is_product = is_custom || hlo_opcode_has(op, HLO_DENSE_PRODUCT) || hlo_category_has_product(category);
    struct str type = (line.operands.bytes > 0 ? line.operands : line.result).largest_type;
    struct cost cost = cost_of(COST_FROM_FILE, flops, bytes, type.size ? text_copy(pool, type) : "",
                               "As the compiler states it in the file");
    cost.at_main_rate = at_main_rate;
    cost.matrix_flops = is_product ? cost.flops : cost.matrix_flops;
    set_phase(&cost, op, name, &line);
    if (isnan(cost.bytes))
        return cost;
    if (cost.phase == ASYNC_DONE && label->activity == ACTIVITY_COPY && line.result.bytes > 0)
        split_by_source_and_result(&cost, &line);
    else if (!split_as_stated(&cost, label->facts[FACT_MEMORY_BREAKDOWN]))
        split_by_layouts(&cost, &line);
    if (label->activity == ACTIVITY_COPY &&
        line.result.level_bytes[LEVEL_HOST] + line.operands.level_bytes[LEVEL_HOST] > 0)
        cost_cross_host(&cost, cost.phase == ASYNC_DONE && cost.bytes > 0
                                   ? cost.bytes
                                   : fmin(line.operands.bytes, line.result.bytes));
    if (label->activity == ACTIVITY_COMMUNICATION)
        cost.link_bytes = collective_link_bytes(opcode, cost.phase == ASYNC_DONE ? NAN : line.operands.bytes,
                                                line.result.bytes, hlo_line_group_size(&line));
    return cost;
}
