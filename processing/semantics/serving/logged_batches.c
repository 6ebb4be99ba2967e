#include "processing/semantics/serving/logged_batches.h"

#include "processing/semantics/serving/iteration_names.h"

void logged_batches_add(struct buffer *text, size_t prefill_tokens, size_t decode_tokens, size_t requests)
{
    buffer_add_format(text, "%zu %zu %zu\n", prefill_tokens, decode_tokens, requests);
}

bool logged_batches_take(const char **at, struct serving_batch *batch)
{
    static const enum batch_count order[] = {BATCH_PREFILL_TOKENS, BATCH_DECODE_TOKENS, BATCH_REQUESTS};
    *batch = serving_batch_of_phase(SERVING_UNKNOWN);
    for (size_t i = 0, number; i < COUNT_OF(order); i++) {
        if (!text_take_number(at, &number) || !text_take_char(at, i + 1 < COUNT_OF(order) ? ' ' : '\n'))
            return false;
        batch->counts[order[i]] = (double)number;
    }
    serving_batch_complete(batch);
    return true;
}
