/* logged_batches.h - the batches that an engine logged in files beside a capture, as one text that a host can keep with
 * its markers. Each line has a batch's prefill tokens, decode tokens and requests. */
#pragma once

#include "processing/base/text.h"
#include "processing/semantics/serving_phase.h"

void logged_batches_add(struct buffer *text, size_t prefill_tokens, size_t decode_tokens, size_t requests);

/* Reads the batch at `*at` and moves past it. Returns false at the end of the text. */
bool logged_batches_take(const char **at, struct serving_batch *batch);
