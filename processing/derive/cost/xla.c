/* xla.c - the bytes that cross an instruction's boundary, and its whole cost. */
#include "processing/derive/cost/xla.h"

#define SLICES " slice dynamic-slice gather get-tuple-element "
#define UPDATES " dynamic-update-slice scatter "

enum { HOST_SPACE = 5 };

enum memory_level xla_memory_level(int64_t space)
{
    return space == 0            ? LEVEL_MAIN
           : space == 1          ? LEVEL_VMEM
           : space == 3          ? LEVEL_CMEM
           : space == HOST_SPACE ? LEVEL_HOST
                                 : MEMORY_LEVELS;
}

struct cost xla_opaque_cost(void)
{
    struct cost cost = cost_unknown("A hand-written kernel, which states no cost.");
    cost.is_opaque = true;
    return cost;
}

/* The share of the buffer that an update in place writes. */
static double updated_share(const struct instruction *update)
{
    size_t values = xla_is(update, " scatter ") ? update->operands.count - 1 : 1;
    return fmin(1, xla_operand(update, values)->elements / fmax(xla_first_array(update->shape)->elements, 1));
}

/* The share of an operand that is read to make `share` of an instruction's result. */
static double share_read(const struct instruction *user, size_t number, double share, bool in_place)
{
    if (number == 0 && xla_is(user, SLICES))
        return fmin(1, share * user->shape->elements / fmax(xla_operand(user, 0)->elements, 1));
    if (in_place && xla_is(user, " scatter ") && number < user->operands.count / 2)
        return updated_share(user);
    if (in_place && number == 0)
        return 0;
    return share > 0 && xla_is(user, " broadcast dot convolution custom-call dynamic-slice gather " UPDATES) ? 1
                                                                                                             : share;
}

struct part_use {
    double whole, sliced; /* the greatest share that a user takes, and the sum of the slices */
    bool in_place;        /* an update that ends in a result */
};

static struct part_use *use_of(struct part_use *uses, const struct computation *body, const struct instruction *part)
{
    return &uses[part - body->instructions.items];
}

/* A result that only updates a buffer, perhaps several times over, is written in place. */
static double written_bytes(struct part_use *uses, const struct computation *body, const struct instruction *result)
{
    double share = 0;
    bool updates = false;
    for (const struct instruction *part = result; part->operands.count && xla_is(part, " bitcast" UPDATES);
         part = part->operands.items[0])
        if (xla_is(part, UPDATES)) {
            share += updated_share(part);
            updates = use_of(uses, body, part)->in_place = true;
        }
    return (double)result->shape->bytes * (updates ? fmin(share, 1) : 1);
}

static double fusion_bytes(struct pool *pool, const struct computation *body)
{
    struct part_use *uses = NEW_ARRAY(pool, struct part_use, body->instructions.count);
    double bytes = xla_is(body->root, " tuple ") ? 0 : written_bytes(uses, body, body->root);
    VEC_EACH (result, body->root->operands)
        bytes += xla_is(body->root, " tuple ") ? written_bytes(uses, body, *result) : 0;
    use_of(uses, body, body->root)->whole = 1;
    for (size_t i = body->instructions.count; i-- > 0;) {
        const struct instruction *part = &body->instructions.items[i];
        double share = fmin(1, fmax(uses[i].whole, uses[i].sliced));
        if (xla_is(part, " parameter ") || (xla_is(part, " constant ") && part->shape->elements > 1))
            bytes += share * (double)part->shape->bytes;
        for (size_t number = 0; number < part->operands.count; number++) {
            struct part_use *use = use_of(uses, body, part->operands.items[number]);
            double read = share_read(part, number, share, uses[i].in_place);
            if (number == 0 && xla_is(part, SLICES))
                use->sliced += read;
            else
                use->whole = fmax(use->whole, read);
        }
    }
    pool_release(pool, uses);
    return round(bytes);
}

static double operand_bytes(const struct instruction *instruction)
{
    double bytes = 0;
    VEC_EACH (operand, instruction->operands) {
        size_t number = (size_t)(operand - instruction->operands.items);
        if (number != 1 || *operand != operand[-1] || xla_is(instruction, " concatenate "))
            bytes +=
                share_read(instruction, number, 1, xla_is(instruction, UPDATES)) * (double)(*operand)->shape->bytes;
    }
    return round(bytes);
}

static double result_bytes(const struct instruction *instruction)
{
    const struct shape *shape = instruction->shape;
    if (xla_is(instruction, UPDATES))
        return round(updated_share(instruction) * (double)shape->bytes);
    /* These return their operands again. */
    if (xla_is(instruction, " all-gather-start collective-permute-start copy-start ") && shape->parts.count >= 2)
        return (double)shape->parts.items[1]->bytes;
    /* A library returns its scratch space last. */
    const struct shape *last = shape->parts.count >= 2 ? VEC_LAST(shape->parts) : NULL;
    bool has_scratch = last && xla_is(instruction, " custom-call ") && last->dimensions.count == 1 &&
                       is_one_of_words(last->type, " s8 u8 ");
    return (double)(shape->bytes - (has_scratch ? last->bytes : 0));
}

static const char *largest_type(const struct instruction *instruction)
{
    const struct shape *largest = xla_first_array(instruction->shape);
    VEC_EACH (operand, instruction->operands)
        if (!(*operand)->shape->is_tuple && (*operand)->shape->bytes > largest->bytes)
            largest = (*operand)->shape;
    return largest->type;
}

/* Unless asked for the highest precision, the kernels that XLA writes for a GPU round FP32 to TF32. */
static const char *product_type(const struct instruction *product, const char *kernel)
{
    const char *type = xla_operand(product, 0)->type, *algorithm = product->geometry->algorithm;
    if (algorithm && text_is(algorithm, "dot_bf16_bf16_f32"))
        return "bf16";
    if (!kernel || xla_is(product, " custom-call "))
        return product_data_type(type, kernel ? kernel : "");
    bool rounds = algorithm ? strstr(algorithm, "tf32") != NULL : product->geometry->precision < 2;
    return rounds && text_is(type, "f32") ? "tf32" : type;
}

struct cost xla_cost(struct pool *pool, const struct instruction *instruction, const char *kernel)
{
    if (instruction->wrapped && xla_is(instruction, " async-start "))
        instruction = instruction->wrapped;
    if (xla_is(instruction, " while call conditional "))
        return cost_unknown("It only holds other ops, which bear the cost.");
    struct arithmetic arithmetic = xla_arithmetic(pool, instruction);
    if (isnan(arithmetic.flops))
        return arithmetic.is_opaque ? xla_opaque_cost() : cost_unknown(arithmetic.basis);
    double read = operand_bytes(instruction), written = result_bytes(instruction), bytes = read + written;
    if (xla_is(instruction, " fusion "))
        bytes = fusion_bytes(pool, instruction->called.items[0]);
    else if (xla_is(instruction, " parameter constant bitcast tuple get-tuple-element "))
        bytes = 0;
    struct cost cost =
        cost_of(COST_FROM_HLO, arithmetic.flops, bytes,
                arithmetic.product ? product_type(arithmetic.product, kernel) : largest_type(instruction),
                arithmetic.product                ? arithmetic.basis
                : xla_is(instruction, " fusion ") ? "The arithmetic of what it fuses, and the bytes at its boundary"
                                                  : "From the shapes of its operands and its result");
    cost.matrix_flops = isnan(cost.flops) ? NAN : arithmetic.matrix_flops;
    cost.convolves = arithmetic.product && arithmetic.product->geometry->is_convolution;
    if (text_starts(instruction->opcode, "all-") || text_starts(instruction->opcode, "collective-") ||
        xla_is(instruction, " reduce-scatter ")) {
        int64_t members = instruction->geometry->group_size;
        cost.link_bytes =
            collective_link_bytes(instruction->opcode, read, written, members > 0 ? (double)members : NAN);
    }
    if (xla_is(instruction, " copy copy-start ") && (xla_first_array(instruction->shape)->memory_space == HOST_SPACE) !=
                                                        (xla_operand(instruction, 0)->memory_space == HOST_SPACE))
        cost_cross_host(&cost, read);
    return cost;
}
