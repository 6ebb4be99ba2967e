/* arguments.h - reads the arguments of events again from the text, when they are asked for. */
#pragma once

#include "processing/read/chrome_json/assembly.h"

extern const struct reader chrome_json_reader;

/* Adds the counters whose samples are in the arguments of events. */
void arguments_add_counters(struct trace_assembly *assembly);
