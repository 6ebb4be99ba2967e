#include "processing/model/shape.h"

#include <math.h>

#include "processing/base/decimal.h"

const struct shape unreadable_shape = {.text = "?", .bare_text = "?", .type = "unknown"};

struct numbers numbers_copy(struct pool *pool, struct numbers numbers)
{
    size_t bytes = numbers.count * sizeof *numbers.items;
    return (struct numbers){bytes ? memcpy(pool_small(pool, bytes), numbers.items, bytes) : NULL, numbers.count};
}

void tuple_add_separator(struct buffer *out, size_t index)
{
    buffer_add_text(out, index ? ", " : "");
    if (index && index % 5 == 0)
        buffer_add_format(out, "/*index=%zu*/", index);
}

/* A type that is narrower than a byte takes a whole byte unless the layout packs it. A layout that widens a type adds
 * padding, which does not count. */
static int stored_bits(const struct array_spec *spec)
{
    int packed_bits = data_type_bits(spec->data_type), bits = packed_bits ? MAX(packed_bits, 8) : 0;
    return spec->element_bits > 0 && spec->element_bits < bits ? (int)spec->element_bits : bits;
}

static void add_dimensions(struct buffer *out, const struct array_spec *spec)
{
    buffer_add_char(out, '[');
    for (size_t i = 0; i < spec->dimensions.count; i++) {
        buffer_add_text(out, i ? "," : "");
        if (spec->dimensions.items[i] < 0) {
            buffer_add_char(out, '?');
            continue;
        }
        buffer_add_text(out, spec->is_dynamic && spec->is_dynamic[i] ? "<=" : "");
        char *room = buffer_room(out, DECIMAL_MAX_BYTES);
        out->size += (size_t)(decimal_write(room, spec->dimensions.items[i]) - room);
    }
    buffer_add_char(out, ']');
}

const struct shape *shape_new_array(struct pool *pool, const struct array_spec *spec)
{
    struct shape *shape = NEW(pool, struct shape);
    size_t rank = spec->dimensions.count;
    int64_t *sizes = rank ? pool_small(pool, rank * sizeof *sizes) : NULL;
    *shape = (struct shape){
        .type = spec->data_type == DATA_TYPE_UNKNOWN ? unreadable_shape.type : data_type_name(spec->data_type),
        .data_type = spec->data_type,
        .element_bits = stored_bits(spec),
        .dimensions = {sizes, rank},
        .memory_space = spec->memory_space,
    };
    shape->elements = shape->element_bits ? 1 : 0;
    for (size_t i = 0; i < rank; i++) {
        sizes[i] = MAX(spec->dimensions.items[i], 0);
        shape->elements = fmin(shape->elements * (double)sizes[i], (double)SIZE_LIMIT_BYTES);
    }
    shape->bytes = size_clamp((int64_t)ceil(shape->elements * shape->element_bits / 8));

    struct buffer text = {.pool = pool};
    buffer_add_text(&text, shape->type);
    add_dimensions(&text, spec);
    shape->bare_text = text_copy(pool, buffer_str(&text));
    buffer_add(&text, spec->layout);
    shape->text = text_copy(pool, buffer_str(&text));
    pool_release(pool, text.data);
    return shape;
}

static const char *tuple_text(struct pool *pool, const struct shape *tuple, bool with_layouts)
{
    struct buffer text = {.pool = pool};
    buffer_add_char(&text, '(');
    for (size_t i = 0; i < tuple->parts.count; i++) {
        tuple_add_separator(&text, i);
        buffer_add_text(&text, with_layouts ? tuple->parts.items[i]->text : tuple->parts.items[i]->bare_text);
    }
    buffer_add_char(&text, ')');
    const char *copy = text_copy(pool, buffer_str(&text));
    pool_release(pool, text.data);
    return copy;
}

const struct shape *shape_new_tuple(struct pool *pool, const struct shape *const *parts, size_t count)
{
    struct shape *tuple = NEW(pool, struct shape);
    *tuple = (struct shape){.type = data_type_name(DATA_TYPE_TUPLE), .data_type = DATA_TYPE_TUPLE, .is_tuple = true};
    for (size_t i = 0; i < count; i++) {
        VEC_PUSH(pool, tuple->parts, parts[i]);
        tuple->elements += parts[i]->elements;
        tuple->bytes = size_clamp(tuple->bytes + parts[i]->bytes);
    }
    tuple->text = tuple_text(pool, tuple, true);
    tuple->bare_text = tuple_text(pool, tuple, false);
    return tuple;
}

const struct shape *shape_first_array(const struct shape *shape)
{
    while (shape->parts.count)
        shape = shape->parts.items[0];
    return shape;
}
