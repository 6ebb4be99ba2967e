#include "processing/semantics/cost/torch_irregular.h"

#include "processing/semantics/name_match.h"

struct irregular_work {
    double flops, read_bytes, written_bytes;
    const struct torch_input *data; /* the tensor that gives the op its data type */
};

typedef struct irregular_work work_fn(const char *name, const struct torch_input *at);

static double product_of(const struct torch_input *list)
{
    double product = torch_value_count(list) ? 1 : NAN;
    for (int i = 0; i < torch_value_count(list); i++)
        product *= torch_value(list, i);
    return product;
}

static double size_along(const struct torch_input *input, double dim)
{
    return fabs(dim) < TORCH_MAX_RANK ? torch_dim(input, (int)dim) : NAN;
}

/* An out-of-place variant first copies its input. That copy is an operator of its own, and is not counted here. */
static struct irregular_work scatter(const char *name, const struct torch_input *at)
{
    double updates = text_starts(name, "index_") ? at[3].elements : at[2].elements;
    double touched = fmin(updates, at[0].elements) * at[0].element_bytes;
    bool combines = !is_one_of_words(name, " scatter index_copy ");
    double values = fmin(torch_bytes(&at[3]), updates * at[0].element_bytes);
    return (struct irregular_work){combines ? updates : 0, torch_bytes(&at[2]) + values + (combines ? touched : 0),
                                   at[2].is_tensor ? touched : NAN, at};
}

static struct irregular_work embedding_gradient(const char *name, const struct torch_input *at)
{
    (void)name;
    double table = torch_value(&at[2], 0) * torch_dim(&at[0], -1);
    return (struct irregular_work){at[0].elements, torch_bytes(&at[0]) + torch_bytes(&at[1]),
                                   fmin(table, at[0].elements) * at[0].element_bytes, at};
}

/* A negative log-likelihood touches one score for each target. */
static struct irregular_work nll_loss(const char *name, const struct torch_input *at)
{
    const struct torch_input *scores = &at[strstr(name, "_backward") != NULL], *targets = scores + 1;
    double picked = targets->is_tensor ? targets->elements * scores->element_bytes : NAN;
    return (struct irregular_work){targets->elements, torch_bytes(targets) + (scores == at ? picked : 0),
                                   scores == at ? 0 : picked, scores};
}

static struct irregular_work resample(const char *name, const struct torch_input *at)
{
    bool is_backward = strstr(name, "_backward");
    double results = is_backward ? product_of(&at[2]) : torch_dim(at, 0) * torch_dim(at, 1) * product_of(&at[1]);
    double taps = strstr(name, "nearest") ? 0 : pow(strstr(name, "cubic") ? 4 : 2, at->rank - 2);
    return (struct irregular_work){2 * taps * (is_backward ? at->elements : results), torch_bytes(at),
                                   results * at->element_bytes, at};
}

/* An FFT is counted as the usual 5 n log2 n FLOPs, or half of that if its input or output is real. */
static struct irregular_work fft(const char *name, const struct torch_input *at)
{
    double length = 1, last = NAN;
    for (int i = 0; i < torch_value_count(&at[1]); i++)
        length *= last = size_along(at, torch_value(&at[1], i));
    double points = at->elements, written = points * at->element_bytes;
    if (text_is(name, "_fft_r2c")) {
        written *= torch_value(&at[3], 0) == 0 ? 2 : 2 * (floor(last / 2) + 1) / last;
    } else if (text_is(name, "_fft_c2r")) {
        double growth = torch_value(&at[3], 0) / last;
        length *= growth;
        points *= growth;
        written *= growth / 2;
    }
    return (struct irregular_work){(text_is(name, "_fft_c2c") ? 5 : 2.5) * points * log2(length), torch_bytes(at),
                                   isnan(last) ? NAN : written, at};
}

static struct irregular_work sort_or_topk(const char *name, const struct torch_input *at)
{
    /* A sort's dimension is its second argument, or its third if the second says whether it is stable. */
    double length = size_along(at, torch_value(&at[text_is(name, "topk") || at[3].value.size ? 2 : 1], 0));
    double kept = text_is(name, "topk") ? torch_value(&at[1], 0) : length;
    return (struct irregular_work){at->elements * ceil(log2(fmax(kept, 2))), torch_bytes(at),
                                   at->elements / length * kept * (at->element_bytes + sizeof(int64_t)), at};
}

static const struct irregular_rule {
    const char *names; /* for is_one_of_words() */
    work_fn *work;
} rules[] = {
    {" scatter scatter_add scatter_reduce index_add index_copy index_reduce ", scatter},
    {" embedding_dense_backward ", embedding_gradient},
    {" nll_loss_forward nll_loss_backward nll_loss2d_forward nll_loss2d_backward ", nll_loss},
    {" upsample_nearest1d upsample_nearest2d upsample_nearest3d upsample_linear1d upsample_bilinear2d "
     "upsample_bicubic2d upsample_trilinear3d upsample_nearest1d_backward upsample_nearest2d_backward "
     "upsample_nearest3d_backward upsample_linear1d_backward upsample_bilinear2d_backward upsample_bicubic2d_backward "
     "upsample_trilinear3d_backward ",
     resample},
    {" _fft_r2c _fft_c2r _fft_c2c ", fft},
    {" sort topk ", sort_or_topk},
};

static const struct irregular_rule *find_rule(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (is_one_of_words(name, rules[i].names))
            return &rules[i];
    return NULL;
}

bool torch_is_irregular(const char *name)
{
    return find_rule(name);
}

struct cost torch_irregular_cost(struct pool *pool, const char *name, const struct torch_inputs *inputs)
{
    struct irregular_work work = find_rule(name)->work(name, inputs->at);
    if (!work.data->is_tensor || !isfinite(work.flops + work.read_bytes + work.written_bytes) || work.flops < 0 ||
        work.written_bytes < 0)
        return cost_unknown(SIZE_UNKNOWN);
    return cost_of(COST_FROM_SHAPES, round(work.flops), round(work.read_bytes + work.written_bytes),
                   data_type_name(work.data->type),
                   text_format(pool, "From its inputs and settings; reads %s and writes %s",
                               text_size(pool, work.read_bytes), text_size(pool, work.written_bytes)));
}
