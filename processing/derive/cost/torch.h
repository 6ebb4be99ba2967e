#pragma once

#include "processing/derive/cost/cost.h"
#include "processing/semantics/cost/torch.h"

struct torch_label_call {
    const struct label *label, *kernel, *parent, *gradient;
};

static inline struct cost torch_label_cost(struct pool *pool, const struct torch_label_call *call)
{
    return torch_cost(pool, &(struct torch_call){label_texts(call->label), label_texts(call->kernel),
                                                 label_texts(call->parent), label_texts(call->gradient)});
}

#define torch_call torch_label_call
#define torch_cost torch_label_cost
#define torch_has_cost(label) torch_has_cost(label_texts(label))
#define torch_needs_neighbours(label) torch_needs_neighbours(label_texts(label))
#define torch_no_cost(label) torch_no_cost(label_texts(label))
#define copy_cost(label) copy_cost(label_texts(label))
