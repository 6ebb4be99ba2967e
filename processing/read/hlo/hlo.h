/* hlo.h - reads a serialized HloProto or HloModuleProto. */
#pragma once

#include "processing/model/program.h"

/* The program lives in `pool`. A damaged source gives a program with no computations. Fails with ERR_CHANGED if the
 * source is a file that has changed since its host was loaded. */
const struct program *hlo_parse(struct pool *pool, const struct program_source *source);
