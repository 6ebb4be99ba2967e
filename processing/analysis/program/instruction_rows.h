/* instruction_rows.h - the rows of the table `instructions`, and the finding of one instruction. */
#pragma once

#include "processing/analysis/program/modules.h"
#include "processing/analysis/program/provenance.h"
#include "processing/derive/mesh_axes.h"
#include "processing/model/program_text.h"
#include "processing/model/row_id.h"

struct instruction_row {
    const char *name, *opcode, *detail, *shape, *computation, *fusion, *sharding, *replica_groups;
    const char *axis; /* NULL if unknown */
    struct provenance from;
    int64_t result_bytes;
    double transfer_bytes, count;
    double flops, bytes; /* of one run, from the HLO; NaN if unknown */
    wide_t self_ps, total_ps, transfer_ps;
};

typedef VEC(struct instruction_row) instruction_rows;

/* `times` is from module_times(). */
struct instruction_row instruction_row_of(struct pool *pool, struct mesh_axis_namer *namer,
                                          const struct instruction *instruction, const struct instruction_time *times);

enum instruction_subset {
    SUBSET_ALL,
    SUBSET_COLLECTIVES,
    SUBSET_COPIES,
    SUBSET_LAYOUT_COPIES,
    SUBSET_RESHARDING,
    SUBSET_RECOMPUTED
};

/* Lists the instructions of the namer's program by self time, and those of equal time in the order of the program's
 * text, the fused ones last. A subset of transfers lists each one once, and is ordered by their whole time. `within`
 * names rows of `stage_changes`. */
instruction_rows instruction_rows_build(struct pool *pool, struct mesh_axis_namer *namer,
                                        const struct instruction_time *times, enum instruction_subset only,
                                        row_groups within);

/* Finds an instruction by its name. A computation's name gives its root. NULL if there is none. */
const struct instruction *instruction_find(const struct program *program, const char *name);

/* The index of the line that shows the instruction, or -1. An op that an asynchronous op wraps is on its wrapper's
 * line. */
int64_t instruction_line_index(text_lines lines, const struct instruction *instruction);
