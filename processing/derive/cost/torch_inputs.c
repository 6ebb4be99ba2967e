#include "processing/derive/cost/torch_inputs.h"

#include <stdlib.h>
#include <strings.h>

static const struct torch_type {
    const char *name, *hlo;
    double bytes;
} types[] = {
    {"BFloat16", "bf16", 2},
    {"Half", "f16", 2},
    {"float", "f32", 4},
    {"double", "f64", 8},
    {"long int", "s64", 8},
    {"long", "s64", 8},
    {"long long", "s64", 8},
    {"__int64", "s64", 8},
    {"int", "s32", 4},
    {"short int", "s16", 2},
    {"short", "s16", 2},
    {"signed char", "s8", 1},
    {"char", "s8", 1},
    {"unsigned char", "u8", 1},
    {"Byte", "u8", 1},
    {"bool", "pred", 1},
    {"complex<float>", "c64", 8},
    {"complex<double>", "c128", 16},
    {"unsigned int", "u32", 4},
    {"short unsigned int", "u16", 2},
    {"long unsigned int", "u64", 8},
};

static const struct torch_type *find_type(struct str name, bool any_case)
{
    static const struct torch_type float8 = {"Float8", "f8", 1};
    if (name.size > 5 && memcmp(name.data, "c10::", 5) == 0)
        name = (struct str){name.data + 5, name.size - 5};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (any_case ? name.size == strlen(types[i].name) && strncasecmp(name.data, types[i].name, name.size) == 0
                     : str_is(name, types[i].name))
            return &types[i];
    return str_find(name, float8.name) ? &float8 : NULL;
}

double torch_type_bytes(const char *name)
{
    const struct torch_type *type = find_type(str_of(name), true);
    return type ? type->bytes : NAN;
}

/* A kernel over lists is a template, of the element's type or only of its size. */
static struct torch_type type_in_kernel(const char *name)
{
    const char *opaque = strstr(name, "OpaqueType<"), *first = NULL;
    if (opaque && is_digit(opaque[11]))
        return (struct torch_type){"", "", (double)strtol(opaque + 11, NULL, 10)};
    struct torch_type found = {"", "", NAN};
    for (size_t i = 0; i < 5; i++) {
        const char *at = strstr(name, types[i].name);
        if (at && (!first || at < first)) {
            first = at;
            found = types[i];
        }
    }
    return found;
}

/* What is between the brackets of a list, or nothing. */
static struct str inside(struct str list)
{
    bool is_list = list.size >= 2 && list.data[0] == '[' && list.data[list.size - 1] == ']';
    return is_list ? (struct str){list.data + 1, list.size - 2} : (struct str){list.data, 0};
}

/* Takes the next item off the inside of a list, without its quotes. */
static struct str take_item(struct str *items)
{
    const char *from = items->data, *end = from + items->size;
    while (from < end && (unsigned char)*from <= ' ')
        from++;
    const char *at = from;
    bool quoted = false;
    for (int depth = 0; at < end && (*at != ',' || depth > 0 || quoted); at++) {
        quoted ^= *at == '"';
        depth += quoted ? 0 : (*at == '[') - (*at == ']');
    }
    *items = str_between(at + (at < end), end);
    while (at > from && (unsigned char)at[-1] <= ' ')
        at--;
    return at - from >= 2 && *from == '"' ? str_between(from + 1, at - 1) : str_between(from, at);
}

/* The text goes on to the end of its fact, so strtod() finds a terminator. */
static double number_of(struct str item)
{
    if (str_is(item, "True") || str_is(item, "False"))
        return item.size == 4;
    char *end = NULL;
    double number = item.size ? strtod(item.data, &end) : NAN;
    return item.size && end > item.data && isfinite(number) ? number : NAN;
}

static bool read_shape(struct torch_input *input, struct str dims, struct str strides)
{
    input->rank = 0;
    input->elements = input->stored = 1;
    for (struct str item; (item = take_item(&dims)).size;) {
        double size = number_of(item);
        if (input->rank == TORCH_MAX_RANK || !(size >= 0))
            return false;
        input->dims[input->rank++] = size;
        input->elements *= size;
        input->stored *= number_of(take_item(&strides)) == 0 ? MIN(size, 1) : size;
    }
    return true;
}

static bool read_list(struct torch_input *input, struct str shapes, struct str strides)
{
    for (struct str shape; (shape = take_item(&shapes)).size;) {
        struct torch_input one;
        if (!read_shape(&one, inside(shape), inside(take_item(&strides))))
            return false;
        input->elements += one.elements;
        input->stored += one.stored;
    }
    return true;
}

bool torch_inputs_read(const struct label *label, const char *kernel_name, struct torch_inputs *inputs)
{
    struct str shapes = inside(str_of(label->facts[FACT_SHAPES])), names = inside(str_of(label->facts[FACT_TYPES]));
    struct str strides = inside(str_of(label->facts[FACT_STRIDES]));
    struct str values = inside(str_of(label->facts[FACT_CONCRETE_INPUTS]));
    bool is_readable = shapes.size > 0;
    for (struct torch_input *input = inputs->at; input < inputs->at + TORCH_MAX_INPUTS; input++) {
        struct str dims = inside(take_item(&shapes)), steps = inside(take_item(&strides)), name = take_item(&names);
        *input = (struct torch_input){.element_bytes = NAN, .type = "", .value = take_item(&values)};
        const struct torch_type *type = find_type(name, false);
        if (str_is(name, "TensorList")) {
            struct torch_type in_kernel = type_in_kernel(kernel_name);
            /* Older versions, and long lists, record no shapes at all. */
            input->is_list = str_find(dims, "[");
            input->element_bytes = in_kernel.bytes;
            input->type = in_kernel.hlo;
            is_readable &= !input->is_list || read_list(input, dims, steps);
        } else if (type || dims.size) {
            input->is_tensor = true;
            input->element_bytes = type ? type->bytes : NAN;
            input->type = type ? type->hlo : "";
            is_readable &= read_shape(input, dims, steps);
        }
    }
    return is_readable;
}

int torch_value_count(const struct torch_input *input)
{
    if (input->value.size == 0 || input->value.data[0] != '[')
        return input->value.size > 0;
    int count = 0;
    for (struct str items = inside(input->value); count < TORCH_MAX_RANK && take_item(&items).size;)
        count++;
    return count;
}

double torch_value(const struct torch_input *input, int index)
{
    if (input->value.size == 0 || input->value.data[0] != '[')
        return number_of(input->value);
    struct str items = inside(input->value), item = take_item(&items);
    for (int i = 0; i < index && items.size; i++)
        item = take_item(&items);
    return number_of(item);
}

double torch_broadcast(const struct torch_input *const *tensors, size_t count, int skipped)
{
    double elements = 1;
    for (int back = skipped + 1; back <= TORCH_MAX_RANK; back++) {
        double size = 1;
        for (size_t i = 0; i < count; i++)
            if (back <= tensors[i]->rank && torch_dim(tensors[i], -back) != 1)
                size = torch_dim(tensors[i], -back);
        elements *= size;
    }
    return elements;
}
