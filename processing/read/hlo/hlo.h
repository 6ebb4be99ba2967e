/* hlo.h - opens a compiled program, as a proto or as text. The content decides which, not the name. */
#pragma once

#include "processing/model/program.h"

/* The program lives in `pool`. A source that is damaged, unreadable or past a limit gives a program with no
 * computations. Fails with ERR_CHANGED if the source is a file that has changed since its host was loaded. */
const struct program *hlo_parse(struct pool *pool, const struct program_source *source);

/* Until `pool` is freed, hosts that hold the same serialized program share one parsed program, and recent programs
 * outlive their hosts. The hosts of a job mostly run the same programs, so call this before loading many in a row. */
void hlo_share_programs(struct pool *pool);
