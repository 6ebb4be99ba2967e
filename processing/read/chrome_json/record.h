/* record.h - turns the tokens of an event into records, according to the event's phase. */
#pragma once

#include "processing/read/chrome_json/chunk.h"

/* Adds the event at byte `offset` of the text to the parser's chunk. If `identity` is complete, the only
 * tokens that are read are those of USE_IN_RECORD. Otherwise `identity` must be zeroed, and is filled. */
void record_event(struct trace_parser *parser, const struct json_event *event, struct event_identity *identity,
                  uint64_t offset);
