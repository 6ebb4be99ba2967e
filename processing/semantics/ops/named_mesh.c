#include "processing/semantics/ops/named_mesh.h"

#include "processing/base/map.h"

enum { MAX_MESHES = 16, MAX_MESH_DEVICES = 1 << 20, MAX_AXIS_NAME_BYTES = 100 };

/* HLO text may put a backslash before a quote. */
#define QUOTES "\\\"'"
#define AXIS_SEPARATOR " × "

static bool is_made_up(struct str name)
{
    size_t size = strlen("axis_");
    return name.size > size && text_starts(name.data, "axis_") && is_digit(name.data[size]);
}

/* Reads a name between quotes. The result is empty if none is there. */
static struct str take_quoted(const char **at)
{
    size_t quotes = strspn(*at, QUOTES);
    struct str name = {*at + quotes, quotes ? strcspn(*at + quotes, QUOTES) : 0};
    *at = name.data + name.size;
    *at += strspn(*at, QUOTES);
    return name.size <= MAX_AXIS_NAME_BYTES ? name : str_of("");
}

static bool parse_mesh(const char *at, struct named_mesh *mesh)
{
    *mesh = (struct named_mesh){.device_count = 1};
    for (struct str name; (name = take_quoted(&at)).size; at += strspn(at, ", ")) {
        size_t size;
        at += strspn(at, "=: ");
        if (mesh->axis_count == MAX_MESH_AXES || is_made_up(name) || !text_take_number(&at, &size) || size == 0 ||
            size > MAX_MESH_DEVICES / mesh->device_count)
            return false;
        mesh->axes[mesh->axis_count++] = (struct mesh_axis){name, (uint32_t)size};
        mesh->device_count *= (uint32_t)size;
        mesh->hash = hash_bytes(name.data, name.size, hash_pair(mesh->hash, size));
    }
    return mesh->device_count > 1 && !text_starts(at, "], device_ids=");
}

void named_meshes_find(struct pool *pool, const char *text, named_mesh_list *meshes)
{
    static const char *const openers[] = {"sdy.mesh<[", "Mesh(", "mesh["};
    for (size_t i = 0; i < COUNT_OF(openers); i++)
        for (const char *at = text; meshes->count < MAX_MESHES && (at = strstr(at, openers[i]));) {
            struct named_mesh mesh;
            at += strlen(openers[i]);
            bool is_new = parse_mesh(at, &mesh);
            VEC_EACH (known, *meshes)
                is_new &= known->hash != mesh.hash;
            if (is_new)
                VEC_PUSH(pool, *meshes, mesh);
        }
}

/* An axis of size n and stride s covers the strides from s up to n·s, and so does a dimension of a group. Returns how
 * many members the group has along the axis, or 0 if the two do not nest. */
static uint64_t members_along(const struct group_shape *shape, uint64_t stride, uint64_t size)
{
    uint64_t members = 1;
    for (const struct group_dimension *own = shape->dimensions; own < shape->dimensions + shape->dimension_count;
         own++) {
        uint64_t low = MAX(own->stride, stride), high = MIN((uint64_t)own->stride * own->size, stride * size);
        if (high <= low)
            continue;
        if (low % stride || high % low || stride * size % high)
            return 0;
        members *= high / low;
    }
    return members;
}

static const char *name_axes(struct pool *pool, const struct named_mesh *mesh, const struct group_shape *shape)
{
    struct buffer text = {.pool = pool};
    uint64_t stride = mesh->device_count, covered = 1;
    for (const struct mesh_axis *axis = mesh->axes; axis < mesh->axes + mesh->axis_count; axis++) {
        stride /= axis->size;
        uint64_t members = members_along(shape, stride, axis->size);
        covered *= members;
        if (members < 2)
            continue;
        buffer_add_text(&text, text.size ? AXIS_SEPARATOR : "");
        buffer_add_clean(&text, axis->name);
        if (members < axis->size)
            buffer_add_format(&text, " (%u of %u)", (unsigned)members, axis->size);
    }
    return covered == shape->size && text.size ? buffer_text(&text) : NULL;
}

const char *named_meshes_axes(struct pool *pool, named_mesh_list meshes, const char *groups, bool lists_pairs)
{
    if (meshes.count == 0)
        return NULL;
    struct pool *scratch = pool_new(pool);
    struct replica_groups parsed = replica_groups_parse(scratch, groups, lists_pairs);
    struct group_shape shape = group_shape_of_replicas(scratch, parsed);
    bool spans_all = !lists_pairs && text_is(groups, "{}"), do_agree = true;
    const char *found = NULL;
    VEC_EACH (mesh, meshes) {
        if (spans_all)
            shape = (struct group_shape){mesh->device_count, 1, {{mesh->device_count, 1}}};
        const char *axes =
            spans_all || mesh->device_count == parsed.device_count ? name_axes(scratch, mesh, &shape) : NULL;
        do_agree &= !found || !axes || text_is(found, axes);
        found = found ? found : axes;
    }
    found = found && do_agree ? text_copy(pool, str_of(found)) : NULL;
    pool_free(scratch);
    return found;
}

const char *op_name_mesh_axes(struct pool *pool, const char *op_name)
{
    const char *slash = strrchr(op_name, '/'), *primitive = slash ? slash + 1 : op_name;
    const char *key = strstr(primitive, "axis_name=");
    key = key ? key : strstr(primitive, "[axes=");
    if (!key)
        return NULL;
    const char *at = strchr(key, '=') + 1;
    struct buffer text = {.pool = pool};
    if (!text_take_char(&at, '('))
        buffer_add_clean(&text, (struct str){at, MIN(strcspn(at, " ]"), MAX_AXIS_NAME_BYTES)});
    /* The axes of a reduction within one array are numbers, which have no quotes. */
    for (struct str name; (name = take_quoted(&at)).size; at += strspn(at, ", ")) {
        buffer_add_text(&text, text.size ? AXIS_SEPARATOR : "");
        buffer_add_clean(&text, name);
    }
    return text.size ? buffer_text(&text) : NULL;
}
