#include "processing/semantics/cost/torch_inputs.h"

#include <stdlib.h>

/* A kernel over lists of tensors is a template, either of the element's type or only of the element's size. */
static void take_type_from_kernel(struct torch_input *input, const char *kernel_name)
{
    const char *opaque = strstr(kernel_name, "OpaqueType<"), *size = opaque ? opaque + strlen("OpaqueType<") : "";
    input->type = is_digit(*size) ? DATA_TYPE_UNKNOWN : data_type_from_kernel_template(kernel_name);
    input->element_bytes = is_digit(*size) ? (double)strtol(size, NULL, 10) : data_type_bytes(input->type);
}

/* The text between the brackets of a list. Anything but a list gives an empty text. */
static struct str list_contents(struct str list)
{
    bool is_list = list.size >= 2 && list.data[0] == '[' && list.data[list.size - 1] == ']';
    return is_list ? (struct str){list.data + 1, list.size - 2} : (struct str){list.data, 0};
}

/* Removes the next item from the contents of a list, and returns the item without its quotes. */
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

/* An item points into a terminated fact, so strtod() cannot run past the end of the memory. */
static double parse_scalar(struct str item)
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
        double size = parse_scalar(item);
        if (input->rank == TORCH_MAX_RANK || !(size >= 0))
            return false;
        input->dims[input->rank++] = size;
        input->elements *= size;
        input->stored *= parse_scalar(take_item(&strides)) == 0 ? MIN(size, 1) : size;
    }
    return true;
}

static bool read_list(struct torch_input *input, struct str shapes, struct str strides)
{
    for (struct str shape; (shape = take_item(&shapes)).size;) {
        struct torch_input one;
        if (!read_shape(&one, list_contents(shape), list_contents(take_item(&strides))))
            return false;
        input->elements += one.elements;
        input->stored += one.stored;
    }
    return true;
}

bool torch_inputs_parse(const char *const *facts, const char *kernel_name, struct torch_inputs *inputs)
{
    struct str shapes = list_contents(str_of(facts[FACT_SHAPES])), names = list_contents(str_of(facts[FACT_TYPES]));
    struct str strides = list_contents(str_of(facts[FACT_STRIDES]));
    struct str values = list_contents(str_of(facts[FACT_CONCRETE_INPUTS]));
    bool is_readable = shapes.size > 0;
    for (struct torch_input *input = inputs->at; input < inputs->at + TORCH_MAX_INPUTS; input++) {
        struct str dims = list_contents(take_item(&shapes)), steps = list_contents(take_item(&strides)),
                   name = take_item(&names);
        *input = (struct torch_input){.element_bytes = NAN, .value = take_item(&values)};
        enum data_type type = data_type_from_kineto(name);
        if (str_is(name, "TensorList")) {
            take_type_from_kernel(input, kernel_name);
            /* PyTorch records no shapes for a long list, and older versions record none for any list. */
            input->is_list = str_find(dims, "[");
            is_readable &= !input->is_list || read_list(input, dims, steps);
        } else if (type != DATA_TYPE_UNKNOWN || dims.size) {
            input->is_tensor = true;
            input->element_bytes = ceil(data_type_bytes(type));
            input->type = type;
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
    for (struct str items = list_contents(input->value); count < TORCH_MAX_RANK && take_item(&items).size;)
        count++;
    return count;
}

double torch_value(const struct torch_input *input, int index)
{
    if (input->value.size == 0 || input->value.data[0] != '[')
        return parse_scalar(input->value);
    struct str items = list_contents(input->value), item = take_item(&items);
    for (int i = 0; i < index && items.size; i++)
        item = take_item(&items);
    return parse_scalar(item);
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
