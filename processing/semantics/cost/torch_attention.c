#include "processing/semantics/cost/torch_attention.h"

/* If the longest of packed sequences exceeds this many times the mean, it gives too loose a bound on their cost. */
#define MAX_LENGTH_RATIO 1.25

#define AT(position) (1U << (position))

enum attention_layout {
    HEADS_FIRST, /* [batch, head, position, feature] */
    HEADS_LAST,  /* [batch, position, head, feature]; a causal mask is aligned to the first key */
    FLASH,       /* like HEADS_LAST, but masks are aligned to the last key */
};

/* The numbers are positions of arguments, counted from 0. For an optional argument, 0 means that the operator has no
 * such argument. Packed sequences are [position, head, feature] in every layout. */
static const struct attention_rule {
    const char *name;
    enum attention_layout layout;
    int query;               /* key and value are the next arguments */
    int causal;              /* the value 2 means a mask that is aligned to the last key */
    int window;              /* FLASH: the keys seen to the left, and next to the right. Otherwise all the keys seen. */
    int offsets;             /* where each packed sequence of queries starts, and where the last one ends */
    int longest;             /* the length of the longest packed sequence of queries, and next that of keys */
    int chunk;               /* the size of the chunks within which queries attend */
    int marker;              /* the row describes only the overload that has a tensor here */
    unsigned data_dependent; /* the arguments that, if given, choose keys by their contents, as a cache's pages do */
    bool is_backward;
} attention_rules[] = {
    {"scaled_dot_product_attention", HEADS_FIRST, .causal = 5},
    {"_scaled_dot_product_flash_attention", HEADS_FIRST, .causal = 7, .marker = 3},
    {"_scaled_dot_product_flash_attention", HEADS_FIRST, .causal = 4},
    {"_scaled_dot_product_flash_attention_for_cpu", HEADS_FIRST, .causal = 4},
    {"_scaled_dot_product_efficient_attention", HEADS_FIRST, .causal = 6},
    {"_scaled_dot_product_cudnn_attention", HEADS_FIRST, .causal = 6},
    {"_scaled_dot_product_fused_attention_overrideable", HEADS_FIRST, .causal = 5},
    {"_scaled_dot_product_flash_attention_backward", HEADS_FIRST, 1, 11, 0, 6, 8, .is_backward = true},
    {"_scaled_dot_product_flash_attention_for_cpu_backward", HEADS_FIRST, 1, 7, .is_backward = true},
    {"_scaled_dot_product_efficient_attention_backward", HEADS_FIRST, 1, 11, .is_backward = true},
    {"_scaled_dot_product_cudnn_attention_backward", HEADS_FIRST, 1, 14, 0, 9, 11, .is_backward = true},
    {"_scaled_dot_product_fused_attention_overrideable_backward", HEADS_FIRST, 1, 13, .is_backward = true},
    {"_flash_attention_forward", FLASH, 0, 8, 14, 3, 5, .marker = 10, .data_dependent = AT(16)},
    {"_flash_attention_forward", FLASH, 0, 8, 11, 3, 5, .data_dependent = AT(13) | AT(15)},
    {"_flash_attention_forward_no_dropout_inplace", FLASH, 1, 9, 12, 4, 6, .data_dependent = AT(14) | AT(16)},
    {"_flash_attention_backward", FLASH, 1, 11, 15, 6, 8, .is_backward = true},
    {"_efficient_attention_forward", HEADS_LAST, 0, 9, 13, 4, 6, .data_dependent = AT(12)},
    {"_efficient_attention_backward", HEADS_LAST, 1, 14, 18, 6, 8, .is_backward = true},
    {"_cudnn_attention_forward", HEADS_FIRST, 0, 10, 0, 4, 6, .data_dependent = AT(13) | AT(14)},
    {"_cudnn_attention_backward", HEADS_FIRST, 1, 14, 0, 9, 11, .is_backward = true},
    {"flash_attn::_flash_attn_forward", FLASH, 0, 5, .window = 6},
    {"flash_attn::_flash_attn_backward", FLASH, 1, 11, 12, .is_backward = true},
    {"flash_attn::_flash_attn_varlen_forward", FLASH, 0, 9, 10, 3, 5, .data_dependent = AT(15) | AT(16) | AT(17)},
    {"flash_attn::_flash_attn_varlen_backward", FLASH, 1, 15, 16, 9, 11, .is_backward = true},
#define FLASH_3_CACHE (AT(3) | AT(5) | AT(10) | AT(11) | AT(14) | AT(15) | AT(16))
    {"flash_attn_3::_flash_attn_forward", FLASH, 0, 24, 25, 7, 12, 27, .data_dependent = FLASH_3_CACHE},
    {"flash_attn_3::fwd", FLASH, 0, 24, 25, 7, 12, 27, .data_dependent = FLASH_3_CACHE},
    {"_vllm_fa3_C::fwd", FLASH, 0, 24, 25, 7, 12, .data_dependent = FLASH_3_CACHE},
    {"flash_attn_3::_flash_attn_backward", FLASH, 1, 16, 17, 6, 10, .data_dependent = AT(8) | AT(9),
     .is_backward = true},
    {"flash_attn_3::bwd", FLASH, 1, 16, 17, 9, 13, .data_dependent = AT(11) | AT(12), .is_backward = true},
};

/* Without `inputs`, any row of that name is returned. */
static const struct attention_rule *find_rule(const char *name, const struct torch_inputs *inputs)
{
    for (const struct attention_rule *rule = attention_rules; rule < attention_rules + COUNT_OF(attention_rules);
         rule++)
        if (text_is(rule->name, name) && (!inputs || !rule->marker || inputs->at[rule->marker].is_tensor))
            return rule;
    return NULL;
}

bool torch_is_attention(const char *name)
{
    return find_rule(name, NULL) != NULL;
}

/* `heads` is summed over the batch, and `pairs` is for one head. The backward pass computes the scores again, and four
 * more products. */
static struct cost pairs_cost(struct pool *pool, const struct torch_input *query, bool is_backward, double heads,
                              double pairs, const char *notes)
{
    const struct torch_input *key = query + 1, *value = query + 2;
    double width = torch_dim(query, -1), value_width = torch_dim(value, -1);
    double features = is_backward ? 3 * width + 2 * value_width : width + value_width;
    double bytes = torch_bytes(query) + torch_bytes(key) + torch_bytes(value) +
                   query->elements / width * value_width * query->element_bytes;
    return product_cost(2 * heads * pairs * features, is_backward ? 2 * bytes : bytes, query->type,
                        text_format(pool, "2 × %.0f heads × %.0f pairs of query and key × %.0f features%s", heads,
                                    pairs, features, notes));
}

/* How many keys each query sees before and after its own position. */
struct attention_reach {
    double left, right;
};

static struct attention_reach window_reach(const struct attention_rule *rule, const struct torch_inputs *inputs)
{
    if (!rule->window)
        return (struct attention_reach){INFINITY, INFINITY};
    const struct torch_input *window = &inputs->at[rule->window];
    double left = torch_value(window, 0);
    if (rule->layout != FLASH)
        return (struct attention_reach){left > 0 ? left - 1 : INFINITY, INFINITY};
    /* Some versions pass both sides as one list. */
    double right = torch_value_count(window) == 2 ? torch_value(window, 1) : torch_value(window + 1, 0);
    return (struct attention_reach){left >= 0 ? left : INFINITY, right >= 0 ? right : INFINITY};
}

static bool depends_on_data(const struct attention_rule *rule, const struct torch_inputs *inputs)
{
    for (int position = 0; position < TORCH_MAX_INPUTS; position++)
        if (rule->data_dependent & AT(position) && inputs->at[position].is_tensor)
            return true;
    return rule->chunk && torch_value(&inputs->at[rule->chunk], 0) > 0;
}

/* The lengths of packed sequences are in a tensor, which is not recorded. But their number, their sum and the longest
 * are, and those give every length if there is one sequence or if the longest equals the mean. Otherwise the most
 * work is that of as many sequences of the greatest length as the positions allow. */
struct cost torch_attention_cost(struct pool *pool, const char *name, const struct torch_inputs *inputs)
{
    const struct attention_rule *rule = find_rule(name, inputs);
    const struct torch_input *query = &inputs->at[rule->query], *key = query + 1;
    if (depends_on_data(rule, inputs))
        return cost_unknown("Its work depends on a cache of keys, on chunks, or on lengths that only a tensor holds.");
    double sequences = rule->offsets ? torch_dim(&inputs->at[rule->offsets], 0) - 1 : NAN;
    bool is_packed = sequences >= 1 && (query->rank == 3 || rule->layout == HEADS_LAST);
    if (!is_packed && query->rank != 4 && (rule->offsets || rule->layout != HEADS_FIRST))
        return cost_unknown(SIZE_UNKNOWN);
    int position = is_packed || rule->layout != HEADS_FIRST ? -3 : -2;
    double queries = torch_dim(query, position) / (is_packed ? sequences : 1);
    double keys = torch_dim(key, position) / (is_packed ? sequences : 1);
    double heads = query->elements / (queries * torch_dim(query, -1));
    const char *open_question = NULL;
    struct buffer notes = {.pool = pool};
    if (is_packed && sequences > 1) {
        double longest_queries = torch_value(&inputs->at[rule->longest], 0);
        double longest_keys = torch_value(&inputs->at[rule->longest + 1], 0);
        if (!(longest_queries <= MAX_LENGTH_RATIO * queries && longest_keys <= MAX_LENGTH_RATIO * keys))
            return cost_unknown("Its work depends on the lengths of packed sequences, which only a tensor holds.");
        if (longest_queries > queries || longest_keys > keys) {
            open_question = "only a tensor holds the lengths of the packed sequences";
            heads *= queries == keys && longest_queries == longest_keys ? queries / longest_queries : 1;
            queries = fmax(queries, longest_queries);
            keys = fmax(keys, longest_keys);
        } else {
            buffer_add_format(&notes, "; the heads are those of %.0f packed sequences of equal length", sequences);
        }
    }
    double causal = torch_value(&inputs->at[rule->causal], 0);
    struct attention_reach reach = window_reach(rule, inputs);
    bool aligns_last = rule->layout == FLASH || causal == 2;
    double pairs = window_pairs(queries, keys, aligns_last, reach.left, causal > 0 ? 0 : reach.right);
    buffer_add_format(&notes, "%s",
                      reach.left < keys || (!(causal > 0) && reach.right < keys)
                          ? "; pairs outside the sliding window are left out"
                      : causal > 0 ? "; pairs that the causal mask hides are left out"
                                   : "");
    if (isnan(causal) && !open_question)
        open_question = "the trace does not say whether it is causal";
    struct cost cost = pairs_cost(pool, query, rule->is_backward, heads, pairs, buffer_text(&notes));
    return open_question ? cost_at_most(pool, cost, open_question) : cost;
}

/* A flex attention kernel takes the query, the key, the value and a statistic for each query, then more buffers of
 * floats, and then the tables of its block mask. The backward kernel has the gradient of the result as its sixth
 * input. A kernel may be given a buffer whose shape is not the logical one, and such a call is not recognised. */
enum { FLEX_STATISTIC = 3, FLEX_GRADIENT = 5 };

/* The table that lists, for each block of queries, the blocks of keys to visit; or NULL. */
static const struct torch_input *flex_block_table(const struct torch_inputs *inputs)
{
    for (const struct torch_input *input = inputs->at; input < inputs->at + TORCH_MAX_INPUTS; input++)
        if (input->type == DATA_TYPE_S32 && input->rank == 4)
            return input;
    return NULL;
}

bool torch_is_flex_attention(const struct torch_inputs *inputs)
{
    const struct torch_input *query = &inputs->at[0], *key = query + 1, *value = query + 2;
    const struct torch_input *statistic = &inputs->at[FLEX_STATISTIC];
    bool fits = query->rank == 4 && key->rank == 4 && value->rank == 4 && statistic->rank == 3;
    for (int axis = 0; fits && axis < 3; axis++)
        fits = query->dims[axis] == statistic->dims[axis] && key->dims[axis] == value->dims[axis];
    return fits && query->dims[3] == key->dims[3] && fmod(query->dims[1], key->dims[1]) == 0 &&
           flex_block_table(inputs);
}

/* A call without a block mask gets a table of one block, which holds every pair. */
struct cost torch_flex_attention_cost(struct pool *pool, const struct torch_inputs *inputs)
{
    const struct torch_input *query = &inputs->at[0], *gradient = &inputs->at[FLEX_GRADIENT];
    const struct torch_input *blocks = flex_block_table(inputs);
    struct cost dense = pairs_cost(pool, query, data_type_is_float(gradient->type), query->dims[0] * query->dims[1],
                                   query->dims[2] * inputs->at[1].dims[2], "");
    if (blocks->dims[2] * blocks->dims[3] == 1 || isnan(dense.flops))
        return dense;
    return cost_unknown(text_format(
        pool, "Its work depends on a block mask, which only a tensor holds. Without the mask it would be %s.",
        dense.basis));
}
