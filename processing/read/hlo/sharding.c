#include "processing/read/hlo/sharding.h"

#include "processing/read/hlo/text.h"

/* The first values of OpSharding.Type. */
enum { REPLICATED, MAXIMAL, TUPLE, TILED };

static void add_iota(struct buffer *out, const char *before, struct numbers reshape, struct numbers transpose)
{
    hlo_add_numbers(out, before, reshape, "[]");
    if (transpose.count > 1)
        hlo_add_numbers(out, "T", transpose, "()");
}

static void add_mesh(struct buffer *out, const Hlo__Mesh *mesh)
{
    if (mesh->n_axes == 0 && mesh->n_device_ids == 1) {
        hlo_add_number(out, "maximal_mesh[device_id=", mesh->device_ids[0]);
        buffer_add_char(out, ']');
        return;
    }
    buffer_add_text(out, "mesh[");
    for (size_t i = 0; i < mesh->n_axes; i++) {
        buffer_add_format(out, "%s'%s'", i ? "," : "", mesh->axes[i]->name);
        hlo_add_number(out, "=", mesh->axes[i]->size);
    }
    buffer_add_char(out, ']');
    if (mesh->iota && mesh->iota->n_reshape > 1) {
        add_iota(out, ", device_ids=(", NUMBERS(mesh->iota, reshape), NUMBERS(mesh->iota, transpose));
        buffer_add_char(out, ')');
    } else if (mesh->n_device_ids) {
        hlo_add_numbers(out, ", device_ids=", NUMBERS(mesh, device_ids), "()");
    }
}

/* Multiplies two device counts, and keeps the product between 1 and INT32_MAX. */
static int64_t multiply_counts(int64_t product, int64_t factor)
{
    return MIN(product * MIN(MAX(factor, 1), INT32_MAX), INT32_MAX);
}

/* Returns how many devices the axes span. */
static int64_t add_axes(struct buffer *out, const Hlo__Mesh *mesh, Hlo__Axis *const *axes, size_t count,
                        const char *separator)
{
    int64_t devices = 1;
    for (size_t i = 0; i < count; i++) {
        const Hlo__MeshAxis *axis = (uint64_t)axes[i]->index < mesh->n_axes ? mesh->axes[axes[i]->index] : NULL;
        buffer_add_format(out, "%s'%s'", i ? separator : "", axis ? axis->name : "?");
        if (axes[i]->part) {
            hlo_add_number(out, ":(", axes[i]->part->before);
            hlo_add_number(out, ")", axes[i]->part->size);
        }
        devices = multiply_counts(devices, axes[i]->part ? axes[i]->part->size : axis ? axis->size : 1);
    }
    return devices;
}

static void add_axis_set(struct buffer *out, const char *key, const Hlo__Mesh *mesh, Hlo__Axis *const *axes,
                         size_t count)
{
    if (count == 0)
        return;
    buffer_add_format(out, ", %s={", key);
    add_axes(out, mesh, axes, count, ", ");
    buffer_add_char(out, '}');
}

static void add_named(struct buffer *out, const Hlo__NamedSharding *named)
{
    add_mesh(out, named->mesh);
    for (size_t i = 0; i < named->n_dimensions; i++) {
        const Hlo__DimensionAxes *dimension = named->dimensions[i];
        buffer_add_text(out, i ? ", {" : ", [{");
        add_axes(out, named->mesh, dimension->axes, dimension->n_axes, ", ");
        buffer_add_text(out, dimension->is_closed ? "}" : dimension->n_axes ? ", ?}" : "?}");
    }
    buffer_add_text(out, named->n_dimensions ? "]" : "");
    add_axis_set(out, "replicated", named->mesh, named->replicated, named->n_replicated);
    add_axis_set(out, "unreduced", named->mesh, named->unreduced, named->n_unreduced);
    add_axis_set(out, "manual", named->mesh, named->manual, named->n_manual);
}

static const char *sharding_kind(int32_t type)
{
    return NAME_OF(type, "replicated", "maximal", "tuple", "tiled", "manual", "unknown", "unreduced");
}

static void add_tiled(struct buffer *out, const Hlo__Sharding *sharding)
{
    hlo_add_numbers(out, "devices=", NUMBERS(sharding, tiles), "[]");
    if (sharding->n_reshape)
        add_iota(out, "<=", NUMBERS(sharding, reshape), NUMBERS(sharding, transpose));
    else
        hlo_add_numbers(out, "", NUMBERS(sharding, devices), "");
    if (sharding->replicates_last)
        buffer_add_text(out, " last_tile_dim_replicate");
    for (size_t i = 0; i < sharding->n_last_kinds; i++)
        buffer_add_format(out, "%s%s", i ? ", " : " last_tile_dims={", sharding_kind(sharding->last_kinds[i]));
    buffer_add_text(out, sharding->n_last_kinds ? "}" : "");
}

static void add_leaf(struct buffer *out, const Hlo__Sharding *sharding)
{
    buffer_add_char(out, '{');
    if (!sharding)
        buffer_add_char(out, '?');
    else if (sharding->named && sharding->named->mesh)
        add_named(out, sharding->named);
    else if (sharding->type == TILED)
        add_tiled(out, sharding);
    else if (sharding->type == MAXIMAL)
        hlo_add_numbers(out, "maximal device=", NUMBERS(sharding, devices), "");
    else
        buffer_add_text(out, sharding_kind(sharding->type));
    buffer_add_char(out, '}');
}

/* The sharding of a tuple is a flat list of its leaves, even if tuples are nested. */
void hlo_add_sharding(struct hlo_decoder *decoder, const Hlo__Sharding *sharding)
{
    struct buffer *out = &decoder->text;
    if (sharding->type != TUPLE) {
        add_leaf(out, sharding);
        return;
    }
    buffer_add_char(out, '{');
    for (size_t i = 0; i < sharding->n_parts; i++) {
        tuple_add_separator(out, i);
        add_leaf(out, hlo__sharding__unpack(&decoder->instruction_arena.allocator, sharding->parts[i].len,
                                            sharding->parts[i].data));
    }
    buffer_add_char(out, '}');
}

static void add_mesh_groups(struct buffer *out, const Hlo__MeshGroups *groups, struct op_geometry *geometry)
{
    int64_t devices = 1;
    for (size_t i = 0; i < groups->mesh->n_axes; i++)
        devices = multiply_counts(devices, groups->mesh->axes[i]->size);
    add_mesh(out, groups->mesh);
    buffer_add_text(out, " {");
    geometry->group_size = add_axes(out, groups->mesh, groups->axes, groups->n_axes, ",");
    geometry->group_count = MAX(devices / geometry->group_size, 1);
    buffer_add_char(out, '}');
}

void hlo_add_replica_groups(struct buffer *out, const Hlo__Instruction *from, struct op_geometry *geometry)
{
    const Hlo__DeviceList *list = from->device_list;
    const Hlo__IotaGroups *iota = list && list->iota ? list->iota : from->iota_groups;
    if (from->mesh_groups && from->mesh_groups->mesh) {
        add_mesh_groups(out, from->mesh_groups, geometry);
    } else if (iota) {
        hlo_add_numbers(out, "", (struct numbers){(int64_t[]){iota->group_count, iota->group_size}, 2}, "[]");
        add_iota(out, "<=", NUMBERS(iota, reshape), NUMBERS(iota, transpose));
        geometry->group_count = multiply_counts(1, iota->group_count);
        geometry->group_size = multiply_counts(1, iota->group_size);
    } else {
        Hlo__Numbers *const *groups = list ? list->groups : from->replica_groups;
        geometry->group_count = (int64_t)(list ? list->n_groups : from->n_replica_groups);
        buffer_add_char(out, '{');
        for (int64_t i = 0; i < geometry->group_count; i++) {
            hlo_add_numbers(out, i ? "," : "", NUMBERS(groups[i], values), "{}");
            geometry->group_size = MAX(geometry->group_size, (int64_t)groups[i]->n_values);
        }
        buffer_add_char(out, '}');
    }
}
