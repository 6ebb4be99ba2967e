/* hlo.h - reads a serialized HloProto. */
#pragma once

#include "processing/model/program.h"

/* A damaged one gives a program with no computations. */
const struct program *hlo_parse(struct pool *pool, const struct program_source *source);
