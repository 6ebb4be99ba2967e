/* shape.c - shapes, each distinct one read once. */
#include <math.h>

#include "processing/read/hlo/parser.h"

enum { TYPE_TUPLE = 13 };

/* By XLA's PrimitiveType. */
static const struct element {
    const char *name;
    int bits;
} elements[] = {
    {"unknown", 0},    {"pred", 8},       {"s8", 8},       {"s16", 16},      {"s32", 32},   {"s64", 64},
    {"u8", 8},         {"u16", 16},       {"u32", 32},     {"u64", 64},      {"f16", 16},   {"f32", 32},
    {"f64", 64},       {"tuple", 0},      {"opaque", 0},   {"c64", 64},      {"bf16", 16},  {"token", 0},
    {"c128", 128},     {"f8e5m2", 8},     {"f8e4m3fn", 8}, {"s4", 8},        {"u4", 8},     {"f8e4m3b11fnuz", 8},
    {"f8e5m2fnuz", 8}, {"f8e4m3fnuz", 8}, {"s2", 8},       {"u2", 8},        {"f8e4m3", 8}, {"f8e3m4", 8},
    {"s1", 8},         {"u1", 8},         {"f4e2m1fn", 8}, {"f8e8m0fnu", 8}, {"buffer", 0}, {"f6e3m2fn", 8},
    {"f6e2m3fn", 8},
};

static const struct shape unreadable = {.text = "?", .bare_text = "?", .type = "unknown"};

static void add_property(struct buffer *out, const char *letter, int64_t value, int64_t usual)
{
    if (value > usual)
        hlo_add_numbers(out, letter, (struct numbers){&value, 1}, "()");
}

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

static void read_array(struct parser *parser, const Hlo__Shape *from, struct shape *shape, struct buffer *text)
{
    shape->elements = shape->element_bits ? 1 : 0;
    buffer_add_text(text, shape->type);
    buffer_add_char(text, '[');
    for (size_t i = 0; i < from->n_dimensions; i++) {
        bool is_dynamic = i < from->n_is_dynamic && from->is_dynamic[i];
        buffer_add_text(text, i ? "," : "");
        if (from->dimensions[i] < 0)
            buffer_add_char(text, '?');
        else
            hlo_add_number(text, is_dynamic ? "<=" : "", from->dimensions[i]);
        from->dimensions[i] = MAX(from->dimensions[i], 0);
        shape->elements = fmin(shape->elements * (double)from->dimensions[i], (double)SIZE_LIMIT_BYTES);
    }
    buffer_add_char(text, ']');
    shape->dimensions = hlo_keep_numbers(parser, NUMBERS(from, dimensions));
    shape->bare_text = text_copy(parser->pool, buffer_str(text));
    if (from->layout) {
        add_layout(text, from->layout);
        shape->memory_space = from->layout->memory_space;
        /* A narrow type takes a byte unless the layout packs it. A layout that widens a type is padding. */
        if (from->layout->element_bits > 0 && from->layout->element_bits < shape->element_bits)
            shape->element_bits = (int)from->layout->element_bits;
    }
    shape->text = text_copy(parser->pool, buffer_str(text));
    shape->bytes = size_clamp((int64_t)ceil(shape->elements * shape->element_bits / 8));
}

static void add_separator(struct buffer *out, size_t index, bool numbered)
{
    buffer_add_text(out, index ? ", " : "");
    if (numbered && index && index % 5 == 0)
        buffer_add_format(out, "/*index=%zu*/", index);
}

static const char *tuple_text(struct pool *pool, const struct shape *shape, bool bare, struct buffer *text)
{
    text->size = 0;
    buffer_add_char(text, '(');
    for (size_t i = 0; i < shape->parts.count; i++) {
        add_separator(text, i, true);
        buffer_add_text(text, bare ? shape->parts.items[i]->bare_text : shape->parts.items[i]->text);
    }
    buffer_add_char(text, ')');
    return text_copy(pool, buffer_str(text));
}

// NOLINTNEXTLINE(misc-no-recursion): bounded
static const struct shape *read_shape(struct parser *parser, ProtobufCBinaryData bytes, uint64_t depth)
{
    uint64_t key = hash_bytes(bytes.data, bytes.len, depth);
    const struct shape *known = map_get_pointer(&parser->shapes, key);
    if (known)
        return known;
    const Hlo__Shape *from = bytes.len && depth <= MAX_TUPLE_DEPTH
                                 ? hlo__shape__unpack(&parser->brief.allocator, bytes.len, bytes.data)
                                 : NULL;
    if (!from)
        return &unreadable;
    const struct element *element =
        &elements[(uint32_t)from->element_type < COUNT_OF(elements) ? from->element_type : 0];
    struct shape *shape = NEW(parser->pool, struct shape);
    *shape = (struct shape){.type = element->name,
                            .data_type = data_type_from_xla_number(from->element_type),
                            .element_bits = element->bits};
    struct buffer text = {.pool = parser->scratch};
    if (from->element_type == TYPE_TUPLE) {
        shape->is_tuple = true;
        for (size_t i = 0; i < from->n_tuple_shapes; i++) {
            const struct shape *part = read_shape(parser, from->tuple_shapes[i], depth + 1);
            VEC_PUSH(parser->pool, shape->parts, part);
            shape->elements += part->elements;
            shape->bytes = size_clamp(shape->bytes + part->bytes);
        }
        shape->text = tuple_text(parser->pool, shape, false, &text);
        shape->bare_text = tuple_text(parser->pool, shape, true, &text);
    } else {
        read_array(parser, from, shape, &text);
    }
    pool_release(parser->scratch, text.data);
    map_claim(parser->scratch, &parser->shapes, key)->pointer = shape;
    return shape;
}

const struct shape *hlo_shape(struct parser *parser, ProtobufCBinaryData bytes)
{
    return read_shape(parser, bytes, 0);
}

void hlo_add_shapes(struct parser *parser, const ProtobufCBinaryData *shapes, size_t count, bool numbered)
{
    for (size_t i = 0; i < count; i++) {
        add_separator(&parser->text, i, numbered);
        buffer_add_text(&parser->text, hlo_shape(parser, shapes[i])->text);
    }
}
