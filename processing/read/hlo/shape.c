#include "processing/read/hlo/shape.h"

#include "processing/read/hlo/text.h"

static void add_property(struct buffer *out, const char *letter, int64_t value, int64_t default_value)
{
    if (value > default_value)
        hlo_add_numbers(out, letter, (struct numbers){&value, 1}, "()");
}

/* Writes nothing for a layout that states nothing, such as a scalar's. */
static void add_layout(struct buffer *out, const Hlo__Layout *layout)
{
    size_t start = out->size;
    hlo_add_numbers(out, "{", NUMBERS(layout, minor_to_major), "");
    buffer_add_char(out, ':');
    size_t plain = out->size;
    for (size_t i = 0; i < layout->n_tiles; i++) {
        buffer_add_text(out, i ? "(" : "T(");
        for (size_t j = 0; j < layout->tiles[i]->n_values; j++)
            if (layout->tiles[i]->values[j] == INT64_MIN)
                buffer_add_text(out, j ? ",*" : "*");
            else
                hlo_add_number(out, j ? "," : "", layout->tiles[i]->values[j]);
        buffer_add_char(out, ')');
    }
    add_property(out, "L", layout->tail_alignment, 1);
    add_property(out, "E", layout->element_bits, 0);
    add_property(out, "S", layout->memory_space, 0);
    add_property(out, "M", layout->metadata_prefix_bytes, 0);
    out->size -= out->size == plain;
    buffer_add_char(out, '}');
    if (out->size == start + strlen("{}"))
        out->size = start;
}

static const struct shape *read_array(struct hlo_decoder *decoder, const Hlo__Shape *from, enum data_type data_type)
{
    bool *is_dynamic = from->n_is_dynamic ? NEW_ARRAY(decoder->scratch, bool, from->n_dimensions) : NULL;
    for (size_t i = 0; i < MIN(from->n_is_dynamic, from->n_dimensions); i++)
        is_dynamic[i] = from->is_dynamic[i];
    struct array_spec spec = {
        .data_type = data_type, .dimensions = NUMBERS(from, dimensions), .is_dynamic = is_dynamic};
    struct buffer layout = {.pool = decoder->scratch};
    if (from->layout) {
        add_layout(&layout, from->layout);
        spec.layout = buffer_str(&layout);
        spec.memory_space = from->layout->memory_space;
        spec.element_bits = from->layout->element_bits;
    }
    const struct shape *shape = shape_new_array(decoder->pool, &spec);
    pool_release(decoder->scratch, layout.data);
    pool_release(decoder->scratch, is_dynamic);
    return shape;
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_TUPLE_DEPTH
static const struct shape *read_shape(struct hlo_decoder *decoder, ProtobufCBinaryData bytes, uint64_t depth)
{
    uint64_t key = hash_bytes(bytes.data, bytes.len, depth);
    const struct shape *known = map_get_pointer(&decoder->shapes, key);
    if (known)
        return known;
    const Hlo__Shape *from = bytes.len && depth <= MAX_TUPLE_DEPTH
                                 ? hlo__shape__unpack(&decoder->instruction_arena.allocator, bytes.len, bytes.data)
                                 : NULL;
    if (!from)
        return &unreadable_shape;
    enum data_type data_type = data_type_from_xla_number(from->element_type);
    const struct shape *shape;
    if (data_type == DATA_TYPE_TUPLE) {
        const struct shape **parts = NEW_ARRAY(decoder->scratch, const struct shape *, from->n_tuple_shapes);
        for (size_t i = 0; i < from->n_tuple_shapes; i++)
            parts[i] = read_shape(decoder, from->tuple_shapes[i], depth + 1);
        shape = shape_new_tuple(decoder->pool, parts, from->n_tuple_shapes);
        pool_release(decoder->scratch, (void *)parts);
    } else {
        shape = read_array(decoder, from, data_type);
    }
    map_claim(decoder->scratch, &decoder->shapes, key)->pointer = (void *)shape;
    return shape;
}

const struct shape *hlo_read_shape(struct hlo_decoder *decoder, ProtobufCBinaryData bytes)
{
    return read_shape(decoder, bytes, 0);
}

void hlo_add_shapes(struct hlo_decoder *decoder, const ProtobufCBinaryData *shapes, size_t count, bool numbered)
{
    for (size_t i = 0; i < count; i++) {
        if (numbered)
            tuple_add_separator(&decoder->text, i);
        else if (i)
            buffer_add_text(&decoder->text, ", ");
        buffer_add_text(&decoder->text, hlo_read_shape(decoder, shapes[i])->text);
    }
}
