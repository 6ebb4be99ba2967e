/* stated.h - the cost that a file states for an XLA op, completed from the op's line of HLO text. */
#pragma once

#include "processing/model/label.h"
#include "processing/semantics/cost/cost.h"

/* The cost is unknown if the label states neither FLOPs nor bytes. `text` is the op's line of HLO, or "". */
struct cost stated_cost(struct pool *pool, const struct label *label, const char *name, const char *text);
