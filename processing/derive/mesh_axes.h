/* mesh_axes.h - names the axes of the user's device mesh along which a program's collectives run.
 *
 * XLA drops the names while it compiles, so the program that ran seldom has them. They are then taken from the same
 * program before optimisation, if a dump holds that. Finding them may parse that program, so do it only on demand. */
#pragma once

#include "processing/model/program.h"
#include "processing/semantics/ops/named_mesh.h"

/* Set the pool, the host, the program and its id, which may be "", and zero the rest. */
struct mesh_axis_namer {
    struct pool *pool;
    const struct host *host;
    const struct program *program;
    const char *program_id;
    bool has_searched;
    named_mesh_list meshes;
    struct map axes_by_groups;
};

/* Returns the collective that an instruction is, that an asynchronous op wraps or that a fusion holds, or NULL. */
const struct instruction *instruction_collective(const struct instruction *instruction);

/* Returns NULL if the instruction is no collective, or if nothing names its axes. */
const char *mesh_axes_of(struct mesh_axis_namer *namer, const struct instruction *instruction);
