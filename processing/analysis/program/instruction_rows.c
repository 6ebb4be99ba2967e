#include "processing/analysis/program/instruction_rows.h"

#include "processing/analysis/program/added_work.h"
#include "processing/analysis/program/stage_changes.h"
#include "processing/analysis/program/transfers.h"
#include "processing/base/sort.h"
#include "processing/derive/cost/xla.h"

/* Returns the time of a transfer's start and of the ops that wait for it, or TIME_UNKNOWN if none of them ran. */
static wide_t transfer_time_ps(const struct instruction *transfer, const struct instruction_time *times)
{
    wide_t time_ps = 0;
    bool has_run = false;
    for (const struct instruction *part = transfer; part; part = transfer_next_part(part)) {
        time_ps += times[part->index].self_ps;
        has_run |= times[part->index].count > 0;
    }
    return has_run ? time_ps : TIME_UNKNOWN;
}

struct instruction_row instruction_row_of(struct pool *pool, struct mesh_axis_namer *namer,
                                          const struct instruction *instruction, const struct instruction_time *times)
{
    const struct instruction_time *time = &times[instruction->index];
    bool is_transfer = transfer_activity(instruction) != ACTIVITY_OTHER;
    /* A transfer's cost is given once, at its start. */
    bool is_later_part = instruction_has(instruction, HLO_CONTINUES | HLO_FINISHES);
    struct cost cost = is_later_part ? cost_unknown("") : xla_cost(pool, instruction, NULL);
    return (struct instruction_row){
        .flops = cost.flops,
        .bytes = cost.bytes,
        .name = instruction->name,
        .opcode = instruction_opcode(pool, instruction),
        .detail = instruction->detail,
        .shape = instruction->shape->text,
        .computation = instruction->parent->name,
        .fusion = instruction_is_fused(instruction) ? instruction->parent->caller->name : "",
        .sharding = instruction->sharding,
        .replica_groups = (instruction->wrapped ? instruction->wrapped : instruction)->replica_groups,
        .axis = transfer_activity(instruction) == ACTIVITY_COMMUNICATION ? mesh_axes_of(namer, instruction) : NULL,
        .from = instruction_provenance(pool, instruction),
        .result_bytes = instruction->shape->bytes,
        .transfer_bytes = is_transfer ? (double)transfer_bytes(instruction) : NAN,
        .transfer_ps = is_transfer ? transfer_time_ps(instruction, times) : TIME_UNKNOWN,
        .count = time->count ? (double)time->count : NAN,
        .self_ps = time->count ? time->self_ps : TIME_UNKNOWN,
        .total_ps = time->count ? time->total_ps : TIME_UNKNOWN,
    };
}

static bool is_longer(wide_t a_ps, wide_t b_ps)
{
    return a_ps != TIME_UNKNOWN && (b_ps == TIME_UNKNOWN || a_ps > b_ps);
}

static bool has_more_self_time(const void *rows, uint32_t a, uint32_t b)
{
    const struct instruction_row *all = rows;
    return is_longer(all[a].self_ps, all[b].self_ps);
}

static bool has_more_transfer_time(const void *rows, uint32_t a, uint32_t b)
{
    const struct instruction_row *all = rows;
    return is_longer(all[a].transfer_ps, all[b].transfer_ps);
}

static bool is_in_subset(const struct instruction *instruction, enum instruction_subset subset)
{
    switch (subset) {
    case SUBSET_ALL:
        break;
    case SUBSET_COLLECTIVES:
        return transfer_activity(instruction) == ACTIVITY_COMMUNICATION;
    case SUBSET_COPIES:
        return transfer_activity(instruction) == ACTIVITY_COPY;
    case SUBSET_LAYOUT_COPIES:
        return instruction_is_added_work(instruction, ADDED_LAYOUT_COPY);
    case SUBSET_RESHARDING:
        return instruction_is_added_work(instruction, ADDED_RESHARDING);
    case SUBSET_RECOMPUTED:
        return instruction_is_added_work(instruction, ADDED_RECOMPUTATION);
    }
    return true;
}

instruction_rows instruction_rows_build(struct pool *pool, struct mesh_axis_namer *namer,
                                        const struct instruction_time *times, enum instruction_subset only,
                                        row_groups within)
{
    instruction_rows rows = {0};
    text_lines lines = program_lines(pool, namer->program);
    for (int fused = 0; fused <= 1; fused++)
        VEC_EACH (line, lines)
            if (line->instruction && instruction_is_fused(line->instruction) == fused &&
                is_in_subset(line->instruction, only) && instruction_is_within(pool, line->instruction, within))
                VEC_PUSH(pool, rows, instruction_row_of(pool, namer, line->instruction, times));
    const uint32_t *order = sorted_order(
        pool, rows.count, only == SUBSET_ALL || only == SUBSET_RECOMPUTED ? has_more_self_time : has_more_transfer_time,
        rows.items);
    instruction_rows sorted = {0};
    VEC_RESERVE(pool, sorted, rows.count);
    for (size_t i = 0; i < rows.count; i++)
        VEC_PUSH(pool, sorted, rows.items[order[i]]);
    pool_release(pool, rows.items);
    return sorted;
}

const struct instruction *instruction_find(const struct program *program, const char *name)
{
    const struct instruction *instruction = program_instruction(program, name);
    if (instruction && text_is(instruction->name, name))
        return instruction;
    VEC_EACH (computation, program->computations)
        if (text_is(computation->name, name))
            return computation->root;
    return instruction;
}

int64_t instruction_line_index(text_lines lines, const struct instruction *instruction)
{
    for (const struct instruction *each = instruction; each; each = each->parent->caller)
        for (size_t i = 0; i < lines.count; i++)
            if (lines.items[i].instruction == each)
                return (int64_t)i;
    return -1;
}
