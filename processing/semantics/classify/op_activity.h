/* op_activity.h - what an XLA op spends its time on, from the texts that a profile gives the op. */
#pragma once

#include "processing/semantics/event_kind.h"

/* `category` is the op's "hlo_category", or "" if the file gives none; the name then decides. */
enum activity activity_of_op(const char *name, const char *category);
