/* tables.c - the tables of the program feature. processing/analysis/tables/tables.def lists them. */
#include "processing/analysis/program/instruction_rows.h"
#include "processing/analysis/program/module_rows.h"
#include "processing/analysis/program/stage_changes.h"
#include "processing/model/table.h"

#define ROW struct module_row
static const struct column modules_columns[] = {
    KEY_COLUMN("name", CELL_NAME, name, UNIT_NONE, "The program's name with its id, such as `jit_f(12)`."),
    COLUMN("program_id", CELL_TEXT, program_id, UNIT_NONE, "The program's id."),
    COLUMN("stages", CELL_NAMES, stages, UNIT_NONE,
           "The stages of compilation for which there is HLO, in the compiler's order."),
    COLUMN("size_bytes", CELL_COUNT, size_bytes, UNIT_BYTES, "The size of the last stage's HLO proto."),
    COLUMN("total_ns", CELL_TIME, self_ps, UNIT_NS, "The self time of the program's ops; null if none ran."),
};
DEFINE_TABLE(modules, NULL, "The compiled programs whose HLO is known, the main one first.");
#undef ROW

#define ROW struct instruction_row
static const struct column instructions_columns[] = {
    KEY_COLUMN("name", CELL_NAME, name, UNIT_NONE, "The instruction's name."),
    COLUMN("opcode", CELL_NAME, opcode, UNIT_NONE, "The instruction's opcode."),
    COLUMN("detail", CELL_SEARCHED, detail, UNIT_NONE,
           "What refines the opcode, such as a custom call's target or a fusion's kind."),
    COLUMN("shape", CELL_NAME, shape, UNIT_NONE, "The shape of the result, with its layout."),
    COLUMN("result_bytes", CELL_COUNT, result_bytes, UNIT_BYTES, "The size of the result."),
    COLUMN("flops", CELL_NUMBER, flops, UNIT_FLOP,
           "The FLOPs of one run, computed from the HLO; null if unknown, and for a loop, a branch or a call."),
    COLUMN("bytes", CELL_NUMBER, bytes, UNIT_BYTES, "The bytes that one run reads and writes, computed likewise."),
    COLUMN("computation", CELL_TEXT, computation, UNIT_NONE, "The name of the computation that holds the instruction."),
    COLUMN("fusion", CELL_TEXT, fusion, UNIT_NONE,
           "The name of the fusion that the instruction is inside; null if it is not fused."),
    COLUMN("sharding", CELL_SEARCHED, sharding, UNIT_NONE, "How the result is divided among devices."),
    COLUMN("replica_groups", CELL_SEARCHED, replica_groups, UNIT_NONE,
           "The groups of devices that take part in a collective."),
    COLUMN("axis", CELL_SEARCHED, axis, UNIT_NONE,
           "The mesh axes along which a collective runs, if the program or its dump names them."),
    COLUMN("scope", CELL_SEARCHED, from.scope, UNIT_NONE, "The framework's name scope of the instruction."),
    COLUMN("framework_op", CELL_SEARCHED, from.framework_op, UNIT_NONE,
           "The framework's operation that the instruction came from."),
    COLUMN("source", CELL_SEARCHED, from.source, UNIT_NONE,
           "The file and line of the user's code that made the instruction."),
    COLUMN("count", CELL_NUMBER, count, UNIT_NONE, "How often the instruction ran; null if it was not seen to run."),
    COLUMN("self_ns", CELL_TIME, self_ps, UNIT_NS,
           "The instruction's time without the ops inside it, summed over runs and devices."),
    COLUMN("total_ns", CELL_TIME, total_ps, UNIT_NS,
           "The instruction's time with the ops inside it, summed over runs and devices."),
    COLUMN("transfer_bytes", CELL_NUMBER, transfer_bytes, UNIT_BYTES,
           "For a collective or a copy, the larger of its input and its output."),
    COLUMN("transfer_ns", CELL_TIME, transfer_ps, UNIT_NS,
           "For a collective or a copy, its self time plus that of the ops that wait for it."),
};
DEFINE_TABLE(instructions, NULL,
             "The HLO instructions of one program, greatest self time first. Collectives or copies alone are ordered "
             "by `transfer_ns`.");
#undef ROW

#define ROW struct stage_change
static const struct column stage_changes_columns[] = {
    COLUMN("name", CELL_NAME, name, UNIT_NONE, "The opcode or the scope."),
    COLUMN("from_count", CELL_COUNT, sides[0].count, UNIT_NONE, "The number of instructions at `from_stage`."),
    COLUMN("count", CELL_COUNT, sides[1].count, UNIT_NONE, "The number of instructions at `stage`."),
    COLUMN("change", CELL_COUNT, change, UNIT_NONE, "`count` less `from_count`."),
    COLUMN("fused_count", CELL_COUNT, sides[1].fused_count, UNIT_NONE,
           "How many of the instructions at `stage` are inside fusions."),
    COLUMN("from_result_bytes", CELL_COUNT, sides[0].result_bytes, UNIT_BYTES,
           "The total size of the instructions' results at `from_stage`."),
    COLUMN("result_bytes", CELL_COUNT, sides[1].result_bytes, UNIT_BYTES,
           "The total size of the instructions' results at `stage`."),
    KEY_COLUMN("id", CELL_ID, id, UNIT_NONE, "The row's id, which the view `instructions` takes as `within`."),
};
DEFINE_TABLE(stage_changes, NULL,
             "A program's instructions at two stages of compilation, counted by opcode or by scope.");
#undef ROW
