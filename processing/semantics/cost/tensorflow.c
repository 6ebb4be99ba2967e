#include "processing/semantics/cost/tensorflow.h"

#include <stdlib.h>

#include "processing/base/map.h"
#include "processing/semantics/name_match.h"

enum { MAX_RANK = 12 };

struct tensorflow_tensor {
    enum data_type type;
    int rank;
    double dims[MAX_RANK];
    double elements, bytes; /* NaN if the shape is missing or unreadable */
};

/* Older versions leave an op's arguments in its name on a GPU: "name:Type#shape=(...),equation=(...)#". */
static struct str find_argument(const char *fact, const char *full_name, const char *key)
{
    const char *at = *fact ? fact : strstr(full_name, key);
    at = at ? strchr(at, '(') : NULL;
    return at ? (struct str){at + 1, strcspn(at + 1, ")")} : str_of("");
}

struct tensorflow_op tensorflow_op_of(struct event_texts event, const char *full_name)
{
    return (struct tensorflow_op){.shapes = find_argument(event.facts[FACT_TENSOR_SHAPES], full_name, "shape="),
                                  .equation = find_argument(event.facts[FACT_EQUATION], full_name, "equation="),
                                  .kernel = event.kind == KIND_KERNEL ? event.name : ""};
}

/* Removes the text up to a separator from `rest`, and returns that text. */
static struct str take_until(struct str *rest, const char *separator)
{
    const char *from = rest->data, *end = from + rest->size, *at = str_find(*rest, separator);
    *rest = str_between(at ? at + strlen(separator) : end, end);
    return str_between(from, at ? at : end);
}

static struct str input_shape(const struct tensorflow_op *op, int position)
{
    struct str rest = op->shapes;
    while (position-- > 0)
        take_until(&rest, ";");
    return take_until(&rest, ";");
}

/* A shape points into a terminated fact, so strtod() cannot run past the end of the memory. */
static struct tensorflow_tensor parse_tensor(struct str shape)
{
    struct tensorflow_tensor unreadable = {.elements = NAN, .bytes = NAN};
    if (!shape.size || shape.data[shape.size - 1] != ']')
        return unreadable;
    shape.size--;
    struct str type = take_until(&shape, "[");
    char type_name[16] = "";
    memcpy(type_name, type.data, MIN(type.size, sizeof type_name - 1));
    struct tensorflow_tensor tensor = {.type = data_type_from_name(type_name), .elements = 1};
    while (shape.size) {
        if (tensor.rank == MAX_RANK || !is_digit(*shape.data))
            return unreadable;
        tensor.elements *= tensor.dims[tensor.rank++] = strtod(take_until(&shape, ",").data, NULL);
    }
    tensor.bytes = tensor.elements * data_type_bytes(tensor.type);
    return tensor;
}

/* The size of a dimension, counted from 1 at the last. A tensor broadcasts along those that it lacks. */
static double size_from_end(const struct tensorflow_tensor *tensor, int back)
{
    return back <= tensor->rank ? tensor->dims[tensor->rank - back] : 1;
}

/* The elements of the shape to which two tensors broadcast, without the last `skipped` dimensions. */
static double broadcast_elements(const struct tensorflow_tensor *a, const struct tensorflow_tensor *b, int skipped)
{
    double elements = 1;
    for (int back = skipped + 1; back <= MAX_RANK; back++)
        elements *= size_from_end(a, back) != 1 ? size_from_end(a, back) : size_from_end(b, back);
    return elements;
}

/* The op's type without the prefixes of the variants that graph optimisers substitute: "_MklNativeFusedConv2D". */
static const char *plain_type(const struct tensorflow_op *op)
{
    static const char *const prefixes[] = {"_", "Mkl", "Native", "Fused"};
    const char *type = op->type;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        type += text_starts(type, prefixes[i]) ? strlen(prefixes[i]) : 0;
    return type;
}

static bool is_matrix_product(const struct tensorflow_op *op)
{
    return is_one_of_words(plain_type(op), " MatMul BatchMatMul BatchMatMulV2 BatchMatMulV3 ");
}

struct product_sizes {
    double batch, m, n, k;
};

static double product_flops(struct product_sizes sizes)
{
    return 2 * sizes.batch * sizes.m * sizes.n * sizes.k;
}

/* Either operand may be transposed, so the summed dimension is one that both have. Stores the sizes for each such
 * dimension, the costliest first, and returns how many there are. A bias has the size N. */
static size_t find_product_sizes(const struct tensorflow_op *op, struct product_sizes found[2])
{
    struct tensorflow_tensor left = parse_tensor(input_shape(op, 0)), right = parse_tensor(input_shape(op, 1));
    struct tensorflow_tensor bias = parse_tensor(input_shape(op, 2));
    double rows = size_from_end(&left, 2), columns = size_from_end(&left, 1);
    double right_rows = size_from_end(&right, 2), right_columns = size_from_end(&right, 1);
    size_t count = 0;
    for (int side = 0; side < 1 + (rows != columns) && left.rank >= 2 && right.rank >= 2; side++) {
        double k = side ? fmax(rows, columns) : fmin(rows, columns), n = k == right_rows ? right_columns : right_rows;
        if (k == right_rows || k == right_columns)
            found[count++] = (struct product_sizes){broadcast_elements(&left, &right, 2), rows + columns - k, n, k};
    }
    for (size_t i = 0; count == 2 && i < 2; i++)
        if (product_flops(found[i]) == op->product_flops || (bias.rank == 1 && bias.elements == found[i].n)) {
            found[0] = found[i];
            count = 1;
        }
    return count;
}

struct product_flops_range tensorflow_product_flops(const struct tensorflow_op *op)
{
    struct product_sizes sizes[2];
    size_t count = is_matrix_product(op) ? find_product_sizes(op, sizes) : 0;
    return count ? (struct product_flops_range){product_flops(sizes[count - 1]), product_flops(sizes[0])}
                 : (struct product_flops_range){NAN, NAN};
}

bool tensorflow_is_gradient(const struct tensorflow_op *op)
{
    return strstr(op->scope, "gradient") != NULL;
}

static struct cost matrix_cost(struct pool *pool, const struct tensorflow_op *op)
{
    struct product_sizes sizes[2];
    size_t count = find_product_sizes(op, sizes);
    if (!count)
        return cost_unknown(SIZE_UNKNOWN);
    struct tensorflow_tensor left = parse_tensor(input_shape(op, 0)), right = parse_tensor(input_shape(op, 1));
    double result_bytes = sizes->batch * sizes->m * sizes->n * data_type_bytes(left.type);
    struct cost cost = product_cost(
        product_flops(*sizes), left.bytes + right.bytes + result_bytes, left.type,
        text_format(pool, "2 × batch %.0f × M %.0f × N %.0f × K %.0f", sizes->batch, sizes->m, sizes->n, sizes->k));
    return count == 1 ? cost : cost_at_most(pool, cost, "two transpositions fit its shapes, and neither is recorded");
}

/* Stores the size of each of an operand's labels, and returns the dimensions that an ellipsis stands for. */
static struct tensorflow_tensor read_labels(struct str labels, const struct tensorflow_tensor *operand, double *sizes)
{
    struct str before = take_until(&labels, "..."), after = labels;
    struct tensorflow_tensor rest = {.elements = NAN};
    if (before.size + after.size > (size_t)operand->rank)
        return rest;
    for (size_t axis = 0, after_from = (size_t)operand->rank - after.size; axis < (size_t)operand->rank; axis++)
        if (axis < before.size || axis >= after_from)
            sizes[(unsigned char)(axis < before.size ? before.data[axis] : after.data[axis - after_from])] =
                operand->dims[axis];
        else
            rest.dims[rest.rank++] = operand->dims[axis];
    rest.elements = operand->elements;
    return rest;
}

static struct cost einsum_cost(struct pool *pool, const struct tensorflow_op *op)
{
    struct tensorflow_tensor left = parse_tensor(input_shape(op, 0)), right = parse_tensor(input_shape(op, 1));
    struct str output = op->equation, inputs = take_until(&output, "->");
    double sizes[UINT8_MAX + 1] = {0};
    struct tensorflow_tensor left_rest = read_labels(take_until(&inputs, ","), &left, sizes);
    struct tensorflow_tensor right_rest = read_labels(inputs, &right, sizes);
    if (!op->equation.size || isnan(left_rest.elements + right_rest.elements))
        return cost_unknown(SIZE_UNKNOWN);
    double results = broadcast_elements(&left_rest, &right_rest, 0), terms = 1;
    for (int label = 1; label <= UINT8_MAX; label++)
        if (sizes[label] > 0)
            *(memchr(output.data, label, output.size) ? &results : &terms) *= sizes[label];
    return product_cost(left.elements * right.elements > 0 ? 2 * results * terms : 0,
                        left.bytes + right.bytes + results * data_type_bytes(left.type), left.type,
                        text_format(pool, "2 × %.0f results × %.0f terms for each", results, terms));
}

struct convolution_shapes tensorflow_convolution_shapes(const struct tensorflow_op *op)
{
    const char *type = plain_type(op);
    if (is_one_of_words(type, " Conv Conv2D Conv2DWithBias Conv3D DepthwiseConv2dNative "))
        return (struct convolution_shapes){.input = input_shape(op, 0), .filter = input_shape(op, 1)};
    if (is_one_of_words(type, " Conv2DBackpropInput Conv3DBackpropInputV2 DepthwiseConv2dNativeBackpropInput "))
        return (struct convolution_shapes){.filter = input_shape(op, 1), .result = input_shape(op, 2)};
    if (is_one_of_words(type, " Conv2DBackpropFilter Conv2DBackpropFilterWithBias Conv3DBackpropFilterV2 "
                              "DepthwiseConv2dNativeBackpropFilter "))
        return (struct convolution_shapes){.input = input_shape(op, 0), .result = input_shape(op, 2)};
    return (struct convolution_shapes){0};
}

/* The gradients of "model/conv/Conv2D" are in the scope "gradient_tape/model/conv", or in one below that is named
 * after the forward op. */
uint64_t tensorflow_layer_hash(const struct tensorflow_op *op)
{
    uint64_t hash = 0;
    for (struct str part, rest = str_of(op->scope); (part = take_until(&rest, "/")).size;)
        if (!str_is(part, "gradient_tape") && !str_is(part, "depthwise") && !str_is(part, "convolution") &&
            !str_is(part, "Conv2D") && !str_is(part, "Conv3D") && !str_is(part, "MatMul") && !str_is(part, "matmul"))
            hash = hash_bytes(part.data, part.size, hash);
    return hash;
}

/* A filter is [window..., input features, output features], and a depthwise one [window..., features, multiplier]. */
static struct cost convolution_cost(struct pool *pool, const char *type, struct convolution_shapes shapes)
{
    if (!shapes.filter.size || !shapes.result.size)
        return cost_unknown("TensorFlow records neither its strides nor its result, and no other op of its layer "
                            "shows them.");
    struct tensorflow_tensor filter = parse_tensor(shapes.filter), result = parse_tensor(shapes.result);
    double taps = filter.elements / size_from_end(&filter, 1);
    taps /= text_starts(type, "Depthwise") ? size_from_end(&filter, 2) : 1;
    struct cost cost = product_cost(
        2 * result.elements * taps, parse_tensor(shapes.input).bytes + filter.bytes + result.bytes, filter.type,
        text_format(pool, "2 × %.0f elements × %.0f weights for each", result.elements, taps));
    cost.convolves = true;
    return cost;
}

enum pass_result {
    RESULT_BROADCAST, /* the shape to which the first two inputs broadcast */
    RESULT_FLAGS,     /* a bool for each element of that shape */
    RESULT_LARGEST,   /* as large as the largest input */
    RESULT_JOINED,    /* as large as all inputs together */
    RESULT_SMALL,     /* a reduction, whose size is not recorded */
};

/* Ops that pass over their inputs once. The FLOPs for each element are nominal, as for PyTorch's operators. */
static const struct pass_rule {
    const char *types;
    double flops;
    enum pass_result result;
    int variables; /* are read and written, and have the gradient's shape, though theirs is not recorded */
} pass_rules[] = {
    {" Add AddV2 Sub Mul MulNoNan Div RealDiv DivNoNan FloorDiv FloorMod Maximum Minimum Pow SquaredDifference ", 1,
     RESULT_BROADCAST, 0},
    {" Equal NotEqual Greater GreaterEqual Less LessEqual LogicalAnd LogicalOr LogicalNot IsFinite IsNan ", 1,
     RESULT_FLAGS, 0},
    {" Abs Neg Sign Square Sqrt Rsqrt Reciprocal Exp Log Log1p Erf Erfc Sin Cos Floor Ceil Round Tanh Sigmoid Relu "
     "Relu6 LeakyRelu Elu Selu Softplus BiasAdd Select SelectV2 ReluGrad Relu6Grad LeakyReluGrad EluGrad SeluGrad "
     "SoftplusGrad TanhGrad SigmoidGrad SqrtGrad RsqrtGrad MaxPoolGrad ",
     1, RESULT_LARGEST, 0},
    {" Softmax LogSoftmax SoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogits ", 5, RESULT_LARGEST, 0},
    {" BatchNorm BatchNormV2 BatchNormV3 BatchNormEx ", 7, RESULT_LARGEST, 0},
    {" BatchNormGrad BatchNormGradV2 BatchNormGradV3 BatchNormGradEx ", 10, RESULT_LARGEST, 0},
    {" Transpose ReverseV2 ", 0, RESULT_LARGEST, 0},
    {" ConcatV2 Pack Split SplitV Unpack ", 0, RESULT_JOINED, 0},
    {" Sum Mean Max Min Prod ArgMax ArgMin BiasAddGrad L2Loss MaxPool AvgPool ", 1, RESULT_SMALL, 0},
    {" ResourceApplyGradientDescent ", 2, RESULT_SMALL, 1},
    {" ResourceApplyMomentum ResourceApplyKerasMomentum ", 4, RESULT_SMALL, 2},
    {" ResourceApplyAdam ", 12, RESULT_SMALL, 3},
};

static struct cost pass_cost(const struct pass_rule *rule, const struct tensorflow_op *op)
{
    struct tensorflow_tensor first = parse_tensor(input_shape(op, 0)), second = parse_tensor(input_shape(op, 1));
    struct tensorflow_tensor largest = {.elements = NAN};
    double read = 0;
    for (struct str rest = op->shapes; rest.size;) {
        struct str shape = take_until(&rest, ";");
        if (!shape.size)
            continue;
        struct tensorflow_tensor input = parse_tensor(shape);
        read += input.bytes;
        largest = isnan(largest.elements) || input.bytes > largest.bytes ? input : largest;
    }
    bool broadcasts = rule->result == RESULT_BROADCAST || rule->result == RESULT_FLAGS;
    double elements = broadcasts ? broadcast_elements(&first, &second, 0) : largest.elements;
    double written = rule->result == RESULT_JOINED  ? read
                     : rule->result == RESULT_SMALL ? 2 * rule->variables * largest.bytes
                     : rule->result == RESULT_FLAGS ? elements
                                                    : elements * data_type_bytes(largest.type);
    if (isnan(read + elements))
        return cost_unknown(SIZE_UNKNOWN);
    return cost_of(COST_FROM_SHAPES, rule->flops * elements, read + written, data_type_name(largest.type),
                   rule->result == RESULT_SMALL && !rule->variables
                       ? "One pass over its inputs; the result is not recorded, and its bytes are left out"
                       : "One pass over its inputs and its result");
}

/* Only the name of Eigen's kernel shows the type of the result: "...TensorConversionOp<Eigen::half, ...". */
static struct cost cast_cost(struct pool *pool, const struct tensorflow_op *op)
{
    struct str rest = str_of(op->kernel);
    take_until(&rest, "TensorConversionOp<");
    enum data_type type = data_type_from_name(text_copy(pool, take_until(&rest, ",")));
    struct tensorflow_tensor input = parse_tensor(input_shape(op, 0));
    double bytes = input.bytes + input.elements * data_type_bytes(type);
    return isnan(bytes) ? cost_unknown("The type of its result is not recorded.")
                        : cost_of(COST_FROM_SHAPES, 0, bytes, data_type_name(input.type),
                                  "One pass over its input and its result");
}

struct cost tensorflow_cost(struct pool *pool, const struct tensorflow_op *op, struct convolution_shapes convolution)
{
    const char *type = plain_type(op);
    for (size_t i = 0; i < COUNT_OF(pass_rules); i++)
        if (is_one_of_words(type, pass_rules[i].types))
            return pass_cost(&pass_rules[i], op);
    if (text_is(type, "Cast"))
        return cast_cost(pool, op);
    struct cost cost = cost_unknown("There is no formula for this op.");
    if (is_matrix_product(op))
        cost = matrix_cost(pool, op);
    else if (text_is(type, "Einsum"))
        cost = einsum_cost(pool, op);
    else if (convolution.filter.size || convolution.result.size)
        cost = convolution_cost(pool, type, convolution);
    cost.data_type = product_data_type(cost.data_type, op->kernel);
    return cost;
}
