#include "processing/read/hlo/literal.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "processing/base/decimal.h"
#include "processing/read/hlo/text.h"

enum { MAX_ELEMENTS = 10, MAX_RANK = 16 };

/* A literal stores the elements of these types as little-endian bytes, in the member at offset `field`. */
static const struct narrow_float {
    size_t field;
    enum data_type type;
    int exponent_bits, mantissa_bits, bias, digits;
    enum { HAS_INFINITY, NAN_IS_ALL_ONES, NAN_IS_MINUS_ZERO } specials;
} narrow_floats[] = {
    {offsetof(Hlo__Literal, f16s), DATA_TYPE_F16, 5, 10, 15, 5, HAS_INFINITY},
    {offsetof(Hlo__Literal, bf16s), DATA_TYPE_BF16, 8, 7, 127, 4, HAS_INFINITY},
    {offsetof(Hlo__Literal, f8e5m2s), DATA_TYPE_F8E5M2, 5, 2, 15, 2, HAS_INFINITY},
    {offsetof(Hlo__Literal, f8e4m3fns), DATA_TYPE_F8E4M3FN, 4, 3, 7, 3, NAN_IS_ALL_ONES},
    {offsetof(Hlo__Literal, f8e5m2fnuzs), DATA_TYPE_F8E5M2FNUZ, 5, 2, 16, 2, NAN_IS_MINUS_ZERO},
    {offsetof(Hlo__Literal, f8e4m3fnuzs), DATA_TYPE_F8E4M3FNUZ, 4, 3, 8, 3, NAN_IS_MINUS_ZERO},
};

static const struct narrow_integer {
    size_t field;
    enum data_type type;
    int bits;
} narrow_integers[] = {
    {offsetof(Hlo__Literal, s4s), DATA_TYPE_S4, 4},    {offsetof(Hlo__Literal, u4s), DATA_TYPE_U4, 4},
    {offsetof(Hlo__Literal, s8s), DATA_TYPE_S8, 8},    {offsetof(Hlo__Literal, u8s), DATA_TYPE_U8, 8},
    {offsetof(Hlo__Literal, s16s), DATA_TYPE_S16, 16}, {offsetof(Hlo__Literal, u16s), DATA_TYPE_U16, 16},
};

/* Returns the bits of the element at position `at`, or -1 if the literal has no such element. */
static int32_t read_bits(const Hlo__Literal *literal, size_t field, int bits, size_t at)
{
    const ProtobufCBinaryData *bytes = (const ProtobufCBinaryData *)((const char *)literal + field);
    if (at >= bytes->len / (bits > 8 ? 2 : 1))
        return -1;
    return (bits > 8 ? bytes->data[2 * at] | bytes->data[2 * at + 1] << 8 : bytes->data[at]) & ((1 << bits) - 1);
}

static double narrow_float_value(const struct narrow_float *format, int32_t bits)
{
    int32_t one = 1 << format->mantissa_bits, top = (1 << format->exponent_bits) - 1;
    int32_t mantissa = bits & (one - 1), exponent = bits >> format->mantissa_bits & top;
    double sign = bits >> (format->exponent_bits + format->mantissa_bits) ? -1 : 1;
    if (format->specials == HAS_INFINITY && exponent == top)
        return copysign(mantissa ? NAN : INFINITY, sign);
    if ((format->specials == NAN_IS_ALL_ONES && exponent == top && mantissa == one - 1) ||
        (format->specials == NAN_IS_MINUS_ZERO && sign < 0 && !exponent && !mantissa))
        return copysign(NAN, sign);
    return sign * ldexp(exponent ? one + mantissa : mantissa, MAX(exponent, 1) - format->bias - format->mantissa_bits);
}

/* Like XLA, this uses the short form if that reads back as the same value, and otherwise all digits. */
static void add_real(struct buffer *out, double value, bool is_single)
{
    char text[DECIMAL_MAX_BYTES];
    snprintf(text, sizeof text, "%.*g", is_single ? 6 : 15, value);
    if (isfinite(value) && (is_single ? strtof(text, NULL) : strtod(text, NULL)) != value)
        snprintf(text, sizeof text, "%.*g", is_single ? 9 : 17, value);
    buffer_add_text(out, text);
}

static bool add_narrow(struct buffer *out, const Hlo__Literal *literal, enum data_type type, size_t at)
{
    for (const struct narrow_float *each = narrow_floats; each < narrow_floats + COUNT_OF(narrow_floats); each++) {
        int32_t bits = read_bits(literal, each->field, 1 + each->exponent_bits + each->mantissa_bits, at);
        if (bits >= 0 && each->type == type) {
            buffer_add_format(out, "%.*g", each->digits, narrow_float_value(each, bits));
            return true;
        }
    }
    for (size_t i = 0; i < COUNT_OF(narrow_integers); i++) {
        const struct narrow_integer *each = &narrow_integers[i];
        int32_t bits = read_bits(literal, each->field, each->bits, at);
        if (bits >= 0 && each->type == type) {
            hlo_add_number(out, "",
                           data_type_is_signed_integer(type) && bits >> (each->bits - 1) ? bits - (1 << each->bits)
                                                                                         : bits);
            return true;
        }
    }
    return false;
}

static void add_complex(struct buffer *out, double real, double imaginary, bool is_single)
{
    buffer_add_char(out, '(');
    add_real(out, real, is_single);
    buffer_add_text(out, ", ");
    add_real(out, imaginary, is_single);
    buffer_add_char(out, ')');
}

static bool add_element(struct buffer *out, const Hlo__Literal *literal, const struct shape *shape, size_t at)
{
    if (at < literal->n_preds && shape->dimensions.count == 0)
        buffer_add_text(out, literal->preds[at] ? "true" : "false");
    else if (at < literal->n_preds)
        buffer_add_char(out, literal->preds[at] ? '1' : '0');
    else if (at < literal->n_s32s)
        hlo_add_number(out, "", literal->s32s[at]);
    else if (at < literal->n_s64s)
        hlo_add_number(out, "", literal->s64s[at]);
    else if (at < literal->n_u32s)
        hlo_add_number(out, "", literal->u32s[at]);
    else if (at < literal->n_u64s)
        buffer_add_format(out, "%" PRIu64, literal->u64s[at]);
    else if (at < literal->n_f32s)
        add_real(out, literal->f32s[at], true);
    else if (at < literal->n_f64s)
        add_real(out, literal->f64s[at], false);
    else if (at < literal->n_c64s / 2)
        add_complex(out, literal->c64s[2 * at], literal->c64s[2 * at + 1], true);
    else if (at < literal->n_c128s / 2)
        add_complex(out, literal->c128s[2 * at], literal->c128s[2 * at + 1], false);
    else
        return add_narrow(out, literal, shape->data_type, at);
    return true;
}

struct literal_array {
    const Hlo__Literal *literal;
    const struct shape *shape;
    size_t strides[MAX_RANK];
};

// NOLINTNEXTLINE(misc-no-recursion): bounded
static bool add_rows(struct buffer *out, const struct literal_array *array, size_t axis, size_t at)
{
    size_t rank = array->shape->dimensions.count;
    if (axis == rank)
        return add_element(out, array->literal, array->shape, at);
    size_t size = (size_t)array->shape->dimensions.items[axis];
    bool is_spaced = rank > 1 && (axis + 1 < rank || size > 1);
    buffer_add_text(out, is_spaced ? "{ " : "{");
    for (size_t i = 0; i < size; i++) {
        buffer_add_text(out, i ? ", " : "");
        if (!add_rows(out, array, axis + 1, at + i * array->strides[axis]))
            return false;
    }
    buffer_add_text(out, is_spaced ? " }" : "}");
    return true;
}

/* The elements are stored in the order of the literal's own layout, which may differ from the instruction's. */
static bool find_strides(struct hlo_decoder *decoder, struct literal_array *array)
{
    ProtobufCBinaryData bytes = array->literal->shape;
    const Hlo__Shape *own = hlo__shape__unpack(&decoder->instruction_arena.allocator, bytes.len, bytes.data);
    size_t rank = array->shape->dimensions.count, stride = 1;
    bool has_layout = own && own->layout && own->layout->n_minor_to_major == rank;
    for (size_t i = 0; i < rank; i++) {
        size_t axis = has_layout ? (size_t)own->layout->minor_to_major[i] : rank - 1 - i;
        if (axis >= rank)
            return false;
        array->strides[axis] = stride;
        stride *= (size_t)array->shape->dimensions.items[axis];
    }
    return true;
}

void hlo_add_literal(struct hlo_decoder *decoder, const struct shape *shape, ProtobufCBinaryData bytes)
{
    struct literal_array array = {.shape = shape};
    size_t start = decoder->text.size;
    bool is_small = shape->elements >= 1 && shape->elements <= MAX_ELEMENTS && shape->dimensions.count <= MAX_RANK;
    if (is_small && !shape->is_tuple && bytes.len)
        array.literal = hlo__literal__unpack(&decoder->instruction_arena.allocator, bytes.len, bytes.data);
    if (array.literal && find_strides(decoder, &array) && add_rows(&decoder->text, &array, 0, 0))
        return;
    decoder->text.size = start;
    buffer_add_text(&decoder->text, shape->dimensions.count == 1 && shape->elements == 0 ? "{}" : "{...}");
}
