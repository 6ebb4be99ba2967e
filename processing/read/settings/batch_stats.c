#include "processing/read/settings/batch_stats.h"

#include "processing/base/json_reader.h"
#include "processing/semantics/serving/logged_batches.h"

bool name_is_batch_stats(const char *name)
{
    return text_starts(name, "batch_composition_stats_") && text_ends_any_case(name, ".json");
}

static bool read_count(const json_t *root, const char *key, size_t *count)
{
    const char *at = json_scalar_text(json_object_get(root, key)).data;
    return text_take_number(&at, count) && !*at && *count <= UINT32_MAX;
}

bool batch_stats_read(struct pool *scratch, struct str bytes, struct buffer *batches)
{
    const json_t *root = json_read_document(scratch, str_without_bom(bytes)).root;
    size_t prefill_tokens, decode_tokens, requests;
    if (!read_count(root, "num_prefill_tokens", &prefill_tokens) ||
        !read_count(root, "num_decode_tokens", &decode_tokens) || !read_count(root, "num_reqs", &requests))
        return false;
    logged_batches_add(batches, prefill_tokens, decode_tokens, requests);
    return true;
}
