/* record.h - turns the tokens of an event into records, according to the event's phase. */
#pragma once

#include "processing/read/chrome_json/chunk.h"

/* Adds the event at byte `offset` of the text to the parser's chunk. */
void record_event(struct trace_parser *parser, const struct json_event *event, uint64_t offset);
