/* named_mesh.h - the names that a user gave to the axes of a device mesh, and the axes along which a collective runs.
 *
 * The texts of a program spell a mesh in three ways:
 *
 *     #sdy.mesh<["data"=2, "model"=4]>    Shardy, in the module's frontend attributes
 *     Mesh('data': 2, 'model': 4)         JAX before Shardy, in an op's name
 *     mesh['data'=2,'model'=4]            XLA, in a sharding or in replica groups
 *
 * A program numbers its devices in the mesh's row-major order. XLA also makes up meshes, with axes named axis_0, axis_1
 * and so on, and those are not the user's. */
#pragma once

#include "processing/semantics/ops/group_shape.h"

enum { MAX_MESH_AXES = 32 };

struct named_mesh {
    uint32_t axis_count, device_count;
    struct mesh_axis {
        struct str name;
        uint32_t size;
    } axes[MAX_MESH_AXES];
    uint64_t hash;
};

typedef VEC(struct named_mesh) named_mesh_list;

/* Adds the meshes of `text` that the list lacks, up to a few. Their names point into `text`. A mesh that lists its
 * devices in an order of its own is left out. */
void named_meshes_find(struct pool *pool, const char *text, named_mesh_list *meshes);

/* Names the axes along which the groups run, as in "data", "data × fsdp" or "model (2 of 4)". `groups` is as
 * replica_groups_find() returns it. The result is NULL unless the meshes of the right size agree on it. */
const char *named_meshes_axes(struct pool *pool, named_mesh_list meshes, const char *groups, bool lists_pairs);

/* The axes that an op's name gives to its JAX primitive, as in "jit(f)/psum[axes=('data',)]", or NULL. */
const char *op_name_mesh_axes(struct pool *pool, const char *op_name);
