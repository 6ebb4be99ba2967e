#include "processing/semantics/ops/replica_groups.h"

enum { MAX_DEVICES = 1 << 20, MAX_AXES = 32 };

typedef VEC(uint32_t) number_list;

struct str replica_groups_find(const char *attributes)
{
    const char *key = strstr(attributes, "replica_groups=");
    key = key ? key : strstr(attributes, "source_target_pairs=");
    if (!key)
        return str_of("");
    const char *from = strchr(key, '=') + 1, *at = from;
    bool is_mesh = text_starts(from, "mesh["); /* a mesh may have a comma before its axes */
    for (int depth = 0; *at && (depth > 0 || is_mesh || *at != ','); at++) {
        depth += (strchr("{[(", *at) != NULL) - (strchr("}])", *at) != NULL);
        is_mesh &= *at != '}';
    }
    return str_between(from, at);
}

static bool take_comma(const char **at)
{
    if (!text_take_char(at, ','))
        return false;
    *at += strspn(*at, " ");
    return true;
}

/* Reads numbers between commas, and the brackets around them, onto the end of `numbers`. */
static bool take_numbers(struct pool *pool, const char **at, const char brackets[2], number_list *numbers)
{
    if (!text_take_char(at, brackets[0]))
        return false;
    do {
        size_t number;
        if (!text_take_number(at, &number) || number > MAX_DEVICES || numbers->count >= 2 * MAX_DEVICES)
            return false;
        VEC_PUSH(pool, *numbers, (uint32_t)number);
    } while (take_comma(at));
    return text_take_char(at, brackets[1]);
}

/* Returns 0 if the product is more than MAX_DEVICES. */
static size_t product_of(number_list sizes)
{
    size_t product = 1;
    VEC_EACH (size, sizes)
        product = product * *size > MAX_DEVICES ? 0 : product * *size;
    return product;
}

/* Reads "[2,4]T(1,0)": the numbers from 0, in that shape, and then transposed. The list is empty on an error. */
static number_list take_iota(struct pool *pool, const char **at)
{
    number_list sizes = {0}, order = {0}, devices = {0};
    if (!take_numbers(pool, at, "[]", &sizes) || sizes.count > MAX_AXES ||
        (text_take_char(at, 'T') && (!take_numbers(pool, at, "()", &order) || order.count != sizes.count)))
        return devices;
    size_t count = product_of(sizes), strides[MAX_AXES], stride = 1;
    for (size_t axis = sizes.count; count && axis-- > 0; stride *= sizes.items[axis])
        strides[axis] = stride;
    uint64_t seen = 0;
    VEC_EACH (axis, order) {
        if (*axis >= sizes.count || seen >> *axis & 1)
            return devices;
        seen |= (uint64_t)1 << *axis;
    }
    for (size_t position = 0; position < count; position++) {
        size_t rest = position, device = 0;
        for (size_t i = sizes.count; i-- > 0;) {
            size_t axis = order.count ? order.items[i] : i;
            device += rest % sizes.items[axis] * strides[axis];
            rest /= sizes.items[axis];
        }
        VEC_PUSH(pool, devices, (uint32_t)device);
    }
    return devices;
}

/* The device at each position of `devices` belongs to the group with the label at that position of `labels`. */
static struct replica_groups number_groups(struct pool *pool, number_list devices, number_list labels)
{
    struct replica_groups groups = {0};
    size_t label_count = 0;
    for (size_t i = 0; i < devices.count; i++) {
        groups.device_count = MAX(groups.device_count, devices.items[i] + 1);
        label_count = MAX(label_count, (size_t)labels.items[i] + 1);
    }
    groups.group_numbers = NEW_ARRAY(pool, uint32_t, groups.device_count);
    for (size_t i = 0; i < groups.device_count; i++)
        groups.group_numbers[i] = NO_REPLICA_GROUP;
    uint32_t *numbers = NEW_ARRAY(pool, uint32_t, label_count), *sizes = NEW_ARRAY(pool, uint32_t, label_count);
    for (size_t i = 0; i < devices.count; i++) {
        uint32_t label = labels.items[i], *group = &groups.group_numbers[devices.items[i]];
        if (*group != NO_REPLICA_GROUP)
            continue;
        if (sizes[label]++ == 0)
            numbers[label] = groups.count++;
        *group = numbers[label];
        groups.size = MAX(groups.size, sizes[label]);
    }
    return groups;
}

static bool take_lists(struct pool *pool, const char *at, number_list *devices, number_list *labels)
{
    uint32_t label = 0;
    do {
        if (!take_numbers(pool, &at, "{}", devices))
            return false;
        while (labels->count < devices->count)
            VEC_PUSH(pool, *labels, label);
        label++;
    } while (take_comma(&at));
    return *at == '}';
}

static uint32_t find_root(uint32_t *parents, uint32_t device)
{
    while (parents[device] != device)
        device = parents[device] = parents[parents[device]];
    return device;
}

/* Gives one label to all the devices that the pairs connect. */
static void connect_pairs(struct pool *pool, number_list devices, number_list labels)
{
    uint32_t count = 0;
    VEC_EACH (device, devices)
        count = MAX(count, *device + 1);
    uint32_t *parents = NEW_ARRAY(pool, uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        parents[i] = i;
    for (size_t i = 0; i + 1 < devices.count; i += 2) {
        uint32_t root = find_root(parents, devices.items[i]);
        parents[find_root(parents, devices.items[i + 1])] = root;
    }
    for (size_t i = 0; i < devices.count; i++)
        labels.items[i] = find_root(parents, devices.items[i]);
}

static bool take_iota_groups(struct pool *pool, const char *at, number_list *devices, number_list *labels)
{
    number_list shape = {0};
    if (!take_numbers(pool, &at, "[]", &shape) || shape.count != 2 || !text_take_char(&at, '<') ||
        !text_take_char(&at, '='))
        return false;
    *devices = take_iota(pool, &at);
    if (devices->count != product_of(shape))
        return false;
    for (uint32_t i = 0; i < devices->count; i++)
        VEC_PUSH(pool, *labels, i / shape.items[1]);
    return true;
}

struct device_mesh {
    struct str names[MAX_AXES];
    number_list sizes;
};

static struct str take_axis_name(const char **at)
{
    struct str name = {*at, strcspn(*at, "=:,}")};
    *at += name.size;
    return name;
}

/* Reads "['x'=2,'y'=4]" and any ", device_ids=(...)" after it. */
static bool take_mesh(struct pool *pool, const char **at, struct device_mesh *mesh, number_list *devices)
{
    do {
        struct str name = take_axis_name(at);
        size_t size;
        if (mesh->sizes.count == MAX_AXES || !text_take_char(at, '=') || !text_take_number(at, &size) ||
            size > MAX_DEVICES)
            return false;
        mesh->names[mesh->sizes.count] = name;
        VEC_PUSH(pool, mesh->sizes, (uint32_t)size);
    } while (take_comma(at));
    size_t count = product_of(mesh->sizes);
    const char *ids = strstr(*at, "device_ids=(");
    if (!ids) {
        for (uint32_t i = 0; i < count; i++)
            VEC_PUSH(pool, *devices, i);
        return count > 0;
    }
    ids += strlen("device_ids=");
    if (text_starts(ids, "([") && text_take_char(&ids, '('))
        *devices = take_iota(pool, &ids);
    else if (!take_numbers(pool, &ids, "()", devices))
        return false;
    return count > 0 && devices->count == count;
}

/* Devices share a group if they differ only along the listed axes. So a device's label is its position in the mesh,
 * with its coordinates along those axes set to 0. The part of an axis that is written "'x':(2)4" has the size 4, and
 * comes after a part of size 2. */
static bool take_mesh_groups(struct pool *pool, const char *at, number_list *devices, number_list *labels)
{
    struct device_mesh mesh = {0};
    if (!take_mesh(pool, &at, &mesh, devices) || !(at = strchr(at, '{')))
        return false;
    for (uint32_t i = 0; i < devices->count; i++)
        VEC_PUSH(pool, *labels, i);
    for (size_t listed = 0; *at++ != '}' && *at != '}'; listed++) {
        at += strspn(at, " ");
        struct str name = take_axis_name(&at);
        size_t axis = 0, stride = devices->count;
        for (; axis < mesh.sizes.count; stride /= mesh.sizes.items[axis++])
            if (name.size == mesh.names[axis].size && memcmp(name.data, mesh.names[axis].data, name.size) == 0)
                break;
        if (axis == mesh.sizes.count || listed == MAX_AXES)
            return false;
        size_t before = 1, size = mesh.sizes.items[axis];
        if (text_take_char(&at, ':') && !(text_take_char(&at, '(') && text_take_number(&at, &before) &&
                                          text_take_char(&at, ')') && text_take_number(&at, &size)))
            return false;
        if (!*at || before == 0 || size == 0 || (stride = stride / before / size) == 0)
            return false;
        VEC_EACH (label, *labels)
            *label -= (uint32_t)(*label / stride % size * stride);
    }
    return true;
}

struct replica_groups replica_groups_parse(struct pool *pool, const char *text, bool lists_pairs)
{
    number_list devices = {0}, labels = {0};
    bool is_valid = text[0] == '{'               ? take_lists(pool, text + 1, &devices, &labels)
                    : text_starts(text, "mesh[") ? take_mesh_groups(pool, text + strlen("mesh["), &devices, &labels)
                                                 : take_iota_groups(pool, text, &devices, &labels);
    if (!is_valid || devices.count == 0)
        return (struct replica_groups){0};
    if (lists_pairs)
        connect_pairs(pool, devices, labels);
    return number_groups(pool, devices, labels);
}
