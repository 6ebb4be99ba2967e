#include "processing/semantics/stacks/operations.h"

#include "processing/base/sort.h"
#include "processing/semantics/hlo_opcode.h"
#include "processing/semantics/host/launch_names.h"
#include "processing/semantics/name_match.h"

enum { LONGEST_NAME = 63, MOST_WORDS = 6 };

#define COPY "copy or cast"

/* These lists hold PyTorch's names without their namespace and without underscores at either end. */
static const char views[] =
    " alias as_strided broadcast_tensors broadcast_to chunk detach empty empty_like empty_strided expand expand_as "
    "flatten is_nonzero item lift_fresh local_scalar_dense movedim narrow new_empty new_empty_strided permute "
    "record_stream reinterpret_tensor reshape reshape_alias reshape_as resize resolve_conj resolve_neg result_type "
    "select set slice split split_with_sizes squeeze t transpose unbind unflatten unfold unsafe_split unsafe_view "
    "unsqueeze view view_as view_as_complex view_as_real ";
static const char wrappers[] =
    " batch_norm batch_norm_impl_index clone contiguous conv1d conv2d conv3d cross_entropy_loss dropout einsum full "
    "full_like group_norm layer_norm linear log_softmax matmul new_ones new_zeros nll_loss nll_loss_nd ones ones_like "
    "relu rms_norm scaled_dot_product_attention scaled_dot_product_attention_math select_backward slice_backward "
    "softmax to "
    "stack type_as zero zeros zeros_like ";
/* With `views` and `wrappers`, these tell where one name ends and the next begins in a generated kernel's name. */
static const char compound_names[] =
    " adaptive_avg_pool2d avg_pool2d bitwise_and bitwise_not bitwise_or clamp_max clamp_min constant_pad_nd "
    "convert_element_type embedding_dense floor_divide index_add index_put index_select leaky_relu logical_and "
    "logical_not logical_or masked_fill max_pool2d_with_indices mse_loss native_batch_norm native_batch_norm_legit "
    "native_batch_norm_legit_functional native_batch_norm_legit_no_training native_dropout native_group_norm "
    "native_layer_norm nll_loss_forward prepare_softmax_online repeat_interleave safe_softmax scalar_tensor "
    "scaled_dot_product_cudnn_attention scaled_dot_product_efficient_attention scaled_dot_product_flash_attention "
    "scaled_dot_product_flash_attention_for_cpu scaled_mm scatter_add slice_scatter to_copy unsafe_index var_mean ";

static const struct {
    const char *names, *operation;
} synonyms[] = {
    {" mm bmm mv dot scaled_mm int_mm ", "matmul"},
    {" copy to_copy clone convert convert_element_type transpose ", COPY},
    {" multiply ", "mul"},
    {" subtract rsub ", "sub"},
    {" divide ", "div"},
    {" negate ", "neg"},
    {" exponential ", "exp"},
    {" power ", "pow"},
    {" logistic ", "sigmoid"},
    {" sine ", "sin"},
    {" cosine ", "cos"},
    {" concatenate ", "cat"},
    {" select ", "where"},
    {" eq ne lt le gt ge ", "compare"},
    {" safe_softmax prepare_softmax_online ", "softmax"},
    {" nll_loss_forward ", "nll_loss"},
    {" clamp_min ", "relu"},
    {" threshold_backward ", "relu_backward"},
    {" cudnn_batch_norm miopen_batch_norm batch_norm_legit batch_norm_legit_functional batch_norm_legit_no_training ",
     "batch_norm"},
    {" cudnn_batch_norm_backward miopen_batch_norm_backward ", "batch_norm_backward"},
};

/* Library operators that stand for several operations, which another stack may run one by one. The first match of the
 * start of a name counts. */
static const struct {
    const char *prefix, *operations;
} library_fusions[] = {
    {"addmm_activation", "add, gelu, matmul, relu"},
    {"addmm", "add, matmul"},
    {"baddbmm", "add, matmul"},
    {"fused_adam", "add, addcdiv, addcmul, div, lerp, mul, sqrt"},
    {"fused_rms_norm", "add, mean, mul, pow, rsqrt"},
};

static const char *synonym_of(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(synonyms); i++)
        if (is_one_of_words(name, synonyms[i].names))
            return synonyms[i].operation;
    return name;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

struct op_contents op_contents_of(struct pool *pool, text_list operations)
{
    struct buffer list = {.pool = pool};
    VEC_SORT(operations, compare_names);
    VEC_EACH (name, operations)
        if (name == operations.items || !text_is(name[-1], *name))
            buffer_add_format(&list, "%s%s", list.size ? ", " : "", *name);
    enum op_packing packing = operations.count > 1 ? PACKING_FUSED : operations.count ? PACKING_ALONE : PACKING_NONE;
    return (struct op_contents){packing, buffer_text(&list)};
}

struct str operations_take(const char **list)
{
    struct str name = {*list, strcspn(*list, ",")};
    *list += name.size;
    *list += strspn(*list, ", ");
    return name;
}

bool operation_is_library_call(struct str operation)
{
    return str_is(operation, "matmul") || str_is(operation, "convolution");
}

struct bare_name {
    char text[LONGEST_NAME + 1];
};

/* Cuts the underscores from both ends of a name, and a name that is too long to its start. */
static struct bare_name bare_name_of(const char *name, size_t size)
{
    struct bare_name bare = {{0}};
    for (; size && *name == '_'; size--)
        name++;
    while (size && name[size - 1] == '_')
        size--;
    memcpy(bare.text, name, MIN(size, LONGEST_NAME));
    return bare;
}

static const char *plain_operation(struct pool *pool, const char *bare)
{
    bare += text_starts(bare, "native_") ? strlen("native_") : text_starts(bare, "foreach_") ? strlen("foreach_") : 0;
    size_t size = strlen(bare) - (text_ends_any_case(bare, "_backward_data") ? strlen("_data") : 0);
    return synonym_of(text_copy(pool, (struct str){bare, size}));
}

/* Removes the first of the operators' names that underscores join, and returns it. The longest known name wins. */
static struct bare_name take_joined_name(const char **rest)
{
    const char *start = *rest + strspn(*rest, "_"), *end = start + strcspn(start, "_"), *at = end;
    for (int words = 2; words <= MOST_WORDS && *at; words++) {
        at += 1 + strcspn(at + 1, "_");
        struct bare_name name = bare_name_of(start, (size_t)(at - start));
        bool is_known = is_one_of_words(name.text, compound_names) || is_one_of_words(name.text, views) ||
                        is_one_of_words(name.text, wrappers);
        end = is_known && at[-1] != '_' ? at : end;
    }
    end += text_starts(end, "_backward_data") ? strlen("_backward_data")
           : text_starts(end, "_backward")    ? strlen("_backward")
                                              : 0;
    *rest = end;
    return bare_name_of(start, (size_t)(end - start));
}

/* torch.compile names a kernel after every operator that it came from, even a product that runs elsewhere. Only a
 * template holds a product itself. */
static struct op_contents generated_contents(struct pool *pool, const char *joined, bool is_template)
{
    text_list operations = {0};
    for (struct bare_name name; *(name = take_joined_name(&joined)).text;) {
        if (is_digit(name.text[0]) || is_one_of_words(name.text, views) || text_is(name.text, "foreach"))
            continue;
        const char *operation = plain_operation(pool, name.text);
        bool adds_bias = text_is(operation, "addmm") || text_is(operation, "baddbmm");
        bool is_product = adds_bias || text_has_one_of(operation, NAME_LIST("matmul", "convolution", "attention"));
        if (adds_bias)
            VEC_PUSH(pool, operations, "add");
        if (!is_product || is_template)
            VEC_PUSH(pool, operations, adds_bias ? "matmul" : operation);
    }
    return op_contents_of(pool, operations);
}

static bool runs_compiled_code(const char *name)
{
    return text_starts_one_of(name, NAME_LIST("CompiledFunction", "Torch-Compiled Region", "triton_"));
}

struct op_contents operator_contents(struct pool *pool, const char *name)
{
    const char *fused = strstr(name, "_fused_");
    if (fused && (text_starts(name, "triton_") || strstr(name, "cpp_fused_")))
        return generated_contents(pool, fused + strlen("_fused"), text_starts(name, "triton_tem_"));
    if (runs_compiled_code(name))
        return (struct op_contents){PACKING_OPAQUE, ""};
    if (!text_starts(name, "aten::") || operator_only_dispatches(name))
        return (struct op_contents){PACKING_NONE, ""};
    struct bare_name bare = bare_name_of(name + strlen("aten::"), strlen(name) - strlen("aten::"));
    if (strstr(bare.text, "attention"))
        return (struct op_contents){PACKING_LIBRARY,
                                    strstr(bare.text, "backward") ? "matmul, softmax_backward" : "matmul, softmax"};
    for (size_t i = 0; i < COUNT_OF(library_fusions); i++)
        if (text_starts(bare.text, library_fusions[i].prefix))
            return (struct op_contents){PACKING_LIBRARY, library_fusions[i].operations};
    return (struct op_contents){PACKING_ALONE,
                                strstr(bare.text, "convolution") ? "convolution" : plain_operation(pool, bare.text)};
}

bool operator_only_dispatches(const char *name)
{
    if (!text_starts(name, "aten::"))
        return !runs_compiled_code(name) &&
               (operator_is_autograd(name) ||
                text_starts_one_of(name, NAME_LIST("TorchDynamo ", "AOTDispatcher ", "Pregraph ", "inductor::_reint")));
    const char *own = name + strlen("aten::");
    struct bare_name bare = bare_name_of(own, strlen(own));
    /* `softmax` only calls `_softmax`, which does the work. */
    return is_one_of_words(bare.text, views) || (*own != '_' && is_one_of_words(bare.text, wrappers)) ||
           text_starts_one_of(own, NAME_LIST("_to_copy", "_convolution", "_batch_norm_impl_index", "_safe_softmax",
                                             "_scaled_dot_product_attention_math"));
}

const char *hlo_operation(const char *opcode, const char *op_name, bool is_product)
{
    /* JAX compiles these functions on their own, so an instruction's name shows which one it is a part of. */
    static const struct {
        const char *part, *operation;
    } by_name[] = {{"jit(relu)", "relu"},       {"jit(silu)", "silu"}, {"jit(log_softmax)", "log_softmax"},
                   {"jit(softmax)", "softmax"}, {"reduce_sum", "sum"}, {"reduce_max", "amax"}};
    enum hlo_opcode op = hlo_opcode_from_name(str_of(opcode));
    if (is_product || hlo_opcode_has(op, HLO_DENSE_PRODUCT))
        return strstr(op_name, "conv_general") ? "convolution" : "matmul";
    if (op == HLO_UNKNOWN || op == HLO_PARAMETER || op == HLO_CONSTANT || op == HLO_BROADCAST || op == HLO_RESHAPE ||
        op == HLO_CUSTOM_CALL || op == HLO_FUSION || hlo_opcode_collective(op) != COLLECTIVE_UNKNOWN ||
        hlo_opcode_has(op, HLO_MOVES_NO_DATA | HLO_CONTROL_FLOW | HLO_STARTS | HLO_CONTINUES | HLO_FINISHES))
        return NULL;
    for (size_t i = 0; op != HLO_CONVERT && op != HLO_COPY && i < COUNT_OF(by_name); i++)
        if (strstr(op_name, by_name[i].part))
            return by_name[i].operation;
    return synonym_of(hlo_opcode_name(op));
}

bool hlo_category_is_fusion(const char *category)
{
    return strstr(category, "fusion");
}
